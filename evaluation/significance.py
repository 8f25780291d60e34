"""P-values, and their correction for multiple tests.

SciPy and statsmodels have all of these, and the tests compare with them. Importing either takes longer than the rest of
a report.
"""

from itertools import count
from math import copysign, exp, lgamma, log, log1p

import numpy as np

from evaluation.intervals import Floats


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the counts of items that just one of two runs got right."""
    fewer, more = sorted((only_first, only_second))
    return 1.0 if more - fewer < 2 else 2 * _beta_below(0.5, more, fewer + 1)


def t_below(t: float, df: float) -> float:
    """The chance that Student's t with `df` degrees of freedom is under `t`."""
    square = t * t
    if square < 3:
        return 0.5 + copysign(_beta_below(square / (df + square), 0.5, df / 2), t) / 2
    tail = _beta_below(df / (df + square), df / 2, 0.5) / 2
    return tail if t < 0 else 1 - tail


def holm(p: Floats) -> Floats:
    """Holm's (1979) correction, for the chance of any false finding."""
    order = np.argsort(p)
    raised = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(raised, 1)[np.argsort(order)]


def benjamini_yekutieli(p: Floats) -> Floats:
    """Benjamini and Yekutieli's (2001) correction, for the share of false findings among dependent tests."""
    order, rank = np.argsort(-p), np.arange(len(p), 0, -1)
    raised = np.minimum.accumulate(p[order] * len(p) / rank * (1 / rank).sum())
    return np.minimum(raised, 1)[np.argsort(order)]


def _beta_below(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22) and Lentz's method.

    It converges quickly for x up to about (a + 1) / (a + b + 2), so ask for the lesser side.
    """
    if x == 0:
        return 0.0
    fraction, c, d = 1.0, 1.0, 0.0
    for step in count(1):
        m = step // 2
        term = x * (-(a + m) * (a + b + m) if step % 2 else m * (b - m)) / ((a + step - 1) * (a + step))
        c, d = 1 + term / c, 1 / (1 + term * d)
        fraction *= c * d
        if abs(c * d - 1) < 1e-14:
            break
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / (a * fraction)
