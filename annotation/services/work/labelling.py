"""Blind labels: showing, saving, revising and skipping."""

from annolect.errors import UserError
from annotation.models import Batch, Confidence, Kind, Label, Member, State
from annotation.models.answers import HOLDS_A_PLACE
from annotation.prepared import Param, Prepared
from annotation.services.work.capacity import place_return, place_take
from annotation.services.work.pool import item_hand_out, member_catch_up
from annotation.services.work.practice import gets_second_try
from annotation.services.work.saving import (
    Conflict,
    check_may_answer,
    clean_comment,
    is_repeat,
    member_transaction,
    store,
)

NOT_WANTED = "That answer was not saved. Others finished the item meanwhile, or it is no longer in the study."

_LABEL = Prepared(Label.objects.select_related("item").filter(member=Param("member"), position=Param("position")))
_OPEN_LABEL = Prepared(
    Label.objects.select_related("item")
    .filter(member=Param("member"), position=Param("position"), state=State.OPEN)
    .exclude(item__batch__state=Batch.State.REMOVING)
)


def label_waiting(member: Member) -> Label | None:
    """The label that the person was given and has yet to answer."""
    return _OPEN_LABEL.first(member=member.pk, position=member.position)


def label_save(
    member: Member,
    position: int,
    *,
    value: str | None = None,
    confidence: str = "",
    comment: str = "",
    skip: bool = False,
    seconds: float | None = None,
    version: int | None = None,
) -> tuple[Label, Label | None]:
    """Store an answer or a skip. Returns it and, after their newest, the next label: one commit serves both."""
    content = {
        "state": State.SKIPPED if skip else State.DONE,
        "value": None if skip else value,
        "confidence": "" if skip else confidence,
        "comment": clean_comment(comment),
    }
    with member_transaction(member):
        check_may_answer(member)
        member_catch_up(member)
        label = _LABEL.first(member=member.pk, position=position) if position <= member.position else None
        if label is None or label.state == State.BYPASSED:
            raise Conflict(NOT_WANTED)
        _validate(label, content)
        if label.item.kind == Kind.PRACTICE and _is_first_of_two_tries(member, label, value, version):
            content["state"] = State.OPEN
        if is_repeat(label, content, version):
            return label, None
        if position <= member.locked:
            raise Conflict("That label is locked, so the change was not saved.")
        _move_place(label, skip)
        store(label, content, seconds, blind=member.blind)
        if label.item.kind == Kind.PRACTICE:
            if label.state == State.DONE:
                member.locked = position  # its answer is shown next
            return label, None
        # A skip has locked its item, so the next is taken in a transaction of its own.
        return label, item_hand_out(member) if position == member.position and not skip else None


def _is_first_of_two_tries(member: Member, label: Label, value: str | None, version: int | None) -> bool:
    is_first = (label.version if version is None else version) == 0
    return is_first and gets_second_try(member) and label.item.gold not in (None, value)


def _validate(label: Label, content: dict[str, str | None]) -> None:
    if content["state"] == State.SKIPPED:
        if label.item.kind == Kind.PRACTICE:
            raise UserError("Practice items cannot be skipped. Your best guess will do.")
        if not content["comment"]:
            raise UserError("Give a reason for skipping.")
    elif content["value"] not in label.item.options:
        raise UserError("Choose one of the item's options.")
    elif content["confidence"] not in Confidence.values:
        raise UserError("Choose a confidence: low, medium or high.")


def _move_place(label: Label, skip: bool) -> None:
    if label.state in HOLDS_A_PLACE:
        if skip:
            place_return(label.item_id)
    elif not skip and not place_take(label.item_id):
        raise Conflict(NOT_WANTED)
