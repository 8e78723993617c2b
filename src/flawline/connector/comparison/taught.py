"""The good parts of one type of socket, and their file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from flawline.arrays import Array
from flawline.connector.comparison.unwrapped import Turn, best_turn, features_of, spectrum_of
from flawline.core.errors import InputError
from flawline.sources.files.archives import reading_archive
from flawline.vision.comparison import Reference, deviation, spreads_of

TAUGHT_FORMAT = 1
REACH = (1, 0)  # cells by which a place may be off round the ring, and along a radius


def _each_turn(features: Array, spread: Array, sectors: int) -> list[Reference]:
    """A part is an example at each of its sectors. They are windows of one array, which stays in the cache."""
    rows = len(features)
    features, spread = (np.concatenate([each, each]) for each in (features, spread))
    return [Reference(features[at : at + rows], spread[at : at + rows]) for at in range(0, rows, rows // sectors)]


class _Gallery:
    """The examples as one kind of feature describes them."""

    def __init__(self, features: dict[int, Array], sectors: int) -> None:
        self._references = {
            n: _each_turn(each, np.ones(each.shape[:2], np.float32), sectors) for n, each in features.items()
        }
        distances = np.array([self.deviation(each, without=n) for n, each in features.items()])
        spreads = dict(zip(features, spreads_of(distances), strict=True))
        self._references = {n: _each_turn(each, spreads[n], sectors) for n, each in features.items()}

    def deviation(self, features: Array, without: int | None) -> Array:
        return deviation(features, [each for n, own in self._references.items() if n != without for each in own], REACH)


def _usual(spectra: Sequence[Array], sectors: int) -> Array:
    """What repeats in every sector of the mean of some sockets."""
    return np.asarray(np.mean(spectra, axis=0) * (np.arange(len(spectra[0])) % sectors == 0)[:, None])


def aligned(examples: Sequence[Array], sectors: int) -> list[Array]:
    usual = _usual([spectrum_of(examples[0])], sectors)
    for _ in range(2):
        examples = [best_turn(each, usual).applied(each) for each in examples]
        usual = _usual(list(map(spectrum_of, examples)), sectors)
    return list(examples)


class Looks:
    """How the good parts look."""

    def __init__(self, examples: Sequence[Array], sectors: int) -> None:
        """The examples are unwrapped and aligned, and at least two."""
        self.examples, self.sectors = examples, sectors
        self._usual, self._features = (
            _usual(list(map(spectrum_of, examples)), sectors),
            list(map(features_of, examples)),
        )
        kinds = [{n: each[kind] for n, each in enumerate(self._features) if kind < len(each)} for kind in range(2)]
        self._galleries = [_Gallery(each, sectors) for each in kinds if len(each) > len(examples) / 2]

    def _heat(self, features: list[Array], without: int | None) -> Array:
        return np.asarray(
            np.max(
                [gallery.deviation(each, without) for gallery, each in zip(self._galleries, features, strict=False)],
                axis=0,
            )
        )

    def compare(self, unwrapped: Array) -> tuple[Array, Turn]:
        """Each cell's deviation, once the socket is turned so."""
        turn = best_turn(unwrapped, self._usual)
        return self._heat(features_of(turn.applied(unwrapped)), None), turn

    def left_out(self) -> Array:
        """The most by which each example differs from the rest."""
        return np.array([self._heat(each, n).max() for n, each in enumerate(self._features)])


@dataclass(frozen=True)
class TaughtSocket:
    looks: Looks
    shared: dict[str, float]
    """For each kind of doubt that the good parts gave, how far past its limit the worst was."""


def save_taught(path: Path, taught: TaughtSocket) -> None:
    with path.open("xb") as file:
        np.savez_compressed(
            file,
            connector_format=TAUGHT_FORMAT,
            examples=np.array(taught.looks.examples, np.float16),
            sectors=taught.looks.sectors,
            shared_kinds=np.array(list(taught.shared), str),
            shared_levels=list(taught.shared.values()),
        )


def load_taught(path: Path) -> TaughtSocket:
    with reading_archive(path, "flawline teach connector"):
        return _load(path, path.stat().st_mtime_ns)


@lru_cache(4)
def _load(path: Path, changed: int) -> TaughtSocket:
    with np.load(path) as stored:
        if (version := stored["connector_format"]) != TAUGHT_FORMAT:
            raise InputError(f"{path} has format {version}, and this version reads up to {TAUGHT_FORMAT}.")
        shared = dict(zip(stored["shared_kinds"].tolist(), stored["shared_levels"].tolist(), strict=True))
        return TaughtSocket(Looks(list(stored["examples"].astype(np.float32)), int(stored["sectors"])), shared)
