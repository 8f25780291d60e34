"""P-values, and their correction for many tests.

The distributions are SciPy's, from `scipy.special`, which loads in a sixth of the time of `scipy.stats`. The two
corrections are written out, and tested against statsmodels: importing it would double the time of a first report.
"""

import numpy as np
from numpy.typing import ArrayLike

from evaluation.statistics.intervals import Floats


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the counts of items that just one of two runs got right."""
    from scipy.special import betainc

    fewer, more = sorted((only_first, only_second))
    return 1.0 if more - fewer < 2 else 2 * float(betainc(more, fewer + 1, 0.5))


def t_below(t: ArrayLike, df: ArrayLike) -> Floats:
    """The chance that Student's t with `df` degrees of freedom is under `t`."""
    from scipy.special import stdtr

    return stdtr(df, t)


def t_critical(df: float) -> float:
    """How many standard errors a 95% interval reaches to each side."""
    from scipy.special import stdtrit

    return float(stdtrit(df, 0.975))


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
