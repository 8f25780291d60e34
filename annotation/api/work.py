"""Annotating. What is sent comes from the contexts of the annotator's screens, which never hold the item."""

from typing import Any, TypeVar

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.api.framework.inputs import Answering, inputs, text
from annotation.api.framework.operations import Call, operation
from annotation.api.framework.paging import PAGE, page, page_of
from annotation.api.framework.shapes import shape, shape_of, shape_with_answers, via
from annotation.forms.work import StretchForm
from annotation.models import Label, Member, Review, Role, State
from annotation.services.people.consent import consent_record
from annotation.services.work.endings import ending_code
from annotation.services.work.labelling import label_save
from annotation.services.work.reading_aids import ReadingAid, review_aids
from annotation.services.work.reviewing import review_at
from annotation.services.work.rounds import (
    Pause,
    member_revisits,
    open_labels,
    own_reviews,
    review_save,
    round_lock,
    step_current,
)
from annotation.services.work.saving import check_may_answer
from annotation.services.work.screens import label_context, own_answer, review_context, review_screen
from annotation.services.work.sent import Sent

A = TypeVar("A", Label, Review)
_OWN = {"position": int, "state": State, "version": int, "comment": str}

OwnLabel = shape_with_answers("OwnLabel", **_OWN)
OwnReview = shape_with_answers("OwnReview", **_OWN)
Feedback = shape("Feedback", gold=str | None, expected=dict, explanation=str | None)
Asked = shape(
    "Question",
    key=str,
    field=str,
    type=str,
    text=str,
    help=str,
    per=str,
    optional=bool,
    options=serializers.ListField(child=serializers.JSONField()),
    hints=dict[str, str],
    captions=list[str],
    cites=bool,
    show_if=dict,
)
Said = shape("Said", value=str | None, confidence=str, rationale=str, steps=list[str])
Claim = shape("Claim", start=int, end=int, status=str, fact=str | None, block=str | None, rows=list[int])
# `Facts` names the declared parts of an evidence record. A file may have put others there, which no screen shows.
Facts = shape(
    "Facts",
    question=str,
    system=str,
    prompt=str,
    options=list[str],
    evidence=serializers.JSONField(help_text="What the screen shows: a list of blocks, or one typology record."),
    names=dict[str, str],
)
_SCREEN = {"facts": Facts, "number": int, "total": int | None, "practice": bool, "feedback": Feedback | None}
ToLabel = shape("ToLabel", answer=OwnLabel, questions=Asked(many=True), **_SCREEN)
ToReview = shape(
    "ToReview",
    answer=OwnReview,
    questions=Asked(many=True),
    prediction=via("said", Said),
    other=Said | None,
    verdict=shape("Verdict", verdict=str, claims=Claim(many=True)) | None,
    fault_kinds=list[str],
    **_SCREEN,
)
Step = shape(
    "Step",
    stage=serializers.ChoiceField(["label", "review", *(pause.value for pause in Pause)]),
    round=int,
    label=ToLabel | None,
    review=ToReview | None,
    completion_code=str | None,
)
Consent = shape(
    "Consent",
    text=via("study.consent", str),
    version=via("study.consent_version", int),
    needed=via("needs_consent", bool),
)


def _common() -> dict[str, Any]:
    return {
        "comment": text(help_text="Or the reason for a skip."),
        "skip": serializers.BooleanField(default=False),
        "seconds": serializers.FloatField(required=False, min_value=0, help_text="The time spent on it."),
        "version": serializers.IntegerField(
            required=False, min_value=0, max_value=2**30, help_text="As last read. If it has changed since: 409."
        ),
    }


LabelAnswer = type("LabelAnswer", (Answering,), _common())
ReviewAnswer = type("ReviewAnswer", (Answering,), _common())


def _own_page(call: Call, answers: QuerySet[A]) -> dict[str, Any]:
    check_may_answer(call.member)
    found = page(call, answers, "position")
    return found | {"results": [own_answer(call.member, answer) for answer in found["results"]]}


def _to_review(member: Member, review: Review) -> dict[str, Any]:
    return review_context(member, review) | {"fault_kinds": member.study.fault_kinds}


