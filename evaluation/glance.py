"""The two things that a live dashboard needs, from bare (item, rater, label) rows and without loading pandas."""

from collections.abc import Collection, Hashable, Mapping, Sequence

import numpy as np

from evaluation.agreement import fleiss_kappa, krippendorff_alpha, raw_agreement
from evaluation.consensus import most_disputed
from evaluation.model import Estimate
from evaluation.ratings import Choices, Ratings

Row = tuple[Hashable, Hashable, str]


def agreement_so_far(rows: Sequence[Row], options: Mapping[Hashable, Sequence[str]]) -> dict[str, Estimate]:
    """`raw_agreement`, `fleiss_kappa` and nominal `krippendorff_alpha`. `options` has those of every item rated."""
    ratings, _ = _ratings(rows, options)
    return {one.__name__: one(ratings) for one in (raw_agreement, fleiss_kappa, krippendorff_alpha)}


def disputed(rows: Sequence[Row], limit: int | None = None) -> list[tuple[Hashable, float]]:
    """Items whose raters differ, most disputed first, each with the share of pairs of raters who agree."""
    given: dict[Hashable, set[str]] = {}
    for item, _, label in rows:
        given.setdefault(item, set()).add(label)
    ratings, items = _ratings(rows, given)
    return [(items[index], float(ratings.item_agreement[index])) for index in most_disputed(ratings, limit)]


def _ratings(rows: Sequence[Row], options: Mapping[Hashable, Collection[str]]) -> tuple[Ratings, list[Hashable]]:
    items = sorted({item for item, *_ in rows}, key=str)
    sets: dict[tuple[str, ...], int] = {}
    of_item = [sets.setdefault(tuple(sorted(options[item])), len(sets)) for item in items]
    choices = Choices(list(sets), np.array(of_item, dtype=np.int64))
    index = {item: number for number, item in enumerate(items)}
    item = [index[row[0]] for row in rows]
    value = [choices.positions[of_item[number]][row[2]] for number, row in zip(item, rows, strict=True)]
    item_codes, value_codes = np.array(item, dtype=np.int64), np.array(value, dtype=np.int64)
    return Ratings(item_codes, np.zeros_like(item_codes), value_codes, [""], choices), items
