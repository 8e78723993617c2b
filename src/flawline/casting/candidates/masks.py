"""Which pixels belong to a candidate."""

from dataclasses import dataclass

import cv2
import numpy as np

from flawline.arrays import Array

SAMPLES = 128  # across the window in which an outline is traced


@dataclass(frozen=True)
class Mask:
    outlines: list[Array]
    """(n, 2) each, in a view's pixels. Sponge and clusters have several."""

    @classmethod
    def ellipse(cls, point: Array, half: Array) -> Mask:
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        return cls([(point + half * np.column_stack([np.cos(angles), np.sin(angles)])).astype(np.float32)])

    def area_px(self) -> float:
        return float(sum(cv2.contourArea(each) for each in self.outlines))

    def length_px(self) -> float:
        """Between the two points that are furthest apart."""
        hull = cv2.convexHull(np.concatenate(self.outlines))[:, 0]
        return float(np.linalg.norm(hull[:, None] - hull, axis=2).max())


@dataclass(frozen=True)
class MaskMap:
    """A whole view's logits that a place is in a flaw, on a coarse grid."""

    logits: Array
    zoom: Array
    """A view's pixels to a cell, in x and y."""

    def mask_at(self, point: Array, half: Array) -> Mask:
        """The pieces that reach into a candidate's box. They end halfway from their likeliest to what lies around."""
        reach = 1.8 * half + 2 * self.zoom
        step = float(2 * reach.max() / SAMPLES)
        corner, size = point - reach, np.ceil(2 * reach / step).astype(int)
        to_cells = np.column_stack([np.diag(step / self.zoom), (corner + 0.5) / self.zoom - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        (left, top), (right, bottom) = np.maximum([corner / self.zoom - 2, (point + reach) / self.zoom + 3], 0).astype(
            int
        )
        likely = 1 / (1 + np.exp(-np.clip(self.logits[top:bottom, left:right], -9, 9, dtype=np.float32)))
        to_cells[:, 2] -= left, top
        window = cv2.warpAffine(likely, to_cells, size.tolist(), flags=flags)
        (x0, y0), (x1, y1) = np.rint([(reach - half) / step, (reach + half) / step]).astype(int)
        box = np.s_[y0 : y1 + 1, x0 : x1 + 1]
        around = min(
            np.percentile(np.concatenate([window[0], window[-1], window[:, 0], window[:, -1]]), 95),
            0.9 * window[box].max(),
        )
        count, labels = cv2.connectedComponents((window > (window[box].max() + around) / 2).astype(np.uint8))
        is_kept = np.zeros(count, np.uint8)
        is_kept[np.asarray(labels[box], int)], is_kept[0] = 1, 0
        contours, _ = cv2.findContours(
            is_kept.take(np.asarray(labels, int)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        outlines = [(corner + step * cv2.approxPolyDP(each, 0.8, True)[:, 0]).astype(np.float32) for each in contours]
        return Mask(pieces) if (pieces := [each for each in outlines if len(each) > 2]) else Mask.ellipse(point, half)
