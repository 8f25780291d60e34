"""Rank statistics, each with how much every observation's weight moves it. Intervals are built from that influence.

All of them are sums of signs over pairs of observations. Sorting gives those sums in n log n time, for all groups at
once. SciPy and scikit-learn compute the same values, and the tests compare with them, but they give no influence.
"""

import numpy as np

from evaluation.statistics.intervals import Bools, Floats, Ints


class _Order:
    """Observations sorted by a value within their groups."""

    def __init__(self, values: Floats, group: Ints) -> None:
        rank, width = _dense(values), len(values)
        cells, self._cell = np.unique(group * width + rank, return_inverse=True)
        owner = cells // width
        self._first, self._after = np.searchsorted(owner, owner), np.searchsorted(owner, owner, side="right")

    def signs(self, weights: Floats | Bools | None = None) -> Floats:
        """Per observation, the weight of those of its group with a lower value, less that of those with a higher."""
        below = np.concatenate([[0.0], np.cumsum(np.bincount(self._cell, weights))])
        return (below[:-1] - below[self._first] - (below[self._after] - below[1:]))[self._cell]


def _dense(values: Floats) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def spearman_influence(x: Floats, y: Floats, group: Ints) -> tuple[Floats, Floats]:
    """Spearman's rho of each group, NaN where a side is constant; and each observation's influence on its group's."""
    by_x, by_y = _Order(x, group), _Order(y, group)
    a, b = by_x.signs(), by_y.signs()  # twice the mid-rank's distance from the middle
    aa, bb = (np.where((total := np.bincount(group, one * one)) > 0, total, np.nan) for one in (a, b))
    scale = np.sqrt(aa * bb)
    rho = np.clip(np.bincount(group, a * b) / scale, -1, 1)
    # An observation's weight moves its own term of each sum, and the ranks of all the others.
    moves_ab = a * b - by_x.signs(b) - by_y.signs(a)
    moves_aa, moves_bb = a * a - 2 * by_x.signs(a), b * b - 2 * by_y.signs(b)
    return rho, moves_ab / scale[group] - rho[group] / 2 * (moves_aa / aa[group] + moves_bb / bb[group])


def kendall_influence(x: Floats, y: Floats) -> tuple[float, Floats]:
    """Kendall's tau-b, and each observation's influence on it. Neither side may be constant."""
    fine, coarse = sorted((_dense(x), _dense(y)), key=np.max, reverse=True)
    # Two observations that differ in `coarse` first do so at one bit of their ranks. So each bit adds the pairs
    # between the two halves of the groups that agree on all higher bits.
    concordant, within = np.zeros(len(x)), _Order(fine.astype(float), coarse).signs()
    for bit in range(int(coarse.max()).bit_length()):
        wider = _Order(fine.astype(float), coarse >> (bit + 1)).signs()
        concordant += np.where(coarse >> bit & 1, 1, -1) * (wider - within)
        within = wider
    a, b = ((len(x) - np.bincount(rank)[rank]).astype(float) for rank in (fine, coarse))  # the untied pairs
    scale = np.sqrt(a.sum() * b.sum())
    tau = float(np.clip(concordant.sum() / scale, -1, 1))
    return tau, 2 * concordant / scale - tau * (a / a.sum() + b / b.sum())


def auroc_influence(score: Floats, truth: Bools) -> tuple[float, Floats]:
    """The area under the ROC curve, and DeLong's influence of each observation. Both classes must occur."""
    order, yes, no = _Order(score, np.zeros(len(score), dtype=np.int64)), truth.sum(), (~truth).sum()
    outranked = np.where(truth, order.signs(~truth) / no, -order.signs(truth) / yes) / 2 + 0.5
    area = float(outranked[truth].mean())
    return area, (outranked - area) / np.where(truth, yes, no)
