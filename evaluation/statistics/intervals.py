"""95% intervals: Wilson's for a proportion, and a bootstrap over items for everything else.

Every statistic here is a function of sums over items, so a bootstrap draw is a weighted sum, and all draws are one
matrix product. The weights are exponential (Rubin 1981, the Bayesian bootstrap): no draw loses a rare class, so none is
undefined. Above BUNDLES items, items are dealt at random into that many bundles and the bundles are weighted. That
leaves the variance of a sum as it is, and the cost of the draws no longer depends on the size of the study.
"""

from functools import cache, lru_cache
from math import sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from evaluation.statistics.estimate import Estimate

SEED = 0
DRAWS = 1000
BUNDLES = 1000
Z = NormalDist().inv_cdf(0.975)

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def proportion(hits: float, n: float, *, empty: str = "no items") -> Estimate:
    """A share with Wilson's (1927) interval; undefined, for the reason `empty`, when n is 0.

    >>> round(proportion(10, 10).low, 3)
    0.722
    """
    if not n:
        return Estimate.undefined(empty)
    hits, n = float(hits), float(n)
    centre = (hits + Z * Z / 2) / (n + Z * Z)
    half = Z * sqrt(max(hits * (n - hits), 0) / n + Z * Z / 4) / (n + Z * Z)
    return Estimate(hits / n, centre - half if hits else 0.0, centre + half if hits < n else 1.0, round(n))


def share(flags: Bools, *, empty: str = "no items") -> Estimate:
    """The share of true values among independent items."""
    return proportion(int(np.count_nonzero(flags)), len(flags), empty=empty)


@cache
def _weights() -> Floats:
    weights = np.random.default_rng(SEED).standard_exponential((BUNDLES, 1 + DRAWS))
    weights[:, 0] = 1
    return weights


@cache
def prior_weights() -> tuple[Floats, Floats]:
    """The bootstrap's prior: the weights, per draw, of half an item that goes well and half an item that goes badly.

    A plain bootstrap of ten right answers is certain that the score is 1. Adding these to the draws, and never to the
    estimate itself, gives Jeffreys' interval for a proportion, and the same caution to every other statistic.
    """
    weights = np.random.default_rng(SEED + 1).standard_gamma(0.5, (2, 1 + DRAWS))
    weights[:, 0] = 0
    return weights[0], weights[1]


@lru_cache(maxsize=16)
def _bundles(n: int) -> Ints:
    return np.arange(n) if n <= BUNDLES else np.random.default_rng(SEED).permutation(n) % BUNDLES


class Bootstrap:
    """Sums over n items, under every draw. The last axis of a result has the data's own sum first, then the draws.

    The weights depend on n alone, so any two results over the same items are paired.
    """

    def __init__(self, n: int) -> None:
        self.n = n
        self._bundle = _bundles(n)
        self._size = min(n, BUNDLES)

    def sums(self, *values: NDArray, item: Ints | None = None) -> Floats:
        """A row of sums for each array. Arrays have a value per item, or per entry of `item` where that is given."""
        bundle = self._bundle if item is None else self._bundle[item]
        # Row by row, as for so few rows a matrix product spends most of its time rearranging the weights.
        return np.array([np.bincount(bundle, value, self._size) @ _weights()[: self._size] for value in values])

    def counts(self, codes: Ints, size: int, *, item: Ints | None = None, weights: NDArray | None = None) -> Floats:
        """A row of counts for each code from 0 to size - 1."""
        bundle = self._bundle if item is None else self._bundle[item]
        table = np.bincount(codes * self._size + bundle, weights, size * self._size)
        return table.reshape(size, self._size).astype(float) @ _weights()[: self._size]

    def linear(
        self, value: float, influence: Floats, *, item: Ints | None = None, floor: float = 0, basis: float = 0
    ) -> Floats:
        """Draws of a score between `floor` and 1, from how much each observation's weight moves it.

        For means over many small groups, where recomputing every group in every draw would be slow and biased.
        `basis` is how many items the score rests on, if fewer than all: the prior's items weigh against those.
        """
        (moved,), basis = self.sums(influence, item=item), basis or self.n
        good, bad = prior_weights()
        return (basis * (value + moved - moved[0]) + good + floor * bad) / (basis + good + bad)


def estimate(draws: Floats, n: int, *, bounds: tuple[float, float] = (0, 1)) -> Estimate:
    """The statistic in draws[0], with the middle 95% of the other draws, widened if need be to hold it."""
    value, ranked, tail = float(draws[0]), np.sort(draws[1:]), round(DRAWS * 0.025)
    low, high = max(float(ranked[tail - 1]), bounds[0]), min(float(ranked[-tail]), bounds[1])
    return Estimate(value, min(low, value), max(high, value), int(n))


def clustered_share(flags: NDArray, item: Ints, *, empty: str = "no items") -> Estimate:
    """The mean of values from 0 to 1 of which several may belong to one item, as labels do. n counts the values."""
    if not len(flags):
        return Estimate.undefined(empty)
    item, items = renumber(item)
    if items == len(flags) and flags.dtype == bool:
        return share(flags)
    hits, total = Bootstrap(items).sums(flags, np.ones(len(flags)), item=item)
    good, bad = (weight * len(flags) / items for weight in prior_weights())
    return estimate((hits + good) / (total + good + bad), len(flags))


def median(values: Floats, *, empty: str = "no items") -> Estimate:
    """The median, between the order statistics that hold it 95% of the time; under six values there are none."""
    n = len(values)
    if n < 6:
        return Estimate.undefined("fewer than six values" if n else empty, n)
    ranked, rank = np.sort(values), max(int((n + 1 - Z * sqrt(n)) / 2), 1)
    middle = (ranked[(n - 1) // 2] + ranked[n // 2]) / 2
    return Estimate(float(middle), float(ranked[rank - 1]), float(ranked[-rank]), n)


def sampling_units(items: Ints, cluster: Ints | None) -> tuple[Ints, int]:
    """The items as an interval samples them: by `cluster`, which has an entry for every item, or else one by one."""
    return renumber(items if cluster is None else cluster[items])


def renumber(codes: Ints) -> tuple[Ints, int]:
    """Codes from 0 without gaps, in the same order, and how many there are."""
    if len(codes) and codes.max() < 8 * len(codes):
        rank = np.cumsum(np.bincount(codes) > 0)
        return rank[codes] - 1, int(rank[-1])
    distinct, inverse = np.unique(codes, return_inverse=True)
    return inverse, len(distinct)
