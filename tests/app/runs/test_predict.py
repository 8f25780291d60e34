"""The `predict` and `runs` commands, and the judge."""

import json
from io import StringIO

import pytest
from django.core import serializers
from django.core.management import call_command
from django.db import connection

from annolect.errors import UserError
from annolect.evidence import evidence_votes
from annotation.models import Item, Prediction, Review, Run
from annotation.models.judges import with_verdicts
from annotation.models.runs import Execution
from annotation.services.runs import progress
from tests.cast import add_items, add_member, add_run, client_for
from tests.inference.mock_server import MockServer, answer, completion, error
from tests.inference.support import KEY, rows_of, text_items
from typology.items import sample_items
from typology.kb import open_kb
from typology.record import CONFIGURATIONS

pytest_plugins = ["tests.inference.support"]
pytestmark = pytest.mark.usefixtures("mock")


def command(line, *more):
    call_command(*line.split(), *map(str, more), stdout=(out := StringIO()))
    return out.getvalue()


def predict(line="", *more):
    return command(f"predict pilot --run r --model m --endpoint lab --concurrency 1 {line}", *more)


@pytest.fixture(scope="module")
def sampled():
    return list(sample_items(per_stratum=1, seed=0))


@pytest.fixture
def typology(study, sampled):
    for item, row in zip(add_items(study, len(sampled), prompt=""), sampled, strict=True):
        fields = {name: value for name, value in row.items() if name != "id"}
        Item.objects.filter(pk=item.pk).update(**fields, votes=evidence_votes(row["evidence"], row["options"]))
    return study


def test_it_shows_an_estimate_first_and_the_same_line_resumes(study, mock, capsys):
    add_items(study, 4)
    mock.script = [answer("no"), error(401, f"Bad key {KEY}")]
    with pytest.raises(UserError, match="same command resumes"):
        predict()
    assert "r: 4 items, about " in capsys.readouterr().err
    assert KEY not in serializers.serialize("json", Execution.objects.all())
    assert predict() == "r: 4 answered, 0 failed; 400 input and 80 output tokens.\n"
    assert "r: 3 items" in capsys.readouterr().err and len(mock.requests) == 5
    predict()
    assert len(mock.requests) == 5


@pytest.mark.parametrize("change", ["--temperature 1", "--model other", "--answer-only", "--configuration base"])
def test_resuming_with_other_settings_is_refused(study, change):
    add_items(study, 1)
    predict()
    with pytest.raises(UserError, match="other settings"):
        predict(change)
    assert (Run.objects.get().model, Run.objects.get().configuration) == ("m", "all")


def test_settings_can_be_put_right_while_there_is_no_answer(study, mock):
    add_items(study, 1)
    mock.script = [completion("", "length")]
    with pytest.raises(UserError, match=r"0 answered, 1 failed.*`cut` \(1\).*runs pilot failures --run r"):
        predict("--max-tokens 1")
    assert "1 answered, 0 failed" in predict("--model better")
    assert Run.objects.get().model == Execution.objects.get().settings["model"] == "better"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--cost-cap 5", "needs the input price"),
        ("--concurrency 0", "Concurrency must be"),
        ("--temperature nan", "Temperature must be"),
        ("--endpoint elsewhere", "has defined: lab"),
        ("--backend baseline", "Unknown baseline"),
        ("--backend baseline --model majority", "name none"),
        ("--backend baseline --model vote", "no item has any"),
        ("--key-env LAB", "for --base-url"),
        ("--ablation", "structured evidence"),
        ("--shard 0/2", "needs --out"),
        ("--template absent.txt", "Cannot read"),
        ("--tensor-parallel 2", "belong to --backend vllm"),
        ("--run model", "loaded from a file"),
    ],
)
def test_bad_input_is_explained_and_makes_no_run(study, line, message):
    add_items(study, 1)
    add_run(study)
    with pytest.raises(UserError, match=message):
        predict(line)
    assert Run.objects.count() == 1


def test_a_dry_run_shows_a_real_prompt_and_changes_nothing(study, mock, tmp_path):
    add_items(study, 2)
    (tmp_path / "t.txt").write_text("Q: {{ question }} [{{options}}]")
    assert predict("--dry-run --template", tmp_path / "t.txt") == "Q: Is 0 odd? [no; yes]\n"
    assert not mock.requests and not Run.objects.exists()


def test_an_ablation_makes_five_runs_that_each_see_their_own_evidence(typology, mock):
    predict("--ablation")
    assert dict(Run.objects.values_list("name", "configuration")) == {f"r-{name}": name for name in CONFIGURATIONS}
    assert Prediction.objects.count() == len(set(mock.prompts)) == 60


