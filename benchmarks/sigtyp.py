"""SIGTYP 2020: accuracy on the dev languages, and predictions for the blinded test file in the task's format.

Only the task's three files are read. WALS itself holds the test answers, so it is never opened.
"""

import argparse
import os
from pathlib import Path

import numpy as np

from evaluation.statistics.intervals import clustered_share
from tests.imputers.sigtyp import Row, blinded, filled, knowledge_base, read
from typology.imputers import METHODS, impute
from typology.knowledge_base import Cells, KnowledgeBase


def blind_like(kb: KnowledgeBase, dev: list[Row], test: list[Row], seed: int) -> Cells:
    """Cells to hide: each dev language loses the same share of its features as some test language has."""
    rng, shares = np.random.default_rng(seed), [len(blinded([row])) / len(row.values) for row in test]
    own = [kb.cells((row.fields[0], name) for name in row.values) for row in dev]
    return np.concatenate([rng.permutation(cells)[: round(rng.choice(shares) * len(cells))] for cells in own])


def score_dev(kb: KnowledgeBase, draws: list[Cells], methods: list[str]) -> None:
    asked = np.concatenate(draws)
    for method in methods:
        answers = np.concatenate([impute(kb, hidden, method=method).choice for hidden in draws])
        found = clustered_share(answers == kb.matrix[tuple(asked.T)], asked[:, 0])
        print(f"dev accuracy, {method:<11} {found.value:.3f} [{found.low:.3f}, {found.high:.3f}]  n={found.n:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("ANNOLECT_TEST_DATA"),
        required="ANNOLECT_TEST_DATA" not in os.environ,
        help="holds sigtyp2020/",
    )
    parser.add_argument("--out", type=Path, default=Path("sigtyp2020-predictions.tsv"))
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=["majority", "softimpute", "best"])
    parser.add_argument("--rounds", type=int, default=3, help="how many times the dev file is blinded")
    args = parser.parse_args()
    (_, train), (_, dev), (header, test) = (
        read(args.data / "sigtyp2020" / f"{name}.csv") for name in ("train", "dev", "test_blinded")
    )
    kb, pairs = knowledge_base(train + dev + test), blinded(test)
    score_dev(kb, [blind_like(kb, dev, test, seed) for seed in range(args.rounds)], args.methods)
    answers = {pair: one.value for pair, one in zip(pairs, impute(kb, kb.cells(pairs)), strict=True)}
    args.out.write_text("\n".join([header, *(filled(row, answers) for row in test), ""]), "utf-8", newline="\n")
    print(f"Wrote {len(answers):,} test predictions to {args.out}")


if __name__ == "__main__":
    main()
