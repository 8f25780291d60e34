"""The recipe for the ICL paper's prompts, on made-up languages in the paper's format."""

import json

import pytest

from annotation.models import Prediction
from inference.prompts import prompt_text
from tests.examples.recipes import followed
from tests.live import ROOT

pytestmark = pytest.mark.django_db

SYSTEM = "Predict a feature of a made-up language."
PROMPT = """Target language:
- Name: Oru'a
- Glottocode: orua1234
- ISO639-3: None
- Family lineage: Islandic > Northern Islandic
- Macro-area: None

Typological feature to predict: P_TONE

The following are Oru'a's observed typological features that correlate with the P_TONE feature ('anchor features'):
- S_SVO: 1
- P_NASALS: 0

The following languages are Oru'a's phylogenetic neighbours (observation for anchor features, and P_TONE if available):
1) Belka (proximity rank=22):
- P_TONE: 1
- S_SVO: 1
2) Dumo (Coast) (proximity rank=4):
- P_TONE: 0
3) Esht (proximity rank=5):
- P_TONE: 0
4) Fanu (proximity rank=9):
- S_SVO: 0

The following languages are Oru'a's geographic neighbours (observation for anchor features, and P_TONE if available):
1) Gilé (km=180.5):
- P_TONE: 1
2) Hoka (km=95.0):
- P_TONE: 1

Phylogenetic neighbour votes:
- yes: 1 / no: 2 / missing: 1

Geographic neighbour votes:
- yes: 2 / no: 0 / missing: 0

Contrastive evidence.
- Closest phylogenetic neighbour supporting value 1: none observed
- Closest phylogenetic neighbour supporting value 0: Dumo (Coast) (proximity rank 4)
- Closest geographic neighbour supporting value 1: Hoka (95.0 km)
- Closest geographic neighbour supporting value 0: Ivren (12.3 km)

Across the knowledge base generally:
1) S_SVO=1 -> 140 languages support P_TONE=1 / 60 languages support P_TONE=0

Task: Predict the missing value for the feature P_TONE (allowed values: 0, 1)."""
MISCOUNTED = PROMPT.replace("yes: 2 / no: 0", "yes: 1 / no: 1")
TRUE = "The closest geographic neighbour, Ivren, has value 0, but the anchor features support 1."
FALSE = "Most phylogenetic neighbours support 1."
# Per item: its prompt, and the raw reply. The file's own fields say something else, as the paper's do.
SAMPLE = {
    "true": (PROMPT, json.dumps({"rationale": TRUE, "value": "1", "confidence": "high"})),
    "false": (PROMPT, json.dumps({"rationale": FALSE, "value": "1"})[:-1] + ', "confid'),
    "cut": (PROMPT, '{"rationale": "Most geographic neighbours sup'),
    "miscounted": (MISCOUNTED, json.dumps({"rationale": FALSE, "value": "1", "confidence": "low"})),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("icl")
    about = {"language": "orua1234", "feature": "P_TONE", "gold_value": "1", "resource_group": "lrl"}
    stock = {"value": "0", "confidence": "low", "rationale": "A stock sentence."}
    with (folder / "prompts.jsonl").open("w") as prompts, (folder / "gemma.jsonl").open("w") as replies:
        for name, (prompt, raw) in SAMPLE.items():
            print(json.dumps({"id": name, **about, "system": SYSTEM, "user": prompt}), file=prompts)
            print(json.dumps({"id": name, **about, **stock, "raw": raw}), file=replies)
    return folder


@pytest.fixture(scope="module")
def report(folder, django_db_setup, django_db_blocker):
    with followed("icl-prompts", folder, folder, django_db_blocker) as made:
        yield made


@pytest.fixture
def items(report, folder):
    return {row["id"]: row for row in map(json.loads, (folder / "converted/icl/items.jsonl").read_bytes().splitlines())}


def test_the_record_holds_what_the_prompt_says(items):
    [record] = items["true"]["evidence"]
    assert [(one["name"], one["rank"], one["value"]) for one in record["family"]] == [
        ("Belka", 22, "1"),
        ("Dumo (Coast)", 4, "0"),
        ("Esht", 5, "0"),
        ("Fanu", 9, None),
    ]
    assert [(one["name"], one["distance"]) for one in record["area"]] == [("Gilé", 180.5), ("Hoka", 95)]
    assert record["nearest"]["family"] == [{"name": "Dumo (Coast)", "rank": 4, "value": "0"}]
    anchors = [(one["feature"], one["value"], one.get("counts")) for one in record["anchors"]]
    assert anchors == [("S_SVO", "1", {"1": 140, "0": 60}), ("P_NASALS", "0", None)]


def test_a_prompt_whose_neighbours_do_not_add_up_gets_no_record(items):
    assert items["miscounted"]["prompt"] == MISCOUNTED and "evidence" not in items["miscounted"]


def test_a_model_gets_the_prompt_as_it_is(items):
    template = (ROOT / "examples/icl-prompts/template.txt").read_text()
    assert prompt_text(items["true"], template=template) == f"{SYSTEM}\n\n{PROMPT}"


def test_each_block_votes(report):
    accuracy = {row["who"]: (row["n"], row["accuracy"].value) for row in report.rows("scores")}
    assert [accuracy[f"{block} vote"] for block in ("Anchor", "Family", "Area")] == [(3, 1), (3, 0), (3, 1)]


def test_replies_are_read_raw_and_checked_against_the_record(report):
    found = {
        one.item.key: (one.value, one.rationale, one.judgements.get().details["verdict"])
        for one in Prediction.objects.filter(run__name="gemma", status="ok")
    }
    assert found == {
        "true": ("1", TRUE, "supported"),
        "false": ("1", FALSE, "contradicted"),
        "miscounted": ("1", FALSE, "unchecked"),
    }
    assert report.row("scores", who="gemma")["failed"] == 1