def test_the_vote_baseline_records_a_failure_where_nothing_votes(typology):
    command("predict pilot --run v --backend baseline --model vote --ablation --review")
    assert progress.run_statuses(Run.objects.get(name="v-base")) == {"no-answer": 12}
    assert progress.run_statuses(Run.objects.get(name="v-all", for_review=True)) == {"ok": 12}
    assert "vote (baseline, no LLM)" in command("runs pilot")


def test_an_imputer_hides_all_the_studys_cells_even_on_resuming(typology, sampled, monkeypatch):
    from typology import baselines

    hidden, impute = [], baselines.impute
    monkeypatch.setattr(
        baselines, "impute", lambda kb, cells, **more: hidden.append(len(cells)) or impute(kb, cells, **more)
    )
    add_items(typology, 1, prefix="text")
    assert "12 answered, 1 failed" in command("predict pilot --run k --backend baseline --model majority")
    before = set(Prediction.objects.filter(probability__gte=0.5).values_list("item", "value", "probability"))
    Prediction.objects.order_by("item").first().delete()
    command("predict pilot --run k --backend baseline --model majority")
    assert hidden == [12, 12] and len(before) == 12
    assert before < set(Prediction.objects.values_list("item", "value", "probability"))


def test_shards_of_a_file_cover_it_once_and_load_into_a_study(db, mock, tmp_path):
    batch = tmp_path / "batch.jsonl"
    batch.write_text("".join(json.dumps(item) + "\n" for item in text_items(7)))
    mock.script = [completion("junk")]
    parts = [tmp_path / f"part{index}.jsonl" for index in range(3)]
    for index, part in enumerate(parts):
        command(
            f"predict --run r --model m --configuration base --base-url {mock.url} --shard {index}/3",
            batch,
            "--out",
            part,
        )
    assert sorted(row["item"] for part in parts for row in rows_of(part)) == [f"i{n}" for n in range(7)]
    command("load cluster", batch)
    command("load cluster", *parts)
    run = Run.objects.get(study__name="cluster", name="r", model="m", configuration="base")
    assert progress.run_statuses(run) == {"ok": 6, "invalid": 1}
    record = progress.run_record(run)["loaded"]
    assert record["settings"]["configuration"] == "base" and record["versions"]["openai"] and record["templates"]
    staff = client_for(add_member(run.study, "res", "researcher").user)
    assert "Settings, versions and template" in staff.get(f"/s/cluster/runs/{run.pk}/").text
    other = tmp_path / "other.jsonl"
    command("predict --run r --model m --seed 1 --endpoint lab", batch, "--out", other)
    with pytest.raises(UserError, match="other settings"):
        command("load cluster", other)


def test_a_deleted_run_does_not_lend_its_record_to_a_namesake(study, tmp_path):
    add_items(study, 2, options=["a", "b"], gold="a")
    batch, made, plain = tmp_path / "batch.jsonl", tmp_path / "made.jsonl", tmp_path / "plain.csv"
    batch.write_text("".join(json.dumps(item) + "\n" for item in text_items(2)))
    plain.write_text("item,run,value\ni0,r,a\n")
    command("predict --run r --model m --endpoint lab", batch, "--out", made)
    command("load pilot", made)
    command("runs pilot delete --run r --yes")
    command("load pilot", plain)
    assert "loaded" not in progress.run_record(Run.objects.get())


@pytest.mark.parametrize("action", ["delete", "no-review"])
def test_an_action_meant_for_the_judge_leaves_the_run_alone(study, action):
    add_items(study, 2)
    add_run(study)
    with pytest.raises(UserError, match="--judge"):
        command(f"runs pilot {action} --run model --judge --yes")
    assert Prediction.objects.filter(run__for_review=True).count() == 2


def test_a_model_is_asked_about_every_item_that_shows_people_something(study):
    add_items(study, 1, prefix="evidence", prompt="", evidence={"family": [{"name": "Zulu", "value": "yes"}]})
    add_items(study, 1, prefix="bare", prompt="")
    predict()
    assert [each.item.key for each in Prediction.objects.all()] == ["evidence0"]


def test_a_cap_left_off_the_resuming_line_stays(study, mock):
    add_items(study, 5)
    for line in ("--token-cap 250", ""):
        with pytest.raises(UserError, match="cap of 250"):
            predict(line)
    assert "5 answered" in predict("--token-cap 9000")


