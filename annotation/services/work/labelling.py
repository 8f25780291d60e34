"""Blind labels: showing, saving, revising and skipping."""

from annotation.models import Batch, Kind, Label, Member, State
from annotation.models.answers import HOLDS_A_PLACE
from annotation.prepared import Param, Prepared
from annotation.services.work.capacity import place_return, place_take
from annotation.services.work.pool import item_hand_out, member_catch_up
from annotation.services.work.saving import (
    Conflict,
    check_may_answer,
    is_repeat,
    member_transaction,
    store,
)
from annotation.services.work.sent import Sent, content_of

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


def label_save(member: Member, position: int, sent: Sent) -> tuple[Label, Label | None]:
    """Store an answer or a skip. Returns it and, after their newest, the next label: one commit serves both."""
    with member_transaction(member):
        check_may_answer(member)
        member_catch_up(member)
        label = _LABEL.first(member=member.pk, position=position) if position <= member.position else None
        if label is None or label.state == State.BYPASSED:
            raise Conflict(NOT_WANTED)
        content = content_of(member, label, sent)
        if is_repeat(label, content, sent.version):
            return label, None
        if position <= member.locked:
            raise Conflict("That label is locked, so the change was not saved.")
        _move_place(label, sent.skip)
        store(label, content, sent.seconds, blind=member.blind)
        if label.item.kind == Kind.PRACTICE:
            if label.state == State.DONE:
                member.locked = position  # its answer is shown next
            return label, None
        # A skip has locked its item, so the next is taken in a transaction of its own.
        return label, item_hand_out(member) if position == member.position and not sent.skip else None


def _move_place(label: Label, skip: bool) -> None:
    if label.state in HOLDS_A_PLACE:
        if skip:
            place_return(label.item_id)
    elif not skip and not place_take(label.item_id):
        raise Conflict(NOT_WANTED)
