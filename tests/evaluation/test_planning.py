from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel
from statsmodels.stats.proportion import samplesize_confint_proportion

from evaluation.statistics.agreement import fleiss_kappa
from evaluation.statistics.alt_test import Verdict, alt_test
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.sampling import planning
from evaluation.statistics.sampling.assisted import Assisted
from evaluation.statistics.sampling.planning import Assumptions, Design
from tests.evaluation.simulate import noisy, ratings_from
from tests.evaluation.studies import d2t_reviews

ASSUMPTIONS = st.builds(Assumptions, st.floats(0.01, 2), st.floats(0, 1), st.floats(0.9, 5))
DESIGNS = st.builds(Design, st.none() | st.integers(1, 50_000), st.integers(1, 5), st.floats(0, 1), st.booleans())


def test_a_plain_rate_needs_what_statsmodels_says():
    work = planning.work_for_margin(0.03, Assumptions(0.2 * 0.8), Design())
    assert work.reviews == work.rationales == np.ceil(samplesize_confint_proportion(0.2, 0.03))


def test_five_reviews_of_180_say_as_much_as_some_310_single_ones():
    assumptions = Assumptions(correlation=0.47)
    margin = planning.expected_margin(180, assumptions, Design(reviewers=5))
    assert planning.work_for_margin(margin, assumptions, Design(reviewers=5)) == planning.Workload(180, 900)
    assert planning.work_for_margin(margin, assumptions, Design()).reviews == np.ceil(900 / (1 + 4 * 0.47))


@given(st.floats(0.005, 0.3), ASSUMPTIONS, DESIGNS)
def test_the_planned_work_is_the_least_that_reaches_the_margin(margin, assumptions, design):
    work = planning.work_for_margin(margin, assumptions, design)
    if work is None:
        assert planning.expected_margin(design.rationales, assumptions, design) > margin
        return
    assert planning.expected_margin(work.rationales, assumptions, design) <= margin * (1 + 1e-9)
    if work.rationales > planning.FEWEST_RATIONALES:
        assert planning.expected_margin(work.rationales - 1, assumptions, design) > margin
    assert planning.work_for_margin(margin, replace(assumptions, gain=6), design).reviews <= work.reviews


def test_assumptions_are_read_off_d2t_evals_reviews(data_dir):
    reviews = d2t_reviews(data_dir).query("human")
    found = planning.observed_assumptions(reviews["contradicts"].to_numpy(), reviews["rationale"].to_numpy())
    twice = reviews.pivot(index="rationale", columns="rater", values="contradicts").dropna()
    either_way = np.corrcoef(twice.to_numpy().ravel(), twice.to_numpy()[:, ::-1].ravel())[0, 1]
    assert (found.variance, found.gain) == pytest.approx((0.25, 1), abs=0.002)
    assert found.correlation == pytest.approx(either_way, abs=0.01)
    assert planning.observed_assumptions(np.zeros(50), np.arange(50)) == Assumptions()


@pytest.mark.parametrize("design", [Design(3000), Design(3000, reviewers=3, overlap=0.5, new_items=True)])
def test_a_plan_from_a_pilot_reaches_its_margin(design):
    rng = np.random.default_rng(0)
    chance = rng.beta(0.6, 0.9, 3000)
    judges, answers = chance[:, None] + rng.normal(0, 0.2, (3000, 2)), (rng.random((3, 3000)) < chance).astype(float)

    def fit(human, reviewed):
        human = np.where(np.arange(3000) < reviewed, human, np.nan)
        return Assisted(human, judges, item=np.arange(3000), new_items=design.new_items).mean()

    pilot = answers[:2, :250].ravel(), np.tile(np.arange(250), 2)
    assumptions = planning.observed_assumptions(*pilot, gain=fit(answers[:2].mean(0), 250).gain)
    several = (design.reviewers > 1) & (np.arange(3000) % 2 == 0)
    work = planning.work_for_margin(0.03, assumptions, design)
    found = fit(np.where(several, answers.mean(0), answers[0]), work.rationales).estimate
    assert (found.high - found.low) / 2 == pytest.approx(0.03, rel=0.15)


def test_the_planned_reviews_find_a_difference_four_times_in_five():
    work, rng = (
        planning.work_for_difference(0.3, Assumptions(variance=1), Design(), pairing=0.4),
        np.random.default_rng(0),
    )
    a, b = rng.multivariate_normal([0.3, 0], [[1, 0.4], [0.4, 1]], (work.rationales // 2, 2000)).transpose(2, 0, 1)
    assert np.mean(ttest_rel(a, b).pvalue < 0.05) == pytest.approx(0.8, abs=0.03)
    assert (
        planning.work_for_difference(0.3, Assumptions(1), Design(), pairing=0.4, comparisons=6).reviews > work.reviews
    )
    assert planning.work_for_difference(0.01, Assumptions(), Design(100)) is None
    assert planning.work_for_difference(0.002, Assumptions(), Design()).reviews == pytest.approx(
        4 * 0.25 * (2.8016 / 0.002) ** 2, rel=0.001
    )


@pytest.mark.parametrize(("kappa", "p"), [(0.4, 0.5), (0.7, 0.2)])
def test_items_for_kappa_follow_bloch_and_kraemers_variance(kappa, p):
    variance = (1 - kappa) * ((1 - kappa) * (1 - 2 * kappa) + kappa * (2 - kappa) / (2 * p * (1 - p)))
    found = planning.items_for_kappa(0.05, kappa=kappa, shares=np.array([p, 1 - p]))
    assert found == pytest.approx(variance * (1.96 / 0.05) ** 2, rel=0.03)


def test_the_planned_items_give_kappa_its_margin():
    rng = np.random.default_rng(0)
    items = planning.items_for_kappa(0.04, kappa=0.49, shares=np.ones(3), raters=4)
    found = fleiss_kappa(ratings_from(noisy(rng, np.repeat(rng.integers(3, size=(items, 1)), 4, 1), 0.8, 3), 3))
    assert (found.high - found.low) / 2 == pytest.approx(0.04, rel=0.15)


@pytest.mark.parametrize(("skill", "verdict"), [(0.8, Verdict.PASSES), (0.58, Verdict.FAILS)])
def test_the_planned_labels_mostly_settle_an_alt_test(skill, verdict):
    rng, settled = np.random.default_rng(0), []
    for _ in range(60):
        truth = rng.integers(2, size=4000)
        people, machine = noisy(rng, np.repeat(truth[:, None], 4, 1), 0.85), noisy(rng, truth, skill)
        early = alt_test(ratings_from(people[:40], 2), machine[:40], epsilon=0.15)
        if more := planning.labels_to_settle(early):
            items = 40 + more // 4
            settled.append(alt_test(ratings_from(people[:items], 2), machine[:items], epsilon=0.15).verdict is verdict)
        else:
            assert more is None or early.verdict is not Verdict.UNDECIDED
    assert len(settled) > 15 and np.mean(settled) > 0.6


def test_work_stops_only_on_enough_reviews_and_with_both_ends_in():
    found = [
        Estimate(0.1, 0.06, 0.14, 100),
        Estimate(0.1, 0.08, 0.16, 100),
        Estimate(0.1, 0.06, 0.14, 10),
        Estimate.undefined("x"),
    ]
    assert [planning.margin_reached(one, 0.05) for one in found] == [True, False, False, False]
