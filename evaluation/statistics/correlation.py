"""Correlations, with their intervals."""

from math import atanh, sqrt, tanh
from typing import NamedTuple

import numpy as np
import pandas as pd

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Floats, Z
from evaluation.statistics.significance import t_below


class Correlation(NamedTuple):
    estimate: Estimate
    p: float | None  # two-sided, by the t-test


def pearson(x: Floats, y: Floats) -> Correlation:
    """Pearson's r over the complete pairs, with Fisher's interval."""
    return _correlate(x, y, ranked=False)


def spearman(x: Floats, y: Floats) -> Correlation:
    """Spearman's rho over the complete pairs, with Bonett and Wright's (2000) interval."""
    return _correlate(x, y, ranked=True)


def _correlate(x: Floats, y: Floats, *, ranked: bool) -> Correlation:
    pairs = pd.DataFrame({"x": x, "y": y}).dropna()
    n = len(pairs)
    if n < 4 or (pairs.max() - pairs.min() < 1e-12).any():
        return Correlation(
            Estimate.undefined("there are fewer than four pairs" if n < 4 else "one side is constant", n), None
        )
    r = float(np.corrcoef((pairs.rank() if ranked else pairs).to_numpy().T)[0, 1])
    inside = min(max(r, -1 + 1e-12), 1 - 1e-12)
    half = Z * sqrt((1 + r * r / 2 if ranked else 1) / (n - 3))
    low, high = (tanh(atanh(inside) + side * half) for side in (-1, 1))
    p = 2 * float(t_below(-abs(inside) * sqrt((n - 2) / (1 - inside * inside)), n - 2))
    return Correlation(Estimate(r, min(low, r), max(high, r), n), p)
