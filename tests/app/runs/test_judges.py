"""LLM judges of a study, through the command, the pages and the API, against a loopback model server."""

import json
import sys
from unittest.mock import Mock

import pytest

from annolect.errors import UserError
from annolect.questions.toml import preset
from annotation.models import Judge, Judgement
from annotation.services.studies.protocol import study_update
from tests.api.support import Api
from tests.app.people.joining import run as command
from tests.cast import add_items, add_run, client_for
from tests.inference.judging import ANSWERS, EVERY_TYPE, RATIONALE, REPLY
from tests.inference.mock_server import completion, error, judgement
from tests.inference.support import KEY, rows_of, work_off

pytest_plugins = ["tests.inference.support"]

REPLIES = {
    "old": lambda: judgement(contradicts="yes"),
    "new": lambda: judgement(contradicts="no"),
    "typo": lambda: error(404, code="model_not_found"),
    "babbler": lambda: completion("junk"),
}


def verify(line):
    return command("verify", "pilot", *f"--endpoint lab --concurrency 1 --judge {line}".split())


def said():
    """By the name of each LLM judge: its answers to `contradicts`, or its failures, in the order of the items."""
    judges = Judge.objects.exclude(kind="checker")
    return {
        judge.name: [one.answers.get("contradicts", one.status) for one in judge.judgements.order_by("prediction")]
        for judge in judges
    }


@pytest.fixture
def run(study, mock):
    add_items(study, 3)
    mock.reply = lambda body: REPLIES[body["model"]]()
    return add_run(study)


def test_it_resumes_and_never_turns_a_failure_into_an_answer(run, mock):
    mock.script = [completion("junk"), error(401)]
    with pytest.raises(UserError, match="401"):
        verify("new")
    assert "2 answered, 1 failed" in verify("new") and said() == {"new": ["invalid", False, False]}
    for line in ("judges pilot failures --judge new", "runs pilot failures --run model --judge"):
        assert json.loads(command(*line.split()))["raw"] == "junk"
    verify("new --retry-failed")
    assert said() == {"new": [False] * 3} and len(mock.requests) == 5


def test_an_estimate_makes_no_call_and_a_cap_stops_it(run, mock, capsys):
    assert "Is 0 odd?" in verify("new --dry-run") and "3 calls" in capsys.readouterr().err
    assert not Judge.objects.exists() and not mock.requests
    with pytest.raises(UserError, match="cap"):
        verify("new --token-cap 1")
    assert not mock.requests
    command("judges", "pilot", "resume", "--judge", "new", "--token-cap", "100000")
    assert said() == {"new": [False] * 3}


def test_a_mended_rubric_gets_a_new_judge_beside_the_old(study, run, mock, capsys):
    study_update(study, guidelines="Be lenient.")
    verify("old")
    study_update(study, guidelines="Be strict.")
    add_items(study, 1, prefix="late")[0].predictions.create(run=run, value="no", rationale="Late.")
    verify("old")
    assert "guidelines differ" in capsys.readouterr().err
    verify("old --name strict")
    assert ["Be strict." in prompt for prompt in mock.prompts] == [False] * 4 + [True] * 4
    assert said() == {"old": [True] * 4, "strict": [True] * 4}
    with pytest.raises(UserError, match="other settings: model"):
        verify("new --name strict")


@pytest.mark.parametrize("model", ["typo", "babbler"])
def test_a_replacement_that_answers_nothing_leaves_the_earlier_judge(run, mock, model):
    verify("old")
    with pytest.raises(UserError):
        verify(f"{model} --replace-judge")
    calls = len(mock.requests)
    verify("old")
    assert said()["old"] == [True] * 3 and len(mock.requests) == calls


def test_a_replacement_resumes_and_takes_the_place_only_when_it_finishes(run, mock):
    verify("old")
    mock.script = [REPLIES["new"](), error(401)]
    with pytest.raises(UserError, match="401"):
        verify("new --replace-judge")
    assert said() == {"old": [True] * 3, "new": [False]}
    verify("new --replace-judge")
    assert said() == {"new": [False] * 3} and len(mock.requests) == 3 + 4


@pytest.fixture
def every_type(study, mock):
    """Two items with two outputs each. The judge prefers whichever output stands first on the item i1."""
    study_update(study, questions=EVERY_TYPE, guidelines="Count the moons.")
    add_items(study, 2, meta={"note": "hushhush"})
    add_run(study, "hushhush-a", rationale=RATIONALE)
    add_run(study, "hushhush-b", rationale=RATIONALE + " ")

    def reply(body):
        prompt = body["messages"][0]["content"]
        if "<output_a>" not in prompt:
            return judgement(**REPLY)
        return judgement(better="A" if "Is 1 odd?" in prompt or " \n</output_a>" in prompt else "B")

    mock.reply = reply


@pytest.mark.parametrize("options", ["", "--batch-api"])
def test_every_type_is_answered_and_a_pair_is_asked_in_both_orders(study, admin, every_type, mock, options):
    assert "6 answered, 0 failed" in verify(f"j {options}")
    assert [one.answers for one in Judgement.objects.filter(other=None)] == [ANSWERS] * 4
    pairs = Judgement.objects.exclude(other=None).order_by("prediction")
    assert [(one.answers, one.flipped) for one in pairs] == [({"better": "right"}, []), ({"better": "tie"}, ["better"])]
    bodies = [row["body"] for batch in mock.batches for row in mock.rows(batch)] or [one.body for one in mock.requests]
    assert len(bodies) == 8 and all("Count the moons." in str(one) and "hushhush" not in str(one) for one in bodies)
    assert "On 1 of 2 pairs, its preference changed" in client_for(admin.user).get(study.judges.get().url).text


