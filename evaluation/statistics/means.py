"""Means and rates of reviewers' answers, and the differences between runs. Rationales on one item are not independent.

A rate is the mean of answers coded 0 and 1. `bounds` are the lowest and highest answers that the question allows.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bootstrap, Floats, Ints, clustered_share, estimate, prior_weights
from evaluation.statistics.significance import holm, mcnemar
from evaluation.statistics.variance import clustered_variance

Bounds = tuple[float, float]


def rationale_means(answers: Floats, rationale: Ints, rationales: int) -> Floats:
    """Per rationale, the mean of its reviewers' answers. NaN is no answer, and the mean of a rationale with none.

    >>> rationale_means(np.array([1, 0, 1, np.nan]), np.array([0, 0, 1, 2]), 3).tolist()
    [0.5, 1.0, nan]
    """
    given = ~np.isnan(answers)
    reviewers = np.bincount(rationale[given], minlength=rationales)
    return np.bincount(rationale[given], answers[given], rationales) / np.where(reviewers, reviewers, np.nan)


def clustered_mean(values: Floats, item: Ints, *, bounds: Bounds = (0, 1)) -> Estimate:
    """The mean of the values that are not NaN, such as `rationale_means`, with items as the sampling unit.

    Its n counts the values. With a single 0 or 1 per item, the interval is Wilson's.
    """
    given, (lowest, highest) = ~np.isnan(values), bounds
    shares = (values[given] - lowest) / (highest - lowest or 1)
    found = clustered_share(shares == 1 if _at_the_ends(shares, (0, 1)) else shares, item[given], empty="no answers")
    if found.value is None or found.low is None or found.high is None:
        return found
    value, low, high = (lowest + share * (highest - lowest) for share in (found.value, found.low, found.high))
    return Estimate(value, low, high, found.n)


@dataclass(frozen=True)
class RunDifference:
    first: int
    second: int
    estimate: Estimate  # the first's mean less the second's, on the n items that both have
    p: float | None  # two-sided; None with fewer than two items
    p_holm: float | None = None


def paired_differences(
    values: Floats, item: Ints, run: Ints, *, bounds: Bounds = (0, 1), pairs: Iterable[tuple[int, int]] | None = None
) -> list[RunDifference]:
    """Each pair of runs on the items for which both have a value. Several values of a run on one item are averaged.

    The test is the paired t-test, or McNemar's exact test where every value is one of the two bounds. Holm's correction
    is for all the pairs of runs even if only some `pairs` are asked for, as those may have been picked by their result.
    """
    by_run = _by_run(values, item, run)
    nothing = np.zeros(0, dtype=np.int64), np.zeros(0)
    found = []
    for first, second in combinations(by_run, 2) if pairs is None else pairs:
        (items_a, a), (items_b, b) = by_run.get(first, nothing), by_run.get(second, nothing)
        _, in_a, in_b = np.intersect1d(items_a, items_b, assume_unique=True, return_indices=True)
        found.append(RunDifference(first, second, *_paired(a[in_a], b[in_b], bounds)))
    p_values = [one.p for one in found if one.p is not None]
    unlisted = [1.0] * (len(by_run) * (len(by_run) - 1) // 2 - len(found))
    corrected = iter(holm(np.array(p_values + unlisted)).tolist())
    return [one if one.p is None else replace(one, p_holm=next(corrected)) for one in found]


def _at_the_ends(values: Floats, bounds: Bounds) -> bool:
    return bool(((values == bounds[0]) | (values == bounds[1])).all())


def _by_run(values: Floats, item: Ints, run: Ints) -> dict[int, tuple[Ints, Floats]]:
    """Per run with any value, its items in order and its mean on each."""
    given, width = ~np.isnan(values), int(item.max(initial=0)) + 1
    cells, cell = np.unique(run[given] * width + item[given], return_inverse=True)
    means = rationale_means(values[given], cell, len(cells))
    runs, starts = np.unique(cells // width, return_index=True)
    parts = zip(np.split(cells % width, starts[1:]), np.split(means, starts[1:]), strict=True)
    return dict(zip(runs.tolist(), parts, strict=False))


def _paired(a: Floats, b: Floats, bounds: Bounds) -> tuple[Estimate, float | None]:
    n, gaps, span = len(a), a - b, bounds[1] - bounds[0]
    if not n:
        return Estimate.undefined("no item in common"), None
    (total, weight), (good, bad) = Bootstrap(n).sums(gaps, np.ones(n)), prior_weights()
    found = estimate((total + span * (good - bad)) / (weight + good + bad), n, bounds=(-span, span))
    if n > 1 and _at_the_ends(a, bounds) and _at_the_ends(b, bounds):
        return found, mcnemar(int(np.count_nonzero(gaps > 0)), int(np.count_nonzero(gaps < 0)))
    return found, clustered_variance((gaps - gaps.mean()) / n, np.arange(n)).p_value(gaps.mean())
