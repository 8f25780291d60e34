"""How fast agreement and the report page are: python -m benchmarks.report [--only agreement|page]

Agreement runs beside the bootstrap that one would write with statsmodels and krippendorff. The page is fetched from a
real server, on simulated studies. No result is cached; "first" also pays for importing pandas into a new process.
"""

import argparse
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
from statsmodels.stats.inter_rater import fleiss_kappa

from benchmarks.harness.measuring import cpu_seconds
from evaluation.frames import Frames
from evaluation.report.study import Study
from evaluation.statistics import agreement
from tests.evaluation.simulate import paper_study, write_files
from tests.live import Server
from tests.servers import timed
from tests.visitors import join

DRAWS = 1000
STUDIES = {
    "paper": {"items": 180, "raters": 5},
    "60k-labels": {"items": 20_000, "raters": 200, "per_item": 3},
    "240k-labels": {"items": 80_000, "raters": 200, "per_item": 3},
}


def ours(labels):
    ratings = Study(Frames(labels=labels)).labels
    return [
        statistic(ratings) for statistic in (agreement.fleiss_kappa, agreement.krippendorff_alpha, agreement.gwet_ac)
    ]


def theirs(labels, draws):
    """Fleiss and alpha only: neither library has AC1."""
    counts, rng = pd.crosstab(labels["item"], labels["label"]).to_numpy(), np.random.default_rng(0)
    samples = (counts[rng.integers(len(counts), size=len(counts))] for _ in range(draws))
    found = [
        (fleiss_kappa(one), krippendorff.alpha(value_counts=one, level_of_measurement="nominal")) for one in samples
    ]
    return np.quantile(found, [0.025, 0.975], axis=0).T


def cpu(function, *args):
    start = time.process_time()
    result = function(*args)
    return time.process_time() - start, result


def time_agreement():
    labels = paper_study(items=100_000, raters=200, per_item=3, runs=0).labels[["item", "rater", "label"]]
    (mine, found), (other, ends) = cpu(ours, labels), cpu(theirs, labels, DRAWS)
    print("100,000 items x 3 of 200 raters, from a data frame, in CPU seconds")
    print(f"  annolect: Fleiss, alpha, AC1   {mine:7.3f}   Fleiss [{found[0].low:.4f}, {found[0].high:.4f}]")
    print(f"  statsmodels and krippendorff   {other:7.3f}   Fleiss [{ends[0][0]:.4f}, {ends[0][1]:.4f}]")
    print(f"  {other / mine:.0f} times faster")


def fetch(browser, path, pid):
    """Seconds on the clock, and of the server's CPU."""
    before = cpu_seconds(pid)
    return timed(browser.get, path)[0], cpu_seconds(pid) - before


def shown(seconds):
    return "{:5.2f} s (CPU {:.2f})".format(*seconds)


def time_page(name, size, folder):
    frames = paper_study(**size)
    server = Server(folder / "home")
    for arguments in write_files(replace(frames, items=frames.items.assign(prompt="word " * 400)), folder):
        server.run("load", name, *arguments)
    server.start()
    try:
        admin = join(server.url, server.admin_link)
        first, *later = (fetch(admin, f"/s/{name}/report/", server.process.pid) for _ in range(4))
    finally:
        server.stop()
    sizes = f"{len(frames.labels):,} labels, {len(frames.reviews):,} reviews, {len(frames.predictions):,} predictions"
    print(f"  {name:12} first {shown(first)}, then {shown(statistics.median(later))}   {sizes}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["agreement", "page"])
    only = parser.parse_args().only
    if only != "page":
        time_agreement()
    if only != "agreement":
        print("The report page")
        for name, size in STUDIES.items():
            with tempfile.TemporaryDirectory() as folder:
                time_page(name, size, Path(folder))


if __name__ == "__main__":
    main()
