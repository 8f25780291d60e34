import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.claims.example import EVIDENCE, MULTI, OPTIONS, ORDERS
from typology.claims import VERDICTS, check, plant
from typology.claims.lexicon import PHRASES
from typology.kb import open_kb
from typology.record import CONFIGURATIONS, restrict

NAMES = ["Tswana", "Pedi", "Kwangali", "Finnish", "Lozi", "Tone", "A1", "A9", "SOV", "0", "1", "4/5", "3-2", "35 km"]
BARE = {"family": [{"name": "Tswana", "value": None}], "area": [], "anchors": [{}]}
FIGURES = st.from_regex(r"[-+]?[0-9٣३²½]{1,3}(nd|rd|th|s|e9|km|[,._][0-9]{0,3})?", fullmatch=True)
KNOWN = st.sampled_from([" ".join(phrase) for phrase in PHRASES]) | st.sampled_from([*NAMES, *",.()"])
words = KNOWN | FIGURES | st.text(max_size=8)
ITEMS = [(EVIDENCE, OPTIONS), (MULTI, ORDERS), (BARE, OPTIONS)]


@settings(max_examples=400)
@given(st.lists(words, max_size=25).map(" ".join), st.sampled_from(ITEMS), st.sampled_from(list(CONFIGURATIONS)))
def test_any_text_gets_a_verdict_and_claims_that_point_somewhere(text, item, configuration):
    evidence, options = restrict(item[0], configuration), item[1]
    result = check(text, evidence, options[0], options)
    assert result.verdict in VERDICTS
    assert (result.verdict == "contradicted") == any(claim.status == "contradicted" for claim in result.claims)
    for claim in result.claims:
        assert 0 <= claim.start < claim.end <= len(text)
        assert all(row < len(evidence[claim.block]) for row in claim.rows)
    if planted := plant(text, evidence, options[0], options, 0):
        assert check(planted.text, evidence, options[0], options).verdict == "contradicted"


@pytest.mark.parametrize("dataset", ["uriel", "wals-cldf", "apics-cldf"])
def test_any_real_feature_or_value_name_can_stand_in_a_rationale(data_dir, dataset):
    kb = open_kb(dataset if dataset == "uriel" else str(data_dir / dataset))
    for name in {name for feature in kb.features for name in (feature.name, *feature.values)}:
        assert check(f"Most relatives have {name}. {name}: 1", EVIDENCE, "1", OPTIONS).verdict in VERDICTS


def _work(text):
    """Function calls made: a measure of cost that, unlike time, is the same on a busy machine."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        check(text, EVIDENCE, "1", OPTIONS)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(
    "unit",
    [
        "Most relatives have 1. ",
        "Tswana and ",
        "Tswana, ",
        "(",
        "relatives ",
        "1 ",
        "4 of 5, ",
        "family and ",
        "has it, ",
    ],
)
def test_work_grows_no_faster_than_the_text(unit):
    short, long = (_work(f"The closest relative {unit * repeats} have 1") for repeats in (100, 400))
    assert long < 4.4 * short
