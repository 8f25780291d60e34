"""Loading files that Inspect AI, lm-evaluation-harness, Label Studio and Argilla wrote."""

import json
import shutil
from pathlib import Path

import pytest

from annolect.errors import UserError
from annotation.models import Item, Label, Prediction, Review
from annotation.services.data.loading import files_load
from annotation.tables.reading import Reading
from tests.app.data.loads import load
from tests.app.data.own_questions import ERROR, FAITHFUL, MARKS, asking

TOOLS = Path(__file__).parents[2] / "tables" / "written_by_tools"


def load_files(study, pattern, folder=TOOLS, **reading):
    return files_load(study, [(path.name, path) for path in sorted(folder.glob(pattern))], Reading(**reading))


def predictions(*columns, **where):
    return list(Prediction.objects.filter(**where).order_by("run__name", "item__key").values_list(*columns))


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_an_inspect_log_gives_items_gold_answers_and_reasoning(study, name):
    load_files(study, name)
    assert predictions("item__key", "item__gold", "run__name", "status", "value") == [
        ("q1", "iron", "mockllm/model", "ok", "iron"),
        ("q2", "owl", "mockllm/model", "ok", "pig"),
        ("q3", "plum", "mockllm/model", "invalid", None),
    ]
    first = Prediction.objects.get(item__key="q1")
    assert first.rationale.startswith("Iron conducts.") and first.rationale.endswith("ANSWER: B")
    assert (first.input_tokens, first.item.meta) == (20, {"topic": "stuff", "task": "quiz"})
    assert Item.objects.values_list("system", "prompt").get(key="q3") == ("Be brief.", "Which is a fruit?")
    assert load_files(study, name).batches == []


def test_shuffled_choices_are_put_back_and_each_epoch_is_a_run(study):
    loaded = load_files(study, "inspect_shuffled.eval", run="m")
    # Inspect scored q2 right in the first epoch, and wrong in the second.
    assert predictions("run__name", "value", item__key="q2") == [("m", "owl"), ("m #2", "pig")]
    assert not any("repeated" in notice for notice in loaded.notices)


def test_an_inspect_log_of_free_replies(study):
    def sample(number, target, reply, score, **more):
        output = {"choices": [{"message": {"content": reply}, "stop_reason": more.pop("stop", "stop")}]}
        scores = {"match": {"value": score, "answer": reply}}
        return {
            "id": number,
            "epoch": 1,
            "input": f"{number}?",
            "target": target,
            "output": output,
            "scores": scores,
        } | more

    samples = [
        sample(1, "yes", "It is odd, so Yes.", "C"),
        sample(2, ["no", "nope"], "It is odd, so Yes.", "I"),
        sample(3, "no", "I cannot say.", "I"),
        sample(4, "no", "", "I", error={"message": "It fell over."}),
        sample(5, "no", "", "I", stop="max_tokens"),
    ]
    load(study, {"version": 2, "eval": {"task": "odd", "model": "m"}, "samples": samples})
    assert predictions("item__key", "status", "value") == [
        ("odd/1", "ok", "yes"),
        ("odd/2", "ok", "yes"),
        ("odd/3", "invalid", None),
        ("odd/4", "server-error", None),
        ("odd/5", "cut", None),
    ]


def test_a_log_that_is_cut_short_is_refused(study, tmp_path):
    content = (TOOLS / "inspect.eval").read_bytes()
    for damaged in (content[:3000], content[:1500] + bytes(200) + content[1700:]):
        (tmp_path / "f.eval").write_bytes(damaged)
        with pytest.raises(UserError, match="Inspect log that can be read"):
            load_files(study, "f.eval", tmp_path)


def test_lm_evals_answers_are_right_exactly_where_it_scored_them_so(study):
    for path in TOOLS.glob("samples_*"):
        load_files(study, path.name)
        task = path.name.split("_2")[0].removeprefix("samples_")
        for sample in map(json.loads, path.read_text().splitlines()):
            rows = predictions("value", "item__gold", item__key=f"{task}/{sample['doc_id']}")
            assert all(gold for _, gold in rows)
            assert {value == gold for value, gold in rows} == {sample.get("acc", sample.get("exact_match")) == 1}


def test_lm_eval_items_have_their_own_text_and_options(study):
    load_files(study, "samples_my_[qb]*")
    assert Item.objects.values_list("prompt", "options", "gold").get(key="my_quiz/0") == (
        "What is 1+1?",
        list("1234"),
        "2",
    )
    boolq = Item.objects.values_list("prompt", "question", "gold").get(key="my_boolq/1")
    assert boolq == ("Ben has a blue bike.", "is the bike red", "no")


def test_lm_evals_run_is_named_by_the_results_beside_it_and_by_its_filter(study, tmp_path):
    (path,) = TOOLS.glob("samples_my_sums*")
    shutil.copy(path, tmp_path)
    (tmp_path / path.name.replace("samples_my_sums", "results")).with_suffix(".json").write_text(
        '{"model_name": "gpt2"}'
    )
    load_files(study, "samples_*", tmp_path)
    assert sorted(study.runs.values_list("name", flat=True)) == ["gpt2 (flexible-extract)", "gpt2 (strict-match)"]


