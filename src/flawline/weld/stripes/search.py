"""Finding a stripe in a whole frame, when nothing is known of it or it has been lost."""

from dataclasses import dataclass

import numpy as np

from flawline.arrays import Array
from flawline.weld.rig import Colour
from flawline.weld.stripes.ridges import best_path, find_ridges, gather

# Colour and brightness together: video halves the colour's resolution, and sunlight is bright too.
# The red mix also takes rust to about the level of bare steel, and the blue one does that for red given as BGR.
MIXES = {
    "red": np.array([1.0, -0.85, 0.45]),
    "green": np.array([-0.55, 1.0, 0.0]),
    "blue": np.array([0.45, -0.85, 1.0]),
    "mono": np.array([1.0, 1.0, 1.0]) / 3,
}
WIDTH_GUESSES = (0.005, 0.016)  # of the frame's longer side
GREY = np.ones(3) / np.sqrt(3)
GREYEST = np.cos(np.radians(7))
COLUMNS = 80
MIN_COLUMNS = 9
MIN_SCORE = 9.0


@dataclass(frozen=True)
class Appearance:
    """How a laser's stripe shows."""

    mix: str
    width_px: float
    reach_px: int
    """How far to each side its widest parts have faded."""


@dataclass(frozen=True)
class StripePath:
    appearance: Appearance
    along: Array
    across: Array
    score: float
    strength: float
    clutter: float
    """The height of the ridges that are not the stripe."""
    tint: Array
    """What it adds to the red, green and blue of its surroundings, as a unit vector."""

    @property
    def likeness(self) -> float:
        """To a laser's line, which is sharper than the long bright edges of a room, and mostly coloured."""
        return self.score * self.strength / self.appearance.width_px * (1 if colour_of(self.tint) == "mono" else 2)

    def distance_from(self, along: Array, across: Array) -> Array:
        return np.asarray(np.abs(np.interp(along, self.along, self.across, np.inf, np.inf) - across))


def _middle(values: Array, share: float = 0.5) -> float:
    """np.quantile, less its overhead, which would be a third of a search."""
    return float(np.sort(values)[int(share * (len(values) - 1))])


def search(
    frame: Array, vertical: bool, appearance: Appearance, grey_step: float, min_strength: float = 0.0
) -> StripePath | None:
    """The best path through the whole frame, if it stands out like a stripe. Its appearance is measured anew."""
    length, size = frame.shape[:2] if vertical else frame.shape[1::-1]
    stride = max(min(max(length, size) // COLUMNS, int(np.sqrt(max(length, size)) / 3)), 2)
    starts = np.zeros(length // stride, np.int64)
    columns = min(stride, max(int(appearance.width_px / 2), 1))
    band = gather(frame, vertical, MIXES[appearance.mix], starts, stride, columns, size)
    ridges = find_ridges(band, starts, 1, appearance.width_px, appearance.reach_px, grey_step)
    brightest = _middle(ridges["height"][:, 0], 0.9)
    # A column's third ridge is no stripe, even with a cross laser.
    texture = _middle(ridges["height"][:, 2])
    # Against black, the faintest ridge is the stripe. On a wall, one far fainter than the rest is the wall's.
    floor = max(2 * grey_step, 0.03 * brightest, min(4 * texture, 0.2 * brightest))
    clutter = max(1.2 * texture, floor)
    path, score = best_path(ridges, float(stride), appearance.width_px, clutter)

    seen = np.flatnonzero(path["height"] > 0)
    if len(seen) < MIN_COLUMNS or score < MIN_SCORE:
        return None
    along, across = seen * stride + (columns - 1) / 2, path["place"][seen].astype(np.float64)
    strength = _middle(path["height"][seen], 0.6)
    if strength < min_strength or _middle(np.abs(np.diff(across) / np.diff(along)), 0.2) > 1:
        return None
    widths = path["width"][seen][path["height"][seen] >= strength / 2]
    width = max(_middle(widths), 2.5)
    measured = Appearance(appearance.mix, width, int(max(1.4 * width, 1.1 * _middle(widths, 0.9))) + 1)
    tint = _tint(frame.transpose(1, 0, 2) if vertical else frame, along, across, measured.reach_px)
    return StripePath(measured, along, across, score, strength, max(0.7 * floor, clutter / 2), tint)


def _tint(frame: Array, along: Array, across: Array, reach_px: int) -> Array:
    if frame.shape[2] < 3:
        return np.asarray(GREY)
    # Over its skirts too, for its core may be burnt out to white.
    rows = np.clip(across[:, None] + 0.5 + reach_px * np.array([-2.5, -0.5, 0, 0.5, 2.5]), 0, len(frame) - 1).astype(
        int
    )
    added = np.array([-1.5, 1, 1, 1, -1.5]) @ frame[rows, along.astype(int)[:, None], :3].mean(axis=0)
    return np.asarray(added / (np.linalg.norm(added) + 1e-30))


def colour_of(tint: Array) -> Colour:
    return "mono" if tint @ GREY > GREYEST else ("red", "green", "blue")[int(tint.argmax())]


def alike_in_tint(first: Array, second: Array, degrees: float = 22) -> bool:
    return bool(first @ second > np.cos(np.radians(degrees)))


def is_colourful(frame: Array) -> bool:
    """False for a mono camera, also when its frames come as RGB."""
    return bool(np.ptp(frame[::8, ::8, :3], axis=2).max() > 0.04 * frame[::8, ::8].max())


def guesses(colours: list[str], longer_side_px: int) -> list[Appearance]:
    widths = [max(share * longer_side_px, 3.0) for share in WIDTH_GUESSES]
    return [Appearance(colour, width, int(2 * width)) for colour in colours for width in widths]


def is_second_stripe(weaker: StripePath, stronger: StripePath) -> bool:
    """A cross's other arm is like the first, and is not a steep stretch of it."""
    on_it = stronger.distance_from(weaker.across, weaker.along) < 3 * stronger.appearance.width_px
    alike = (
        weaker.strength > 0.25 * stronger.strength
        and 0.4 < weaker.appearance.width_px / stronger.appearance.width_px < 2.5
    )
    return bool(
        alike
        and alike_in_tint(weaker.tint, stronger.tint, 36)
        and on_it.mean() < 0.3
        and weaker.likeness > 0.15 * stronger.likeness
    )
