"""Blind labels: showing, saving, revising and skipping."""

from annolect.errors import UserError
from annotation.models import Confidence, Kind, Label, Member, State
from annotation.prepared import Param, Prepared
from annotation.services.work.pool import hold_renew, label_hand_out, place_return, place_take
from annotation.services.work.saving import Conflict, check_may_answer, clean_comment, is_repeat, store, turn

HOLDS_A_PLACE = (State.OPEN, State.DONE)

# Locked, so that nobody returns it to the pool meanwhile.
_LOCKED_LABEL = Prepared(
    Label.objects.select_related("item")
    .select_for_update(of=["self"])
    .filter(member=Param("member"), position=Param("position"))
)


def label_current(member: Member) -> Label | None:
    """The label that the person should answer now, handed out if need be. Call it inside a `turn`."""
    label = _LOCKED_LABEL.first(member=member.pk, position=member.position)
    waiting = label and label.state in (State.OPEN, State.LAPSED) and member.position > member.locked
    return label if label and waiting and hold_renew(member, label) else label_hand_out(member)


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
    with turn(member):
        check_may_answer(member)
        if position > member.position or (label := _LOCKED_LABEL.first(member=member.pk, position=position)) is None:
            raise Conflict("That item is no longer in the study.")
        _validate(label, content)
        if is_repeat(label, content, version):
            return label, None
        if position <= member.locked:
            raise Conflict("That label is locked, so the change was not saved.")
        _move_place(label, skip)
        store(label, content, seconds, held_until=None, blind=member.blind)
        if label.item.kind == Kind.PRACTICE:
            member.locked = position  # its answer is shown next
            return label, None
        return label, label_hand_out(member) if position == member.position else None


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
        raise Conflict("Others finished that item meanwhile, so it needs no more labels and yours was not saved.")
