"""Verdicts, sizes and places on simulated wheels that no model was trained on.

uv run python benchmarks/casting_simulated.py [WHEELS]
"""

import sys
from collections import Counter

import numpy as np

import flawline
from flawline.casting.simulate.turntable import simulate

VOIDS = 6


def main() -> None:
    wheels = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    verdicts = {"sound": Counter(), "flawed": Counter()}
    tally, place_errors, length_ratios = Counter(), [], []
    for seed in range(100, 100 + wheels):
        verdicts["sound"][flawline.casting.inspect(simulate(seed, voids=0).views).verdict.value] += 1
        sequence = simulate(seed, VOIDS)
        record = flawline.casting.inspect(sequence.views)
        verdicts["flawed"][record.verdict.value] += 1
        entries = Counter()
        for flaw in record.flaws:
            hits = [
                (s, b) for s in flaw.sightings for b in sequence.boxes if b.view == s.view and b.holds(s.x_px, s.y_px)
            ]
            if 2 * len(hits) < len(flaw.sightings):
                tally["false flaws"] += 1
                continue
            entries[hits[0][1].flaw] += 1
            place_errors += [np.hypot(s.x_px - (b.x0 + b.x1) / 2, s.y_px - (b.y0 + b.y1) / 2) for s, b in hits]
            length_ratios.append(flaw.length_px / np.median([max(b.x1 - b.x0, b.y1 - b.y0) for _, b in hits]))
        tally.update({"voids": VOIDS, "found": len(entries), "extra entries": entries.total() - len(entries)})
    print({kind: dict(counts) for kind, counts in verdicts.items()}, dict(tally))
    print(f"place error, px: median {np.median(place_errors):.2f}, 95% {np.percentile(place_errors, 95):.2f}")
    print(
        "length over true length: 5% {:.2f}, median {:.2f}, 95% {:.2f}".format(
            *np.percentile(length_ratios, [5, 50, 95])
        )
    )


if __name__ == "__main__":
    main()
