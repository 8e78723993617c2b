"""What every motion stage yields: how the part moved from one view to the next."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from flawline.arrays import Array

PLAIN_TURNS, LEAST_WHOLE_TURN = 2 / 360, 0.6  # a step whose angle shows, and how far off their sum may be
ANGLE_ERROR = 0.02  # of a measured turn


def euclidean(points: Array) -> Array:
    """(n, 2) from (n, 3) homogeneous points; one at infinity lands very far away."""
    return np.asarray(points[:, :2] / np.where(np.abs(points[:, 2:]) > 1e-30, points[:, 2:], 1e-30))


def apply_homography(homography: Array, points: Array) -> Array:
    return euclidean(points @ homography[:, :2].T + homography[:, 2])


def sample(image: Array, points: Array) -> Array:
    """An image's values at (n, 2) points, interpolated; the border is repeated."""
    if not len(points):
        return np.zeros((0, *image.shape[2:]))
    places = points.astype(np.float32)[:, None]
    return cv2.remap(image, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[:, 0]


@dataclass(frozen=True)
class Step:
    """In a view's pixels throughout."""

    source: Array
    """(n, 2) control points in the first view."""
    target: Array
    """(n, 2) the same points in the second."""
    homography: Array
    """The motion of the part's main plane."""
    parallax: Array = field(default_factory=lambda: np.zeros((1, 1, 2), np.float32))
    """A coarse grid, over the first view, of what the homography leaves out."""
    zoom: Array = field(default_factory=lambda: np.ones(2))
    """Pixels to a cell of that grid."""
    whole_part: bool = True
    """False if only a few candidates showed the step, so that it holds near them and not for the whole view."""

    def on_plane(self, points: Array) -> Array:
        return apply_homography(self.homography, points)

    def transfer(self, points: Array) -> Array:
        return np.asarray(self.on_plane(points) + sample(self.parallax, (points + 0.5) / self.zoom - 0.5))

    def transfer_back(self, points: Array) -> Array:
        inverse = np.linalg.inv(self.homography)
        guess = apply_homography(inverse, points)
        return apply_homography(inverse, points - self.transfer(guess) + self.on_plane(guess))

    def as_stored(self) -> list[float]:
        return [float(f"{each:.6g}") for each in (self.homography / self.homography[2, 2]).flat]

    @cached_property
    def turns(self) -> float:
        """Its angle, in whole turns. A homography's complex eigenvalues hold it, from any viewpoint."""
        return float(np.abs(np.angle(np.linalg.eigvals(self.homography / self.homography[2, 2]))).max() / (2 * np.pi))

    @cached_property
    def length_px(self) -> float:
        return float(np.median(np.linalg.norm(self.target - self.source, axis=1)))


# Step k leads from view k to the next, and the last step back to view 0. None where the motion is unknown.
Motion = list[Step | None]


def close_turn(steps: Motion, back: Step | None) -> Motion:
    """Append the step from the last view to the first, if it is one more step like the others."""
    lengths = [step.length_px for step in steps if step]
    closes = back is not None and len(lengths) >= 5 and back.length_px <= 2.2 * np.percentile(lengths, 75)
    # The next like spoke also leads back to the first view, long before the turn is whole.
    turns = float(np.median([step.turns for step in steps if step] or 0))
    is_short = turns > PLAIN_TURNS and turns * (len(steps) + 1) < LEAST_WHOLE_TURN
    return [*steps, back if closes and not is_short else None]


def is_full_turn(motion: Motion) -> bool:
    """The last view leads back to the first, and the angles add up: a wheel looks the same at each like spoke."""
    turns = float(np.median([step.turns for step in motion if step and step.whole_part] or 0))
    return motion[-1] is not None and turns * len(motion) > 1 - max(turns / 2, ANGLE_ERROR)


def unknown_steps(motion: Motion) -> list[int]:
    """The views from which the part could not be followed to the next."""
    return [view for view, step in enumerate(motion[:-1]) if step is None]


def travel_px(motion: Motion) -> float:
    """How far the part moved from the first view to the last. A step that was lost counts as a usual one."""
    lengths = [step.length_px for step in motion[:-1] if step]
    return sum(lengths) + (len(motion) - 1 - len(lengths)) * float(np.median(lengths)) if lengths else 0.0
