"""benchmarks/assisted.py measures gain and coverage on 1,000 draws. These are quick checks of the same."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import RidgeCV

from evaluation.statistics.sampling.assisted import NO_CHANCE, NO_SAMPLE, Assisted
from evaluation.statistics.sampling.cross_fitting import PENALTIES, CrossFitting
from tests.evaluation.studies import d2t_reviews

DRAWS = 120


@pytest.fixture(scope="module")
def d2t(data_dir):
    """People's answers, the six judges', and the keywords of `Assisted`."""
    reviews = d2t_reviews(data_dir)
    first = reviews.query("rater == 'first'").sort_values("rationale")
    judges = reviews.query("not human").pivot(index="rationale", columns="rater", values="contradicts").to_numpy()
    run, domain = (pd.factorize(first[name], sort=True)[0] for name in ("run", "dataset"))
    return first["contradicts"].to_numpy(), judges, {"item": first["item"].to_numpy(), "run": run, "meta": [domain]}


def sampled(human, chance, seed=0):
    rng = np.random.default_rng(seed)
    return [np.where(rng.random(len(human)) < chance, human, np.nan) for _ in range(DRAWS)]


def check(found, truth):
    """Asserts that estimates are unbiased and that their intervals cover, and gives their mean squared error."""
    errors = np.array([one.estimate.value for one in found]) - truth
    assert abs(errors.mean()) < 3 * errors.std() / np.sqrt(len(found))
    assert np.mean([one.estimate.low <= truth <= one.estimate.high for one in found]) >= 0.9
    return np.mean(errors**2)


def test_judges_save_reviews_on_d2t_eval_and_the_saving_is_stated_truly(d2t):
    (human, judges, about), samples = d2t, sampled(d2t[0], 0.2)
    fits, gemma, llama = [Assisted(one, judges, **about) for one in samples], about["run"] == 0, about["run"] == 2
    found = [fit.mean() for fit in fits]
    assert np.mean([(np.nanmean(one) - human.mean()) ** 2 for one in samples]) > 1.4 * check(found, human.mean())
    assert np.mean([one.gain for one in found]) == pytest.approx(1.8, abs=0.1)
    assert np.mean([one.worth / one.reviews for one in found]) == pytest.approx(1.5, abs=0.1)
    check([fit.mean(gemma) for fit in fits], human[gemma].mean())
    gaps = [fit.difference(gemma, llama) for fit in fits]
    check(gaps, human[gemma].mean() - human[llama].mean())
    assert np.mean([(one.p < 0.05) == (one.estimate.low > 0) for one in gaps]) > 0.9


@pytest.mark.parametrize("kind", ["random", "wrong for this run"])
def test_bad_judges_cost_a_run_next_to_nothing(d2t, kind):
    human, judges, about = d2t
    rows, samples = about["run"] == 0, sampled(human, 0.2)
    judges = (
        np.random.default_rng(1).random(judges.shape)
        if kind == "random"
        else np.where(rows[:, None], 1 - judges, judges)
    )
    found = [Assisted(one, judges, item=about["item"], run=about["run"]).mean(rows) for one in samples]
    alone = np.mean([(np.nanmean(one[rows]) - human[rows].mean()) ** 2 for one in samples])
    assert alone / check(found, human[rows].mean()) > 0.95
    assert np.mean([one.gain for one in found]) < 1.05


@pytest.mark.parametrize("known", [False, True])
def test_uneven_sampling_does_not_move_the_estimate(d2t, known):
    """By run, which is found out; or by a judge's suspicion, whose chances are given."""
    human, judges, about = d2t
    chance = np.where(judges[:, 0] == 1 if known else about["run"] == 3, 0.4, 0.1)
    samples = sampled(human, chance)
    assert np.mean([np.nanmean(one) for one in samples]) > human.mean() + 0.05
    check([Assisted(one, judges, **about, chance=chance if known else None).mean() for one in samples], human.mean())


def test_a_complete_review_is_the_peoples_own_mean_with_its_clustered_interval(d2t):
    human, judges, about = d2t
    found = Assisted(human, judges, **about).mean()
    fit = sm.OLS(human, np.ones(1200)).fit(cov_type="cluster", cov_kwds={"groups": about["item"]})
    assert (found.estimate.value, found.gain, found.worth) == pytest.approx((human.mean(), 1, 1200))
    assert (found.estimate.low, found.estimate.high) == pytest.approx(fit.conf_int()[0], abs=0.0005)


@pytest.mark.parametrize("whole_items", [False, True])
def test_intervals_for_new_items_cover_the_rate_behind_them(whole_items):
    rng, item, found = np.random.default_rng(0), np.repeat(np.arange(100), 4), []
    for _ in range(DRAWS):
        chance = rng.beta(0.5, 1, 100)[item]
        drawn = rng.random(100)[item] if whole_items else rng.random(400)
        human = np.where(drawn < 0.5, rng.random(400) < chance, np.nan)
        found.append(Assisted(human, chance[:, None], item=item, new_items=True).mean())
    margin = np.mean([one.estimate.high - one.estimate.low for one in found]) / 2
    assert margin == pytest.approx(1.96 * np.sqrt(check(found, 1 / 3)), rel=0.2)


