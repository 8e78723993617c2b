"""The views of all the sound examples, and how far another view deviates from them."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.comparison.examples import Example
from flawline.casting.motion.flow import STILL, Alignment, improve, refine, textures_of
from flawline.casting.motion.poses import SAME_POSE, descriptors
from flawline.casting.motion.step import apply_homography
from flawline.casting.quality.exposure import AIR
from flawline.casting.quality.noise import blur
from flawline.vision.comparison import Reference, describe, deviation

TRIED_VIEWS = 3  # to align with
GOOD_MATCH = 0.8  # above which no other is tried
COMPARED_VIEWS = 8  # for a wheel's spokes look alike, and its lettering is on one
SAME_SCENE = 0.9  # likeness of two views' descriptors
RIM_PX = 7  # of a thumbnail: the window's edge, which does not move with the part


@dataclass(frozen=True)
class Placed:
    """A view, drawn in the pose of an example's view. That view fills in what this one does not show."""

    features: Array
    shown: Array
    """From 0 to 1, in the example's pixels."""
    alignment: Alignment
    neighbours: Array
    """The gallery's views that are most like it."""
    likeness: float
    """Of the view, before it was moved, to the most like of them."""

    def is_matched(self) -> bool:
        return self.alignment.match >= SAME_POSE

    def moved_by(self) -> float:
        """How far it was moved into that pose, in lengths of a view."""
        size = np.array(self.shown.shape[::-1])
        points = size * np.array([[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]])
        return float(np.hypot(*(apply_homography(self.alignment.homography, points) - points).T).mean() / size.max())


def _inside(live: Array) -> Array:
    return cv2.erode(live.astype(np.float32), np.ones((RIM_PX, RIM_PX), np.uint8))


def _gain(picture: Array, sound: Array, shown: Array) -> float:
    """By which the picture's metal becomes as light as the example's."""
    is_grey = (shown > 0.9) & (np.minimum(picture, sound) > 0.1) & (np.maximum(picture, sound) < AIR)
    return float(np.median(sound[is_grey] / picture[is_grey])) if is_grey.sum() > 100 else 1.0


class Gallery:
    def __init__(self, examples: list[Example]) -> None:
        self.size = examples[0].live.shape[::-1]
        self.owners = np.concatenate([[number] * len(each.thumbnails) for number, each in enumerate(examples)])
        self.pictures = [self.fitted(view / np.float32(255)) for each in examples for view in each.thumbnails]
        self.lives = [self.fitted(each.live) > 0.5 for each in examples]
        self.descriptors = descriptors(self.pictures)
        self._features = cache(lambda view: describe(self.pictures[view]))
        self._texture = cache(lambda view: textures_of([self.pictures[view]], self.lives[self.owners[view]])[0])

    def fitted(self, picture: Array) -> Array:
        """At the gallery's size."""
        return cv2.resize(np.clip(picture.astype(np.float32), 0, 1), self.size)

    def _most_like(self, picture: Array, among: Array) -> tuple[Array, float]:
        """The views in order of likeness, and that of the first."""
        likeness = self.descriptors[among] @ descriptors([picture])[0]
        return among[np.argsort(-likeness, kind="stable")], float(likeness.max())

    def _align(self, picture: Array, live: Array, views: Array) -> tuple[int, Alignment]:
        (texture,), tried = textures_of([picture], live), []
        for view in views:
            tried.append((int(view), refine(texture, self._texture(view), STILL)))
            if tried[-1][1].match >= GOOD_MATCH:
                return tried[-1]
        view, best = max(tried, key=lambda each: each[1].match)
        return view, best if best.match >= SAME_POSE else improve(texture, self._texture(view), best)

    def place(self, picture: Array, live: Array, among: Array, explained: Array | None = None) -> Placed:
        """Both are fitted, as is the mask of what is `explained` and need not be compared."""
        ranked, likeness = self._most_like(picture, among)
        view, alignment = self._align(picture, live, ranked[:TRIED_VIEWS])
        sound, trusted = self.pictures[view], _inside(live) * (1 if explained is None else 1 - explained)
        moved, shown = (
            cv2.warpPerspective(each, alignment.homography, self.size, borderMode=border)
            for each, border in ((picture, cv2.BORDER_REPLICATE), (trusted, cv2.BORDER_CONSTANT))
        )
        shown = np.clip(2 * blur(shown * _inside(self.lives[self.owners[view]]), 1.5) - 1, 0, 1)
        # White has lost its level, and so stays white.
        moved = np.minimum(moved + (moved * _gain(moved, sound, shown) - moved) * np.clip(10 * (1 - moved), 0, 1), 1)
        drawn = sound + shown * (moved - sound)
        neighbours = np.union1d(view, self._most_like(drawn, among)[0][: COMPARED_VIEWS - 1])
        return Placed(describe(drawn), shown, alignment, neighbours, likeness)

    def deviation(self, placed: Placed, spreads: Array | None) -> Array:
        """Back in the view's own pose, pixel by pixel. Without spreads, it is the features' own distance."""
        even = np.ones(placed.features.shape[:2], np.float32)
        references = [Reference(self._features(v), even if spreads is None else spreads[v]) for v in placed.neighbours]
        heat = cv2.resize(deviation(placed.features, references), self.size) * (placed.shown > 0)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(heat, placed.alignment.homography, self.size, flags=flags)