def test_label_studio_predictions_given_as_ids(study):
    loaded = load_files(study, "label_studio.json")
    assert set(predictions("run__name", "value", "probability")) == {("m1", "pos", 0.9)}
    assert (Prediction.objects.count(), Label.objects.count()) == (6, 18)
    assert "Left out 1 prediction of which the export has only the id." in loaded.notices


def test_label_studio_ratings(study):
    load_files(study, "label_studio_ratings.json")
    assert sorted(label.answers["label"] for label in Label.objects.all()) == ["1"] * 9 + ["5"] * 9


def test_label_studio_marks_on_a_rationale_are_reviews(study):
    load_files(study, "label_studio_spans.json")
    rationale = Prediction.objects.get().rationale
    said = [{"kinds": [], "spans": []} | review.answers for review in Review.objects.order_by("member__pseudonym")]
    assert [(one["contradicts"], one["kinds"], [rationale[a:b] for a, b in one["spans"]]) for one in said] == [
        (True, ["False"], ["lay eggs"]),
        (False, [], []),
        (True, ["False"], ["lay eggs", "fish"]),
    ]


def test_label_studio_marks_on_other_text_are_refused_by_name(study):
    tasks = json.loads((TOOLS / "label_studio_spans.json").read_text())
    tasks[0]["data"] = {"text": tasks[0]["data"]["rationale"]}
    with pytest.raises(UserError, match='hold only "fault"'):
        load(study, tasks)


def test_argilla_records(study):
    load_files(study, "argilla_flat.json")
    assert Item.objects.values_list("prompt", "meta").get(key="r0") == ("The soup was lovely", {"town": "Oslo"})
    assert set(predictions("run__name", "value", "probability")) == {("m", "pos", 0.8)}
    assert (Label.objects.count(), Label.objects.exclude(comment="").get().comment) == (18, "Hm")


def test_argillas_field_named_response_is_text_to_rate(study):
    answers = {"good": [{"value": value, "user_id": who} for value, who in (("yes", "u1"), ("no", "u2"))]}
    load(study, [{"id": "a", "fields": {"instruction": "Greet.", "response": "Hi."}, "responses": answers}])
    assert Item.objects.values_list("prompt", "gold").get() == ("instruction: Greet.\n\nresponse: Hi.", None)


def reviews():
    return list(Review.objects.order_by("pk").values_list("prediction__run__name", "member__pseudonym", "answers"))


def test_a_review_only_study_takes_free_replies_whole(db):
    load_files(asking(FAITHFUL), "samples_my_sums*")
    assert set(predictions("item__gold", "status", "value", "rationale")) == {(None, "ok", None, "lol")}


def test_label_studios_marks_answer_the_studys_own_question(db):
    load_files(asking({"key": "errors", "type": "spans", "options": ["False", "Vague"]}), "label_studio_spans.json")
    assert reviews()[:2] == [
        ("gpt", "user-1", {"errors": [{"start": 9, "end": 17, "kind": "False"}]}),
        ("gpt", "user-2", {"errors": []}),
    ]


def test_a_tools_question_of_another_name_is_mapped_to_a_key(db):
    study = asking({"key": "quality", "type": "scale", "options": [1, 2, 3, 4, 5]})
    with pytest.raises(UserError, match='The file\'s questions are "stars", and the study\'s are "quality"'):
        load_files(study, "label_studio_ratings.json")
    load_files(
        study, "label_studio_ratings.json", mapping={"quality": "stars", "rationale": "text", "prompt": ""}, run="m"
    )
    assert reviews()[0] == ("m", "user-1", {"quality": 5})


@pytest.mark.parametrize("name", ["argilla.json", "argilla_flat.json"])
def test_argillas_questions_answer_those_with_their_keys(db, name):
    tone = {"key": "tone", "type": "choice", "options": ["pos", "neg"]}
    load_files(asking(label=[tone, {"key": "remark", "type": "text", "optional": True}]), name)
    assert Label.objects.filter(item__key="r0").earliest("pk").answers["tone"] == "pos"
    assert Label.objects.filter(answers__has_key="remark").exists()


def test_argillas_ratings_of_a_response_are_reviews(db):
    responses = {
        "faithful": [{"value": 2, "user_id": "u"}],
        "faults": [{"value": [{"start": 1, "end": 3, "label": "Wrong"}], "user_id": "u"}],
    }
    record = {"id": "a", "fields": {"source": "Text", "response": " So."}, "metadata": {"model": "m"}}
    load(asking(FAITHFUL, MARKS), [record | {"responses": responses}])
    assert predictions("item__prompt", "rationale") == [("Text", " So.")]
    assert reviews() == [("m", "u", {"faithful": 2, "marks": [{"start": 1, "end": 3, "kind": "Wrong"}]})]


def test_mturks_answers_are_reviews_of_the_run_in_the_input(db):
    header = "HITId,WorkerId,AssignmentStatus,Input.id,Input.text,Input.run,Input.output,Answer.faithful,Answer.error\n"
    load(asking(FAITHFUL, ERROR), header + "h,w,Approved,a,Text,m,So.,3,no\nh,x,Rejected,a,Text,m,So.,1,yes\n")
    assert reviews() == [("m", "w", {"faithful": 3, "error": False})]
