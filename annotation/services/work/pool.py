"""Handing items out, so that each gets exactly its number of labels. Call these inside a `turn`.

An item's `places` is taken by a conditional UPDATE. Everyone walks the study's seeded order a window at a time, so that
items fill up evenly early on, and goes through each window in an order of their own. The cost per item is constant.
"""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Exists, F, OuterRef, Q
from django.http import Http404
from django.utils import timezone

from annotation.models import Batch, Item, Kind, Label, Member, State
from annotation.models.items import shuffle_key
from annotation.prepared import Param, Prepared, execute, insert, update

WINDOW = 200
COUNT_LIMIT = 2000
FIRST_CHECK_WITHIN = 5

_LABEL = Prepared(Label.objects.select_related("item").filter(member=Param("member"), position=Param("position")))
_UNSEEN = Item.objects.filter(
    ~Exists(Label.objects.filter(member=Param("member"), item=OuterRef("pk"))), study=Param("study"), places__gt=0
)
_BATCHES = Batch.objects.filter(study=Param("study"))
_OPEN = _UNSEEN.exclude(batch__in=_BATCHES.exclude(state=Batch.State.OPEN)).filter(kind=Param("kind"))
_AVAILABLE = Prepared(_OPEN.filter(shuffle__gt=Param("cursor")).order_by("shuffle").values_list("pk", "shuffle"))
_FLAGGED = Q(predictions__verdict="contradicted") | Q(predictions__judge_contradicts=True)
_SUSPICIOUS = Prepared(
    _OPEN.filter(_FLAGGED, predictions__run__for_review=True).order_by("shuffle").values_list("pk").distinct()
)
_PAUSED_BATCHES = Prepared(_BATCHES.filter(state=Batch.State.PAUSED).values_list("pk"))
_IN_BATCH = Prepared(_UNSEEN.filter(kind=Kind.REGULAR, batch=Param("batch")).values_list("pk"))


def label_at(member: Member, position: int) -> Label:
    if position > member.position or (label := _LABEL.first(member=member.pk, position=position)) is None:
        raise Http404
    return label


def label_hand_out(member: Member) -> Label | None:
    """A new open label on the person's next item; None if their round is full or nothing is left for them."""
    if member.passed is None and (practice := _first(member, Kind.PRACTICE)):
        member.practised += 1
        member.expected = member.position + len(_available(member, Kind.PRACTICE))
        return _open_label(member, practice)
    if not member.passed and member.practised:  # a failure is scored afresh, as the mark or a gold may have changed
        right = member.labels.filter(item__kind=Kind.PRACTICE, value=F("item__gold")).count()
        scored = member.labels.filter(item__kind=Kind.PRACTICE, item__gold__isnull=False).count()
        member.passed = not scored or right / scored >= member.study.pass_mark
    if member.passed is False or _round_full(member):
        return None
    while member.queue or _refill(member):
        member.passed = True
        if _check_due(member, member.position + 1) and (check := _first(member, Kind.CHECK)):
            return _open_label(member, check)
        item_id = member.queue.pop()
        if place_take(item_id):
            return _open_label(member, item_id)
        still_open = set(Item.objects.filter(pk__in=member.queue, places__gt=0).values_list("pk", flat=True))
        if member.expected is not None:
            gone = 1 + len(member.queue) - len(still_open)  # some may have gone before `expected` was counted
            member.expected = max(member.expected - gone, member.position + len(still_open))
        member.queue = [pk for pk in member.queue if pk in still_open]
    return None


def round_end(member: Member) -> int | None:
    """The last position that the round size and the limit per person allow."""
    study, ends = member.study, []
    if study.round_size:
        ends.append(member.locked + study.round_size)
    if study.items_per_person:
        ends.append(member.practised + study.items_per_person)
    return min(ends, default=None)


def _round_full(member: Member) -> bool:
    return (end := round_end(member)) is not None and member.position >= end


def paused_work(member: Member) -> bool:
    """Whether the person would have more to label now if no batch were paused."""
    return not _round_full(member) and any(
        _IN_BATCH.rows(limit=1, member=member.pk, study=member.study_id, batch=batch)
        for (batch,) in _PAUSED_BATCHES.rows(study=member.study_id)
    )


