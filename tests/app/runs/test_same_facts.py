"""People, models and judges get the same facts: nothing that one is shown is kept from another."""

import re
from html import unescape

import pytest
from django.core.management import call_command

from annolect.errors import UserError
from annotation.models import Run
from tests.app.work.annotating import Annotator
from tests.cast import add_items, client_for
from typology.record import CONFIGURATIONS

pytest_plugins = ["tests.inference.support"]


def neighbour(name, number):
    return {"name": f"FACT{name}", "value": "1", "rank": number, "distance": number + 50, "shared": f"FACT{name}group"}


# Each fact is a word that starts with FACT, or a number from 700 to 799.
EVIDENCE = {
    "language": {"name": "FACTlanguage", "glottocode": "FACTcode", "lineage": ["FACTlineage"], "macroarea": "FACTland"},
    "feature": {"name": "FACTfeature", "values": {"0": "No", "1": "Yes"}},
    "anchors": [{"feature": "x", "name": "FACTanchor", "value": "1", "strength": 0.5, "counts": {"0": 701, "1": 702}}],
    "family": [neighbour("relative", 711)],
    "area": [neighbour("nearby", 712)],
    "nearest": {"area": [{**neighbour("pooled", 713), "value": "0"}]},
    "notes": {"family": "FACTnote"},
}
TEXTS = {"system": "FACTsystem", "prompt": "FACTpassage", "question": "FACTquestion"}
ITEMS = {
    "text": {"system": "FACTsystem", "prompt": "FACTprompt"},
    "passage": TEXTS,
    "evidence": {**TEXTS, "evidence": EVIDENCE},
}
HIDDEN = {"meta": {"note": "FACTmeta"}, "extra": {"explanation": "FACTextra"}}


def facts(text):
    return set(re.findall(r"FACT[a-z]+|\b7\d\d\b", text))


def on_page(response):
    main = re.search(r"<main.*</main>", response.text, re.DOTALL)[0]
    return facts(unescape(re.sub(r"<[^>]*>", " ", main)))


@pytest.mark.parametrize(
    ("kind", "configuration"),
    [(kind, each) for kind in ITEMS for each in (CONFIGURATIONS if kind == "evidence" else ("base", "all"))],
)
def test_labeller_model_reviewer_and_judge_are_shown_the_same(study, annotator, mock, kind, configuration):
    add_items(study, 1, options=["0", "1"], gold="1", **ITEMS[kind], **HIDDEN)
    line = f"--model m --endpoint lab --configuration {configuration}"
    call_command(*f"predict pilot --run r {line} --review".split())
    call_command(*["verify", "pilot", "--run", "r", "--judge", "j", "--endpoint", "lab"])
    call_command(*f"predict pilot --run a {line} --answer-only --schema on".split())
    model, judge, answer_only = map(facts, mock.prompts)
    person, client = Annotator(annotator), client_for(annotator.user)
    labeller = on_page(client.get("/s/pilot/work/", follow=True))
    person.label_all(lambda item: "1")
    person.lock()
    reviewer = on_page(client.get("/s/pilot/work/", follow=True))

    assert labeller == facts(str(ITEMS[kind]))
    assert model == answer_only == reviewer == judge
    if configuration == "all" or kind == "text":
        assert model == labeller
    else:
        assert {"FACTsystem", "FACTquestion"} <= model <= labeller - {"FACTpassage"}


def test_evidence_that_cannot_be_parted_from_its_question_cannot_be_left_out(study, mock):
    add_items(study, 1, prompt="Was it wet?\n\nIt rained.")
    with pytest.raises(UserError, match='"i0" has its question and its evidence in one text'):
        call_command(
            *["predict", "pilot", "--run", "r", "--model", "m", "--endpoint", "lab", "--configuration", "base"]
        )
    assert not Run.objects.exists()


def test_a_template_that_leaves_facts_out_is_pointed_out(study, mock, tmp_path, capsys):
    add_items(study, 1, **ITEMS["evidence"])
    (template := tmp_path / "t.txt").write_text("{{ question }} {{ options }}")
    call_command(*f"predict pilot --run r --model m --endpoint lab --template {template}".split())
    assert "leaves out {{ system }} and {{ evidence }}" in capsys.readouterr().err
    call_command(*["verify", "pilot", "--run", "r"])
    assert "template left out the evidence" in capsys.readouterr().err
