import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint

from evaluation.statistics.calibration import Forecasts
from evaluation.statistics.intervals import clustered_share, median, proportion
from evaluation.statistics.ratings import FAILED, NONE, Choices
from evaluation.statistics.scores import ACCURACY, BALANCED, MACRO_F1, MCC, Scored, class_metrics, metrics_for
from tests.evaluation.simulate import noisy

F1 = class_metrics(("0", "1"), 1)["f1"]


def scored(truth, answers, options="01"):
    return Scored.of(Choices.shared(options, len(truth)), np.array(truth), np.array(answers))


def pairs(options):
    return st.lists(st.tuples(*[st.integers(0, options - 1)] * 2), min_size=1, max_size=30).map(np.transpose)


@given(pairs(4))
def test_scores_equal_scikit_learn_wherever_they_are_defined(given_pairs):
    truth, answers = given_pairs
    one, per_class = scored(truth, answers, "abcde"), class_metrics(tuple("abcde"), 2)
    with warnings.catch_warnings(action="ignore"):
        precision, recall, f1, _ = sk.precision_recall_fscore_support(truth, answers, labels=[2], zero_division=np.nan)
        expected = {
            ACCURACY: sk.accuracy_score(truth, answers),
            MACRO_F1: sk.f1_score(truth, answers, average="macro") if len({*truth, *answers}) > 1 else np.nan,
            BALANCED: sk.balanced_accuracy_score(truth, answers) if len(set(truth)) > 1 else np.nan,
            MCC: sk.matthews_corrcoef(truth, answers) if min(len(set(truth)), len(set(answers))) > 1 else np.nan,
            per_class["f1"]: f1[0],
            per_class["precision"]: precision[0],
            per_class["sensitivity"]: recall[0],
            per_class["specificity"]: sk.recall_score(truth != 2, answers != 2, zero_division=np.nan),
        }
    for metric, value in expected.items():
        found = one.score(metric)
        if np.isnan(value):
            assert found.value is None and found.reason
        else:
            assert found.value == pytest.approx(value, abs=1e-9)
            assert metric.floor <= found.low <= found.value <= found.high <= 1 + 1e-9 and found.low < found.high
    assert one.confusion()[:, :-1].tolist() == sk.confusion_matrix(truth, answers, labels=range(5)).tolist()


@given(pairs(2), st.integers(0, 29))
def test_failing_never_scores_higher_than_answering(given_pairs, index):
    truth, answers = given_pairs
    failing = answers.copy()
    failing[index % len(truth)] = FAILED
    before, after = scored(truth, answers), scored(truth, failing)
    assert (after.n, after.failed, after.confusion()[:, -1].sum()) == (len(truth), 1, 1)
    for metric in metrics_for(before.choices).values():
        if None not in (pair := (before.score(metric).value, after.score(metric).value)):
            assert pair[1] <= pair[0] + 1e-9


def test_with_more_options_a_failure_is_a_miss_and_no_class():
    one = scored([0, 1, 2, 2], [0, 1, 2, FAILED], "abc")
    assert one.score(MACRO_F1).value == pytest.approx((1 + 1 + 2 / 3) / 3)
    assert one.score(MCC).value == pytest.approx(sk.matthews_corrcoef([0, 1, 2, 2], [0, 1, 2, 9]))


def test_items_not_yet_asked_or_without_truth_are_left_out():
    assert scored([0, 1, NONE, 1], [0, NONE, 1, 1]).score(ACCURACY).n == 2


@pytest.mark.parametrize(("items", "highest_low"), [(2, 0.5), (10, 0.85), (200, 0.995)])
def test_a_perfect_score_is_not_certain(items, highest_low):
    truth = np.arange(items) % 2
    for one in (scored(truth, truth), Scored(Choices.shared("01", items), np.arange(items), truth, truth, truth * 0)):
        for metric in metrics_for(one.choices).values():
            assert (one.score(metric).value, one.score(metric).high) == pytest.approx((1, 1))
            assert one.score(metric).low < highest_low