def test_a_pair_that_is_stopped_between_its_orders_pays_for_neither_twice(study, mock):
    study_update(study, questions=preset("pairwise").definition)
    add_items(study, 1)
    add_run(study, "a"), add_run(study, "b")
    mock.script = [judgement(better="A"), error(401), judgement(better="B")]
    with pytest.raises(UserError, match="401"):
        verify("j")
    assert not Judgement.objects.exists()
    verify("j")
    assert Judgement.objects.values_list("answers", "input_tokens").get() == ({"better": "left"}, 200)


def test_shards_of_a_file_of_cases_get_the_prompts_that_the_study_would_send(every_type, mock, tmp_path):
    cases, parts = tmp_path / "cases.jsonl", [tmp_path / f"{shard}.jsonl" for shard in range(2)]
    assert "6 cases" in command("verify", "pilot", "--cases", str(cases))
    for shard in (0, 1, 1):
        command(*f"verify {cases} --judge j --endpoint lab --shard {shard}/2 --out {parts[shard]}".split())
    from_files, rows = sorted(mock.prompts), [row for part in parts for row in rows_of(part)]
    assert sorted(row["better"] for row in rows if row["other"]) == ["hushhush-b", "tie"]
    assert [{key: row[key] for key in ANSWERS} for row in rows if not row["other"]] == [ANSWERS] * 4
    mock.requests.clear()
    verify("j")
    assert sorted(mock.prompts) == from_files

    command("load", "pilot", *parts, "--judge", "cluster")
    columns = ("prediction", "other", "status", "answers", "flipped", "reason")
    here, loaded = (
        list(Judgement.objects.filter(judge__name=name).order_by("prediction", "other").values_list(*columns))
        for name in ("j", "cluster")
    )
    record = json.loads(command("judges", "pilot", "show", "--judge", "cluster"))
    assert loaded == here and (record["model"], record["rubric"]["guidelines"]) == ("j", "Count the moons.")


def test_on_the_pages_a_mistyped_model_is_corrected_and_the_judge_renamed_and_deleted(run, admin):
    client, form = client_for(admin.user), {"source": "endpoint:lab", "runs": "model", "model": "typo"}
    assert "Is 0 odd?" in client.post("/s/pilot/judges/new/", form).text and not Judge.objects.exists()
    page = client.post("/s/pilot/judges/new/", form | {"start": ""}).url
    work_off()
    assert "does not know this model" in client.get(page).text
    for _ in range(2):
        like = f"?like={Judge.objects.get().pk}"
        page = client.post(f"/s/pilot/judges/new/{like}", form | {"start": "", "model": "new"}).url
        work_off()
    assert said() == {"new": [False] * 3}
    client.post(page + "rename/", {"name": "<i>"})
    assert "&lt;i&gt;" in client.get("/s/pilot/judges/").text
    client.post(page + "delete/")
    assert not Judgement.objects.exists()


def test_through_the_api_a_judge_is_started_paused_resumed_and_read(run, admin):
    api, request = Api(admin), {"source": "endpoint:lab", "model": "old", "instructions": "Mind the units."}
    assert "Mind the units." in api("POST", "judges/estimate/", **request)["prompt"]
    path = f"judges/{api('POST', 'judges/', **request)['id']}/"
    assert api("POST", path + "pause/")["standing"]["status"] == "cancelled"
    api("POST", path + "resume/")
    work_off()
    rows = api("GET", path + "judgements/")["results"]
    assert [(row["answers"]["contradicts"], row["reason"]) for row in rows] == [(True, "Because.")] * 3
    assert KEY not in str(api("GET", path + "record/"))


def test_vllm_in_process_gets_the_judges_schema(run, monkeypatch):
    vllm, engine = Mock(), Mock()
    monkeypatch.setitem(sys.modules, "vllm.sampling_params", vllm)
    monkeypatch.setattr("inference.backends.local._engine", lambda *_: engine)
    engine.model_config.configure_mock(max_model_len=9, get_diff_sampling_param=dict)
    engine.get_tokenizer().apply_chat_template.return_value = [1]
    reply = Mock(text='{"reason": "So.", "contradicts": "no"}', finish_reason="stop", token_ids=[1])
    engine.generate.return_value = [Mock(outputs=[reply], prompt_token_ids=[1], num_cached_tokens=0)] * 3
    command("verify", "pilot", "--judge", "big", "--backend", "vllm")
    assert said() == {"big": [False] * 3}
    schema = vllm.StructuredOutputsParams.call_args.kwargs["json"]
    assert list(schema["properties"]) == ["reason", "contradicts", "kinds", "spans"]


def test_a_failure_on_a_cluster_is_loaded_as_one_and_its_retry_replaces_it(run, mock, tmp_path):
    cases, out = tmp_path / "cases.jsonl", tmp_path / "out.jsonl"
    command("verify", "pilot", "--cases", cases)
    mock.script = [completion("junk")]
    line = f"verify {cases} --judge new --endpoint lab --concurrency 1 --out {out}".split()
    command(*line)
    command("load", "pilot", out, "--judge", "new")
    assert said() == {"new": ["invalid", False, False]}
    command(*line, "--retry-failed")
    command("load", "pilot", out, "--judge", "new", "--conflicts", "replace")
    assert said() == {"new": [False] * 3}