def test_an_imputer_does_not_guess_a_feature_that_is_hidden_whole(study, sampled, capsys):
    kb = open_kb("uriel")
    known = kb.matrix >= 0
    column = min(known.any(axis=0).nonzero()[0], key=lambda column: known[:, column].sum())
    for row in known[:, column].nonzero()[0]:
        meta = {"kb": "uriel", "language": kb.languages[row].id, "feature": kb.features[column].id}
        add_items(study, 1, prefix=f"{row}-", options=["0", "1"], meta=meta)
    with pytest.raises(UserError, match=r"nothing to learn from.*--fold"):
        command("predict pilot --run k --backend baseline --model majority")
    assert not Run.objects.exists()
    add_items(study, 1, options=["0", "1"], meta=sampled[0]["meta"])
    assert "1 answered" in command("predict pilot --run k --backend baseline --model majority")
    assert "will fail, as all known values" in capsys.readouterr().err


@pytest.mark.parametrize(("model", "why"), [("vote", "no item has any"), ("majority", "name none")])
def test_a_baseline_that_cannot_apply_to_a_file_writes_nothing(tmp_path, model, why):
    (batch := tmp_path / "batch.jsonl").write_text(json.dumps(text_items(1)[0]) + "\n")
    with pytest.raises(UserError, match=why):
        command(f"predict --run r --backend baseline --model {model}", batch, "--out", tmp_path / "out.jsonl")
    assert not (tmp_path / "out.jsonl").exists()


def test_a_run_resumed_at_another_address_takes_no_key_along(study, mock, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai-own")
    monkeypatch.setenv("OURS", "sk-the-labs-own")
    add_items(study, 3)
    with MockServer().running() as first, MockServer().running() as second:
        first.script = [error(401)]
        with pytest.raises(UserError, match="OURS"):
            command(f"predict pilot --run r --model m --base-url {first.url} --key-env OURS --concurrency 1")
        command(f"runs pilot resume --run r --base-url {second.url}")
    assert "sk-the-labs-own" in str(first.headers) and second.headers and "sk-" not in str(second.headers)


def test_the_runs_command_retries_shows_and_deletes(study, annotator, mock):
    add_items(study, 2)
    mock.script = [completion("junk")]
    predict()
    assert json.loads(command("runs pilot failures --run r"))["raw"] == "junk"
    assert "2 answered, 0 failed" in command("runs pilot retry --run r --concurrency 3")
    assert json.loads(command("runs pilot show --run r"))["predict"]["limits"]["concurrency"] == 3
    command("runs pilot review --run r")
    assert "for review" in command("runs pilot")
    with pytest.raises(UserError, match="its 2 predictions"):
        command("runs pilot delete --run r")
    review = Review.objects.create(member=annotator, prediction=Prediction.objects.first(), state="done")
    with pytest.raises(UserError, match="cannot be deleted"):
        command("runs pilot delete --run r --yes")
    review.delete()
    command("runs pilot delete --run r --yes")
    assert not Prediction.objects.exists()


def test_the_judge_sees_only_the_evidence_that_the_run_saw(typology, mock, sampled):
    run = add_run(typology)
    Run.objects.update(configuration="anchors")
    command("verify pilot --run model --judge j --endpoint lab --concurrency 1")
    assert sampled[0]["evidence"]["anchors"][0]["name"] in mock.prompts[0] and " km" not in mock.prompts[0]
    assert with_verdicts(run.predictions.all()).filter(judge_model="j", judge_contradicts=True).count() == 12


@pytest.mark.parametrize(("first", "stops"), [("nonsense", True), ("no", False)])
def test_a_run_that_begins_with_nothing_but_failures_stops_once(study, mock, monkeypatch, first, stops):
    monkeypatch.setattr("inference.loop.HOPELESS", 3)
    add_items(study, 6)
    mock.script = [answer(value) for value in (first, *["nonsense"] * 4, "yes")]
    if stops:
        with pytest.raises(UserError, match="first 3 replies were all unusable"):
            predict()
        assert Prediction.objects.count() == 3
    predict()
    assert Prediction.objects.count() == 6


@pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL plans by statistics")
def test_the_planner_learns_of_a_large_run(study):
    add_items(study, 1100, evidence={"family": [{"name": "A", "value": "no"}]})
    command("predict pilot --run r --backend baseline --model vote")
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT most_common_vals::text FROM pg_stats WHERE tablename LIKE %s AND attname = %s",
            ["%_prediction", "run_id"],
        )
        assert cursor.fetchall() == [(f"{{{Run.objects.get().pk}}}",)]
