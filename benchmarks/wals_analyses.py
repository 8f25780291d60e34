"""The benchmark's analyses on the released items, with simulated runs.

Prints what they recover of planted effects, how often they find one in shuffled answers, and how long the whole
report takes from the command line.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from evaluation.wording import phrase
from tests.wals.simulated import analyse, answer, items_frame, shuffled
from typology.benchmark import benchmark_items, choose_cells
from typology.benchmark_files import locate, read_benchmark

EFFECTS = {"wals_visibility": "r", "wals_status": "rho", "wals_forest": "mcc"}


def released_items(data: Path) -> pd.DataFrame:
    benchmark = read_benchmark(locate(data / "wals-benchmark"))
    return items_frame(list(benchmark_items(benchmark, choose_cells(benchmark))))


def planted(items: pd.DataFrame, seed: int = 0) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """A run that gains 0.05 per Joshi class and 0.1 per tenfold rise in its domain's made-up hits; and those hits."""
    domains = items["meta.domain"].unique()
    decades = items["meta.domain"].map(dict(zip(domains, np.linspace(0, 2, len(domains)), strict=True)))
    run = answer(items, "planted", 0.22 + 0.05 * items["meta.joshi_class"].fillna(0) + 0.1 * decades, seed)
    hits = pd.DataFrame({"feature": items["meta.feature"], "hits": (10 ** (5 + decades)).round()})
    return run, {"visibility": hits.drop_duplicates("feature")}


def _effects(items: pd.DataFrame, shuffles: int) -> None:
    run, tables = planted(items)
    found, _ = analyse(items, run, tables=tables, thorough=True)
    for key, column in EFFECTS.items():
        for row in found[key].records():
            print(f"planted, {column}, {row.get('languages', 'domains')}: {phrase(row[column])}")
    print(f"planted, most important: {found['wals_importances'].rows[0][1]}")
    alarms: dict[str, list[bool]] = {}
    for seed in range(shuffles):
        found, _ = analyse(items, shuffled(items, run, "shuffled", seed), tables=tables, thorough=True)
        for key, column in EFFECTS.items():
            for row in found[key].records():
                name = f"{column}, {row.get('languages', 'domains')}"
                alarms.setdefault(name, []).append(row[column].low > 0)
    for name, raised in alarms.items():
        print(f"shuffled, {name}: interval above 0 in {sum(raised)} of {shuffles}")


def _timing(items: pd.DataFrame, data: Path) -> None:
    with TemporaryDirectory() as home:

        def annolect(*arguments: object) -> float:
            started = time.perf_counter()
            command = [sys.executable, "manage.py", *map(str, arguments)]
            subprocess.run(command, env=os.environ | {"ANNOLECT_HOME": home}, check=True, capture_output=True)
            return time.perf_counter() - started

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
                print(f"{runs} x {len(items):,} predictions: full HTML report {full:.1f} s, quick text {quick:.1f} s")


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