def test_the_mean_person_weighs_people_equally():
    rng = np.random.default_rng(0)
    truth, counts = rng.integers(2, size=100), (100, 60, 20)
    said = [noisy(rng, truth[:n], skill) for n, skill in zip(counts, (0.9, 0.8, 0.6), strict=True)]
    item = np.concatenate([np.arange(n) for n in counts])
    people = Scored(Choices.shared("01", 100), item, truth[item], np.concatenate(said), np.repeat(range(3), counts))
    for metric, theirs in ((F1, sk.f1_score), (MCC, sk.matthews_corrcoef), (ACCURACY, sk.accuracy_score)):
        assert people.score(metric).value == pytest.approx(np.mean([theirs(truth[: len(one)], one) for one in said]))


def test_the_mean_persons_sensitivity_rests_on_the_items_of_its_class():
    truth, item = (np.arange(180) < 20).astype(int), np.tile(np.arange(180), 2)
    people = Scored(Choices.shared("01", 180), item, truth[item], truth[item], np.repeat([0, 1], 180))
    for metric in metrics_for(people.choices).values():
        found, alone = people.score(metric), scored(truth, truth).score(metric)
        assert (found.n, found.low) == pytest.approx((alone.n, alone.low), abs=0.06)  # Jeffreys beside Wilson


def test_classes_of_different_option_sets_are_scored_apart():
    rng = np.random.default_rng(0)
    of_item = np.repeat([0, 1, 2], [50, 30, 3])
    truth = rng.integers(2, size=83)
    answers = noisy(rng, truth, 0.7)
    one = Scored.of(Choices([("a", "b"), ("c", "d", "e"), ("f", "g")], of_item), truth, answers)
    expected = np.mean([sk.f1_score(truth[of_item == k], answers[of_item == k], average="macro") for k in (0, 1)])
    assert one.score(MACRO_F1).value == pytest.approx(expected)
    assert one.score(ACCURACY).value == (truth == answers).mean()


@pytest.mark.parametrize(
    ("options", "title"), [("10", "F1 of “1”"), (("Yes", "No"), "F1 of “Yes”"), ("AB", "Accuracy")]
)
def test_only_a_yes_no_task_has_a_positive_class(options, title):
    assert next(iter(metrics_for(Choices.shared(options, 1)).values())).title == title


@given(st.integers(0, 50), st.integers(0, 50))
def test_proportions_have_wilsons_interval(hits, misses):
    found = proportion(hits, hits + misses + 1)
    assert (found.low, found.high) == pytest.approx(
        proportion_confint(hits, hits + misses + 1, method="wilson"), abs=1e-9
    )


def test_copies_of_an_answer_do_not_narrow_its_interval():
    right = np.random.default_rng(0).random(3000) < 0.7
    once, five = clustered_share(right, np.arange(3000)), clustered_share(np.repeat(right, 5), np.arange(15_000) // 5)
    assert five.high - five.low == pytest.approx(once.high - once.low, rel=0.12)


def test_the_median_needs_six_values_for_an_interval():
    found = median(np.arange(1.0, 101))
    assert (found.value, found.low, found.high) == (50.5, 40, 61)
    assert median(np.arange(5.0)).value is None


def test_calibration_keeps_every_bin_with_its_count():
    probability, right = np.array([0.3, 0.3, 0.9, 0.9, 1.0]), np.array([True, False, True, True, False])
    forecasts = Forecasts(probability, right, np.arange(5))
    assert [found.n for *_, found in forecasts.reliability()] == [0, 0, 0, 2, 0, 0, 0, 0, 0, 3]
    assert forecasts.brier().value == pytest.approx(sk.brier_score_loss(right, probability))
    assert forecasts.ece().value == pytest.approx((abs(1 - 0.6) + abs(2 - 2.8)) / 5)
    assert [(kept, found.value) for kept, found in forecasts.coverage(10)] == [(0.1, 0), (0.3, 2 / 3), (0.5, 0.6)]


def test_a_calibrated_models_error_may_be_zero():
    rng = np.random.default_rng(1)
    probability = rng.uniform(0.3, 1, 500)
    found = Forecasts(probability, rng.random(500) < probability, np.arange(500)).ece()
    assert found.low == 0 < found.value < found.high
