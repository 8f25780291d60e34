"""Correlations and means, with their intervals."""

from math import atanh, sqrt, tanh
from typing import NamedTuple

import numpy as np
import pandas as pd

from evaluation.intervals import Bootstrap, Floats, Ints, Z, estimate, phantoms
from evaluation.model import Estimate
from evaluation.significance import t_below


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
    half = Z * sqrt((1 + ranked * r * r / 2) / (n - 3))
    low, high = (tanh(atanh(inside) + side * half) for side in (-1, 1))
    p = 2 * t_below(-abs(inside) * sqrt((n - 2) / (1 - inside * inside)), n - 2)
    return Correlation(Estimate(r, min(low, r), max(high, r), n), p)


def mean(values: Floats, *, top: float = 1, shift: float = 0) -> Estimate:
    """The mean of values from 0 to about `top`, plus `shift`, with a bootstrap interval."""
    if not len(values):
        return Estimate.undefined("no items")
    total, weight = Bootstrap(len(values)).sums(values, np.ones(len(values)))
    good, bad = phantoms()
    return estimate((total + good * top) / (weight + good + bad) + shift, len(values), bounds=(shift, np.inf))


def chance(options: Ints, n: int | None = None) -> Estimate:
    """The accuracy of guessing among so many options, on average. It is exact, so its interval has no width."""
    value = float(np.mean(1 / options))
    return Estimate(value, value, value, n or len(options))