def test_drawing_whole_items_is_seen_to_cost_precision():
    rng, item = np.random.default_rng(0), np.repeat(np.arange(1000), 4)
    alike = rng.integers(2, size=1000)[item]
    for drawn, clustering in ((rng.random(1000)[item], 4), (rng.random(4000), 1)):
        found = Assisted(np.where(drawn < 0.2, alike, np.nan), None, item=item).mean()
        assert found.clustering == pytest.approx(clustering, rel=0.1)


def test_gain_and_clustering_together_give_the_variance_where_a_judge_explains_the_items():
    rng, item = np.random.default_rng(0), np.repeat(np.arange(1000), 4)
    chance = rng.choice([0.1, 0.9], size=1000)[item]
    human, drawn = rng.random(4000) < chance, rng.random(1000)[item] < 0.3
    found = Assisted(np.where(drawn, human, np.nan), chance[:, None], item=item).mean()
    assert human.var() * found.clustering / found.gain == pytest.approx(0.1 * 0.9, rel=0.15)


def test_a_prediction_is_a_ridge_regression_that_never_saw_its_item(d2t):
    human, judges, about = d2t
    human = sampled(human, 0.2)[0]
    fitting = CrossFitting(~np.isnan(human), about["item"], np.zeros(1200, int))
    fold = fitting.fold
    training, terms = ~np.isnan(human) & (fold != 3), (judges - judges.mean(0)) / judges.std(0)
    expected = RidgeCV(PENALTIES).fit(terms[training], human[training]).predict(terms[fold == 3])
    assert fitting.predict(human, judges)[fold == 3] == pytest.approx(expected)
    assert (pd.Series(fold).groupby(about["item"]).nunique() == 1).all()


def test_a_large_sample_with_its_shared_penalty_is_unbiased_too(d2t):
    human, judges, about = d2t
    found = [Assisted(one, judges, **about).mean() for one in sampled(human, 0.3)]
    check(found, human.mean())
    assert np.mean([one.gain for one in found]) > 1.7


def test_a_follow_up_question_is_estimated_where_it_arises():
    """The judge foresees both whether it arises and its answer, so taking the answered as a sample would run high."""
    rng, item = np.random.default_rng(0), np.arange(2000)
    judge = rng.random(2000)
    arises, answer = rng.random(2000) < judge, 1 + np.round(4 * np.clip(judge + rng.normal(0, 0.15, 2000), 0, 1))
    samples = sampled(answer, 0.2)
    found = [Assisted(one, judge[:, None], item=item, bounds=(1, 5), weight=arises * 1.0).mean() for one in samples]
    alone = np.mean([(np.nanmean(one[arises]) - answer[arises].mean()) ** 2 for one in samples])
    assert alone > 1.1 * check(found, answer[arises].mean())
    assert found[0].estimate.n == np.count_nonzero(arises & ~np.isnan(samples[0]))


def test_what_nobody_reviewed_has_no_estimate(d2t):
    human, judges, about = d2t
    skipped = about["run"] == 3
    fit = Assisted(np.where(skipped, np.nan, sampled(human, 0.3)[0]), judges, **about)
    assert [fit.mean(rows).estimate.reason for rows in (skipped, None, ~skipped)] == [NO_SAMPLE, NO_CHANCE, None]


def test_a_fault_that_was_never_seen_may_still_be_there():
    human = np.where(np.arange(5000) < 100, 0, np.nan)
    found = Assisted(human, np.zeros((5000, 1)), item=np.arange(5000)).mean().estimate
    assert (found.value, found.low) == (0, 0) and 0.03 < found.high < 0.05


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 80), st.floats(0, 1), st.sampled_from([0.0, 1e12, np.nan, np.inf]), st.integers(0, 99))
def test_any_study_gives_an_estimate_that_follows_the_scale_and_not_the_order_of_rows(size, share, odd, seed):
    rng = np.random.default_rng(seed)
    human = np.where(rng.random(size) < share, rng.integers(2, size=size), np.nan)
    judges = np.where(rng.random((size, 2)) < [0.3, 1], odd, np.nan_to_num(human)[:, None] + rng.random((size, 2)))
    item, run = rng.integers(40, size=size), rng.integers(2, size=size)
    found = Assisted(human, judges, item=item, run=run).mean().estimate
    other = Assisted(1 + 4 * human[::-1], judges[::-1], item=item[::-1], run=run[::-1], bounds=(1, 5)).mean().estimate
    assert found.reason == other.reason
    if not found.reason:
        assert 0 <= found.low <= found.value <= found.high <= 1
        assert (other.value, other.low) == pytest.approx((1 + 4 * found.value, 1 + 4 * found.low))
