"""Accuracy of `best` and of majority on WALS languages of which no value is known, like a zero-shot model's task."""

import argparse
from pathlib import Path

from evaluation.statistics.scores import ACCURACY, Scored
from typology.imputers.comparison import Comparison, answer
from typology.imputers.protocols import Holdout, hold_out
from typology.kb import open_kb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wals", type=Path, help="WALS as a CLDF dataset")
    kb = open_kb(parser.parse_args().wals)
    # Every hidden cell is scored, with no stratified draw, as the zero-shot benchmark asks about every cell.
    cells = hold_out(kb, "language", 1, seed=1).hidden
    holdouts = [Holdout(cells, cells)]
    answers = answer(kb, holdouts, ["majority", "best"], lambda done, total: None, as_published=False)
    comparison = Comparison(kb, holdouts, answers)
    print(f"A tenth of the languages hidden: {len(cells):,} cells of {len(set(cells[:, 1]))} features")
    for method, record in zip(answers, comparison.tables()[0].records(), strict=True):
        one = comparison.scored(method)
        mean = Scored(one.choices, one.item, one.truth, one.given, group=cells[:, 1]).score(ACCURACY)
        figures = {"mean over features": mean, "over cells": record["accuracy"], "ECE": record["ece"]}
        print(f"{method:<9}", *(f" {name} {x.value:.3f} [{x.low:.3f}, {x.high:.3f}]" for name, x in figures.items()))


if __name__ == "__main__":
    main()
