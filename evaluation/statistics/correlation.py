"""How well one series of numbers follows another, or tells two classes apart. Pairs with a NaN are left out.

`item` marks the pairs that belong together, such as several runs' rationales on one item, and the interval allows for
their likeness. Without it every pair is independent.
"""

from math import atanh, sqrt, tanh
from typing import NamedTuple

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bootstrap, Floats, Ints, Z, estimate, renumber
from evaluation.statistics.ranks import auroc_influence, kendall_influence, spearman_influence
from evaluation.statistics.significance import t_below
from evaluation.statistics.variance import Variance, clustered_variance

FEWEST_PAIRS = 4
TOO_FEW = "there are fewer than four pairs"
CONSTANT = "one side is constant"
_NEARLY_ONE = 1 - 1e-12


class Correlation(NamedTuple):
    estimate: Estimate
    p: float | None  # two-sided, by the t-test, which takes the pairs as independent


def pearson(x: Floats, y: Floats) -> Correlation:
    """Pearson's r, with Fisher's interval."""
    x, y, _ = _complete(x, y, None)
    if undefined := _undefined(x, y):
        return Correlation(undefined, None)
    r, n = float(np.corrcoef(x, y)[0, 1]), len(x)
    return Correlation(_fisher(r, Z / sqrt(n - 3), n, _NEARLY_ONE), _p_value(r, n))


def spearman(x: Floats, y: Floats, item: Ints | None = None) -> Correlation:
    """Spearman's rho, with Bonett and Wright's (2000) interval, or with `item` the clustered one if that is wider."""
    x, y, unit = _complete(x, y, item)
    if undefined := _undefined(x, y):
        return Correlation(undefined, None)
    (rho,), influence = spearman_influence(x, y, np.zeros_like(unit))
    rho, n = float(rho), len(x)
    half = Z * sqrt((1 + rho * rho / 2) / (n - 3))
    if item is not None:
        half = max(half, _fisher_half(rho, clustered_variance(influence, unit)))
    return Correlation(_fisher(rho, half, n, 1 - 1 / n), _p_value(rho, n))


def kendall(x: Floats, y: Floats, item: Ints | None = None) -> Estimate:
    """Kendall's tau-b. Its interval is Fieller, Hartley and Pearson's (1957), or the clustered one if that is wider."""
    x, y, unit = _complete(x, y, item)
    if undefined := _undefined(x, y):
        return undefined
    (tau, influence), n = kendall_influence(x, y), len(x)
    half = Z * sqrt(0.437 / max(n - 4, 0.1))
    return _fisher(tau, max(half, _fisher_half(tau, clustered_variance(influence, unit))), n, 1 - 1 / n)


def auroc(score: Floats, truth: Floats, item: Ints | None = None) -> Estimate:
    """The chance that a case whose `truth` is 1 has a higher score than one whose truth is 0; a tie counts half.

    The bootstrap weighs DeLong's (1988) components. Undefined unless both classes occur.
    """
    score, truth, unit = _complete(score, truth, item)
    rarer = min(np.count_nonzero(truth), np.count_nonzero(truth == 0))
    if not rarer:
        return Estimate.undefined("only one class occurs", len(score))
    area, influence = auroc_influence(score, truth != 0)
    draws = Bootstrap(int(unit.max()) + 1).linear(area, influence, item=unit, basis=int(rarer))
    return estimate(draws, len(score))


def _complete(x: Floats, y: Floats, item: Ints | None) -> tuple[Floats, Floats, Ints]:
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    rows = np.flatnonzero(~np.isnan(x) & ~np.isnan(y))
    return x[rows], y[rows], renumber(rows if item is None else item[rows])[0]


def _undefined(x: Floats, y: Floats) -> Estimate | None:
    if len(x) < FEWEST_PAIRS:
        return Estimate.undefined(TOO_FEW, len(x))
    return Estimate.undefined(CONSTANT, len(x)) if min(np.ptp(x), np.ptp(y)) < 1e-12 else None


def _inside(r: float) -> float:
    return min(max(r, -_NEARLY_ONE), _NEARLY_ONE)


def _fisher_half(r: float, variance: Variance) -> float:
    """Half an interval, on Fisher's z scale."""
    return 0 if abs(r) >= _NEARLY_ONE else variance.margin / (1 - r * r)


def _fisher(r: float, half: float, n: int, surest: float) -> Estimate:
    """Ranks often agree perfectly by luck, which would leave no interval. So its end nearer 0 starts from `surest`."""
    low, high = tanh(atanh(min(_inside(r), surest)) - half), tanh(atanh(max(_inside(r), -surest)) + half)
    return Estimate(r, min(low, r), max(high, r), n)


def _p_value(r: float, n: int) -> float:
    return 2 * float(t_below(-abs(_inside(r)) * sqrt((n - 2) / (1 - _inside(r) ** 2)), n - 2))
