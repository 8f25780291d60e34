"""Agreement among raters, with intervals.

Every coefficient is 1 - observed disagreement / disagreement expected by chance; they differ in what chance is. Both
are written as means over items, so one bootstrap serves them all, and memory stays in proportion to the ratings however
many distinct values there are. The tests compare with statsmodels, krippendorff and scikit-learn, which give no
intervals for most of these and take no missing ratings or mixed option sets.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import (
    Bools,
    Bootstrap,
    Floats,
    Ints,
    clustered_share,
    estimate,
    prior_weights,
    sampling_units,
)
from evaluation.statistics.levels import Level
from evaluation.statistics.ratings import NONE, Choices, Ratings
from evaluation.statistics.scores import SMALL_SET

Weights = Literal["linear", "quadratic"]
WEIGHTS: tuple[Weights, ...] = ("linear", "quadratic")
NO_PAIRS = "no item has two ratings"
ONE_CATEGORY = "every rating is the same, so chance alone explains the agreement"
UNLIKE_THE_REST = "the items with two ratings are too unlike those with one"
_KNOTS = 2500


@dataclass(frozen=True)
class Scale:
    """How far apart two options of one ordered set are."""

    points: Floats
    kind: Literal["linear", "quadratic", "ratio"]

    def between(self, a: Floats, b: Floats) -> Floats:
        gap = np.abs(a - b)
        if self.kind == "ratio":
            return (gap / np.where(gap > 0, a + b, 1)) ** 2
        return (gap / (np.ptp(self.points) or 1)) ** (2 if self.kind == "quadratic" else 1)

    def mean_distances(self, shares: Floats) -> Floats:
        """Each option's mean distance from a rating drawn with these shares."""
        if self.kind == "quadratic":
            to_mean = self.between(self.points, shares @ self.points)
            return to_mean + shares @ to_mean
        # Exact up to _KNOTS distinct values. Beyond, the curve is smooth, and all pairs would take quadratic time.
        ranked = np.unique(self.points)
        knots = ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), _KNOTS)).round().astype(int)]
        return np.interp(self.points, knots, [self.between(self.points, knot) @ shares for knot in knots])


def _scale(
    choices: Choices, kind: Literal["linear", "quadratic", "ratio"] | None, points: Floats | None
) -> Scale | None:
    if kind is None:
        return None
    if choices.mixed:
        raise ValueError("An ordered scale needs one option set.")
    return Scale(np.arange(1.0, choices.sizes[0] + 1) if points is None else np.asarray(points, dtype=float), kind)


def _observed(ratings: Ratings, scale: Scale | None) -> Floats:
    """Per item, the mean distance between two of its ratings; 0 where it has fewer than two."""
    if scale is None:
        return np.nan_to_num(1 - ratings.item_agreement)
    tally, total = ratings.tally, np.zeros(ratings.n_items)
    first, step = np.arange(len(tally.item)), 0
    while len(first):
        step += 1
        first = first[first + step < len(tally.item)]
        first = first[tally.item[first] == tally.item[first + step]]
        distance = scale.between(scale.points[tally.value[first]], scale.points[tally.value[first + step]])
        np.add.at(total, tally.item[first], 2 * distance * tally.count[first] * tally.count[first + step])
    return total / np.maximum(tally.per_item * (tally.per_item - 1), 1)


@dataclass(frozen=True)
class _Shares:
    """How often each option is chosen, within its own option set."""

    choices: Choices
    shares: Floats  # per option, numbered across sets

    @classmethod
    def of(cls, choices: Choices, item: Ints, value: Ints, weight: Floats | None = None) -> "_Shares":
        sets, owner = choices.of_item[item], np.repeat(np.arange(len(choices.sets)), choices.sizes)
        weight = np.ones(len(item)) if weight is None else weight
        counts = np.bincount(choices.starts[sets] + np.maximum(value, 0), weight * (value >= 0), len(owner))
        shares = counts / np.maximum(np.bincount(sets, weight, len(choices.sets)), 1e-9)[owner]
        if choices.mixed:
            items = np.bincount(choices.of_item, np.bincount(item, minlength=len(choices.of_item)) > 0)
            shares = np.where(items[owner] < SMALL_SET, 1 / choices.sizes[owner], shares)
        return cls(choices, shares)

    def distances(self, scale: Scale | None) -> Floats:
        """Per option, its mean distance from the ratings."""
        return 1 - self.shares if scale is None else scale.mean_distances(self.shares)

    def per_set(self, values: Floats) -> Floats:
        return np.add.reduceat(self.shares * values, self.choices.starts)


