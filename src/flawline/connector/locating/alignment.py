"""How the endoscope is placed: its focus, glare, centring and tilt."""

import cmath
import math

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.circle import Circle, Halves
from flawline.connector.locating.pose import Pose
from flawline.connector.record import Alignment

SIDE, RING_PX = 128, 56.0
TRIAL_BLUR_PX = 1.5


def overview(picture: Halves, ring: Circle | None) -> Array:
    """A small picture of the ring, or of the whole if there is none."""
    height, width = picture[0].shape[:2]
    return (ring or Circle(complex(width - 1, height - 1) / 2, 0.4 * min(height, width))).crop(picture, SIDE, RING_PX)


def _steepest(grey: Array) -> Array:
    """The slope of the strong edges, in each of four directions."""
    x, y = (cv2.Sobel(grey, cv2.CV_32F, *order).ravel() for order in ((1, 0), (0, 1)))
    return np.asarray(np.partition(np.abs(np.array([x, y, x + y, x - y])), -120, axis=1)[:, -120:].mean(axis=1))


def picture_quality(crop: Array, white: float) -> Alignment:
    """A sharp edge's slope falls by more under a further blur than a soft one's does, which gives its own blur."""
    grey = cv2.cvtColor(crop.astype(np.float32), cv2.COLOR_RGB2GRAY)
    sharp, soft = (_steepest(each) for each in (grey, cv2.GaussianBlur(grey, (0, 0), TRIAL_BLUR_PX)))
    ratio = float((sharp / np.maximum(soft, 1e-30)).min()) ** 2  # the worst direction, for a moving part smears in one
    blur_px = math.sqrt(max(TRIAL_BLUR_PX**2 / max(ratio - 1, 0.01) - 0.8, 0.0))  # less the crop's and Sobel's own
    bore = grey[SIDE // 5 : -SIDE // 5, SIDE // 5 : -SIDE // 5]
    return Alignment(blur=round(blur_px / RING_PX, 4), glare=round(float(np.mean(bore >= 0.97 * white)), 3))


def bearing_deg(direction: complex) -> float:
    """Clockwise from the right."""
    return round(math.degrees(cmath.phase(direction)), 1) % 360


def alignment(quality: Alignment, pose: Pose, shape: tuple[int, ...], field_deg: float) -> Alignment:
    ring, offset = pose.ring, pose.lens
    ahead = ring.centre + ring.radius * offset - complex(shape[1] - 1, shape[0] - 1) / 2
    focal_px = min(shape[:2]) / 2 / math.tan(math.radians(field_deg) / 2)
    placed = {
        "centring": round(abs(offset), 3),
        "centring_towards_deg": bearing_deg(offset),
        "tilt_deg": round(math.degrees(math.atan(abs(ahead) / focal_px)), 1),
        "tilt_towards_deg": bearing_deg(ahead),
    }
    return quality.model_copy(update=placed)
