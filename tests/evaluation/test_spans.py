from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.statistics.spans import span_agreement, span_scores
from tests.evaluation.studies import d2t_reviews, marks_of

SPAN = st.tuples(st.integers(0, 12), st.integers(0, 6), st.integers(0, 2)).map(lambda s: (s[0], s[0] + s[1], s[2]))
REVIEWS = st.lists(st.tuples(st.integers(0, 2), st.lists(SPAN, max_size=4)), max_size=6).map(
    lambda rows: pd.DataFrame(rows, columns=["rationale", "spans"]).astype({"rationale": int})
)


def characters(reviews, kinds):
    """Per rationale, each review as the set of characters that it marks."""
    found = {}
    for rationale, spans in zip(reviews["rationale"], reviews["spans"], strict=True):
        marked = {(at, kind if kinds else 0) for start, end, kind in spans for at in range(start, end)}
        found.setdefault(rationale, []).append(marked)
    return found


def by_sets(pairs_per_rationale):
    """Precision, recall and F1, one character and one pair of reviews at a time."""
    means = [np.mean([(len(a & b), len(a), len(b)) for a, b in pairs], 0) for pairs in pairs_per_rationale if pairs]
    shared, true, said = np.sum(means, 0) if means else (0, 0, 0)
    return [shared / total if total else None for total in (said, true, (true + said) / 2)]


def check_scores(reference, other, item, kinds):
    found, a, b = (
        span_scores(marks_of(reference), marks_of(other), item, kinds=kinds),
        *(characters(r, kinds) for r in (reference, other)),
    )
    expected = by_sets([list(product(a[key], b.get(key, []))) for key in a])
    assert [found.precision.value, found.recall.value, found.f1.value] == pytest.approx(expected)
    assert found.f1.reason or 0 <= found.f1.low <= found.f1.value <= found.f1.high <= 1
    return found


def check_agreement(reviews, item, kinds):
    found = span_agreement(marks_of(reviews), item, kinds=kinds)
    assert found.value == pytest.approx(
        by_sets([list(permutations(some, 2)) for some in characters(reviews, kinds).values()])[2]
    )
    return found


@pytest.mark.filterwarnings("error")
@given(REVIEWS, REVIEWS, st.booleans())
def test_the_sweep_equals_counting_characters(reference, other, kinds):
    check_scores(reference, other, np.array([0, 0, 1]), kinds)
    check_agreement(reference, np.array([0, 0, 1]), kinds)


@pytest.mark.parametrize("kinds", [True, False])
def test_d2t_evals_people_against_a_judge_and_each_other(data_dir, kinds):
    reviews = d2t_reviews(data_dir)
    item, people = reviews.groupby("rationale")["item"].first().to_numpy(), reviews.query("human")
    assert check_scores(people, reviews.query("rater == 'gpt4o'"), item, kinds).f1.n == 1200
    assert check_agreement(people, item, kinds).n == 475


def test_one_kind_is_scored_on_its_own():
    reviews = pd.DataFrame({"rationale": 0, "spans": [[(0, 4, 0), (10, 20, 1)], [(2, 6, 0), (10, 20, 1)]]})
    assert [span_agreement(marks_of(reviews).of_kind(kind), np.zeros(1, int)).value for kind in range(3)] == [
        0.5,
        1,
        None,
    ]


def test_the_interval_covers_on_samples_of_d2t_evals_items(data_dir):
    reviews, rng = d2t_reviews(data_dir), np.random.default_rng(0)
    sides = [reviews.query("rater == @name").sort_values("rationale") for name in ("first", "o3-mini")]
    truth, held = span_scores(*map(marks_of, sides), np.arange(1200) // 4).f1.value, 0
    for _ in range(200):
        rows = (rng.integers(300, size=(60, 1)) * 4 + np.arange(4)).ravel()
        drawn = [marks_of(side.iloc[rows].assign(rationale=range(240))) for side in sides]
        found = span_scores(*drawn, np.arange(240) // 4).f1
        held += found.low <= truth <= found.high
    assert 0.91 <= held / 200 <= 0.99
