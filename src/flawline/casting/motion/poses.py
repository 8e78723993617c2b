"""Which views of one sequence show the part as a view of another does."""

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.motion.flow import STILL, Alignment, Texture, refine, textures_of

SAME_POSE = 0.6  # correlation of two aligned views
DESCRIPTOR_PX, REPEAT = 32, 0.998


def descriptors(thumbnails: list[Array]) -> Array:
    """(views, n), each of length 1: so coarse that a small shift changes little."""
    rows = np.array(
        [cv2.resize(each, (DESCRIPTOR_PX, DESCRIPTOR_PX), interpolation=cv2.INTER_AREA) for each in thumbnails]
    )
    rows = rows.reshape(len(rows), -1) - rows.mean(axis=(1, 2))[:, None]
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))


def count_unlike(thumbnails: list[Array]) -> int:
    """The views that repeat no earlier one, however long before."""
    rows = descriptors(thumbnails)
    return int((np.tril(rows @ rows.T, -1).max(axis=1) < REPEAT).sum())


class Poses:
    """A sequence in which views of another are looked up."""

    def __init__(self, thumbnails: list[Array], live: Array) -> None:
        self.textures, self._descriptors = textures_of(thumbnails, live), descriptors(thumbnails)

    def find(self, thumbnail: Array, texture: Texture, expected: int, most: int) -> list[tuple[int, Alignment]]:
        """The views that match, with the way into each, the best first. Of a wheel's like spokes, the expected one."""
        likeness = self._descriptors @ descriptors([thumbnail])[0]
        likeness[expected : expected + 1] += 0.02
        tried = [(int(view), refine(texture, self.textures[view], STILL)) for view in np.argsort(-likeness)[:most]]
        matched = [(view, alignment) for view, alignment in tried if alignment.match >= SAME_POSE]
        return sorted(matched, key=lambda each: -each[1].match - 0.05 * (each[0] == expected))
