import re
from collections import Counter

import pytest

from tests.claims.example import EVIDENCE, MULTI, OPTIONS, ORDERS
from tests.claims.records import real_records
from typology import vote_baseline
from typology.claims import check, plant
from typology.record import CONFIGURATIONS, restrict

RATIONALE = "The relatives seem decisive. It is 1. Geographic neighbors are less clear."


def _plantings(count=120):
    return [plant(RATIONALE, EVIDENCE, "1", OPTIONS, seed) for seed in range(count)]


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_the_planted_words_and_no_others_are_false(configuration):
    for seed, record in enumerate(real_records()[::3]):
        evidence = restrict(record, configuration)
        answer, _, rationale = vote_baseline.predict(evidence, OPTIONS) or ("1", "", "A guess")
        planted = plant(rationale, evidence, answer, OPTIONS, seed)
        false = [c for c in check(planted.text, evidence, answer, OPTIONS).claims if c.status == "contradicted"]
        assert false
        assert all(planted.start <= claim.start and claim.end <= planted.end for claim in false), planted.text


def test_every_statement_is_false_by_the_example_itself():
    # The example's truth about 1: 4 of 5 relatives, 2 of 5 nearby, 2 of 3 anchors; Tswana and Kwangali are nearest.
    true_words = ("four of the five relatives", "most relatives", "most anchors", "relative, Tswana", "Zulu has")
    for planted in _plantings():
        statement = planted.text[planted.start : planted.end]
        assert not any(words.lower() in statement.lower() for words in true_words), statement


def test_the_rationale_survives_around_the_statement():
    for planted in _plantings():
        rest = planted.text[: planted.start] + planted.text[planted.end :]
        assert [word.strip(".,;") for word in rest.split() if word.strip(".,;") not in ("", "and")] == (
            RATIONALE.replace(".", "").split()
        )


def test_neither_form_nor_position_gives_it_away():
    plantings = _plantings()
    forms = Counter(planted.text[planted.start : planted.end].lower() for planted in plantings)
    places = Counter(planted.start for planted in plantings)
    assert max(forms.values()) < 0.1 * len(plantings)
    assert max(places.values()) < 0.3 * len(plantings)


def test_it_borrows_the_rationales_words_and_favours_its_answer():
    statements = " ".join(planted.text[planted.start : planted.end] for planted in _plantings())
    assert "geographic neighbor" in statements
    assert not any(word in statements for word in ("neighbour", "phylogenetic", "nearby", " 0", "lack"))


def test_a_rationales_own_claim_is_falsified_by_changing_one_word():
    text = "Four of five relatives have it. The nearest geographic neighbour, Kwangali (35 km), lacks it, but I say 1."
    changes = set()
    for seed in range(40):
        planted = plant(text, EVIDENCE, "1", OPTIONS, seed).text.replace(" (Cameroon)", "")
        [change] = [old for old, new in zip(text.split(), planted.split(), strict=True) if old != new]
        changes.add(change)
    assert changes == {"Four", "Kwangali", "(35"}


def test_the_vote_baseline_keeps_its_own_wording():
    def frame(text):
        return re.sub(r"\d+|Yes|No|(?<=shown, ).*?(?=, has)", "", text)

    for seed, record in enumerate(real_records()[::3]):
        answer, _, rationale = vote_baseline.predict(record, OPTIONS)
        assert frame(plant(rationale, record, answer, OPTIONS, seed).text) == frame(rationale)


def test_a_seed_repeats_its_statement():
    assert _plantings(5) == _plantings(5)


def test_values_with_names_can_be_misstated():
    planted = plant("Most relatives are SOV.", MULTI, "SOV", ORDERS, 1)
    assert check(planted.text, MULTI, "SOV", ORDERS).verdict == "contradicted"


def test_nothing_is_planted_without_evidence():
    assert plant(RATIONALE, None, "1", OPTIONS, 0) is None
    assert plant(RATIONALE, {}, "1", OPTIONS, 0) is None
