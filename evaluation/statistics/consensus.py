"""One answer per item from several raters, and the items on which they differ most."""

from dataclasses import dataclass

import numpy as np

from evaluation.statistics.intervals import Floats, Ints, renumber
from evaluation.statistics.ratings import NONE, Ratings

TINY = 1e-300


def majority(ratings: Ratings) -> Ints:
    """Each item's most chosen answer. A tie has none: any pick would depend on the options' names or order."""
    tally = ratings.tally
    return _leaders(tally.item, tally.value, tally.count, ratings.n_items)


def ties(ratings: Ratings, answers: Ints) -> int:
    """How many rated items were left without an answer."""
    return int(np.count_nonzero((ratings.tally.per_item > 0) & (answers == NONE)))


def _leaders(item: Ints, value: Ints, strength: np.ndarray, items: int) -> Ints:
    top = np.zeros(items)
    np.maximum.at(top, item, strength.astype(float))
    leads = strength >= top[item] - 1e-9
    answers = np.full(items, NONE)
    answers[item[leads]] = value[leads]
    answers[np.bincount(item[leads], minlength=items) > 1] = NONE
    return answers


def most_disputed(ratings: Ratings) -> Ints:
    """The items whose raters differ: least agreement first, then most ratings, then in item order."""
    split = np.flatnonzero(ratings.item_agreement < 1)
    return split[np.lexsort((-ratings.tally.per_item[split], ratings.item_agreement[split]))]


@dataclass(frozen=True)
class DawidSkene:
    """The fitted model. Options are numbered across option sets, which for a single set is their position."""

    answers: Ints
    priors: Floats
    cells: Ints  # a row (rater, true option, option said) for each cell of the confusion matrices that can occur
    rates: Floats  # per cell, the chance that the rater says that when this is true

    def rate(self, rater: int, true: int, said: int) -> float:
        return float(self.rates[(self.cells == (rater, true, said)).all(1)].sum())


def dawid_skene(ratings: Ratings, *, iterations: int = 100, tolerance: float = 1e-4) -> DawidSkene:
    """Dawid and Skene (1979): EM over each rater's confusion matrix, from the vote shares, without smoothing.

    A rater may rate an item more than once. Each option set has matrices of its own.
    """
    choices, options = ratings.choices, int(ratings.choices.sizes.sum())
    # A candidate is an option of a rated item, and a pair is a rating with one of its item's candidates.
    sizes = choices.sizes[choices.of_item] * (ratings.tally.per_item > 0)
    starts = np.cumsum(sizes) - sizes
    item, value = _expand(sizes)
    option, first = choices.starts[choices.of_item[item]] + value, starts[sizes > 0]
    rating, offset = _expand(sizes[ratings.item])
    candidate, given = starts[ratings.item[rating]] + offset, starts[ratings.item] + ratings.value
    pairs = np.column_stack([ratings.rater[rating], option[candidate], option[given[rating]]])
    row, _ = renumber(pairs[:, 0] * options + pairs[:, 1])
    cell, cells = renumber(row * options + pairs[:, 2])
    example = np.zeros(cells, dtype=np.int64)
    example[cell] = np.arange(len(cell))
    belief, rated = np.bincount(given, minlength=len(item)) / ratings.tally.per_item[item], renumber(item)[0]
    for _ in range(iterations):
        priors, counts = np.bincount(option, belief, options) / len(first), np.bincount(cell, belief[candidate])
        rates = counts / np.maximum(np.bincount(row[example], counts), TINY)[row[example]]
        log = np.log(priors + TINY)[option] + np.bincount(candidate, np.log(rates + TINY)[cell])
        fresh = np.exp(log - np.maximum.reduceat(log, first)[rated])
        fresh /= np.bincount(rated, fresh)[rated]
        change, belief = np.abs(fresh - belief).max(), fresh
        if change < tolerance:
            break
    return DawidSkene(_leaders(item, value, belief, ratings.n_items), priors, pairs[example], rates)


def _expand(sizes: Ints) -> tuple[Ints, Ints]:
    """Each index as many times as its size, and beside it 0, 1, 2, ... counting those times."""
    index = np.repeat(np.arange(len(sizes)), sizes)
    return index, np.arange(len(index)) - (np.cumsum(sizes) - sizes)[index]
