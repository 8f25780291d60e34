"""Handing items out, so that each gets exactly its number of labels and reviews.

Call these inside a `member_transaction`. Each item that a person is given has a label row, even if they only review it.
"""

from django.http import Http404

from annotation.models import Batch, Kind, Label, Member, State
from annotation.prepared import Param, Prepared, insert
from annotation.services.work.capacity import place_take
from annotation.services.work.holds import hold_renew
from annotation.services.work.numbering import gaps_find, room_left
from annotation.services.work.practice import practice_passed
from annotation.services.work.queues import (
    TO_LABEL,
    TO_TAKE_OVER,
    Pool,
    check_due,
    first_pool,
    pools_of,
    queue_prune,
    queue_refill,
    queued_pool,
)
from annotation.services.work.review_pool import reviews_open

_LABEL = Prepared(Label.objects.select_related("item").filter(member=Param("member"), position=Param("position")))
_PAUSED_BATCHES = Prepared(Batch.objects.filter(study=Param("study"), state=Batch.State.PAUSED).values_list("pk"))


def label_at(member: Member, position: int) -> Label:
    if position > member.position or (label := _LABEL.first(member=member.pk, position=position)) is None:
        raise Http404
    return label


def member_catch_up(member: Member) -> None:
    """The first thing in each of a person's requests: renew their hold, and take in what changed in the pool."""
    hold_renew(member)
    if not member.stale:
        return
    member.stale, member.queue, member.cursor = False, [], -1
    gaps_find(member)
    reviews_open(member)
    if member.passed:
        queue_refill(member)
    else:
        member.expected = member.position + len(first_pool(member.study).following(member, Kind.PRACTICE))


def item_hand_out(member: Member) -> Label | None:
    """The label row of the person's next item: open, or else bypassed and with its reviews open.

    None if their round is full or nothing is left for them.
    """
    pool = first_pool(member.study)
    if member.passed is None and (practice := pool.following(member, Kind.PRACTICE)):
        member.expected = member.position + len(practice)
        label = _take(member, pool, practice[0][0])
        member.practised = member.position
        return label
    # Someone who failed the practice is scored again, as the pass mark or a gold answer may have changed.
    if not member.passed and member.practised:
        member.passed = practice_passed(member)
    if member.passed is False or room_left(member) == 0:
        return None
    while member.queue or queue_refill(member):
        member.passed = True
        if label := _take_check(member) or _take(member, queued_pool(member), member.queue.pop()):
            return label
        queue_prune(member)
    return None


def paused_work(member: Member) -> bool:
    """Whether the person would have more to do now if no batch were paused."""
    return room_left(member) != 0 and any(
        pool.has_any_in(member, batch)
        for (batch,) in _PAUSED_BATCHES.rows(study=member.study_id)
        for pool in pools_of(member)
    )


def _take_check(member: Member) -> Label | None:
    """An attention check, if one is due and one is left."""
    if member.taking_over or not check_due(member, member.position + 1):
        return None
    pool = first_pool(member.study)
    return next((_take(member, pool, item_id) for item_id, _ in pool.following(member, Kind.CHECK, 1)), None)


def _take(member: Member, pool: Pool, item_id: int) -> Label | None:
    """None if others have taken the item's last place."""
    if pool is TO_LABEL:
        return _open_label(member, item_id) if place_take(item_id) else None
    if pool is TO_TAKE_OVER and not pool.among(member, [item_id]):
        return None
    label = _open_label(member, item_id, State.BYPASSED)
    before, member.locked = member.locked, member.position
    if reviews_open(member, after=before):
        return label
    Label.objects.filter(member=member, position=member.position).delete()
    member.position = member.locked = before
    return None


def _open_label(member: Member, item_id: int, state: State = State.OPEN) -> Label:
    member.position += 1
    label = Label(
        member_id=member.pk,
        item_id=item_id,
        position=member.position,
        round=member.round,
        state=state,
        by_suspicion=member.study.suspicious_first,
    )
    insert(label)
    return label_at(member, member.position)
