"""The sampling variance of a statistic from each observation's influence on it, with items as the sampling unit."""

from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from evaluation.statistics.intervals import Floats, Ints, renumber
from evaluation.statistics.significance import t_below, t_critical


@dataclass(frozen=True)
class Variance:
    value: float
    items: int

    @property
    def margin(self) -> float:
        """Half a 95% interval, by Student's t."""
        return t_critical(self.items - 1) * sqrt(self.value) if self.items > 1 else inf

    def p_value(self, difference: float) -> float | None:
        """Two-sided, by the t-test, against a difference of 0. There is none from a single item."""
        if self.items < 2:
            return None
        if self.value < 1e-24:  # every item differs by the same amount, which leaves only the sign test
            return 1.0 if abs(difference) < 1e-12 else 2 * 0.5**self.items
        return 2 * float(t_below(-abs(difference) / sqrt(self.value), self.items - 1))


def clustered_variance(influence: Floats, item: Ints) -> Variance:
    """The sandwich estimate (Liang and Zeger 1986). For a mean of n values, an influence is (value - mean) / n."""
    unit, items = renumber(item)
    totals = np.bincount(unit, influence)
    return Variance(float(totals.var(ddof=1) * items) if items > 1 else inf, items)
