"""Reviews of rationales: showing, saving, revising and skipping."""

from django.db.models import Exists, OuterRef, Q
from django.http import Http404

from annolect.evidence import facts_of
from annotation.models import Batch, Kind, Member, Prediction, Review, State
from annotation.models.answers import HOLDS_A_PLACE
from annotation.prepared import Param, Prepared
from annotation.services.work.pool import member_catch_up
from annotation.services.work.review_needs import outputs_of, review_needs, review_places_store
from annotation.services.work.saving import (
    Conflict,
    check_may_answer,
    is_repeat,
    store,
)
from annotation.services.work.sent import Sent, content_of
from inference.prompts import prompt_text

NOT_WANTED = "That review was not saved. Others finished the rationale meanwhile, or it is no longer in the study."

_TO_SHOW = Review.objects.filter(member=Param("member")).select_related("prediction__item", "prediction__run")
_REVIEW = Prepared(_TO_SHOW.filter(position=Param("position")))
_BEING_REMOVED = Batch.objects.filter(
    Q(pk=OuterRef("prediction__batch")) | Q(pk=OuterRef("prediction__item__batch")), state=Batch.State.REMOVING
)
_FIRST_OPEN = Prepared(_TO_SHOW.filter(~Exists(_BEING_REMOVED), state=State.OPEN).order_by("position"))


def review_at(member: Member, position: int) -> Review:
    if position > member.reviews_given or (review := _REVIEW.first(member=member.pk, position=position)) is None:
        raise Http404
    return review


def review_waiting(member: Member) -> Review | None:
    return _FIRST_OPEN.first(member=member.pk)


def prompt_sent(prediction: Prediction) -> str:
    """The prompt as the prediction's run worded it; the default one where the run was loaded from a file."""
    run, item = prediction.run, prediction.item
    settings = run.executions.values_list("settings", flat=True).first() or {}
    wording = {name: settings[name] for name in ("template", "answer_only", "shuffle_seed") if name in settings}
    # The id only seeds the order of the options.
    return prompt_text(facts_of(item).as_line() | {"id": item.key}, configuration=run.configuration, **wording)


def review_store(member: Member, position: int, sent: Sent) -> tuple[Review, bool]:
    """Store the answers, or a skip, inside a `member_transaction`. Returns it, and whether its item was locked."""
    check_may_answer(member)
    member_catch_up(member)
    try:
        review = review_at(member, position)
    except Http404:
        raise Conflict(NOT_WANTED) from None
    content = content_of(member, review, sent)
    if is_repeat(review, content, sent.version):
        return review, False
    if review.state == State.DONE and review.prediction.item.kind == Kind.PRACTICE:
        raise Conflict("You have seen this practice item's answer, so the change was not saved.")
    if moves_place := (review.state in HOLDS_A_PLACE) != (content["state"] in HOLDS_A_PLACE):
        _move_place(member, review, content["state"])
    store(review, content, sent.seconds, saw_verdict=review.saw_verdict or member.study.show_verdicts)
    return review, moves_place


def _move_place(member: Member, review: Review, state: str) -> None:
    """A skip gives the review's place to someone else. Answering after a skip needs a place again."""
    needs = review_needs(member.study, [review.prediction.item_id], lock=True)
    outputs = outputs_of(review.prediction_id, review.other_id)
    for need in needs.values():
        if state in HOLDS_A_PLACE and not need.lacking(outputs):
            raise Conflict(NOT_WANTED)
        need.reviews[outputs][member.pk] = state
    review_places_store(needs)
