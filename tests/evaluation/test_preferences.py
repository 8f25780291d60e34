from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from evaluation.statistics.preferences import (
    NEVER_COMPARED,
    UNRANKABLE,
    Preferences,
    bradley_terry,
    side_bias,
    win_rate,
)
from tests.evaluation.studies import mt_bench

GAMES = st.lists(st.tuples(st.permutations(range(4)), st.sampled_from([0, 0.5, 1]), st.integers(0, 5)), max_size=25)


@pytest.fixture(scope="module")
def people(data_dir):
    table = mt_bench(data_dir).query("human")
    names = pd.Index(sorted({*table["first"], *table["second"]}))
    sides = (names.get_indexer(table[side]) for side in ("first", "second"))
    return Preferences(*sides, table["outcome"].to_numpy(), table["item"].to_numpy(), len(names))


def of(rows, runs):
    first, second, outcome, item = np.array(rows, dtype=float).reshape(-1, 4).T
    return Preferences(first.astype(int), second.astype(int), outcome, item.astype(int), runs)


def test_mt_benchs_win_rates_and_side_bias(people):
    sides = [(people.first, people.second, people.outcome), (people.second, people.first, 1 - people.outcome)]
    games = pd.concat(pd.DataFrame({"run": run, "other": other, "won": won}) for run, other, won in sides)
    assert [win_rate(people, run).value for run in range(people.runs)] == pytest.approx(
        games.groupby("run")["won"].mean().tolist()
    )
    for (run, other), part in games.groupby(["run", "other"]):
        found = win_rate(people, run, against=other)
        assert (found.value, found.n) == pytest.approx((part["won"].mean(), len(part)))
    assert (side_bias(people).value, side_bias(people).n) == pytest.approx((80 / 170, 170))


def test_mt_benchs_strengths_equal_a_clustered_logistic_regression(people):
    centring = np.vstack([np.eye(people.runs - 1), -np.ones(people.runs - 1)])
    model = sm.GLM(people.outcome, centring[people.first] - centring[people.second], sm.families.Binomial())
    fit, found = model.fit(cov_type="cluster", cov_kwds={"groups": people.item}), bradley_terry(people)
    assert [one.value for one in found] == pytest.approx(centring @ fit.params)
    errors = np.sqrt(np.diag(centring @ fit.cov_params() @ centring.T))
    assert [(one.high - one.low) / 2 for one in found] == pytest.approx(2.02 * errors, rel=0.1)


def test_a_run_that_never_lost_or_never_met_another_has_no_strength():
    found = bradley_terry(of([(0, 1, 1, 0), (0, 2, 1, 1), (1, 2, 1, 2), (1, 2, 0.5, 3)], 4))
    assert [one.reason for one in found] == [UNRANKABLE, None, None, NEVER_COMPARED]
    assert expit(found[1].value - found[2].value) == pytest.approx(0.75)


def test_ties_alone_leave_doubt():
    found = bradley_terry(of([(0, 1, 0.5, item) for item in range(10)], 2))[0]
    assert found.low < found.value == 0 < found.high


def test_the_strengths_intervals_cover():
    rng, strength, item, held = np.random.default_rng(0), np.linspace(-1, 1, 5), np.repeat(np.arange(80), 3), []
    for _ in range(300):
        first = rng.integers(5, size=80)
        second = (first + rng.integers(1, 5, 80)) % 5
        chance = expit(strength[first] - strength[second])
        outcome = rng.binomial(2, rng.beta(3 * chance, 3 - 3 * chance)[item]) / 2
        found = bradley_terry(Preferences(first[item], second[item], outcome, item, 5))
        held += [one.low <= true <= one.high for one, true in zip(found, strength, strict=True)]
    assert 0.93 <= np.mean(held) <= 0.98


@pytest.mark.filterwarnings("error")
@given(GAMES)
def test_swapping_sides_changes_only_the_side_bias(games):
    given = of([(*order[:2], outcome, item) for order, outcome, item in games], 4)
    swapped = replace(given, first=given.second, second=given.first, outcome=1 - given.outcome)
    strengths = [one.value for one in bradley_terry(given)]
    assert [one.value for one in bradley_terry(swapped)] == pytest.approx(strengths, abs=1e-8)
    assert sum(filter(None, strengths)) == pytest.approx(0, abs=1e-8)
    assert win_rate(swapped, 0) == win_rate(given, 0)
    assert side_bias(given).reason or side_bias(given).value + side_bias(swapped).value == pytest.approx(1)
