"""One answer per item from several raters, and the items on which they differ most."""

from dataclasses import dataclass

import numpy as np

from evaluation.intervals import Floats, Ints, renumber
from evaluation.ratings import NONE, Ratings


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


def most_disputed(ratings: Ratings, limit: int | None = None) -> Ints:
    """The items whose raters differ: least agreement first, then most ratings, then in item order."""
    split = np.flatnonzero(ratings.item_agreement < 1)
    return split[np.lexsort((-ratings.tally.per_item[split], ratings.item_agreement[split]))][:limit]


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

    A rater may rate an item more than once. Each option set has matrices of its own. Without smoothing, an option that
    nobody gave an item keeps next to no weight, so the candidates are the answers given, and cost follows the ratings.
    """
    tally, choices = ratings.tally, ratings.choices
    options = int(choices.sizes.sum())
    option = choices.starts[choices.of_item[tally.item]] + tally.value
    rating, candidate = _candidates(ratings)
    rater, true, said = ratings.rater[rating], option[candidate], option[tally.of_rating[rating]]
    row, _ = renumber(rater * options + true)
    cell, n_cells = renumber(row * options + said)
    example = np.zeros(n_cells, dtype=np.int64)
    example[cell] = np.arange(len(cell))
    row_of_cell, belief = row[example], tally.count / tally.per_item[tally.item]
    first = np.flatnonzero(np.diff(tally.item, prepend=-1))
    rated, _ = renumber(tally.item)
    for _ in range(iterations):
        priors = np.bincount(option, belief, options) / len(first)
        counts = np.bincount(cell, belief[candidate], n_cells)
        rates = counts / np.maximum(np.bincount(row_of_cell, counts)[row_of_cell], 1e-300)
        log = np.log(priors + 1e-300)[option] + np.bincount(candidate, np.log(rates + 1e-300)[cell], len(belief))
        fresh = np.exp(log - np.maximum.reduceat(log, first)[rated])
        fresh /= np.add.reduceat(fresh, first)[rated]
        change, belief = np.abs(fresh - belief).max(), fresh
        if change < tolerance:
            break
    answers = _leaders(tally.item, tally.value, belief, ratings.n_items)
    return DawidSkene(answers, priors, np.column_stack([rater, true, said])[example], rates)


def _candidates(ratings: Ratings) -> tuple[Ints, Ints]:
    """Every rating paired with each tally entry of its item."""
    entries = np.bincount(ratings.tally.item, minlength=ratings.n_items)
    repeats = entries[ratings.item]
    rating = np.repeat(np.arange(len(ratings)), repeats)
    offset = np.arange(len(rating)) - np.repeat(np.cumsum(repeats) - repeats, repeats)
    return rating, (np.cumsum(entries) - entries)[ratings.item[rating]] + offset