def _chance(ratings: Ratings, weight: Floats, scale: Scale | None) -> Floats:
    """Per item, its part in the disagreement expected by chance.

    Chance is quadratic in the options' shares, so an item's part is its first-order influence: twice its own distance
    from all the ratings, less the mean. The parts average to chance exactly.
    """
    tally, choices = ratings.tally, ratings.choices
    fraction = tally.count / tally.per_item[tally.item]
    counted = weight[tally.item] > 0
    shares = _Shares.of(choices, tally.item[counted], tally.value[counted], (fraction * weight[tally.item])[counted])
    distances = shares.distances(scale)
    own = distances[choices.starts[choices.of_item[tally.item]] + tally.value]
    of_set = shares.per_set(distances)[choices.of_item]
    return 2 * np.bincount(tally.item, fraction * own, ratings.n_items) - of_set


def _coefficient(
    observed: Floats, paired: Floats, chance: Floats, weight: Floats, raters: float, gap: float, cluster: Ints | None
) -> Estimate:
    """1 - mean observed / mean chance, weighted by `paired` and by `weight`. `gap` is the size of a disagreement."""
    n, rated = int(np.count_nonzero(paired)), weight > 0
    paired, weight = paired[rated] / paired[paired > 0].mean(), weight[rated] / weight[rated].mean()
    unit, units = sampling_units(np.flatnonzero(rated), cluster)
    sums = Bootstrap(units).sums(observed[rated] * paired, paired, chance[rated] * weight, weight, item=unit)
    expected = sums[2, 0] / sums[3, 0]
    if expected < 1e-12:
        return Estimate.undefined(ONE_CATEGORY, n)
    # The prior adds half an item on which all raters agree and half an item on which they split evenly, so that perfect
    # agreement on few items still has an interval. Both are taken to hold the rarer option: where nearly all ratings
    # are alike, kappa is uncertain because that option has been seen so seldom.
    good, bad = prior_weights()
    split, rare = gap * raters / (2 * raters - 2), max(expected, gap - expected)
    disagreement = (sums[0] + split * bad) / (sums[1] + good + bad)
    return estimate(1 - disagreement * (sums[3] + good + bad) / (sums[2] + rare * (good + bad)), n, bounds=(-1, 1))


def _gap(ratings: Ratings, scale: Scale | None) -> float:
    """The mean distance between two ratings that differ."""
    if scale is None:
        return 1.0
    shares = np.bincount(ratings.value, minlength=len(scale.points)) / len(ratings)
    differ = 1 - shares @ shares
    return float(shares @ scale.mean_distances(shares) / differ) if differ > 1e-12 else 1.0


def _among(ratings: Ratings, scale: Scale | None, chance: Floats, paired: Floats, weight: Floats) -> Estimate:
    per_item = ratings.tally.per_item
    raters = float(per_item[per_item > 1].mean())
    return _coefficient(
        _observed(ratings, scale), paired, chance, weight, raters, _gap(ratings, scale), ratings.cluster
    )


def _rated(ratings: Ratings, least: int) -> Floats:
    return (ratings.tally.per_item >= least).astype(float)


def raw_agreement(ratings: Ratings) -> Estimate:
    """The share of pairs of raters who agree, as a mean over the items with two ratings or more."""
    paired = np.flatnonzero(ratings.tally.per_item > 1)
    return clustered_share(ratings.item_agreement[paired], sampling_units(paired, ratings.cluster)[0], empty=NO_PAIRS)


def fleiss_kappa(ratings: Ratings, *, weights: Weights | None = None, points: Floats | None = None) -> Estimate:
    """Fleiss (1971); Scott's pi for two raters. Undefined without a pair of ratings, or when all ratings are the same.

    Missing ratings follow Gwet: agreement is a mean over items rated twice or more, shares a mean over all rated items.
    With few pairs among many single ratings that can give any number under -1, which is no kappa, and so undefined.
    """
    paired, rated, scale = _rated(ratings, 2), _rated(ratings, 1), _scale(ratings.choices, weights, points)
    if not paired.any():
        return Estimate.undefined(NO_PAIRS)
    found = _among(ratings, scale, _chance(ratings, rated, scale), paired, rated)
    return Estimate.undefined(UNLIKE_THE_REST, found.n) if (found.value or 0) < -1 - 1e-9 else found


def category_kappa(ratings: Ratings, option: int) -> Estimate:
    """Fleiss' kappa for one option against all the others."""
    return fleiss_kappa(ratings.recoded((ratings.value == option).astype(np.int64), ("other", "this")))


