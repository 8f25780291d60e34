"""Annotating through the API."""

import pytest

from annolect.questions.toml import preset
from annotation.models import Item, Kind, Label, Prediction, Revision
from annotation.services.studies.protocol import study_update
from tests.api.support import Api
from tests.api.world import EVIDENCE
from tests.cast import add_items, add_member, add_run, add_verdicts

YES = {"value": "yes", "confidence": "high"}


def everything_sent(api):
    paths = ["", "consent/", "work/", "work/labels/", "work/reviews/"]
    paths += [f"work/{stage}/{n}/" for stage in ("labels", "reviews") for n in (1, 2, 3, 9)]
    responses = [api.send("GET", path) for path in paths]
    responses += [api.send("PUT", "work/labels/1/", **YES), api.send("PUT", "work/reviews/1/", contradicts=False)]
    return [(response.status_code, dict(response.headers), response.content) for response in responses]


def test_a_whole_round_from_consent_to_the_completion_code(study, annotator):
    study_update(study, consent="Do you agree?", completion_code="C0DE", show_verdicts=True)
    add_items(study, 2, evidence=EVIDENCE)
    add_run(study, rationale="Finnish has no.")
    api = Api(annotator)
    assert api("GET", "work/")["stage"] == "consent"
    assert api.refusal("PUT", "work/labels/1/", **YES)[0] == 409
    assert not api("PUT", "consent/", version=api("GET", "consent/")["version"], agreed=True)["needed"]
    assert api("GET", "work/")["label"]["facts"]["evidence"]["family"][0]["name"] == "Finnish"
    assert api.refusal("POST", "work/lock/", round=1) == (
        409,
        "There is more to label before this round can be locked.",
    )
    assert api.label_all() == {"stage": "lock", "round": 1, "label": None, "review": None, "completion_code": None}

    review = api("POST", "work/lock/", round=1)["review"]
    assert review["prediction"] == {"value": "no", "confidence": "high", "rationale": "Finnish has no.", "steps": []}
    assert review["verdict"]["verdict"] == "contradicted"
    assert api.refusal("PUT", "work/labels/1/", value="no", confidence="low")[0] == 409
    api("PUT", "work/reviews/1/", contradicts=True, kinds=review["fault_kinds"][:1], spans=[[0, 7]])
    last = api("PUT", "work/reviews/2/", skip=True, comment="Unclear.")["next"]
    assert (last["stage"], last["completion_code"]) == ("done", "C0DE")
    assert [(row["state"], row["spans"]) for row in api("GET", "work/reviews/")["results"]] == [
        ("done", [[0, 7]]),
        ("skipped", []),
    ]
    assert api("GET", "work/reviews/1/")["answer"]["kinds"] == ["Misstates the evidence"]


def test_a_repeat_changes_nothing_a_revision_is_kept_and_a_stale_version_is_refused(study, annotator):
    add_items(study, 3)
    api = Api(annotator)
    api("GET", "work/")
    assert api("PUT", "work/labels/1/", **YES, seconds=2) == api("PUT", "work/labels/1/", **YES, seconds=2)
    assert api("PUT", "work/labels/1/", value="no", confidence="low", version=1)["answer"]["version"] == 2
    assert api.refusal("PUT", "work/labels/1/", value="no", confidence="high", version=1)[0] == 409
    assert (Label.objects.get(position=1).seconds, Revision.objects.get().content["answers"]["label"]) == (2, "yes")
    assert api.refusal("PUT", "work/labels/2/", value="maybe", confidence="low")[0] == 400
    assert api.refusal("PUT", "work/labels/2/", skip=True) == (400, "Give a reason for skipping.")
    assert [[row["value"] for row in page] for page in api.pages("work/labels/", limit=1)] == [["no"], [None]]


def test_practice_shows_its_gold_only_once_it_is_answered(study, annotator):
    add_items(study, 1, kind=Kind.PRACTICE, extra={"explanation": "Zero is even."})
    api = Api(annotator)
    assert api("GET", "work/")["label"]["feedback"] is None
    assert api("PUT", "work/labels/1/", **YES)["feedback"] == {
        "gold": "no",
        "expected": {"label": "no"},
        "explanation": "Zero is even.",
    }


@pytest.mark.parametrize("labelled", [2, 4])
def test_no_byte_changes_when_everything_secret_does(study, annotator, labelled):
    study_update(study, show_verdicts=True)
    add_items(study, 4, evidence=EVIDENCE)
    add_run(study)
    other, api = Api(add_member(study, "other")), Api(annotator)
    other.label_all()
    other("POST", "work/lock/", round=1)
    api.label_all(limit=labelled)
    before = everything_sent(api)

    for item in Item.objects.all():
        item.gold, item.key, item.kind = {"no": "yes", "yes": "no"}[item.gold], f"renamed-{item.key}", Kind.CHECK
        item.meta, item.extra, item.votes = {"answer": "yes"}, {"explanation": "It is yes."}, {"family": "yes"}
        # Fields that a user's file added to the record, and that no screen shows.
        item.evidence["gold"] = item.evidence["family"][0]["agrees_with_gold"] = "yes"
        item.save()
    Prediction.objects.update(value="yes", confidence="low", rationale="Changed.")
    add_verdicts(Prediction.objects.all(), verdict="contradicted", judge_model="j", judge_contradicts=True)
    Label.objects.filter(member=other.member).update(answers={"label": "no", "confidence": "low"}, comment="Changed.")
    assert everything_sent(api) == before


def test_a_locked_round_reveals_nothing_of_the_next_and_never_gold(study, annotator):
    study_update(study, round_size=2)
    add_items(study, 4)
    add_run(study)
    api = Api(annotator)
    api.label_all()
    api("POST", "work/lock/", round=1)
    for position in (1, 2):
        api("PUT", f"work/reviews/{position}/", contradicts=False)
    before = everything_sent(api)
    Prediction.objects.filter(reviews=None).update(value="yes", rationale="Changed.")
    Item.objects.update(gold=None)
    assert everything_sent(api) == before


def test_staff_are_blind_until_they_ask_for_answers(study, researcher):
    add_items(study, 2)
    api = Api(researcher)
    api("GET", "dashboard/")
    api.label_all(limit=1)
    api("GET", "items/")
    api.label_all()
    assert list(Label.objects.order_by("position").values_list("blind", flat=True)) == [True, False]


def test_a_studys_own_questions_are_listed_and_answered_under_their_keys(study, annotator):
    review = [*preset("steps").definition["review"], *preset("pairwise").definition["review"]]
    study_update(study, questions={"review": review})
    add_items(study, 1, options=[], gold=None)
    add_run(study, "a", rationale="One. Two.")
    add_run(study, "b", rationale="One. Two.")
    api = Api(annotator)
    shown = api("GET", "work/")["review"]
    assert ([one["field"] for one in shown["questions"]], shown["prediction"]["steps"]) == (
        ["faulty", "fault"],
        ["One.", "Two."],
    )
    assert "no review question" in api.send("PUT", "work/reviews/1/", fautly=[False, False]).text
    for position in (1, 2):
        saved = api("PUT", f"work/reviews/{position}/", faulty=[False, True], fault=[None, "Adds nothing"])
    assert (saved["answer"]["faulty"], saved["next"]["review"]["other"]["rationale"]) == ([False, True], "One. Two.")
    assert api("PUT", "work/reviews/3/", better="right")["next"]["stage"] == "done"
