"""Reviews of rationales: showing, saving, revising and skipping."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.http import Http404

from annolect.errors import UserError
from annolect.evidence import facts_of
from annotation.models import Batch, Member, Prediction, Review, State
from annotation.models.answers import HOLDS_A_PLACE
from annotation.models.runs import Execution
from annotation.prepared import Param, Prepared
from annotation.services.work.pool import member_catch_up
from annotation.services.work.review_needs import review_needs, review_places_store
from annotation.services.work.saving import (
    Conflict,
    check_may_answer,
    clean_comment,
    is_repeat,
    member_transaction,
    store,
)
from inference.prompts import prompt_text

MAX_SPANS = 100
NOT_WANTED = "That review was not saved. Others finished the rationale meanwhile, or it is no longer in the study."

_TO_SHOW = Review.objects.filter(member=Param("member")).select_related("prediction__item", "prediction__run")
_REVIEW = Prepared(_TO_SHOW.filter(position=Param("position")))
_BEING_REMOVED = Batch.objects.filter(
    Q(pk=OuterRef("prediction__batch")) | Q(pk=OuterRef("prediction__item__batch")), state=Batch.State.REMOVING
)
_FIRST_OPEN = Prepared(
    _TO_SHOW.filter(~Exists(_BEING_REMOVED), state=State.OPEN, prediction__run__for_review=True).order_by("position")
)


def review_at(member: Member, position: int) -> Review:
    if position > member.reviews_given or (review := _REVIEW.first(member=member.pk, position=position)) is None:
        raise Http404
    return review


def review_waiting(member: Member) -> Review | None:
    return _FIRST_OPEN.first(member=member.pk)


def rationale_shown(review: Review) -> str:
    return review.planted or review.prediction.rationale


def prompt_sent(prediction: Prediction) -> str:
    """The prompt as the prediction's run worded it; the default one where the run was loaded from a file."""
    run, item = prediction.run, prediction.item
    settings = run.executions.filter(purpose=Execution.Purpose.PREDICT).values_list("settings", flat=True).first() or {}
    wording = {name: settings[name] for name in ("template", "answer_only", "shuffle_seed") if name in settings}
    # The id only seeds the order of the options.
    return prompt_text(facts_of(item).as_line() | {"id": item.key}, configuration=run.configuration, **wording)


def review_save(
    member: Member,
    position: int,
    *,
    contradicts: bool | None,
    kinds: Sequence[str] = (),
    spans: Sequence[Sequence[int]] = (),
    comment: str = "",
    skip: bool = False,
    seconds: float | None = None,
    version: int | None = None,
) -> Review:
    """Store a judgement or a skip. Kinds and marked words count only with "contradicts"."""
    comment = clean_comment(comment)
    if skip and not comment:
        raise UserError("Give a reason for skipping.")
    if contradicts is None and not skip:
        raise UserError("Say whether the rationale contradicts the evidence.")
    with member_transaction(member):
        check_may_answer(member)
        member_catch_up(member)
        try:
            review = review_at(member, position)
        except Http404:
            raise Conflict(NOT_WANTED) from None
        detailed = contradicts and not skip
        content: dict[str, Any] = {
            "state": State.SKIPPED if skip else State.DONE,
            "contradicts": None if skip else contradicts,
            "kinds": _clean_kinds(kinds, member.study.fault_kinds + review.kinds) if detailed else [],
            "spans": _clean_spans(spans, len(rationale_shown(review))) if detailed else [],
            "comment": comment,
        }
        if not is_repeat(review, content, version):
            _move_place(member, review, content["state"])
            store(review, content, seconds, saw_verdict=review.saw_verdict or member.study.show_verdicts)
    return review


def _move_place(member: Member, review: Review, state: str) -> None:
    """A skip gives the review's place to someone else. Answering after a skip needs a place again."""
    if (review.state in HOLDS_A_PLACE) == (state in HOLDS_A_PLACE):
        return
    needs = review_needs(member.study, [review.prediction.item_id], lock=True)
    for need in needs.values():
        if state in HOLDS_A_PLACE and not need.lacking(review.prediction_id):
            raise Conflict(NOT_WANTED)
        need.reviews[review.prediction_id][member.pk] = state
    review_places_store(needs)


def _clean_kinds(kinds: Sequence[str], allowed: list[str]) -> list[str]:
    if not set(kinds) <= set(allowed):
        raise UserError("Choose kinds from the study's list.")
    return [kind for kind in dict.fromkeys(allowed) if kind in kinds]


def _clean_spans(spans: Sequence[Sequence[int]], length: int) -> list[list[int]]:
    if len(spans) > MAX_SPANS or not all(len(span) == 2 and 0 <= span[0] < span[1] <= length for span in spans):
        raise UserError(f"Marks must be up to {MAX_SPANS} stretches of the rationale, each a start and an end.")
    return sorted(map(list, spans))
