"""How much human work a wanted certainty takes. The margins are those of `assisted`'s 95% intervals."""

from dataclasses import dataclass
from math import ceil, inf, sqrt

import numpy as np

from evaluation.statistics.alt_test import NEGLIGIBLE_GAIN, AltTest, Leads, Verdict
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import SEED, Floats, Ints, Z, renumber

FEWEST_RATIONALES = 30  # under this, a narrow interval is too often luck
LOOK_EVERY = 20  # newly reviewed rationales, between two uses of `margin_reached`
POWER = 0.8
_POWER_Z = 0.8416  # the normal quantile of POWER
MOST_GROWTH = 100  # an alt-test that would need this many times its labels is too close to call


@dataclass(frozen=True)
class Assumptions:
    """The defaults are the worst case for a yes/no question, with no judge."""

    variance: float = 0.25  # of one reviewer's answer; p (1 - p) for a rate p
    correlation: float = 0.5  # between two reviewers' answers on one rationale
    gain: float = 1  # one answer's variance, over what is left of it once judges, run and meta have explained theirs
    clustering: float = 1  # how much more variance comes of reviewing several rationales of each item


@dataclass(frozen=True)
class Design:
    rationales: int | None = None  # how many there are to draw from; None for as many as it takes
    reviewers: int = 1  # on the rationales that get more than one
    overlap: float = 1  # the share of the drawn rationales that get `reviewers`; the rest get one
    new_items: bool = False  # as for `Assisted`

    @property
    def reviews_each(self) -> float:
        return 1 + self.overlap * (self.reviewers - 1)


@dataclass(frozen=True)
class Workload:
    rationales: int
    reviews: int


def observed_assumptions(answers: Floats, rationale: Ints, *, gain: float = 1, clustering: float = 1) -> Assumptions:
    """From a study's reviews so far, an entry for each, with the `gain` and `clustering` of its assisted estimate.

    The correlation stays at its default until ten rationales have two reviews. Half an answer at each end of those
    given is added to the variance, and it stays at its default while all answers are the same.
    """
    given = ~np.isnan(answers)
    answers, (unit, _) = answers[given], renumber(rationale[given])
    if len(answers) < 2 or not np.ptp(answers):
        return Assumptions()
    reviewers = np.bincount(unit)
    means = np.bincount(unit, answers) / reviewers
    within = np.bincount(unit, (answers - means[unit]) ** 2)
    centre, ends = means.mean(), np.array([answers.min(), answers.max()])
    squares = (within / reviewers + (means - centre) ** 2).sum()
    variance = float((squares + ((ends - centre) ** 2).sum() / 2) / len(means))
    correlation = Assumptions.correlation
    if np.count_nonzero(reviewers > 1) >= 10:
        correlation = float(np.clip(1 - within.sum() / (reviewers - 1).sum() / variance, 0, 1))
    # The observed gain is on means of several reviewers, which have already lost this share of one answer's variance.
    averaged_out = (1 - correlation) * (1 - float(np.mean(1 / reviewers)))
    return Assumptions(variance, correlation, 1 / ((1 - averaged_out) / gain + averaged_out), clustering)


def _variances(assumptions: Assumptions, design: Design) -> tuple[float, float]:
    """Of a rationale's mean answer: all of it, and what judges leave. They cannot foresee a reviewer's own noise."""
    noise, averaged_out = 1 - assumptions.correlation, design.overlap * (1 - 1 / design.reviewers)
    whole = 1 - noise * averaged_out
    left = 1 / assumptions.gain - min(noise, 1 / assumptions.gain) * averaged_out
    scale = assumptions.variance * assumptions.clustering
    return scale * whole, scale * left


def expected_margin(reviewed: int, assumptions: Assumptions, design: Design) -> float:
    """Half the interval of a mean, once so many rationales are reviewed."""
    (whole, left), total = _variances(assumptions, design), design.rationales or inf
    sampling, complete = left * (1 / min(reviewed, total) - 1 / total), whole / total
    return Z * sqrt(sampling + complete if design.new_items else max(sampling, complete))


def _workload(allowed: float, assumptions: Assumptions, design: Design, runs: int = 1) -> Workload | None:
    """The work that brings the variance of each run's mean down to `allowed`."""
    (whole, left), total = _variances(assumptions, design), design.rationales or inf
    if allowed < whole / total:
        return None
    sampling = allowed - whole / total if design.new_items else allowed
    reviewed = int(min(max(ceil(left / (sampling + left / total) - 1e-9), FEWEST_RATIONALES), total))
    return Workload(runs * reviewed, runs * ceil(reviewed * design.reviews_each - 1e-9))


