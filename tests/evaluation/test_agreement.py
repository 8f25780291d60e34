import tracemalloc

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from annolect.errors import UserError
from evaluation.frames import Frames
from evaluation.options import LEVELS
from evaluation.report.sections.agreement import finding
from evaluation.report.study import Study
from evaluation.standalone import measure_agreement
from evaluation.statistics import agreement, live_agreement
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.ratings import FAILED, Choices
from tests.evaluation.simulate import noisy, ratings_from, ratings_of

COEFFICIENTS = [agreement.fleiss_kappa, agreement.krippendorff_alpha, agreement.gwet_ac, agreement.brennan_prediger]


def matrices(least):
    shape = st.tuples(st.integers(1, 25), st.integers(2, 6))
    return arrays(np.int64, shape, elements=st.integers(least, 3), fill=st.nothing())


def frame(rows):
    return pd.DataFrame(rows, columns=["item", "rater", "label"])


@given(matrices(0))
def test_fleiss_equals_statsmodels_on_complete_ratings(matrix):
    assume(len(np.unique(matrix)) > 1)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(matrix)[0])
    assert agreement.fleiss_kappa(ratings_from(matrix, 4)).value == pytest.approx(expected, abs=1e-9)


@given(matrices(-1), st.sampled_from(LEVELS))
def test_alpha_equals_krippendorff_with_gaps(matrix, level):
    pairable = matrix[(matrix >= 0).sum(1) > 1]
    assume(len(np.unique(pairable[pairable >= 0])) > 1)
    points = np.array([0, 1, 2.5, 7])
    data = np.where(matrix < 0, np.nan, points[matrix]).T
    expected = krippendorff.alpha(data, value_domain=points, level_of_measurement=level)
    found = agreement.krippendorff_alpha(ratings_from(matrix, 4), level=level, points=points)
    assert found.value == pytest.approx(expected, abs=1e-9)


@given(matrices(0), st.sampled_from([None, "linear", "quadratic"]))
def test_cohen_equals_scikit_learn_on_the_declared_scale(matrix, weights):
    a, b = matrix[:, 0], matrix[:, 1]
    assume(len(np.unique([a, b])) > 1)
    found = agreement.cohen_kappa(Choices.shared("abcd", len(a)), a, b, weights=weights)
    assert found.value == pytest.approx(cohen_kappa_score(a, b, labels=range(4), weights=weights), abs=1e-9)


@given(matrices(-1))
def test_an_estimate_lies_in_its_interval_or_says_why_it_is_undefined(matrix):
    for statistic in [agreement.raw_agreement, *COEFFICIENTS]:
        found = statistic(ratings_from(matrix, 4))
        assert (
            found.reason
            if found.value is None
            else found.low <= found.value <= found.high <= 1 and found.low < found.high
        )


def test_one_category_is_undefined_beside_full_raw_agreement():
    found = measure_agreement(frame([(i, r, "yes") for i in range(5) for r in "ab"])).coefficients
    assert found.pop("raw_agreement").value == 1
    assert {(one.value, one.reason) for one in found.values()} == {(None, agreement.ONE_CATEGORY)}


@pytest.mark.parametrize(("items", "highest_low"), [(2, 0), (10, 0.65), (180, 0.985)])
def test_perfect_agreement_is_not_certain(items, highest_low):
    ratings = ratings_from(np.repeat(np.arange(items)[:, None] % 2, 2, 1), 2)
    for statistic in COEFFICIENTS:
        assert statistic(ratings).value == 1
        assert statistic(ratings).low < highest_low


def test_perfect_agreement_on_one_rare_item_says_little():
    matrix = np.zeros((180, 3), dtype=int)
    matrix[0] = 1
    assert agreement.fleiss_kappa(ratings_from(matrix, 2)).low < 0.4


def two_questions(items):
    """Coin-flipping raters, on two questions with different options."""
    rng = np.random.default_rng(0)
    options = [("a", "b") if n % 2 else ("c", "d") for n in range(items)]
    labels = frame([(n, r, options[n][rng.integers(2)]) for n in range(items) for r in range(3)])
    return pd.DataFrame({"id": range(items), "options": options}), labels


def test_unlike_options_are_not_pooled():
    items, labels = two_questions(600)
    assert agreement.fleiss_kappa(Study(Frames(labels=labels)).labels).value > 0.3
    ratings = Study(Frames(items, labels)).labels
    a, b = (ratings.answers(ratings.rater == rater) for rater in (0, 1))
    for found in [*(statistic(ratings) for statistic in COEFFICIENTS), agreement.cohen_kappa(ratings.choices, a, b)]:
        assert found.low < 0 < found.high


def test_items_with_options_of_their_own_take_an_even_chance():
    items = pd.DataFrame({"id": range(3), "options": [[f"{n}{c}" for c in "abcd"] for n in range(3)]})
    labels = frame([(0, 0, "0a"), (0, 1, "0a"), (1, 0, "1b"), (1, 1, "1b"), (2, 0, "2a"), (2, 1, "2c")])
    for statistic in COEFFICIENTS:
        assert statistic(Study(Frames(items, labels)).labels).value == pytest.approx((2 / 3 - 1 / 4) / (3 / 4))


def test_shuffled_options_are_one_set():
    items = pd.DataFrame({"id": [1, 2], "options": [["a", "b"], ["b", "a"]], "gold": ["b", "b"]})
    study = Study(Frames(items))
    assert (study.choices.sets, study.gold.tolist()) == ([("a", "b")], [1, 1])


