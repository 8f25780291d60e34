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

import pandas as pd

from evaluation.statistics.estimate import Estimate
from evaluation.wording import phrase
from tests.wals.released import planted, released_items
from tests.wals.simulated import analyse, shuffled

EFFECTS = {"wals_visibility": "r", "wals_status": "rho", "wals_forest": "mcc"}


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
