"""Scores of answers on a scale, where a near miss is better than a far one."""

from functools import cached_property

import numpy as np

from evaluation.statistics.correlation import CONSTANT, FEWEST_PAIRS, TOO_FEW, spearman
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bootstrap, Floats, Ints, estimate, renumber
from evaluation.statistics.ranks import spearman_influence


class ScaleScored:
    """Answers beside the truth, both as numbers, for the rows that have both.

    With `group` (the person, say) a score is the unweighted mean over the groups for which it is defined. `span` is the
    length of the scale, and so the largest possible error.
    """

    def __init__(self, item: Ints, truth: Floats, answer: Floats, span: float, group: Ints | None = None) -> None:
        keep = ~np.isnan(truth) & ~np.isnan(answer)
        self._truth, self._answer, self._span, self._grouped = truth[keep], answer[keep], span or 1, group is not None
        self._group = np.zeros(keep.sum(), dtype=np.int64) if group is None else renumber(group[keep])[0]
        self._unit, self.n = renumber(item[keep])

    def spearman(self) -> Estimate:
        if not self._grouped:
            return spearman(self._truth, self._answer).estimate
        if np.isnan(self.spearman_draws[0]):
            return Estimate.undefined(self.why_no_spearman, self.n)
        return estimate(self.spearman_draws, self.n, bounds=(-1, 1))

    @property
    def why_no_spearman(self) -> str:
        return CONSTANT if np.bincount(self._group).max(initial=0) >= FEWEST_PAIRS else TOO_FEW

    @cached_property
    def spearman_draws(self) -> Floats:
        """The correlation and its bootstrap draws, paired with those of any other answers to the same items."""
        if not self.n:
            return np.array([np.nan])
        rho, influence = spearman_influence(self._truth, self._answer, self._group)
        used = ~np.isnan(rho) & (np.bincount(self._group) >= FEWEST_PAIRS)
        if not used.any():
            return np.array([np.nan])
        influence = np.where(used[self._group], influence, 0) / used.sum()
        return Bootstrap(self.n).linear(rho[used].mean(), influence, item=self._unit, floor=-1)

    def rmse(self) -> Estimate:
        """The root of the mean squared error, in the scale's own units. With groups, the mean is theirs."""
        if not self.n:
            return Estimate.undefined("no items")
        squared, sizes = ((self._answer - self._truth) / self._span) ** 2, np.bincount(self._group)
        own = np.bincount(self._group, squared) / sizes
        influence = (squared - own[self._group]) / sizes[self._group] / len(sizes)
        draws = Bootstrap(self.n).linear(own.mean(), influence, item=self._unit)
        return estimate(np.sqrt(np.maximum(draws, 0)) * self._span, self.n, bounds=(0, self._span))
