"""Can a machine stand in for a person?"""

from dataclasses import dataclass

import numpy as np

from evaluation.statistics.agreement import agreement_with_rest
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bootstrap, Floats, Ints, estimate, renumber
from evaluation.statistics.ratings import FAILED, NONE, Ratings
from evaluation.statistics.significance import benjamini_yekutieli, t_below

ALT_TEST_ITEMS = 30
ALT_TEST_RATE = 0.05


@dataclass(frozen=True)
class AltTest:
    people: int  # those with enough items to be tested
    beaten: int  # those for whom the machine was shown to be good enough
    advantage: Estimate
    failed: int  # items with two human ratings on which the machine failed, and so lost
    unreached: int  # those that it has not got to, which are left out

    @property
    def passed(self) -> bool:
        return self.people > 0 and 2 * self.beaten >= self.people


def alt_test(ratings: Ratings, machine: Ints, *, epsilon: float, points: Floats | None = None) -> AltTest:
    """The alternative annotator test (Calderon, Reichart and Dror 2025), for a machine's answer per item.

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
        reason = f"nobody shares {ALT_TEST_ITEMS} items with it and a colleague"
        return AltTest(0, 0, Estimate.undefined(reason), failed, unreached)
    lead = np.where(machine[ratings.item] == FAILED, 1, np.sign(np.round(_lead(ratings, machine, points), 9)))[rows]
    person, people = renumber(ratings.rater[rows])
    beaten = benjamini_yekutieli(_t_test_below(lead, person, epsilon)) <= ALT_TEST_RATE
    advantage = _mean_over_people(lead <= 0, person, ratings.item[rows])
    return AltTest(people, int(beaten.sum()), advantage, failed, unreached)


def _lead(ratings: Ratings, machine: Ints, points: Floats | None) -> Floats:
    """Per rating, a number above 0 if the person is closer to the others than the machine is, and 0 on a tie."""
    said, others = machine[ratings.item], np.maximum(ratings.tally.per_item[ratings.item] - 1, 1)
    if points is None:
        same = ratings.value == said
        return agreement_with_rest(ratings) - (np.bincount(ratings.item, same)[ratings.item] - same) / others
    # Squared error is the spread of the others plus the squared distance from their mean, and only the second differs.
    own = points[ratings.value]
    centre = (np.bincount(ratings.item, own)[ratings.item] - own) / others
    return np.abs(points[np.maximum(said, 0)] - centre) - np.abs(own - centre)


def _t_test_below(values: Floats, person: Ints, limit: float) -> Floats:
    n = np.bincount(person)
    mean = np.bincount(person, values) / n
    error = np.sqrt(np.bincount(person, (values - mean[person]) ** 2) / (n - 1) / n)
    return t_below((mean - limit) / np.maximum(error, 1e-12), n - 1)


def _mean_over_people(wins: np.ndarray, person: Ints, item: Ints) -> Estimate:
    counts = np.bincount(person)
    rates = np.bincount(person, wins) / counts
    unit, n = renumber(item)
    influence = (wins - rates[person]) / counts[person] / len(counts)
    return estimate(Bootstrap(n).linear(rates.mean(), influence, item=unit), n)
