"""Ratings as integer arrays: the form that every statistic on several raters takes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evaluation.statistics.intervals import Bools, Floats, Ints, renumber

NONE = -1  # no answer: not asked yet, no gold, a tie
FAILED = -2  # asked, but the reply could not be used


@dataclass(frozen=True)
class Choices:
    """The distinct option sets, and which one each item has. An answer is coded as its position in its item's set."""

    sets: Sequence[tuple[str, ...]]
    of_item: Ints
    shuffled: bool = False  # items list a set in orders that are not just each other's reverse

    @classmethod
    def shared(cls, options: Sequence[str], items: int) -> Choices:
        return cls([tuple(options)], np.zeros(items, dtype=np.int64))

    @property
    def mixed(self) -> bool:
        return len(self.sets) > 1

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(options) for options in self.sets], dtype=np.int64)

    @cached_property
    def starts(self) -> Ints:
        """Where each set begins when the options of all sets are numbered in one sequence."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def positions(self) -> list[dict[str, int]]:
        return [{option: position for position, option in enumerate(options)} for options in self.sets]

    def options(self, item: int) -> tuple[str, ...]:
        return self.sets[self.of_item[item]]

    def failures_as_wrong(self, item: Ints, truth: Ints, answer: Ints) -> Ints:
        """Of two options a failure counts as the wrong one, so that it cannot spare a false positive."""
        return np.where((answer == FAILED) & (self.sizes[self.of_item[item]] == 2), 1 - truth, answer)


@dataclass(frozen=True)
class Tally:
    """How often each item got each answer: an entry per (item, value) that occurs, sorted by item."""

    item: Ints
    value: Ints
    count: Ints
    of_rating: Ints  # each rating's entry
    per_item: Ints  # ratings per item, for all items


@dataclass(frozen=True)
class Ratings:
    """An entry per rating. Items are numbered in the order of their ids, so nothing depends on the order of rows."""

    item: Ints
    rater: Ints
    value: Ints
    raters: Sequence[str]
    choices: Choices
    # Where what is rated comes in groups, as rationales on one item do: each one's group, which intervals then sample.
    cluster: Ints | None = None

    def __len__(self) -> int:
        return len(self.item)

    @property
    def n_items(self) -> int:
        return len(self.choices.of_item)

    def take(self, rows: Bools | Ints) -> Ratings:
        return replace(self, item=self.item[rows], rater=self.rater[rows], value=self.value[rows])

    def recoded(self, value: Ints, options: Sequence[str]) -> Ratings:
        """The same people's answers to another question about the same items, where they gave one."""
        return replace(self, value=value, choices=Choices.shared(options, self.n_items)).take(value >= 0)

    @cached_property
    def tally(self) -> Tally:
        width = int(self.choices.sizes.max(initial=1))
        of_rating, size = renumber(cell := self.item * width + self.value)
        cells, count = np.zeros(size, np.int64), np.bincount(of_rating, minlength=size)
        cells[of_rating] = cell
        return Tally(cells // width, cells % width, count, of_rating, np.bincount(self.item, minlength=self.n_items))

    @cached_property
    def item_agreement(self) -> Floats:
        """Per item, the share of pairs of raters who agree; NaN with fewer than two ratings."""
        tally = self.tally
        agreeing = np.bincount(tally.item, tally.count * (tally.count - 1), self.n_items)
        return agreeing / np.where(tally.per_item > 1, tally.per_item * (tally.per_item - 1), np.nan)

    @cached_property
    def n_raters(self) -> int:
        """Those who rated anything."""
        return int(np.count_nonzero(np.bincount(self.rater)))

    def by_rater(self, most: int | None = None) -> Iterator[tuple[str, Ints]]:
        """Each rater who rated anything, or the `most` with most ratings, with their rows in item order."""
        order = np.argsort(self.rater * self.n_items + self.item)
        raters, starts, sizes = np.unique(self.rater[order], return_index=True, return_counts=True)
        for at in np.sort(np.argsort(-sizes, kind="stable")[:most]).tolist():
            yield self.raters[raters[at]], order[starts[at] : starts[at] + sizes[at]]

    def couples(self) -> tuple[Ints, Ints]:
        """The rows of each two ratings of one item, in both orders. Beyond nine, a rating meets only eight others."""
        order, sizes = np.argsort(self.item, kind="stable"), self.tally.per_item
        item = self.item[order]
        start, size = (np.cumsum(sizes) - sizes)[item], sizes[item]
        at, ahead = np.nonzero(np.arange(1, 9) < size[:, None])
        return order[at], order[start[at] + (at - start[at] + ahead + 1) % size[at]]

    def answers(self, rows: Bools | Ints) -> Ints:
        """One rater's rows as an answer per item."""
        answers = np.full(self.n_items, NONE)
        answers[self.item[rows]] = self.value[rows]
        return answers
