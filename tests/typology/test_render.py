import re

import pytest

from tests.typology.toys import random_kb
from typology.items import build_items
from typology.record import leaning
from typology.render import evidence_text
from typology.sampling import draw
from typology.vote_baseline import predict

RECORD = {
    "language": {
        "name": "Aa",
        "glottocode": "aaaa1234",
        "iso": "aaa",
        "lineage": ["Top", "Low"],
        "macroarea": "Africa",
    },
    "feature": {"id": "P_TONE", "name": "Tone", "values": {"0": "No", "1": "Yes"}},
    "anchors": [{"feature": "X", "name": "Clicks", "value": "1", "strength": -0.5, "counts": {"0": 9, "1": 0}}],
    "family": [
        {"name": "Bb", "value": None, "rank": 1, "distance": 1, "shared": "Low", "anchors": {}},
        {"name": "Cc", "value": "1", "rank": 2, "distance": 3, "shared": "Top", "anchors": {"X": "0"}},
    ],
    "area": [{"name": "Dd", "value": "1", "rank": 4, "distance": 0}],
    "nearest": {
        "family": [{"name": "Cc", "value": "1", "rank": 2}, {"name": "Ee", "value": "0", "rank": 9, "distance": 4}]
    },
}


def test_the_text_carries_every_fact():
    assert evidence_text(RECORD).splitlines() == [
        "Language: Aa (aaaa1234, ISO aaa); family Top > Low; Africa",
        "Target feature: Tone (0=No, 1=Yes)",
        "Anchors (correlated feature = this language's value: target values of languages that share it)",
        "A1 Clicks (phi -0.50) = 1: 9 have 0, 0 have 1",
        "Anchors leaning: 0 yes, 1 no",
        "Family neighbours, nearest first (#rank name: target value)",
        "#1 Bb (1 step via Low): missing",
        "#2 Cc (3 steps via Top): 1; A1=0",
        "Tally: 1 yes, 0 no, 1 missing. Nearest with 1: Cc. Nearest with 0: #9 Ee (4 steps)",
        "Area neighbours, nearest first (#rank name: target value)",
        "#4 Dd (0 km): 1",
        "Tally: 1 yes, 0 no",
    ]


def test_the_least_that_a_user_may_give_renders():
    text = evidence_text({"family": [{"name": "Bb", "value": "2 cases"}], "area": []})
    assert text.splitlines()[1:] == ['Bb: "2 cases"', 'Tally: 1 for "2 cases"', "Area neighbours: none"]


def test_a_neighbours_named_anchor_values_are_compared_with_the_languages_own():
    anchors = [{"feature": key, "value": "Long name", "strength": 0.4} for key in "XY"]
    neighbour = {"name": "Bb", "value": "1", "anchors": {"X": "Long name", "Y": "Another name"}}
    text = evidence_text({"anchors": anchors, "area": [neighbour]})
    assert 'A2 Y (V 0.40) = "Long name"' in text
    assert "Bb: 1; A1=same A2=other" in text


def test_the_vote_reads_its_count_out():
    assert predict(RECORD, ["0", "1"]) == (
        "1",
        "low",
        "1 of 2 family neighbours has the value Yes, 1 of 1 area neighbour has the value Yes, and 0 of 1 anchor "
        "leans towards Yes. The closest area neighbour shown, Dd, has the value Yes.",
    )


def test_a_tie_is_called_a_tie():
    evidence = {"area": [{"name": "A", "value": "0"}, {"name": "B", "value": "1"}]}
    value, confidence, rationale = predict(evidence, ["0", "1"])
    assert (value, confidence) == ("1", "low")
    assert "tied" in rationale


@pytest.mark.parametrize("seed", range(5))
def test_every_count_in_a_rationale_is_true(seed):
    kb = random_kb(seed)
    for item in build_items(kb, draw(kb, 4, seed).cells):
        evidence = item["evidence"]
        cast = {block: [one["value"] for one in evidence[block]] for block in ("family", "area")}
        cast["anchor"] = [leaning(anchor) for anchor in evidence["anchors"]]
        everything = [vote for block in cast.values() for vote in block if vote]
        if not everything:
            continue
        value, _, rationale = predict(evidence, item["options"])
        assert everything.count(value) == max(map(everything.count, everything))
        stated = {
            block: (int(k), int(n)) for k, n, block in re.findall(r"(\d) of (\d) (family|area|anchor)", rationale)
        }
        assert stated == {block: (votes.count(value), len(votes)) for block, votes in cast.items() if votes}