def _step(member: Member, step: Label | Review | Pause) -> dict[str, Any]:
    if isinstance(step, Label):
        return {"stage": "label", "round": member.round, "label": label_context(member, step)}
    if isinstance(step, Review):
        return {"stage": "review", "round": member.round, "review": _to_review(member, step)}
    return {"stage": step.value, "round": member.round, "completion_code": ending_code(member, step) or None}


def _revisited(call: Call, answers: QuerySet[A], position: int) -> A:
    check_may_answer(call.member)
    member_revisits(call.member)
    return get_object_or_404(answers, position=position)


@operation(Role.ANNOTATOR, Consent)
def show_consent(call: Call) -> Member:
    """Read the consent text"""
    return call.member


@operation(
    Role.ANNOTATOR,
    Consent,
    takes=inputs("Consent", version=serializers.IntegerField(), agreed=serializers.BooleanField()),
)
def answer_consent(call: Call) -> Member:
    """Agree to the version that you read, or decline or withdraw"""
    consent_record(call.member, **call.given)
    return call.member


@operation(Role.ANNOTATOR, Step)
def next_step(call: Call) -> dict[str, Any]:
    """Get your next step

    `stage` is `label` or `review`, with the work under that name; `consent` or `lock`, which need that call; `empty`
    or `paused`, while there is nothing for you; `done`; or `ended`. The same step comes back until it is answered.
    """
    return _step(call.member, step_current(call.member))


@operation(Role.ANNOTATOR, page_of(OwnLabel), takes=PAGE)
def list_labels(call: Call) -> dict[str, Any]:
    """List your labels in the open round"""
    return _own_page(call, open_labels(call.member))


@operation(Role.ANNOTATOR, ToLabel)
def show_label(call: Call, position: int) -> dict[str, Any]:
    """Go back to a label of the open round"""
    return label_context(call.member, _revisited(call, open_labels(call.member), position))


@operation(Role.ANNOTATOR, shape("LabelSaved", answer=OwnLabel, feedback=Feedback | None, next=Step), takes=LabelAnswer)
def save_label(call: Call, position: int) -> dict[str, Any]:
    """Label, revise or skip

    Give each of the step's `questions` its answer under that question's `field`, such as `value` and `confidence`; or
    give `skip` and a `comment`. Repeating the request changes nothing. Only a practice item has `feedback`.
    """
    saved, following = label_save(call.member, position, Sent(**call.given))
    return label_context(call.member, saved) | {"next": _step(call.member, following or step_current(call.member))}


@operation(Role.ANNOTATOR, Step, takes=inputs("Lock", round=serializers.IntegerField(min_value=1)))
def lock_round(call: Call) -> dict[str, Any]:
    """Lock a round's labels for good, which opens its reviews"""
    round_lock(call.member, call.given["round"])
    return _step(call.member, step_current(call.member))


@operation(Role.ANNOTATOR, page_of(OwnReview), takes=PAGE)
def list_reviews(call: Call) -> dict[str, Any]:
    """List your reviews"""
    return _own_page(call, own_reviews(call.member))


@operation(Role.ANNOTATOR, ToReview)
def show_review(call: Call, position: int) -> dict[str, Any]:
    """Go back to a review"""
    return _to_review(call.member, _revisited(call, own_reviews(call.member), position))


@operation(
    Role.ANNOTATOR, shape("ReviewSaved", answer=OwnReview, feedback=Feedback | None, next=Step), takes=ReviewAnswer
)
def save_review(call: Call, position: int) -> dict[str, Any]:
    """Review, revise or skip

    Give each of the step's `questions` its answer under that question's `field`, such as `contradicts`; or give `skip`
    and a `comment`. A preference is `left` for `prediction`, `right` for `other`, or `tie`.
    """
    saved, following = review_save(call.member, position, Sent(**call.given))
    return review_screen(call.member, saved) | {"next": _step(call.member, following or step_current(call.member))}


@operation(
    Role.ANNOTATOR, shape("ReadingAids", aids=shape_of(ReadingAid)(many=True)), takes=inputs("Stretch", StretchForm)
)
def list_reading_aids(call: Call, position: int) -> dict[str, Any]:
    """Get the parts of the evidence that each sentence of a review's rationale is most likely about

    With `start` and `end`, those of that stretch alone. The list is empty where the study's `reading_aids` are off.
    """
    check_may_answer(call.member)
    return {"aids": review_aids(call.study, review_at(call.member, position), **call.given)}