def work_for_margin(margin: float, assumptions: Assumptions, design: Design) -> Workload | None:
    """For an interval of plus or minus `margin`. None if reviewing all of the design's rationales would not do.

    >>> work_for_margin(0.05, Assumptions(), Design())
    Workload(rationales=385, reviews=385)
    """
    return _workload((margin / Z) ** 2, assumptions, design)


def work_for_difference(
    difference: float,
    assumptions: Assumptions,
    design: Design,
    *,
    pairing: float = 0,
    power: float = POWER,
    comparisons: int = 1,
) -> Workload | None:
    """For both of two runs together, to find such a difference between their means by a two-sided test at 5%.

    `design.rationales` are those of one run. `pairing` is the correlation between the runs' answers on one item, where
    both are reviewed on the same items. The level is divided among `comparisons`, which is Holm's worst case.
    """
    from statsmodels.stats.power import TTestPower

    left = _variances(assumptions, design)[1]
    # An effect of one standard deviation needs fewer than FEWEST_RATIONALES, and the solver is unreliable far beyond.
    effect = min(abs(difference) / sqrt(2 * left * (1 - pairing)), 1)
    pairs = float(TTestPower().solve_power(effect, alpha=0.05 / comparisons, power=power))
    return _workload(left / pairs, assumptions, design, runs=2)


def margin_reached(found: Estimate, margin: float) -> bool:
    """The rule for handing out no more work: neither end of the interval is further than `margin` from the estimate."""
    if found.value is None or found.low is None or found.high is None:
        return False
    return found.n >= FEWEST_RATIONALES and max(found.value - found.low, found.high - found.value) <= margin


def items_for_kappa(margin: float, *, kappa: float, shares: Floats, raters: int = 2) -> int:
    """How many items, each with that many raters, give Fleiss' kappa an interval of plus or minus `margin`.

    `shares` are how often each option is chosen. Kappa's variance is worked out on 100,000 simulated items, whose own
    shares follow the Dirichlet distribution that has that kappa.
    """
    shares, kappa, rng = shares[shares > 0] / shares.sum(), min(max(kappa, 0.01), 0.99), np.random.default_rng(SEED)
    counts = rng.multinomial(raters, rng.dirichlet(shares * (1 / kappa - 1), 100_000))
    observed = 1 - (counts * (counts - 1)).sum(1) / (raters * (raters - 1))
    expected = 1 - shares @ shares
    influence = (observed - (1 - kappa) * 2 * (1 - counts @ shares / raters)) / expected
    return max(ceil(influence.var() * (Z / margin) ** 2), FEWEST_RATIONALES)


def labels_to_settle(test: AltTest) -> int | None:
    """How many more labels from the people tested are likely to give an alt-test a verdict, if its figures hold.

    0 if it has one. None if nobody could be tested yet, or if it is so close that 100 times the labels would not do.
    """
    if test.verdict is not Verdict.UNDECIDED:
        return 0
    if test.leads is None:
        return None
    growth = next((one for one in np.geomspace(1.05, MOST_GROWTH, 95) if _settled(test, test.leads, one)), None)
    return None if growth is None else ceil(test.leads.items.sum() * (growth - 1))


def _settled(test: AltTest, leads: Leads, growth: float) -> bool:
    """With `growth` times the labels, even if the new ones are as unlucky as they will be one time in five."""
    bad_luck = _POWER_Z * sqrt(growth - 1) / growth

    def ends(found: Estimate) -> tuple[float, float]:
        value, stretch = found.value or 0, 1 / sqrt(growth) + bad_luck / Z
        return value - (value - (found.low or 0)) * stretch, value + ((found.high or 0) - value) * stretch

    if 2 * np.count_nonzero(leads.mean >= test.epsilon) > test.people:
        return ends(test.lead)[0] > test.epsilon or ends(test.gain)[1] < NEGLIGIBLE_GAIN
    worse = leads.mean + bad_luck * leads.deviation / np.sqrt(leads.items)
    beaten = Leads(leads.items * growth, worse, leads.deviation).beaten(test.epsilon)
    return (2 * beaten >= test.people and ends(test.gain)[0] > 0) or ends(test.gain)[1] < NEGLIGIBLE_GAIN
