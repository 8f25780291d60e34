"""Is one run better than another?"""

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import estimate, prior_weights
from evaluation.statistics.scores import Metric, Scored


def difference(first: Scored, second: Scored, metric: Metric) -> Estimate:
    """The first's score less the second's, by paired bootstrap. Both must cover the same items."""
    if not first.n and metric.formula:
        return Estimate.undefined("no item in common")
    draws = first.draws(metric) - second.draws(metric)
    if np.isnan(draws[0]):
        return Estimate.undefined(first.why_undefined(metric), first.n)
    # Both scores hold the same prior, which cancels in their difference. So the difference gets one of its own: half an
    # item that only the first gets right, and half an item that only the second does.
    good, bad = prior_weights()
    span, n = 1 - metric.floor, min(first.items_used(metric), second.items_used(metric))
    return estimate((n * draws + span * (good - bad)) / (n + good + bad), n, bounds=(-span, span))