def place_take(item_id: int) -> bool:
    return bool(execute(f"UPDATE {Item._meta.db_table} SET places = places - 1 WHERE id = %s AND places > 0", item_id))


def place_return(item_id: int) -> None:
    Item.objects.filter(pk=item_id).update(places=F("places") + 1)


def hold_renew(member: Member, label: Label) -> bool:
    """Keep an open label for the person who is back at it, or win a lapsed one back if its item has a place left."""
    if label.state == State.LAPSED and not place_take(label.item_id):
        return False
    if label.held_until and _hold_end(member) - label.held_until < timedelta(seconds=30):
        return True  # a reload or a retry, which need not write
    update(label, state=State.OPEN, held_until=_hold_end(member))
    return True


def _hold_end(member: Member) -> datetime:
    return timezone.now() + timedelta(minutes=member.study.hold_minutes)


def _open_label(member: Member, item_id: int) -> Label:
    member.position += 1
    label = Label(
        member_id=member.pk,
        item_id=item_id,
        position=member.position,
        round=member.round,
        held_until=_hold_end(member),
        by_suspicion=member.study.suspicious_first,
    )
    insert(label)
    return label_at(member, member.position)


def _available(member: Member, kind: str, limit: int | None = None, cursor: int = -1) -> list[Sequence[int]]:
    """The id and `shuffle` of the next items that the person could be given."""
    return _AVAILABLE.rows(limit=limit, member=member.pk, study=member.study_id, kind=kind, cursor=cursor)


def _first(member: Member, kind: str) -> int | None:
    return next((pk for pk, _ in _available(member, kind, 1)), None)


def _check_due(member: Member, position: int) -> bool:
    """One seeded position in each stretch. The first comes early, so that a short study has one too."""
    every = member.study.check_every
    stretch, offset = divmod(position - member.practised - 1, every)
    span = every if stretch else min(every, FIRST_CHECK_WITHIN)
    return offset == shuffle_key(member.study.seed, f"{member.pseudonym}:{stretch}") % span


def _refill(member: Member) -> bool:
    _lapse_abandoned()
    window = _suspicious(member) if member.study.suspicious_first else []
    # Past the end, start again: items behind the cursor may have been abandoned or skipped since.
    for cursor in () if window else dict.fromkeys((member.cursor, -1)):
        if rows := _available(member, Kind.REGULAR, WINDOW, cursor):
            window, member.cursor = [pk for pk, _ in rows], rows[-1][1]
            break
    random.Random(f"{member.study.seed}:{member.pseudonym}:{member.position}").shuffle(window)
    member.queue = window
    member.expected = _expected(member)
    return bool(window)


def _suspicious(member: Member) -> list[int]:
    return [
        row[0] for row in _SUSPICIOUS.rows(limit=WINDOW, member=member.pk, study=member.study_id, kind=Kind.REGULAR)
    ]


def _expected(member: Member) -> int | None:
    """The last position if the person labels all that is left. It counts the checks, so that none shows as a jump."""
    # Nothing beyond the end of a round that starts in this window is ever shown.
    longest_round = member.study.round_size or member.study.items_per_person or COUNT_LIMIT
    limit = min(WINDOW + longest_round, COUNT_LIMIT)
    if (items_left := len(_available(member, Kind.REGULAR, limit)) if member.queue else 0) >= limit:
        return None
    position, checks_left = member.position, len(_available(member, Kind.CHECK, COUNT_LIMIT))
    while items_left and checks_left:
        position += 1
        if _check_due(member, position):
            checks_left -= 1
        else:
            items_left -= 1
    return position + items_left


def _lapse_abandoned() -> None:
    overdue = Label.objects.filter(held_until__lt=timezone.now()).select_for_update(skip_locked=True, of=["self"])
    for pk, item_id, excluded in overdue.values_list("pk", "item_id", "member__excluded"):
        Label.objects.filter(pk=pk).update(state=State.LAPSED, held_until=None)
        if not excluded:  # theirs went back when they were excluded
            place_return(item_id)
