"""Loading a machine's answers to the review questions."""

import pytest
from scipy.stats import spearmanr

from annolect.errors import UserError
from annotation.models import Judge, Judgement, Review
from annotation.services.data.batches import batch_remove
from annotation.services.reports.report import study_report
from annotation.services.studies.protocol import study_update
from tests.app.data.loads import ITEMS, load
from tests.app.data.own_questions import exported


def stored(*fields):
    return list(Judgement.objects.order_by("pk").values_list(*fields))


def test_a_probability_stands_for_yes_or_no_and_is_kept(own):
    loaded = load(own, "item,run,error,explanation\na,m,0.2,Fine\na,n,1,Made up\n", judge="hhem")
    assert stored("judge__name", "answers", "scores", "reason") == [
        ("hhem", {"error": False, "kind": None}, {"error": 0.2}, "Fine"),
        ("hhem", {"error": True}, {"error": 1.0}, "Made up"),
    ]
    assert 'Read 2 probabilities of yes under "error". From 0.5 up, the answer is yes.' in loaded.notices
    assert not Review.objects.exists()


def test_only_zeros_and_ones_are_answers_with_no_scores(own):
    load(own, "item,run,error\na,m,1\na,n,yes\n", judge="j")
    assert stored("answers", "scores") == [({"error": True}, {})] * 2


def test_a_score_off_the_scale_is_refused(own):
    with pytest.raises(UserError, match="is neither yes, no nor a probability"):
        load(own, "item,run,error\na,m,3.2\n", judge="j")


def test_scores_between_a_scales_points_and_of_each_step_reach_the_report_as_they_are(study):
    asked = [{"key": "good", "type": "scale", "options": [-1, 0, 1]}, {"key": "bad", "type": "yesno", "per": "step"}]
    study_update(study, questions={"review": asked})
    people, scores = [-1, -1, 0, 0, 1, 1], [-0.4, 0.1, -0.2, 0.3, 0.2, 0.6]
    outputs = [{"item": f"i{n}", "run": "m"} for n in range(6)]
    load(study, [one | {"prompt": one["item"], "output": "One.\nTwo."} for one in outputs])
    load(
        study,
        [one | {"rater": "ana", "good": good, "bad": [True, False]} for one, good in zip(outputs, people, strict=True)],
    )
    loaded = load(
        study, [one | {"good": score, "bad": [0.4, 0.2]} for one, score in zip(outputs, scores, strict=True)], judge="j"
    )
    assert 'Read 6 exact scores under "good". The answer is the nearest point.' in loaded.notices
    assert stored("answers", "scores")[0] == ({"good": 0, "bad": [False, False]}, {"good": -0.4, "bad": [0.4, 0.2]})
    assert load(study, exported(study, "judgements")).counts["judgements"]["unchanged"] == 6
    tables = study_report(study).tables
    assert tables["machine_scores_of_good"].records()[0]["spearman"].value == pytest.approx(
        spearmanr(people, scores)[0]
    )
    assert tables["machine_scores_of_bad"].records()[0]["auroc"].value == 1
    with pytest.raises(UserError, match="is not a number from -1 to 1"):
        load(study, "item,run,good\ni0,m,1.5\n", judge="k")


def test_a_pair_in_both_orders_is_one_judgement(own):
    load(
        own,
        "item,run,other,judge,better\na,m,n,steady,n\na,n,m,steady,n\na,m,n,first,m\na,n,m,first,n\n",
        table="judgements",
    )
    assert stored("judge__name", "answers", "flipped") == [
        ("steady", {"better": "right"}, []),
        ("first", {"better": "tie"}, ["better"]),
    ]
    assert load(own, "item,run,other,better\na,n,m,n\n", judge="steady").counts["judgements"]["unchanged"] == 1
    load(own, "item,run,other,better\na,n,m,m\n", judge="steady", conflicts="replace")
    assert stored("answers")[0] == ({"better": "left"},)


def test_a_later_file_may_add_to_a_judgement_but_not_change_it(own):
    load(own, "item,run,faithful\na,m,2\n", judge="j")
    load(own, "item,run,error,reason\na,m,yes,Why\n", judge="j")
    assert stored("answers", "reason") == [({"faithful": 2, "error": True}, "Why")]
    with pytest.raises(UserError, match='the file has "3" for item "a", and the study has "2"'):
        load(own, "item,run,faithful\na,m,3\n", judge="j")


def test_a_failure_is_kept_until_its_retry(own):
    load(own, "item,run,error,status,judge_error\na,m,,cut,Too long\n", judge="j")
    assert [(row["status"], row["error"], row["judge_error"]) for row in exported(own, "judgements")] == [
        ("cut", None, "Too long")
    ]
    load(own, "item,run,error\na,m,yes\n", judge="j")
    assert stored("status", "answers", "error") == [("ok", {"error": True}, "")]


def test_one_name_is_not_given_to_several_judges_or_to_an_llm_judge(own):
    with pytest.raises(UserError, match="--as judgements"):
        load(own, "item,run,judge,error\na,m,x,yes\na,m,y,no\n", judge="j")
    own.judges.create(name="gpt", kind=Judge.Kind.LLM)
    with pytest.raises(UserError, match="is a judge that this study runs"):
        load(own, "item,run,error\na,m,yes\n", judge="gpt")


def test_a_column_named_judge_is_still_a_person(study):
    load(study, ITEMS, "item,run,value,rationale,judge,contradicts\na,m,yes,So.,ana,yes\n")
    assert (Review.objects.count(), Judgement.objects.count()) == (1, 0)


def test_removing_the_batch_removes_the_judge(own):
    [batch] = load(own, "item,run,error\na,m,yes\n", judge="j").batches
    batch_remove(batch)
    assert not own.judges.exists()
