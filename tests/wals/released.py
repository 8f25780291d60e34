"""The released benchmark's items, and a simulated run on them with planted effects."""

from pathlib import Path

import numpy as np
import pandas as pd

from tests.wals.simulated import answer, items_frame
from typology.benchmark import benchmark_items, choose_cells
from typology.benchmark_files import locate, read_benchmark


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
