"""Means and the accuracy of guessing, with their intervals."""

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bootstrap, Floats, Ints, estimate, prior_weights


def mean(values: Floats, *, top: float = 1, shift: float = 0) -> Estimate:
    """The mean of values from 0 to about `top`, plus `shift`, with a bootstrap interval."""
    if not len(values):
        return Estimate.undefined("no items")
    total, weight = Bootstrap(len(values)).sums(values, np.ones(len(values)))
    good, bad = prior_weights()
    return estimate((total + good * top) / (weight + good + bad) + shift, len(values), bounds=(shift, np.inf))


def chance(options: Ints, n: int | None = None) -> Estimate:
    """The accuracy of guessing among so many options, on average. It is exact, so its interval has no width."""
    value = float(np.mean(1 / options))
    return Estimate(value, value, value, n or len(options))
