"""Span F1 beside factgenie's `iaa f1`, on d2t-eval: python -m benchmarks.spans --factgenie PYTHON

Each side is timed from spans in memory to its scores, in CPU seconds; ours include their intervals. factgenie leaves
out the outputs in which either rater marked nothing, and counts a character once for each span over it. So the two are
also compared on the outputs that both marked, with no overlapping spans, where their figures must be equal.
"""

import argparse
import json
import os
import subprocess
import time
from itertools import pairwise
from pathlib import Path

import pandas as pd

from benchmarks.harness.measuring import machine
from evaluation.statistics.spans import span_scores
from tests.evaluation.studies import d2t_reviews, marks_of


def ours(reference, other, item, kinds):
    start = time.process_time()
    found = span_scores(marks_of(reference), marks_of(other), item, kinds=kinds)
    return time.process_time() - start, found.precision.value, found.recall.value, found.f1.value


def theirs(python, reference, other, kinds):
    spans = [
        (name, row.rationale, *span)
        for name, reviews in (("reference", reference), ("other", other))
        for row in reviews.itertuples()
        for span in row.spans
    ]
    given = {"spans": spans, "examples": other["rationale"].tolist(), "mode": "hard" if kinds else "soft"}
    script = Path(__file__).parent / "harness" / "factgenie_f1.py"
    return json.loads(subprocess.check_output([python, script], input=json.dumps(given), text=True))


def plain(spans):
    return bool(spans) and all(a[1] <= b[0] for a, b in pairwise(sorted(spans)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("ANNOLECT_TEST_DATA", "../shared/data"))
    parser.add_argument("--factgenie", metavar="PYTHON", required=True, help="an interpreter that has factgenie")
    parser.add_argument("--judge", default="o3-mini")
    given = parser.parse_args()
    reviews = d2t_reviews(given.data)
    item, both = (
        reviews.groupby("rationale")["item"].first().to_numpy(),
        reviews.query("rater in ('first', @given.judge)"),
    )
    alike = both[pd.Series(map(plain, both["spans"]), both.index).groupby(both["rationale"]).transform("all")]
    print(f"{given.judge} against each output's first review ({machine()})")
    print("| Outputs | Kinds | annolect: seconds, precision, recall, F1 | factgenie | Times faster |")
    for part in (both, alike):
        reference, other = part[part["human"]], part[~part["human"]]
        for kinds in (True, False):
            found = ours(reference, other, item, kinds), theirs(given.factgenie, reference, other, kinds)
            cells = " | ".join(", ".join(f"{number:.3f}" for number in one) for one in found)
            print(f"| {len(other):,} | {kinds} | {cells} | {found[1][0] / found[0][0]:.0f} |", flush=True)


if __name__ == "__main__":
    main()
