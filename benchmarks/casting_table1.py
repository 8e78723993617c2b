"""Table 1 of Carrasco and Mery (2007) for `--method paper`, beside the paper's own.

    uv run python benchmarks/casting_table1.py FOLDER    # holds views/ and a truth.csv that names its flaws

The block is cross-validated by physical flaw: each fold holds out every match of one flaw, and a share of the
regular structures, whole tracks at a time. As in the paper, a row counts the matches that are still undecided,
and false alarms are a share of all two-view matches.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

from flawline.casting.paper.block import SHIPPED_BLOCK, Block, Outcome, classify, load_block
from flawline.casting.recipe import CastingRecipe
from flawline.casting.teach.block import Labelled, fit_block, label_matches
from flawline.casting.teach.sequences import labelled_sequences
from flawline.casting.tracking.track import join
from flawline.cli.terminal import working

STEPS = ("Track 2 views", "ICB-2", "Track 3 views", "ICB-3")
PUBLISHED = ((190, 198, "51.0%"), (151, 94, "24.2%"), (137, 45, "11.6%"), (18, 17, "4.4%"))


def decide(block: Block, data: Labelled) -> tuple[np.ndarray, np.ndarray]:
    return classify(block.two_views, data.pairs.features), classify(block.three_views, data.triplets.features)


def cross_validate(data: Labelled, features: int) -> tuple[np.ndarray, np.ndarray]:
    names = sorted(set(data.flaw_of.values()))
    tracks = join(data.matched.triplets.nodes + data.matched.pairs.nodes)
    fold_of = {node: number % len(names) for number, track in enumerate(tracks) for node in track}
    fold_of |= {node: names.index(name) for node, name in data.flaw_of.items()}
    pair_folds = np.array([fold_of[pair[0]] for pair in data.matched.pairs.nodes])
    triplet_folds = pair_folds[data.matched.first_pairs]
    two, three = np.zeros_like(pair_folds), np.zeros_like(triplet_folds)
    for fold in range(len(names)):
        # A match whose class is UNDECIDED takes no part in training.
        pairs = replace(data.pairs, outcomes=data.pairs.outcomes * (pair_folds != fold))
        triplets = replace(data.triplets, outcomes=data.triplets.outcomes * (triplet_folds != fold))
        by_two, by_three = decide(fit_block([replace(data, pairs=pairs, triplets=triplets)], features, ""), data)
        two[pair_folds == fold], three[triplet_folds == fold] = (
            by_two[pair_folds == fold],
            by_three[triplet_folds == fold],
        )
    return two, three


def rows(data: Labelled, two: np.ndarray, three: np.ndarray) -> list[list[str]]:
    real_pair = data.pairs.outcomes == Outcome.FLAW
    parent = data.matched.first_pairs
    name = np.array([data.flaw_of.get(pair[0], "") for pair in data.matched.pairs.nodes])
    tracked = two[parent] == Outcome.UNDECIDED

    def pairs_of(triplets: np.ndarray) -> np.ndarray:
        """Every row counts pairs, so that the rows can be compared."""
        return np.isin(np.arange(len(two)), parent[triplets])

    nothing, sure = np.zeros(len(two), bool), two == Outcome.FLAW
    sure_later = sure | pairs_of(tracked & (three == Outcome.FLAW))
    undecided = pairs_of(tracked & (three == Outcome.UNDECIDED)) & ~sure_later
    steps = ((~nothing, nothing), (two == 0, sure), (pairs_of(tracked), sure), (undecided, sure_later))
    return [
        [
            f"{np.sum(left & real_pair)}",
            f"{np.sum(left & ~real_pair)}",
            f"{len(set(name[(left | called) & real_pair]))} of {len(set(data.flaw_of.values()))}",
            f"{np.mean(left & ~real_pair):.1%}",
            f"{np.sum(called & real_pair)} / {np.sum(called & ~real_pair)}",
        ]
        for left, called in steps
    ]


def main() -> None:
    ((views, boxes),) = labelled_sequences([Path(sys.argv[1])])
    with working(None) as threads:
        data = label_matches(views, boxes, CastingRecipe(method="paper"), threads)
    table = Table("Block", "Step", "Flaws", "Regular", "Real flaws kept", "False alarms", "Called flaw: right / wrong")
    for step, (flaws, regular, alarms) in zip(STEPS, PUBLISHED, strict=True):
        table.add_row("the paper", step, str(flaws), str(regular), "100%", alarms, "not given")
    runs = {f"{features} features": cross_validate(data, features) for features in range(2, 8)}
    for label, outcomes in (runs | {"shipped": decide(load_block(SHIPPED_BLOCK), data)}).items():
        table.add_section()
        for step, row in zip(STEPS, rows(data, *outcomes), strict=True):
            table.add_row(label, step, *row)
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
