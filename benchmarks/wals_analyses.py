"""The benchmark's analyses on the released items, with simulated runs.

Prints what they recover of planted effects, how often they find one in shuffled answers, and how long the whole
report takes from the command line.
"""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from evaluation.statistics.estimate import Estimate
from evaluation.wording import phrase
from tests.wals.simulated import analyse, answer, items_frame, shuffled
from typology.benchmark import benchmark_items, choose_cells
from typology.benchmark_files import locate, read_benchmark

EFFECTS = {"wals_visibility": "r", "wals_status": "rho", "wals_forest": "mcc"}


def released_items(data: Path) -> pd.DataFrame:
    benchmark = read_benchmark(locate(data / "wals-benchmark"))
    return items_frame(list(benchmark_items(benchmark, choose_cells(benchmark))))


def planted(items: pd.DataFrame, seed: int = 0) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """A run that knows some answers and guesses the rest; and a table of made-up hits.

    Its chance of knowing rises by 0.07 per Joshi class, and by 0.15 per tenfold rise in the domain's hits.
    """
    domains = items["meta.domain"].unique()
    decades = items["meta.domain"].map(dict(zip(domains, np.linspace(0, 2, len(domains)), strict=True)))
    knows = 0.07 * items["meta.joshi_class"].fillna(0) + 0.15 * decades
    run = answer(items, "planted", knows + (1 - knows) / items["options"].map(len), seed)
    hits = pd.DataFrame({"feature": items["meta.feature"], "hits": (10 ** (5 + decades)).round()})
    return run, {"visibility": hits.drop_duplicates("feature")}


def _estimates(found: dict) -> Iterator[tuple[str, Estimate]]:
    for key, column in EFFECTS.items():
        for row in found[key].records():
            yield f"{column}, {row.get('languages', 'domains')}", row[column]
            if "adjusted" in row:
                yield f"adjusted {column}, {row.get('languages', 'domains')}", row["adjusted"]


def _effects(items: pd.DataFrame, shuffles: int) -> None:
    run, tables = planted(items)
    found, _ = analyse(items, run, tables=tables, thorough=True)
    alarms: Counter[str] = Counter()
    for seed in range(shuffles):
        null, _ = analyse(items, shuffled(items, run, "shuffled", seed), tables=tables, thorough=True)
        alarms.update(name for name, estimate in _estimates(null) if (estimate.low or 0) > 0)
    for name, estimate in _estimates(found):
        print(f"{name}: planted {phrase(estimate)}; shuffled, above 0 in {alarms[name]} of {shuffles}")
    print(f"most important predictor of the planted run: {found['wals_importances'].rows[0][1]}")


def _timing(items: pd.DataFrame, data: Path) -> None:
    with TemporaryDirectory() as home:

        def annolect(*arguments: object) -> str:
            started, cpu = time.perf_counter(), sum(os.times()[2:4])
            command = [sys.executable, "manage.py", *map(str, arguments)]
            subprocess.run(command, env=os.environ | {"ANNOLECT_HOME": home}, check=True, capture_output=True)
            return f"{time.perf_counter() - started:.1f} s ({sum(os.times()[2:4]) - cpu:.1f} CPU s)"

        annolect("benchmark", "wals", "--from", data / "wals-benchmark")
        for runs in (1, 2, 3):
            run, tables = planted(items, runs)
            run.assign(run=f"run{runs}").to_csv(path := Path(home, "table.csv"), index=False)
            annolect("load", "wals", path, "--as", "predictions")
            tables["visibility"].to_csv(path, index=False)
            annolect("tables", "wals", "--visibility", path)
            if runs != 2:
                full = annolect("report", "wals", "--out", Path(home, "report.html"))
                quick = annolect("report", "wals", "--quick")
                print(f"{runs} x {len(items):,} predictions: full HTML report {full}, quick text {quick}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("ANNOLECT_TEST_DATA", "../shared/data"))
    parser.add_argument("--shuffles", type=int, default=20)
    arguments = parser.parse_args()
    items = released_items(arguments.data)
    _effects(items, arguments.shuffles)
    _timing(items, arguments.data)


if __name__ == "__main__":
    main()
