"""What the other answers of the WALS benchmark are worth: baselines on one hidden fold, scored as in its paper."""

import argparse
from pathlib import Path

import numpy as np

from evaluation.statistics.intervals import DRAWS, estimate, share
from typology.benchmark import benchmark_items, choose_cells
from typology.benchmark_files import locate, read_benchmark
from typology.imputers import impute
from typology.vote_baseline import predict


def row(name: str, right: np.ndarray, features: np.ndarray) -> str:
    """The paper's score is the unweighted mean over features. Its interval resamples items within each feature."""
    sizes = np.bincount(features)
    rates = np.bincount(features, right)[sizes > 0] / sizes[sizes > 0]
    draws = np.random.default_rng(0).binomial(sizes[sizes > 0], rates, (DRAWS, len(rates))) / sizes[sizes > 0]
    scores = estimate(np.append(rates.mean(), draws.mean(axis=1)), len(rates)), share(right)
    return f"| {name} | " + " | ".join(f"{one.value:.3f} ({one.low:.3f}-{one.high:.3f})" for one in scores) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the released benchmark")
    benchmark = read_benchmark(locate(parser.parse_args().folder))
    cells = choose_cells(benchmark, fold=1)
    gold = np.array(benchmark.kb.values(cells))
    print(f"Fold 1: {len(cells):,} items of {len(set(cells[:, 1]))} features. An item without a vote counts as wrong.")
    print("| Method | Accuracy, mean over features | Accuracy over items |\n|---|---|---|")
    cast = [
        predict(item["evidence"], item["options"]) for item in benchmark_items(benchmark, cells, configuration="all")
    ]
    print(row("vote", np.array([vote[0] if vote else "" for vote in cast]) == gold, cells[:, 1]))
    for method in ("majority", "best"):
        truth = benchmark.kb.matrix[cells[:, 0], cells[:, 1]]
        print(row(method, impute(benchmark.kb, cells, method=method).choice == truth, cells[:, 1]), flush=True)


if __name__ == "__main__":
    main()