def krippendorff_alpha(ratings: Ratings, *, level: Level = "nominal", points: Floats | None = None) -> Estimate:
    """Krippendorff's alpha over the items with two ratings or more. `points` are the options' values, else 1, 2, ..."""
    weight = ratings.tally.per_item * _rated(ratings, 2)
    if not weight.any():
        return Estimate.undefined(NO_PAIRS)
    if level == "ordinal":
        counts = np.bincount(ratings.value[weight[ratings.item] > 0], minlength=ratings.choices.sizes[0])
        points = np.cumsum(counts) - counts / 2
    scale = _scale(
        ratings.choices, None if level == "nominal" else "ratio" if level == "ratio" else "quadratic", points
    )
    # Alpha draws its chance pairs without replacement. Small sets among several have a fixed chance, and draw none.
    sets = ratings.choices.of_item
    drawn = ~(ratings.choices.mixed & (np.bincount(sets, weight > 0) < SMALL_SET))
    correction = 1 + drawn / np.maximum(np.bincount(sets, weight) - 1, 1)
    return _among(ratings, scale, _chance(ratings, weight, scale) * correction[sets], weight, weight)


def _uniform(choices: Choices, scale: Scale | None) -> Floats:
    """Per item, the disagreement of raters who pick any option with equal chance."""
    if scale is None:
        return 1 - 1 / choices.sizes[choices.of_item]
    return np.full(len(choices.of_item), scale.mean_distances(np.full(len(scale.points), 1 / len(scale.points))).mean())


def gwet_ac(ratings: Ratings, *, weights: Weights | None = None, points: Floats | None = None) -> Estimate:
    """Gwet's AC1, or with weights AC2. It stays high when one option is much the commonest, where kappa falls."""
    paired, rated, scale = _rated(ratings, 2), _rated(ratings, 1), _scale(ratings.choices, weights, points)
    if not paired.any():
        return Estimate.undefined(NO_PAIRS)
    options = ratings.choices.sizes[ratings.choices.of_item]
    factor = (1 - _uniform(ratings.choices, scale)) * options / np.maximum(options - 1, 1)
    chance = (1 - factor * _chance(ratings, rated, None)) * (options > 1)
    return _among(ratings, scale, chance, paired, rated)


def brennan_prediger(ratings: Ratings, *, weights: Weights | None = None, points: Floats | None = None) -> Estimate:
    """Brennan and Prediger's (1981) kappa, for which chance is an even choice among the options."""
    paired, scale = _rated(ratings, 2), _scale(ratings.choices, weights, points)
    if not paired.any():
        return Estimate.undefined(NO_PAIRS)
    return _among(ratings, scale, _uniform(ratings.choices, scale), paired, paired)


def cohen_kappa(
    choices: Choices,
    a: Ints,
    b: Ints,
    *,
    weights: Weights | None = None,
    points: Floats | None = None,
    cluster: Ints | None = None,
) -> Estimate:
    """Cohen's (1960, 1968) kappa between two answers per item, on the items that have both. `b` may hold failures.

    `cluster` is as for `Ratings`.
    """
    item = np.flatnonzero((a >= 0) & (b != NONE))
    if not len(item):
        return Estimate.undefined("no item in common")
    sets, scale = choices.of_item[item], _scale(choices, weights, points)
    a, b = a[item], choices.failures_as_wrong(item, a[item], b[item])
    first, second = _Shares.of(choices, item, a), _Shares.of(choices, item, b)
    from_first, from_second, start = first.distances(scale), second.distances(scale), choices.starts[sets]
    own = from_second[start + a] + np.where(b >= 0, from_first[start + np.maximum(b, 0)], 1)
    chance = own - first.per_set(from_second)[sets]
    differ: Bools = a != b
    observed = differ.astype(float) if scale is None else scale.between(scale.points[a], scale.points[b])
    gap = 1.0 if scale is None else float(chance.mean() / max(first.shares @ (1 - second.shares), 1e-12))
    ones = np.ones(len(item))
    return _coefficient(observed, ones, chance, ones, 2, gap, None if cluster is None else cluster[item])


def agreement_with_rest(ratings: Ratings) -> Floats:
    """Per rating, the share of the item's other raters who gave the same answer; NaN where there are none."""
    tally = ratings.tally
    others = tally.per_item[ratings.item] - 1
    return (tally.count[tally.of_rating] - 1) / np.where(others > 0, others, np.nan)


def kappa_in_words(kappa: float) -> str:
    """Landis and Koch's (1977) words for a kappa: a convention, not a test."""
    bands = [(0, "no better than chance"), (0.2, "slight"), (0.4, "fair"), (0.6, "moderate"), (0.8, "substantial")]
    return next((word for top, word in bands if round(kappa, 2) <= top), "almost perfect")
