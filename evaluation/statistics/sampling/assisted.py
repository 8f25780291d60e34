"""People's mean answer on all rationales, from their reviews of a random sample and the judges' answers on the rest.

The estimate is the mean of a model's predictions, plus its mean error on the reviewed sample: the model-assisted
estimator of Särndal, Swensson and Wretman (1992), known for machine judges as prediction-powered inference. The second
term cancels whatever the judges get wrong, so a bad judge costs precision and never moves the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import sqrt

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools, Floats, Ints, renumber
from evaluation.statistics.means import Bounds
from evaluation.statistics.sampling.cross_fitting import FOLDS, CrossFitting
from evaluation.statistics.significance import t_critical
from evaluation.statistics.variance import Variance

NO_SAMPLE = "people reviewed under two of its items at random"
NO_CHANCE = "some of its rationales had no chance of being reviewed"
UNEVEN = 0.001  # the p-value under which runs are taken to have been sampled at different rates
PRIOR = 0.5  # of a rationale at each bound, added to the variance so that a rare answer does not look certain


@dataclass(frozen=True)
class AssistedEstimate:
    """`gain` and `worth` credit runs and meta too. The judges' own part is the ratio to a model without judges."""

    estimate: Estimate  # its n counts the reviewed rationales
    gain: float = 1  # the sampling variance of people alone, over this estimate's
    reviews: int = 0
    worth: float = 0  # how many such reviews people alone would need for the same certainty
    clustering: float = 1  # the sampling variance of people alone, over that if rationales on one item were unrelated
    p: float | None = None  # of a difference: two-sided, against none


@dataclass(frozen=True)
class _Mean:
    """A value, and what each of its reviewed rationales adds to its error."""

    value: float
    errors: Floats
    plain_errors: Floats  # those of people alone
    prior_errors: Floats  # those that an answer at each bound would add

    def less(self, other: "_Mean") -> "_Mean":
        return _Mean(
            self.value - other.value,
            np.concatenate([self.errors, -other.errors]),
            np.concatenate([self.plain_errors, -other.plain_errors]),
            np.concatenate([self.prior_errors, -other.prior_errors]),
        )

    @property
    def doubt(self) -> float:
        """The variance that the prior adds."""
        return PRIOR * float(self.prior_errors @ self.prior_errors)

    @property
    def skew(self) -> float:
        """How fast the variance grows with the value. For a proportion p of n, that is (1 - 2 p) / n."""
        cubes = (self.errors**3).sum() + PRIOR * (self.prior_errors**3).sum()
        return float(cubes / (self.errors @ self.errors + self.doubt or 1))


