"""The ODS of this project's mPb beside Berkeley's own maps, on the same photographs and scored the same way.

    uv run python benchmarks/connector_edges.py FOLDER    # images/ID.jpg, boundaries/ID_N.png and mpb/ID.png

Each map is cut at ten thresholds, thinned, and matched one to one with each annotator's boundaries within 0.0075 of
the diagonal. ODS is the best pooled F at one threshold.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree

from flawline.connector.paper.mpb import mpb

THRESHOLDS = (*np.arange(0.2, 0.61, 0.05), 0.7)
ROUND = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))


def thin(mask: np.ndarray) -> np.ndarray:
    """Zhang and Suen's."""
    mask, before = np.pad(mask, 1), -1
    while before != (before := mask.sum()):
        for k in (0, 4):
            p = np.array([np.roll(mask, (-dy, -dx), (0, 1)) for dy, dx in ROUND[k:] + ROUND[:k]])
            single = (~p & np.roll(p, -1, axis=0)).sum(axis=0) == 1
            mask &= ~(single & (p.sum(axis=0) >= 2) & (p.sum(axis=0) <= 6) & ~(p[2] & p[4] & (p[0] | p[6])))
    return mask[1:-1, 1:-1]


def match(found: KDTree, true: KDTree, reach: float) -> np.ndarray:
    """Which found pixels are in a largest one-to-one matching, as a flow from a source through both sets to a sink."""
    near, source, sink = (
        found.sparse_distance_matrix(true, reach, output_type="ndarray"),
        found.n + true.n,
        found.n + true.n + 1,
    )
    starts = np.concatenate([np.full(found.n, source), near["i"], found.n + np.arange(true.n)])
    ends = np.concatenate([np.arange(found.n), found.n + near["j"], np.full(true.n, sink)])
    graph = csr_array(
        (np.ones(len(starts), np.int32), (starts.astype(np.int32), ends.astype(np.int32))), (sink + 1, sink + 1)
    )
    return maximum_flow(graph, source, sink).flow[[source]].toarray()[0, : found.n] > 0


def counts(edges: np.ndarray, truths: list[np.ndarray]) -> list[list[int]]:
    """For each threshold: precise pixels, all pixels, recalled pixels, true pixels."""
    rows, trees = [], [KDTree(np.argwhere(truth)) for truth in truths]
    for threshold in THRESHOLDS:
        found = KDTree(np.argwhere(thin(edges >= threshold)))
        matched = np.array([match(found, tree, 0.0075 * np.hypot(*edges.shape)) for tree in trees])
        rows.append([matched.any(axis=0).sum(), found.n, matched.sum(), sum(tree.n for tree in trees)])
    return rows


if __name__ == "__main__":
    folder, totals = Path(sys.argv[1]), {"Berkeley": 0, "Flawline": 0}
    for path in sorted(folder.glob("mpb/*.png")):
        truths = [cv2.imread(str(each), 0) > 0 for each in folder.glob(f"boundaries/{path.stem}_*.png")]
        image = cv2.imread(str(folder / "images" / f"{path.stem}.jpg"), cv2.IMREAD_COLOR_RGB)
        for name, edges in (("Berkeley", cv2.imread(str(path), 0) / 255), ("Flawline", mpb(image / 255))):
            totals[name] += np.array(counts(edges, truths))
    for name, (precise, found, recalled, true) in ((name, each.T) for name, each in totals.items()):
        f = 2 / (found / precise + true / recalled)
        print(f"{name}: ODS {f.max():.3f} at {THRESHOLDS[f.argmax()]:.2f}")
