"""The one store of what judges say, and the predictions table's columns about it."""

import pytest
from django.db import IntegrityError, transaction

from annolect.questions import DefinitionError
from annolect.questions.toml import preset
from annotation.models import Judgement
from annotation.services.data.batches import batch_hide, batch_remove
from annotation.services.data.exports import export_rows
from annotation.services.runs.managing import run_delete
from annotation.services.runs.verify import run_verify
from annotation.services.studies.protocol import study_update
from tests.app.data.loads import ITEMS, load
from tests.cast import add_items, add_run, add_verdicts
from tests.claims.example import EVIDENCE, OPTIONS

CLAIMS = [{"start": 0, "end": 2, "status": "contradicted", "fact": "Not so."}]
PREDICTION = {"item": "a", "run": "m", "value": "yes", "rationale": "It is so."}
JUDGED = PREDICTION | {"verdict": "contradicted", "claims": CLAIMS, "judge_model": "j", "judge_contradicts": False}


def stored(study):
    return dict(Judgement.objects.filter(judge__study=study).visible().values_list("judge__name", "answers"))


def exported(study, *names):
    columns, rows = export_rows(study, "predictions")
    return [tuple(dict(zip(columns, row, strict=True))[name] for name in names) for row in rows]


def test_a_files_columns_become_judgements_and_leave_with_their_batch(study):
    load(study, ITEMS)
    [batch] = load(study, [JUDGED]).batches
    assert stored(study) == {"checker": {"contradicts": True, "spans": [[0, 2]]}, "j": {"contradicts": False}}
    assert Judgement.objects.get(judge__kind="checker").reason == "“It” Not so."
    assert load(study, [JUDGED]).counts["predictions"]["unchanged"] == 1
    batch_hide(batch)
    assert stored(study) == {}
    batch_remove(batch)
    assert not Judgement.objects.exists() and not study.judges.exists()


def test_a_replaced_prediction_keeps_only_the_judgements_that_are_still_of_it(study):
    load(study, ITEMS, [JUDGED])
    Judgement.objects.filter(judge__name="j").update(reason="Kept.")
    load(study, [JUDGED | {"verdict": "supported", "claims": []}], conflicts="replace")
    assert stored(study) == {"checker": {"contradicts": False, "spans": []}, "j": {"contradicts": False}}
    assert Judgement.objects.get(judge__name="j").reason == "Kept."
    load(study, [PREDICTION | {"rationale": "Another."}], conflicts="replace")
    assert stored(study) == {}


def test_the_columns_show_the_newest_judge_that_answered(study):
    add_items(study, 3)
    predictions = list(add_run(study).predictions.order_by("item"))
    add_verdicts(predictions[:2], judge_model="old", judge_contradicts=True)
    add_verdicts(predictions[:1], judge_model="new", judge_name="strict", judge_contradicts=False)
    add_verdicts(predictions[1:], judge_model="new", judge_name="strict")
    rows = exported(study, "judge_model", "judge_name", "judge_contradicts", "verdict")
    assert rows == [("new", "strict", False, ""), ("old", "", True, ""), ("new", "strict", None, "")]


def test_a_pair_is_judged_once_in_either_order_and_goes_with_either_run(study):
    add_items(study, 1)
    left, right = (add_run(study, name).predictions.get() for name in "ab")
    judge = study.judges.create(name="j")
    for prediction, other in ((left, right), (left, None), (right, None)):
        judge.judgements.create(prediction=prediction, other=other)
    for prediction, other in ((right, left), (left, None)):
        with pytest.raises(IntegrityError), transaction.atomic():
            judge.judgements.create(prediction=prediction, other=other)
    run_delete(right.run)
    assert list(judge.judgements.values_list("prediction", "other")) == [(left.pk, None)]
    run_delete(left.run)
    assert not study.judges.exists()


def test_a_question_that_a_judge_has_answered_is_frozen_until_the_judge_is_deleted(study):
    add_items(study, 1)
    add_verdicts(add_run(study).predictions.all(), judge_model="j", judge_contradicts=True)
    with pytest.raises(DefinitionError, match=r'`contradicts` has answers.*delete the judge "j"'):
        study_update(study, questions=preset("scales").definition)
    study.judges.all().delete()
    assert study_update(study, questions=preset("scales").definition).questionnaire == preset("scales")


@pytest.mark.parametrize(
    ("questions", "answers"),
    [
        ("standard", [{"contradicts": False, "spans": []}, {"contradicts": True, "spans": [[0, 21]]}, {}]),
        ("spans", [{}] * 3),
    ],
)
def test_the_checker_answers_contradicts_where_the_study_asks_it(study, questions, answers):
    study_update(study, questions=preset(questions).definition)
    items = add_items(study, 3, prompt="", question="Velar nasal?", evidence=EVIDENCE, options=OPTIONS, gold="1")
    run = add_run(study, value="1")
    for item, text in zip(items, ["Most relatives have it.", "All relatives have it.", "A hunch."], strict=True):
        run.predictions.filter(item=item).update(rationale=text)
    for _ in range(2):
        run_verify(run)
    assert list(Judgement.objects.order_by("prediction").values_list("answers", flat=True)) == answers
    assert exported(study, "verdict") == [("supported",), ("contradicted",), ("unchecked",)]