class Assisted:
    """The fitted model, from which the mean of any rationales can be read. Every array has an entry per rationale.

    human: the mean answer of its reviewers, or NaN if it was not drawn. Only reviews drawn at random may count.
    judges: a column per number that a judge gives, such as a verdict, probability or count of spans; NaN for none.
    meta: the codes of each meta field.
    chance: of being drawn. By default all are equal, or equal within runs if those were clearly sampled unevenly.
    reviewers: how many answers each value of `human` rests on; one by default.
    weight: of each reviewed rationale in the mean, where that is known only once it is reviewed. It is 0 where a
        follow-up question did not arise. The estimate is then a ratio of two assisted means.
    new_items: give intervals for what further items like these would show, and not for these rationales alone.
    fitting: one made for the same sample, items, runs and meta, to save making it again.
    """

    def __init__(
        self,
        human: Floats,
        judges: Floats | None,
        *,
        item: Ints,
        run: Ints | None = None,
        meta: Sequence[Ints] = (),
        bounds: Bounds = (0, 1),
        chance: Floats | None = None,
        reviewers: Ints | None = None,
        weight: Floats | None = None,
        new_items: bool = False,
        fitting: CrossFitting | None = None,
    ) -> None:
        run = np.zeros_like(item) if run is None else run
        judges = np.zeros((len(human), 0)) if judges is None else judges
        self._reviewed, self._bounds, self._new_items = ~np.isnan(human), bounds, new_items
        fitting = fitting or CrossFitting(self._reviewed, item, run, meta)
        self._item, self._fold, self._weight = item, fitting.fold, weight
        self._reviewers = np.ones_like(item) if reviewers is None else reviewers
        self._chance = _chances(self._reviewed, renumber(run)[0]) if chance is None else chance

        def predict(values: Floats) -> Floats:
            """Where every rationale was sure to be reviewed, nothing is left to predict."""
            return fitting.predict(values, judges) if (self._chance < 1).any() else np.zeros(len(values))

        if weight is None:
            self._fitted = [(human, np.clip(predict(human), *bounds))]
        else:
            parts = (human - bounds[0]) * weight, weight
            self._fitted = [(values, np.maximum(predict(values), 0)) for values in parts]

    def mean(self, rows: Bools | None = None) -> AssistedEstimate:
        """Of all rationales, or of those in `rows`: a run, a slice, or both."""
        return self._estimate([np.arange(len(self._item)) if rows is None else np.flatnonzero(rows)], self._bounds)

    def difference(self, first: Bools, second: Bools) -> AssistedEstimate:
        """The mean of `first` less that of `second`, which must not overlap. Shared items make it paired."""
        span = self._bounds[1] - self._bounds[0]
        return self._estimate([np.flatnonzero(first), np.flatnonzero(second)], (-span, span))

    def _estimate(self, groups: list[Ints], bounds: Bounds) -> AssistedEstimate:
        samples = [group[self._reviewed[group]] for group in groups]
        members, rows = np.concatenate(groups), np.concatenate(samples)
        counted = samples if self._weight is None else [some[self._weight[some] > 0] for some in samples]
        n, reviews = sum(map(len, counted)), int(self._reviewers[rows].sum())
        if any(not len(some) or not np.ptp(self._item[some]) for some in counted):
            return AssistedEstimate(Estimate.undefined(NO_SAMPLE, n))
        if (self._chance[members] <= 0).any():
            return AssistedEstimate(Estimate.undefined(NO_CHANCE, n))
        found = reduce(_Mean.less, map(self._mean, groups))
        sample = _Sample(self._item[rows], self._chance[rows], self._item[members], self._chance[members])
        sampling, alone = sample.variance(found.errors), sample.variance(found.plain_errors)
        # This much would be left if people reviewed every rationale, as those are themselves a sample of items.
        complete = max(sample.by_item(found.plain_errors) - alone, 0)
        if self._new_items:
            variance, kept = sampling + complete, 1.0
        else:
            # An interval for the loaded rationales would shrink to nothing as the sample grew, so it stops there.
            variance, kept = max(sampling, complete), max(sample.drawn, 1 - sample.drawn)
        total = Variance(variance + found.doubt * kept, sample.items)
        value = min(max(found.value, bounds[0]), bounds[1])
        below, above = _score_interval(total, found.skew * kept, kept / n)
        doubt = found.doubt * (1 - sample.drawn) + 1e-300
        return AssistedEstimate(
            Estimate(value, max(value + below, bounds[0]), min(value + above, bounds[1]), n),
            gain=(alone + doubt) / (sampling + doubt),
            reviews=reviews,
            worth=reviews * (alone + complete + doubt) / (sampling + complete + doubt),
            clustering=(alone + doubt) / (sample.singly(found.plain_errors) + doubt),
            p=total.p_value(value) if len(groups) > 1 else None,
        )

    def _mean(self, group: Ints) -> _Mean:
        reviewed, fold = self._reviewed[group], self._fold[group]
        rows = group[reviewed]
        share = 1 / self._chance[rows] / (1 / self._chance[rows]).sum()
        (value, errors, plain), *below = (
            _corrected(values[rows], predicted[group], reviewed, fold, share) for values, predicted in self._fitted
        )
        if self._weight is None:
            return _Mean(value, errors, plain, (np.array(self._bounds) - value) * (share @ share))
        [(weight, weight_errors, weight_plain)], sampled = below, share @ self._weight[rows]
        # Predictions can bring a small mean weight near 0, where a ratio would run wild.
        weight = max(weight, sampled / 2)
        ratio = value / weight
        prior = (np.array(self._bounds) - self._bounds[0] - ratio) * (share @ share) / weight
        errors, plain = (errors - ratio * weight_errors) / weight, (plain - ratio * weight_plain) / weight
        return _Mean(self._bounds[0] + ratio, errors, plain, prior)


