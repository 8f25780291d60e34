"""The rationale of `best`: the evidence that pulled hardest towards the answer, and against it, as plain counts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from typology.distance import path
from typology.imputers import wording
from typology.imputers.base import Indexes, Task, count_values, rates
from typology.imputers.columns import Columns
from typology.imputers.kin import Kin
from typology.imputers.signals import Drivers
from typology.knowledge_base import MISSING

RADII_KM = (100, 250, 500, 1000, 2000)
ENOUGH = 3  # a group or circle is widened until it holds this many documented languages
NOTABLE = 0.15  # in log odds; a smaller pull is not worth a mention


class Reason(NamedTuple):
    pull: float  # towards the answer, in log odds
    languages: Indexes  # those whose values show it
    which: str  # what to call them, for `wording.share`


class Explainer:
    def __init__(
        self, task: Task, columns: Columns, kin: Kin, drivers: dict[int, Drivers], asked: dict[int, Indexes]
    ) -> None:
        self._kb, self._cells = task.kb, task.cells
        self._columns, self._kin, self._drivers, self._asked = columns, kin, drivers, asked

    def __call__(self, row: int, value: int) -> str:
        kb, feature = self._kb, self._cells[row, 1]
        if feature not in self._drivers:
            return wording.overall(kb, feature, value)
        reasons = sorted(self._reasons(row, value), key=lambda reason: -reason.pull)
        telling = [reason for reason in reasons if self._tells(reason, feature, value)]
        support = [wording.share(kb, feature, value, *reason[1:]) for reason in telling if reason.pull > 0][:2]
        against = [self._rival(feature, reason) for reason in telling if reason.pull < 0][-1:]
        first = f"{wording.SCOPE}, {', and '.join(support)}." if support else wording.overall(kb, feature, value)
        return " ".join([first, *(f"Against that, {wording.SCOPE.lower()}, {clause}." for clause in against)])

    def _rival(self, feature: int, reason: Reason) -> str:
        commonest = int(count_values(self._kb, feature, reason.languages).argmax())
        return wording.share(self._kb, feature, commonest, reason.languages, reason.which)

    def _reasons(self, row: int, value: int) -> Iterator[Reason]:
        (language, feature), columns = self._cells[row], self._columns
        # A two-valued feature has one column, for its second value; what speaks against that speaks for the first.
        place, sign = (0, 2 * value - 1) if columns.sizes[feature] == 2 else (value, 1)
        position = np.searchsorted(self._asked[feature], row)
        anchors, pulls, kin = (part[position, place] for part in self._drivers[feature])
        for anchor, pull in zip(anchors, pulls, strict=True):
            if anchor != MISSING:
                yield Reason(sign * pull, *self._sharing(language, columns.feature[anchor]))
        family, area = self._kin.pulls(language, columns.starts[feature] + place)
        scale = sign * abs(kin) / max(abs(family + area), 0.05)
        known = self._kb.matrix[:, feature] != MISSING
        for pull, groups in ((family, self._relatives(language)), (area, self._circles(language))):
            found = [(languages, which) for languages, which in groups if known[languages].any()]
            if found:
                yield Reason(scale * pull, *next((one for one in found if known[one[0]].sum() >= ENOUGH), found[-1]))

    def _tells(self, reason: Reason, feature: int, value: int) -> bool:
        """Whether the pull is notable, and the plain count points the same way, so that a reader can see it."""
        counts, usual = count_values(self._kb, feature, reason.languages), rates(self._kb, feature)[value]
        if abs(reason.pull) < NOTABLE or not counts.any():
            return False
        share = counts[value] / counts.sum()
        return share > usual if reason.pull > 0 else share < usual and counts[value] < counts.max()

    def _sharing(self, language: int, anchor: int) -> tuple[Indexes, str]:
        kb, value = self._kb, self._kb.matrix[language, anchor]
        trait = f"{wording.value_name(kb, anchor, value)} for “{kb.features[anchor].name}”"
        return np.flatnonzero(kb.matrix[:, anchor] == value), f"documented {{languages}} sharing its {trait}"

    def _relatives(self, language: int) -> Iterator[tuple[Indexes, str]]:
        members, shared, _ = self._kin.geometry.tree.relatives(language)
        for level, group in reversed(list(enumerate(path(self._kb.languages[language])[:-1]))):
            yield members[shared > level], f"documented {{languages}} of the {group} group"

    def _circles(self, language: int) -> Iterator[tuple[Indexes, str]]:
        for radius in RADII_KM:
            inside = np.flatnonzero(self._kin.geometry.km[language] <= radius)
            yield inside, f"documented {{languages}} within {radius:,} km"
