import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from evaluation.statistics.means import clustered_mean, paired_differences, rationale_means
from tests.evaluation import studies

ANSWERS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2), st.sampled_from([1, 2, 4, 5, np.nan])), max_size=30)


def columns(rows):
    item, run, value = np.array(rows, dtype=float).reshape(-1, 3).T
    return value, item.astype(int), run.astype(int)


def test_d2t_evals_rates_from_each_outputs_first_review(data_dir):
    first = studies.d2t_reviews(data_dir).query("rater == 'first'")
    found = {
        run: clustered_mean(*(part[c].to_numpy() for c in ("contradicts", "item")))
        for run, part in first.groupby("run")
    }
    assert {run: round(one.value, 3) for run, one in found.items()} == {
        "gpt4o": 0.253,
        "llama3-3": 0.35,
        "gemma2": 0.55,
        "phi3-5": 0.853,
    }
    assert (found["gpt4o"].low, found["gpt4o"].high) == pytest.approx(proportion_confint(76, 300, method="wilson"))


def test_the_mean_of_rationales_means_has_the_interval_of_a_clustered_regression(data_dir):
    reviews = studies.d2t_reviews(data_dir).query("human")
    table = reviews.groupby("rationale").agg({"contradicts": "mean", "item": "first"})
    means = rationale_means(reviews["contradicts"].to_numpy(), reviews["rationale"].to_numpy(), 1200)
    found = clustered_mean(means, table["item"].to_numpy())
    fit = sm.OLS(table["contradicts"], np.ones(1200)).fit(cov_type="cluster", cov_kwds={"groups": table["item"]})
    assert (found.value, found.n) == (pytest.approx(table["contradicts"].mean()), 1200)
    assert (found.low, found.high) == pytest.approx(fit.conf_int().iloc[0].tolist(), abs=0.003)


def test_roscoes_scale_keeps_its_own_units(data_dir):
    quality = studies.roscoe(data_dir, "gsm8k-overall")["Overall Quality"].to_numpy(float)
    found = clustered_mean(quality, np.arange(len(quality)), bounds=(1, 5))
    assert found.value == pytest.approx(quality.mean())
    assert (found.low, found.high) == pytest.approx(sm.stats.DescrStatsW(quality).tconfint_mean(), abs=0.04)


def test_faithbenchs_runs_are_compared_by_mcnemars_test_with_holms_correction(data_dir):
    table = studies.faithbench(data_dir)
    run = pd.factorize(table["run"])[0]
    found = paired_differences(table["unwanted"].to_numpy(), table["item"].to_numpy(), run)
    wide = table.assign(run=run).pivot(index="item", columns="run", values="unwanted")
    expected = [mcnemar(pd.crosstab(wide[one.first], wide[one.second]), exact=True).pvalue for one in found]
    assert len(found) == 45 and [one.p for one in found] == pytest.approx(expected)
    assert [one.p_holm for one in found] == pytest.approx(multipletests(expected, method="holm")[1])
    assert [one.estimate.value for one in found] == pytest.approx(
        [(wide[o.first] - wide[o.second]).mean() for o in found]
    )


def test_means_of_reviewers_are_compared_by_the_paired_t_test_on_shared_items(data_dir):
    table = studies.d2t_reviews(data_dir).query("human").groupby(["item", "run"], as_index=False)["contradicts"].mean()
    table = table.assign(run=pd.factorize(table["run"])[0]).sample(900, random_state=0)
    wide = table.pivot(index="item", columns="run", values="contradicts")[[3, 0]].dropna()
    (found,) = paired_differences(*(table[c].to_numpy() for c in ("contradicts", "item", "run")), pairs=[(3, 0)])
    expected = ttest_rel(wide[3], wide[0])
    assert (found.estimate.n, found.p, found.p_holm) == pytest.approx(
        (len(wide), expected.pvalue, 6 * expected.pvalue), rel=1e-6, abs=0
    )
    assert (found.estimate.low, found.estimate.high) == pytest.approx(expected.confidence_interval(), abs=0.015)


def test_intervals_cover_where_rationales_on_one_item_are_alike():
    rng, item, run, held = np.random.default_rng(0), np.repeat(np.arange(40), 6), np.tile(np.arange(6), 40), []
    for _ in range(500):
        flagged = (rng.random(240) < rng.beta(1, 2, 40)[item]).astype(float)
        mean, (gap,) = clustered_mean(flagged, item), paired_differences(flagged, item, run, pairs=[(0, 1)])
        held.append([mean.low <= 1 / 3 <= mean.high, gap.estimate.low <= 0 <= gap.estimate.high])
    assert np.mean(held, 0) == pytest.approx([0.95, 0.95], abs=0.03)


@pytest.mark.filterwarnings("error")
@given(ANSWERS)
def test_any_answers_give_a_figure_within_the_bounds_or_a_reason_whatever_their_order(rows):
    value, item, run = columns(rows)
    found = clustered_mean(value, item, bounds=(1, 5))
    assert found.reason if np.isnan(value).all() else 1 <= found.low <= found.value <= found.high <= 5
    assert found.value == pytest.approx(clustered_mean(value[::-1], item[::-1], bounds=(1, 5)).value)
    for one in paired_differences(value, item, run, bounds=(1, 5)):
        (back,) = paired_differences(*columns(rows[::-1]), bounds=(1, 5), pairs=[(one.second, one.first)])
        assert (back.p, -(back.estimate.value or 0)) == pytest.approx((one.p, one.estimate.value or 0))
        assert one.p is None or 0 <= one.p <= one.p_holm <= 1
