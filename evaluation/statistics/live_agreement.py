"""Agreement for a live dashboard, from bare (item, rater, label) rows and without loading pandas."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from evaluation.statistics.agreement import fleiss_kappa, krippendorff_alpha, raw_agreement
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.ratings import Choices, Ratings

Row = tuple[Hashable, Hashable, str]


def agreement_so_far(rows: Sequence[Row], options: Mapping[Hashable, Sequence[str]]) -> dict[str, Estimate]:
    """`raw_agreement`, `fleiss_kappa` and nominal `krippendorff_alpha`. `options` has those of every item rated."""
    items = sorted({item for item, *_ in rows}, key=str)
    sets: dict[tuple[str, ...], int] = {}
    of_item = [sets.setdefault(tuple(sorted(options[item])), len(sets)) for item in items]
    choices = Choices(list(sets), np.array(of_item, dtype=np.int64))
    index = {item: number for number, item in enumerate(items)}
    item = [index[row[0]] for row in rows]
    value = [choices.positions[of_item[number]][row[2]] for number, row in zip(item, rows, strict=True)]
    item_codes, value_codes = np.array(item, dtype=np.int64), np.array(value, dtype=np.int64)
    ratings = Ratings(item_codes, np.zeros_like(item_codes), value_codes, [""], choices)
    return {one.__name__: one(ratings) for one in (raw_agreement, fleiss_kappa, krippendorff_alpha)}
