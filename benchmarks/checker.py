"""Accuracy and speed of the rationale checker.

1. Reading: the share of real Llama-70B rationales that yield a claim. They are tested without their prompts.
2. Precision and recall of `contradicted`, on the model-labelled rationales in `tests/claims/rationales/`.
   The grammar was developed on sets A to D. Set E is held out: whoever reads its errors must replace it.
"""

import argparse
import os
import time
from pathlib import Path

from scipy.stats import binomtest

from tests.claims.scoring import (
    DEVELOPMENT,
    HELD_OUT,
    OPTIONS,
    Case,
    cases,
    halves,
    real_rationales,
    score,
    yields_claim,
)
from typology.claims import check


def share(hits: int, total: int) -> str:
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return f"{hits / total:.3f} [{low:.3f}, {high:.3f}] ({hits} of {total})"


def _milliseconds(texts: list[Case]) -> float:
    started = time.process_time()
    for case in texts:
        check(case.text, case.evidence, case.answer, OPTIONS)
    return 1000 * (time.process_time() - started) / len(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("ANNOLECT_TEST_DATA", "../shared/data"))
    for half, texts in halves(real_rationales(parser.parse_args().data)).items():
        print(f"real rationales with a claim, {half}: {share(sum(map(yields_claim, texts)), len(texts))}")
    for part, sets in {"development": DEVELOPMENT, "held-out": HELD_OUT}.items():
        for name, counts in score(cases(sets)).items():
            print(f"{name}, {part}: {share(*counts)}")
    found = cases(DEVELOPMENT)
    print(f"CPU per rationale: {_milliseconds(found):.2f} ms")
    for repeats in (100, 1000, 10_000):
        long = found[0]._replace(text=f"{found[0].text} " * repeats)
        print(f"CPU for {len(long.text):,} characters: {_milliseconds([long]):.0f} ms")


if __name__ == "__main__":
    main()
