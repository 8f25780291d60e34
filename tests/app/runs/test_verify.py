import pytest
from django.core.management import call_command

from annolect.errors import UserError
from annotation.models.judges import with_verdicts
from annotation.services.runs.verify import run_verify, verify_caution
from tests.cast import add_items, add_run, client_for
from tests.claims.example import EVIDENCE, OPTIONS
from tests.inference.mock_server import answer

pytest_plugins = ["tests.inference.support"]


@pytest.fixture
def items(study):
    return add_items(study, 3, prompt="", question="Velar nasal?", evidence=EVIDENCE, options=OPTIONS, gold="1")


def test_the_command_stores_verdicts_and_claims_and_shows_what_is_false(study, items, capsys):
    run = add_run(study, value="1")
    for item, text in zip(items, ["Most relatives have it.", "All relatives have it.", "A hunch."], strict=True):
        run.predictions.filter(item=item).update(rationale=text)
    call_command("verify", study.name, "--run", "model")
    stored = list(with_verdicts(run.predictions.order_by("item")))
    assert [each.verdict for each in stored] == ["supported", "contradicted", "unchecked"]
    fact = "The family neighbours vote 4 Yes, 1 No."
    assert stored[1].claims == [
        {"start": 0, "end": 21, "status": "contradicted", "fact": fact, "block": "family", "rows": [0, 1, 2, 3, 4],
         "kind": "unanimity"}
    ]  # fmt: skip
    assert capsys.readouterr().out.splitlines() == [
        "model: 1 supported, 1 contradicted, 1 unchecked, of 3.",
        f"  i1: “All relatives have it” {fact}",
    ]


@pytest.mark.parametrize(("configuration", "verdict"), [("anchors-area", "supported"), ("anchors", "contradicted")])
def test_a_run_is_checked_against_the_blocks_that_it_saw(study, items, configuration, verdict):
    run = add_run(study, rationale="Most nearby languages lack it.")
    run.configuration = configuration
    assert run_verify(run) == {verdict: 3}


def test_failures_and_other_runs_get_no_verdict(study, items):
    run, other = add_run(study), add_run(study, "other")
    run.predictions.filter(item=items[0]).update(status="unparsed", value=None)
    assert run_verify(run).total() == 2
    assert not run.predictions.get(item=items[0]).judgements.exists()
    assert not other.predictions.exclude(judgements=None).exists()


def test_text_items_are_unchecked_and_the_judge_is_suggested(study, capsys):
    add_items(study, 2)
    run = add_run(study, rationale="All relatives say no, so the answer is yes.")
    call_command("verify", study.name, "--run", "model")
    assert set(with_verdicts(run.predictions.all()).values_list("verdict", flat=True)) == {"unchecked"}
    assert "--judge" in capsys.readouterr().err


def test_a_judge_is_asked_about_text_items_too(study, mock):
    add_items(study, 2)
    run = add_run(study)
    mock.reply = lambda body: answer("yes")
    call_command("verify", study.name, "--run", "model", "--judge", "j", "--endpoint", "lab")
    assert (
        list(with_verdicts(run.predictions.all()).values_list("verdict", "judge_model", "judge_contradicts"))
        == [("unchecked", "j", True)] * 2
    )


def test_an_unknown_or_empty_run_is_explained(study):
    add_run(study, "empty")
    with pytest.raises(UserError, match="Its runs: empty"):
        call_command("verify", study.name, "--run", "nope")
    with pytest.raises(UserError, match="no answers to verify"):
        call_command("verify", study.name, "--run", "empty")


def test_a_loaded_run_is_said_to_be_checked_against_evidence_that_it_may_not_have_seen(study, items, admin, capsys):
    loaded, client = add_run(study), client_for(admin.user)
    call_command("verify", study.name, "--run", "model")
    assert "may never have seen" in capsys.readouterr().err
    assert "may never have seen" in client.get(f"/s/pilot/runs/{loaded.pk}/").text
    call_command("predict", study.name, "--run", "vote", "--backend", "baseline", "--model", "vote")
    assert verify_caution(study.runs.get(name="vote")) == ""
