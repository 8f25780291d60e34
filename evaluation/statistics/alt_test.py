"""Can a machine stand in for a person? The alternative annotator test of Calderon, Reichart and Dror (2025).

The published test has two blind spots, which `AltTest.verdict` covers. Where one answer is much the commonest, a
machine that always gives it passes. And a machine that is good enough fails when there are too few labels to show it.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from evaluation.statistics.agreement import agreement_with_rest
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bootstrap, Floats, Ints, estimate, renumber, sampling_units
from evaluation.statistics.ratings import FAILED, NONE, Ratings
from evaluation.statistics.scores import SMALL_SET
from evaluation.statistics.significance import benjamini_yekutieli, t_below

ALT_TEST_ITEMS = 30
ALT_TEST_RATE = 0.05
NEGLIGIBLE_GAIN = 0.02  # in advantage probability, over always giving the commonest answer


class Verdict(StrEnum):
    PASSES = "passes"
    FAILS = "fails"
    CONSTANT = "no better than the commonest answer"
    UNDECIDED = "too few items"


@dataclass(frozen=True)
class Leads:
    """Per person tested, their lead over the machine. An item counts 1 if they win it, 0 if tied and -1 if lost."""

    items: Floats
    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, lead: Floats, person: Ints) -> "Leads":
        items = np.bincount(person).astype(float)
        mean = np.bincount(person, lead) / items
        return cls(items, mean, np.sqrt(np.bincount(person, (lead - mean[person]) ** 2) / (items - 1)))

    def beaten(self, epsilon: float) -> int:
        """The people whose lead is shown to be under epsilon, by t-tests with Benjamini and Yekutieli's correction."""
        t = (self.mean - epsilon) / np.maximum(self.deviation / np.sqrt(self.items), 1e-12)
        return int(np.count_nonzero(benjamini_yekutieli(t_below(t, self.items - 1)) <= ALT_TEST_RATE))


@dataclass(frozen=True)
class AltTest:
    verdict: Verdict
    epsilon: float
    leads: Leads | None  # None if nobody has enough items to be tested
    beaten: int  # the people for whom the machine was shown to be good enough
    lead: Estimate  # the mean of the people's leads
    advantage: Estimate  # how often the machine wins or ties, as a mean over people
    gain: Estimate  # the advantage, less that of always giving the commonest answer
    failed: int  # items with two human ratings on which the machine failed, and so lost
    unreached: int  # those that it has not got to, which are left out

    @property
    def people(self) -> int:
        return len(self.leads.items) if self.leads else 0

    @property
    def passed(self) -> bool:
        """By the published test alone. It takes `verdict` to say that a machine can stand in."""
        return self.people > 0 and 2 * self.beaten >= self.people


def alt_test(ratings: Ratings, machine: Ints, *, epsilon: float, points: Floats | None = None) -> AltTest:
    """The test for a machine's answer per item.

    Each person and the machine are scored against the remaining people: by the share who agree, or with `points` (the
    options' values) by squared error. Only people with 30 such items are tested. The machine loses every item
    on which it failed.
    """
    pairable = ratings.tally.per_item > 1
    failed, unreached = (int(np.count_nonzero(pairable & (machine == code))) for code in (FAILED, NONE))
    usable = (pairable & (machine != NONE))[ratings.item]
    enough = np.bincount(ratings.rater[usable], minlength=len(ratings.raters)) >= ALT_TEST_ITEMS
    rows = usable & enough[ratings.rater]
    if not rows.any():
        unknown = Estimate.undefined(f"nobody shares {ALT_TEST_ITEMS} items with it and a colleague")
        return AltTest(Verdict.UNDECIDED, epsilon, None, 0, unknown, unknown, unknown, failed, unreached)
    (person, people), (_, items) = renumber(ratings.rater[rows]), renumber(ratings.item[rows])
    unit, units = sampling_units(ratings.item[rows], ratings.cluster)
    weight = 1 / np.bincount(person)[person] / people

    def mean_over_people(values: Floats, floor: float) -> Estimate:
        own = np.bincount(person, values) / np.bincount(person)
        draws = Bootstrap(units).linear(own.mean(), (values - own[person]) * weight, item=unit, floor=floor)
        return estimate(draws, items, bounds=(floor, 1))

    lead = _lead(ratings, machine, points)[rows]
    wins = (lead <= 0).astype(float)
    constant_wins = [_lead(ratings, answers, points)[rows] <= 0 for answers in _constant_answers(ratings, points)]
    gains = wins - max(constant_wins, key=lambda won: weight @ won)
    leads, gain = Leads.of(lead, person), mean_over_people(gains, -1)
    beaten, mean_lead = leads.beaten(epsilon), mean_over_people(lead, -1)
    if 2 * np.count_nonzero(leads.mean >= epsilon) > people and (mean_lead.low or 0) > epsilon:
        verdict = Verdict.FAILS
    elif not (gains > 0).any() or (gain.high or 0) < NEGLIGIBLE_GAIN:
        verdict = Verdict.CONSTANT
    else:
        verdict = Verdict.PASSES if 2 * beaten >= people and (gain.low or 0) > 0 else Verdict.UNDECIDED
    return AltTest(verdict, epsilon, leads, beaten, mean_lead, mean_over_people(wins, 0), gain, failed, unreached)


def _lead(ratings: Ratings, machine: Ints, points: Floats | None) -> Floats:
    """Per rating, 1 if the person is closer to the others than the machine is, 0 on a tie, and -1 if further."""
    said, others = machine[ratings.item], np.maximum(ratings.tally.per_item[ratings.item] - 1, 1)
    if points is None:
        same = ratings.value == said
        margin = agreement_with_rest(ratings) - (np.bincount(ratings.item, same)[ratings.item] - same) / others
    else:
        # Squared error is the others' spread plus the squared distance from their mean, and only the second differs.
        own = points[ratings.value]
        centre = (np.bincount(ratings.item, own)[ratings.item] - own) / others
        margin = np.abs(points[np.maximum(said, 0)] - centre) - np.abs(own - centre)
    return np.where(said == FAILED, 1, np.sign(np.round(margin, 9)))


def _constant_answers(ratings: Ratings, points: Floats | None) -> list[Ints]:
    """Answers per item that take no reading: the commonest of its option set, and on a scale that nearest the mean.

    In a set with few items the commonest answer would be little else than each item's own majority. Those items get
    the position that is commonest over all sets, as from someone who always picks the first option.
    """
    choices = ratings.choices
    sets = choices.of_item[ratings.item]
    commonest = np.minimum(np.bincount(ratings.value).argmax(), choices.sizes - 1)
    counts = np.bincount(choices.starts[sets] + ratings.value, minlength=int(choices.sizes.sum()))
    for index in np.flatnonzero(np.bincount(choices.of_item, ratings.tally.per_item > 0) >= SMALL_SET):
        commonest[index] = counts[choices.starts[index] :][: choices.sizes[index]].argmax()
    if points is None:
        return [commonest[choices.of_item]]
    middle = np.abs(points - points[ratings.value].mean()).argmin()
    return [commonest[choices.of_item], np.full(ratings.n_items, middle)]
