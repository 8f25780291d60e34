"""From a wanted certainty to whole items, since a person who gets an item answers about all that is chosen on it."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, comb, sqrt

import numpy as np

from evaluation.statistics.intervals import Z
from evaluation.statistics.sampling.planning import (
    FEWEST_RATIONALES,
    Assumptions,
    Design,
    expected_margin,
    items_for_kappa,
    work_for_difference,
    work_for_margin,
)

KAPPA_MARGIN = 0.2
HIGHEST_KAPPA = 0.9  # that is planned for, since a few pairs that all agree would promise too narrow an interval
CURVE_POINTS, CURVE_REACH = 13, 4  # a curve runs from a quarter of the plan's reviews to four times as many


@dataclass(frozen=True)
class Need:
    reviews: int  # single ones. Where the loaded items will not do, it is for an endless supply of items
    reachable: bool
    items_to_load: int


@dataclass(frozen=True)
class Budget:
    """A subject is what one answer is about: an item, an output or a pair of outputs."""

    assumptions: Assumptions
    loaded_items: int
    subjects: int  # on all of those
    per_item: float  # the subjects that a person answers about on one item
    rate: float = 0.5  # kappa is less certain where one answer is rare
    bearing: float = 1  # the share of subjects that the estimate is about, such as one run's pairs
    lost: float = 0  # the share of reviews that do not count, such as catch trials
    is_rate: bool = False
    is_finite: bool = True  # whether the interval allows for the sample being a large part of all subjects

    def for_margin(self, margin: float) -> Need:
        endless = work_for_margin(margin, self.assumptions, Design())
        loaded = work_for_margin(margin, self.assumptions, self._design(loaded=True))
        assert endless
        # However good the judges, an interval is no narrower than if people had answered about every subject.
        fewest = self.assumptions.variance * self.assumptions.clustering * (Z / margin) ** 2 / self.bearing
        least = Z**2 * (1 / margin - 1) if self.is_rate else 0  # the inverse of `_least_margin`
        return self._need(
            max(loaded.reviews, least) / self.bearing if loaded else None,
            max(endless.reviews, least) / self.bearing,
            max(fewest, least / self.bearing),
        )

    def _least_margin(self, reviewed: int) -> float:
        """Even where nobody says yes, Wilson's interval of a rate reaches this far."""
        return Z**2 / (reviewed + Z**2) if self.is_rate else 0

    def for_difference(self, difference: float, runs: int, pairing: float) -> Need:
        """All of the runs are reviewed, and the report corrects for comparing every two of them."""
        endless, loaded, unaided = (
            work_for_difference(difference, assumptions, design, pairing=pairing, comparisons=comb(runs, 2))
            for assumptions, design in (
                (self.assumptions, Design()),
                (self.assumptions, Design(self.subjects // runs or None)),
                (replace(self.assumptions, gain=1), Design()),
            )
        )
        assert endless and unaided
        scale = runs / 2  # from two runs to all
        return self._need(loaded.reviews * scale if loaded else None, endless.reviews * scale, unaided.reviews * scale)

    def _need(self, loaded: float | None, endless: float, fewest_subjects: float) -> Need:
        on_each = self.subjects / self.loaded_items if self.loaded_items else self.per_item
        if loaded and self.items(reviews := _whole(loaded)) <= self.loaded_items:
            return Need(
                reviews, True, max(self.items(reviews), min(_whole(fewest_subjects / on_each), self.loaded_items))
            )
        reviews = _whole(endless)
        return Need(reviews, False, max(self.items(reviews), _whole(fewest_subjects / on_each), self.loaded_items + 1))

    def _design(self, *, loaded: bool) -> Design:
        return Design(round(self.subjects * self.bearing) or None) if loaded and self.is_finite else Design()

    def items(self, reviews: int) -> int:
        return _whole(reviews / self.per_item / (1 - self.lost))

    def margin(self, reviews: int, *, loaded: bool) -> float:
        """That so many single reviews are expected to give: on the loaded items, or on an endless supply."""
        reviewed = max(round(reviews * self.bearing), 1)
        expected = expected_margin(reviewed, self.assumptions, self._design(loaded=loaded))
        return max(expected, self._least_margin(reviewed))

    def sizes_around(self, need: Need) -> list[int]:
        """Numbers of reviews to draw a curve through. The one needed is among them."""
        most = need.reviews * CURVE_REACH
        if need.reachable:
            most = min(most, int(self.loaded_items * self.per_item * (1 - self.lost)))
        fewest = min(max(need.reviews / CURVE_REACH, FEWEST_RATIONALES), need.reviews)
        sizes = np.geomspace(fewest, max(most, need.reviews), CURVE_POINTS).round().astype(int).tolist()
        return sorted({size for size in sizes if abs(size / need.reviews - 1) > 0.05} | {need.reviews})

    @cached_property
    def _subjects_for_kappa(self) -> float:
        """With two answers each, for KAPPA_MARGIN. It is scaled from a narrow margin, where no least number applies."""
        narrow, shares = 0.005, np.array([self.rate, 1 - self.rate])
        kappa = min(self.assumptions.correlation, HIGHEST_KAPPA)
        return items_for_kappa(narrow, kappa=kappa, shares=shares) * (narrow / KAPPA_MARGIN) ** 2

    def agreement_items(self, items: int) -> int:
        """How many of so many items get a second person: enough for KAPPA_MARGIN, and at most half."""
        return min(self.items(max(ceil(self._subjects_for_kappa), FEWEST_RATIONALES)), items // 2)

    def kappa_margin(self, agreement_items: int) -> float | None:
        subjects = agreement_items * self.per_item * (1 - self.lost)
        return KAPPA_MARGIN * sqrt(self._subjects_for_kappa / subjects) if subjects else None


def _whole(count: float) -> int:
    return ceil(count - 1e-9)