def test_a_failed_answer_never_raises_cohens_kappa():
    truth = np.arange(60) % 3
    answers = noisy(np.random.default_rng(0), truth, 0.8, 3)
    choices, failed = Choices.shared("abc", 60), np.where(np.arange(60) < 20, FAILED, answers)
    assert agreement.cohen_kappa(choices, truth, failed).value == pytest.approx(cohen_kappa_score(truth, failed))
    assert agreement.cohen_kappa(choices, truth, failed).value < agreement.cohen_kappa(choices, truth, answers).value


@pytest.mark.parametrize("level", ["ordinal", "interval", "ratio"])
def test_memory_follows_the_ratings_not_the_distinct_values(level):
    rng = np.random.default_rng(0)
    values = rng.uniform(10, 20, (2000, 1)) + rng.normal(0, 1, (2000, 3))
    ratings = ratings_from(np.argsort(np.argsort(values, None)).reshape(values.shape), values.size)
    agreement.raw_agreement(ratings)
    tracemalloc.start()
    found = agreement.krippendorff_alpha(ratings, level=level, points=np.sort(values, None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.value == pytest.approx(100 / 12 / (100 / 12 + 1), abs=0.02)
    assert peak < 5e6


def test_blanks_and_repeats_are_counted_and_never_rated():
    clean = [(1, "a", "x"), (1, "b", "x"), (2, "a", "y"), (2, "b", "x"), (3, "a", "y"), (3, "b", "y")]
    extra = [(1, "c", ""), (2, "c", None), (1, "a", "x"), (1, "a", "y"), (3, "c", "x"), (3, "c", "y")]
    found = measure_agreement(frame(extra + clean))
    assert found.coefficients == measure_agreement(frame(clean)).coefficients
    assert (found.report.counts["blank"], found.report.counts["repeated"]) == (2, 3)
    assert "tied (1)" in found.report.cautions[1]


def test_an_ordered_level_follows_the_scale_and_not_the_alphabet():
    a, b = ["low", "medium", "high", "high", "low", "medium"], ["low", "high", "high", "medium", "low", "medium"]
    rows = [(i, r, v) for r, said in (("a", a), ("b", b)) for i, v in enumerate(said)]
    expected = cohen_kappa_score(a, b, labels=["low", "medium", "high"], weights="quadratic")
    assert measure_agreement(frame(rows), level="ordinal").coefficients["cohen_kappa_quadratic"].value == pytest.approx(
        expected
    )
    numbers = [(i, r, {"low": "-1", "medium": "2", "high": "10"}[v]) for i, r, v in rows]
    assert measure_agreement(frame(numbers), level="ordinal").coefficients[
        "cohen_kappa_quadratic"
    ].value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "choices", "message"),
    [
        ("xy", {"level": "ordinal"}, "--order"),
        ("xy", {"order": ["x"]}, "leaves out 'y'"),
        ("xy", {"order": ["x", "y", "x"]}, "twice"),
        (["-1", "2"], {"level": "ratio"}, "negative"),
        (["", None], {}, "no ratings"),
    ],
)
def test_a_scale_that_cannot_be_told_is_refused(labels, choices, message):
    with pytest.raises(UserError, match=message):
        measure_agreement(frame([(1, r, label) for r, label in enumerate(labels)]), **choices)


def test_the_dashboard_sees_what_the_report_sees():
    items, labels = two_questions(40)
    rows = list(labels.itertuples(index=False, name=None))
    found = live_agreement.agreement_so_far(rows, dict(zip(items["id"], items["options"], strict=True)))
    expected = agreement.krippendorff_alpha(Study(Frames(items, labels)).labels)
    assert (found["krippendorff_alpha"].value, found["krippendorff_alpha"].low) == pytest.approx(
        (expected.value, expected.low)
    )
    assert live_agreement.agreement_so_far([], {})["fleiss_kappa"].reason == agreement.NO_PAIRS


def test_disputes_rank_by_agreement_and_then_by_ratings():
    said = {"calm": "xxx", "alone": "y", "mild": "xxy", "pair": "xy", "wild": "xyz"}
    rows = [(item, rater, label) for item, labels in said.items() for rater, label in enumerate(labels)]
    disputed = measure_agreement(frame(rows)).report.tables["disputed"].records()
    found = [(row["item"].id, row["agreement"]) for row in disputed]
    assert found == [("wild", 0), ("pair", 0), ("mild", pytest.approx(1 / 3))]
    assert agreement.agreement_with_rest(ratings_of(rows[4:7])).tolist() == [0.5, 0.5, 0]


def test_a_first_dispute_among_items_with_one_label_gives_no_kappa_under_minus_one():
    rows = [(item, "ana", "yes" if item < 4 else "no") for item in range(40)]
    found = agreement.fleiss_kappa(ratings_of([*rows, (0, "ben", "no")]))
    assert (found.value, found.n, found.reason) == (None, 1, agreement.UNLIKE_THE_REST)
    assert agreement.fleiss_kappa(ratings_of([(0, "ana", "yes"), (0, "ben", "no")])).value == -1


@pytest.mark.parametrize(("low", "words"), [(-0.7, "cannot be told from chance"), (0.85, "almost perfect")])
def test_kappa_gets_its_conventional_name_only_if_it_differs_from_chance(low, words):
    found = dict.fromkeys(["raw_agreement", "fleiss_kappa"], Estimate(value=0.9, low=low, high=1.0, n=9))
    assert finding(found, "nominal").endswith(f"{words}.")
