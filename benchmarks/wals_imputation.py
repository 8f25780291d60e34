"""Accuracy of `best` on hidden WALS cells, beside majority: over cells, and as the mean over features."""

import argparse
from pathlib import Path

import numpy as np

from evaluation.model import Estimate
from evaluation.scores import ACCURACY, Scored
from typology.imputers.comparison import Comparison, answer
from typology.imputers.protocols import HIDDEN_SHARE, Holdout, hold_out
from typology.kb import MISSING, KnowledgeBase, open_kb


def holdouts(kb: KnowledgeBase, seed: int) -> dict[str, Holdout]:
    """Unstratified, like the zero-shot benchmark, which asks about every cell."""
    known = np.argwhere(kb.matrix != MISSING)
    cells = np.random.default_rng(seed).permutation(known)[: round(HIDDEN_SHARE * len(known))]
    languages = hold_out(kb, "language", 1, seed).hidden
    return {"a tenth of the cells": Holdout(cells, cells), "a tenth of the languages": Holdout(languages, languages)}


def shown(found: Estimate) -> str:
    return f"{found.value:.3f} [{found.low:.3f}, {found.high:.3f}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wals", type=Path, help="WALS as a CLDF dataset")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    kb = open_kb(args.wals)
    for name, holdout in holdouts(kb, args.seed).items():
        answers = answer(kb, [holdout], ["majority", "best"], lambda done, total: None, as_published=False)
        comparison, features = Comparison(kb, [holdout], answers), holdout.cells[:, 1]
        print(f"Hidden: {name} ({len(features):,} cells of {len(set(features))} features)")
        for method, record in zip(answers, comparison.tables()[0].records(), strict=True):
            one = comparison.scored(method)
            mean = Scored(one.choices, one.item, one.truth, one.given, group=features).score(ACCURACY)
            figures = {"mean over features": mean, "over cells": record["accuracy"], "ECE": record["ece"]}
            print(f"  {method:<9}", "  ".join(f"{title} {shown(found)}" for title, found in figures.items()))


if __name__ == "__main__":
    main()