def _corrected(
    human: Floats, predicted: Floats, reviewed: Bools, fold: Ints, share: Floats
) -> tuple[float, Floats, Floats]:
    """The mean prediction plus its mean error; and each reviewed rationale's part in that error, and in people's own.

    `human` and `share` have an entry per reviewed rationale, and the rest one for every rationale of the group.
    """
    predicted = predicted - predicted.mean()
    predicted *= _trust(predicted[reviewed], human - share @ human, fold[reviewed])[fold]
    missed = human - predicted[reviewed]
    value = float(predicted.mean() + share @ missed)
    return value, share * (missed - share @ missed), share * (human - share @ human)


def _chances(reviewed: Bools, run: Ints) -> Floats:
    """Weighting each run by its own rate adds noise, so it is done only if a chi-squared test rejects equal rates."""
    from scipy.special import chdtrc

    sizes, drawn, rate = np.bincount(run), np.bincount(run, reviewed), reviewed.sum() / max(len(run), 1)
    spread = ((drawn - sizes * rate) ** 2 / sizes).sum() / max(rate * (1 - rate), 1e-12)
    uneven = len(sizes) > 1 and chdtrc(len(sizes) - 1, spread) < UNEVEN
    return (drawn / sizes)[run] if uneven else np.full(len(run), rate)


def _trust(predicted: Floats, human: Floats, fold: Ints) -> Floats:
    """Per fold, the weight from 0 to 1 that predictions get, from how well they follow people in the other folds.

    A model that is right overall may be wrong for one run or slice. The weight is the slope of people's answers on the
    predictions, as in the power tuning of PPI++ (Angelopoulos, Duchi and Zrnic 2023), here with a prior of 1 ± 1.
    """
    terms = np.ones(len(fold)), predicted, human, predicted * human, predicted**2, human**2
    sums = np.array([np.bincount(fold, one, FOLDS) for one in terms])
    n, x, y, xy, xx, yy = sums.sum(1, keepdims=True) - sums
    n = np.maximum(n, 1)
    noise = np.maximum(yy - y * y / n, 0) / n + 1e-12
    return np.clip((xy - x * y / n + noise) / (np.maximum(xx - x * x / n, 0) + noise), 0, 1)


class _Sample:
    """The reviewed rationales among some others, and how far those of one item were drawn together."""

    def __init__(self, item: Ints, chance: Floats, all_items: Ints, all_chances: Floats) -> None:
        self._unit, self.items = renumber(item)
        self.drawn = float(chance.mean())
        self._undrawn = np.sqrt(1 - np.minimum(chance, 1))
        sizes = np.bincount(self._unit)
        pairs = float(sizes @ (sizes - 1))
        by_luck = float((np.bincount(all_items, all_chances) ** 2).sum() - (all_chances**2).sum())
        # 1 where whole items were drawn, and 0 where rationales were drawn one by one.
        self._together = min(max((1 - by_luck / max(pairs, 1)) / max(1 - self.drawn, 1e-9), 0), 1)

    def by_item(self, errors: Floats) -> float:
        """The variance of the errors' sum, if the sample's items came from an endless supply."""
        return float((np.bincount(self._unit, errors) ** 2).sum()) * self.items / (self.items - 1)

    def singly(self, errors: Floats) -> float:
        """As `variance`, had the rationales been drawn one by one."""
        return float(((errors * self._undrawn) ** 2).sum()) * len(errors) / (len(errors) - 1)

    def variance(self, errors: Floats) -> float:
        """The variance of the errors' sum over other draws from the same rationales (Horvitz and Thompson 1952)."""
        return self._together * self.by_item(errors * self._undrawn) + (1 - self._together) * self.singly(errors)


def _score_interval(variance: Variance, slope: float, curve: float) -> tuple[float, float]:
    """The distances d that are within t standard errors, where the variance at d is variance + slope d - curve d².

    For a plain proportion this is Wilson's interval. It reaches further on the side where the rare answers lie.
    """
    t2 = t_critical(variance.items - 1) ** 2
    middle, scale = t2 * slope / 2, 1 + t2 * curve
    half = sqrt(middle**2 + scale * t2 * variance.value)
    return (middle - half) / scale, (middle + half) / scale
