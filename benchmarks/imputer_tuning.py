"""Chooses the baselines' settings on the validation draw of URIEL+. No reported figure uses that draw."""

import argparse

import numpy as np

from evaluation.statistics.ratings import Choices
from evaluation.statistics.scores import Scored, metrics_for
from typology.imputers import impute
from typology.kb import open_kb
from typology.knowledge_base import BINARY
from typology.sampling import draw

VALIDATION_SEED, PER_STRATUM = 1000, 300
FOREST_FEATURES = 60  # a forest per feature is slow, so it is tuned on the features drawn most often
NEIGHBOURS = [{"k": k} for k in (1, 3, 4, 5, 6, 7, 8, 10, 12, 16)]
GRIDS: dict[str, list[dict]] = {
    "knn-cosine": NEIGHBOURS,
    "knn-family": NEIGHBOURS,
    "knn-area": NEIGHBOURS,
    "softimpute": [{"shrinkage": share} for share in (0.02, 0.035, 0.05, 0.08, 0.12)],
    "forest": [{"trees": 100, "depth": 8}, {"trees": 500, "depth": 8}, {"trees": 100, "depth": 12}],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=GRIDS, default=list(GRIDS))
    kb = open_kb()
    drawn = draw(kb, PER_STRATUM, VALIDATION_SEED).cells
    commonest = np.argsort(-np.bincount(drawn[:, 1]), kind="stable")[:FOREST_FEATURES]
    for method in parser.parse_args().methods:
        cells = drawn[np.isin(drawn[:, 1], commonest)] if method == "forest" else drawn
        choices, truth = Choices.shared(BINARY, len(cells)), kb.matrix[tuple(cells.T)].astype(int)
        for settings in GRIDS[method]:
            scored = Scored.of(choices, truth, impute(kb.hide(drawn), cells, method=method, **settings).choice)
            f1 = scored.score(metrics_for(choices)["f1"]).value
            errors = 1 - scored.right.mean()
            print(f"{method:<11} {settings!s:<28} F1 of 1 {f1:.4f}  errors {errors:.4f}  n={scored.n:,}", flush=True)


if __name__ == "__main__":
    main()
