import numpy as np
import pytest
from scipy.stats import ttest_1samp
from statsmodels.stats import multitest

from evaluation.statistics.alt_test import alt_test
from evaluation.statistics.comparison import difference
from evaluation.statistics.ratings import FAILED, NONE, Choices
from evaluation.statistics.scores import ACCURACY, Scored
from tests.evaluation.simulate import noisy, ratings_from


def test_pairing_finds_a_small_steady_lead():
    truth, choices = np.zeros(2000, dtype=int), Choices.shared("01", 2000)
    first = noisy(np.random.default_rng(0), truth, 0.7)
    second = np.where(np.arange(2000) < 30, 1, first)
    a, b = Scored.of(choices, truth, first), Scored.of(choices, truth, second)
    assert a.score(ACCURACY).low < b.score(ACCURACY).high
    assert difference(a, b, ACCURACY).low > 0
    assert difference(a, a, ACCURACY).low < 0 == difference(a, a, ACCURACY).value < difference(a, a, ACCURACY).high


def alt_test_by_the_book(matrix, machine, epsilon, score):
    p_values, wins = [], []
    for person in range(matrix.shape[1]):
        pairs = []
        for row, said in zip(matrix, machine, strict=True):
            others = np.delete(row, person)
            if said != NONE and row[person] >= 0 and (others >= 0).any():
                theirs, its = (round(score(one, others[others >= 0]), 9) for one in (row[person], said))
                pairs.append((True, False) if said == FAILED else (theirs >= its, its >= theirs))
        if len(pairs) >= 30:
            human, model = np.array(pairs, dtype=int).T
            p_values.append(ttest_1samp(human - model, epsilon, alternative="less").pvalue)
            wins.append(model.mean())
    return len(wins), multitest.fdrcorrection(p_values, method="negcorr")[0].sum(), np.mean(wins)


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("skill", [0.55, 0.7, 0.9])
def test_the_alt_test_follows_its_paper(skill, numeric):
    rng = np.random.default_rng(2)
    truth = rng.integers(4, size=150)
    matrix = noisy(rng, np.repeat(truth[:, None], 6, 1), np.linspace(0.6, 0.9, 6), 4)
    matrix[rng.random(matrix.shape) < [0.3] * 5 + [0.9]] = -1
    machine = np.where(np.arange(150) < 7, FAILED, noisy(rng, truth, skill, 4))
    machine[-4:] = NONE
    scores = [lambda one, rest: np.mean(rest == one), lambda one, rest: -np.sqrt(np.mean((rest - one) ** 2))]
    found = alt_test(ratings_from(matrix, 4), machine, epsilon=0.1, points=np.arange(4.0) if numeric else None)
    assert (found.people, found.beaten, found.advantage.value) == pytest.approx(
        alt_test_by_the_book(matrix, machine, 0.1, scores[numeric])
    )
    assert found.people == 5
    pairable = (matrix >= 0).sum(1) > 1
    assert (found.failed, found.unreached) == (pairable[:7].sum(), pairable[-4:].sum())


def test_the_alt_test_passes_nobody_on_too_few_items():
    found = alt_test(ratings_from(np.zeros((29, 3), dtype=int), 2), np.zeros(29, dtype=int), epsilon=0.2)
    assert (found.passed, found.people, found.advantage.value) == (False, 0, None)


@pytest.mark.parametrize(("gap", "expected"), [(FAILED, (False, 0.25, 150, 0)), (NONE, (True, 1, 0, 150))])
def test_the_alt_test_counts_a_failure_as_a_loss_and_leaves_out_what_was_not_reached(gap, expected):
    found = alt_test(ratings_from(np.zeros((200, 3), dtype=int), 2), np.repeat([gap, 0], [150, 50]), epsilon=0.2)
    assert (found.passed, found.advantage.value, found.failed, found.unreached) == expected
