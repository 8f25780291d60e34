"""Where a person stands: label, lock the round, review, and again until nothing is left."""

from collections import Counter
from enum import StrEnum

from django.db.models import Count, Exists, OuterRef, QuerySet

from annotation.models import Batch, Kind, Label, Member, Review, State
from annotation.prepared import Param, Prepared
from annotation.services.work.holds import hold_is_fresh, holds_expire
from annotation.services.work.labelling import label_waiting
from annotation.services.work.numbering import items_between, room_left
from annotation.services.work.pool import item_hand_out, member_catch_up, paused_work
from annotation.services.work.review_needs import REVIEWABLE
from annotation.services.work.review_pool import reviews_open
from annotation.services.work.reviewing import review_store, review_waiting
from annotation.services.work.saving import Conflict, check_may_answer, member_transaction
from annotation.services.work.sent import Sent

_ROUND = Label.objects.filter(member=Param("member"), position__gt=Param("locked"))
_TALLY = Prepared(_ROUND.exclude(item__batch__state=Batch.State.REMOVING).values_list("state").annotate(Count("pk")))
_TO_REVIEW_NEXT = Prepared(
    Label.objects.filter(
        Exists(REVIEWABLE.filter(item=OuterRef("item"))),
        member=Param("member"),
        position__gt=Param("locked"),
        state=State.DONE,
        item__review_places__gt=0,
    ).values_list("pk")
)


class Pause(StrEnum):
    CONSENT = "consent"
    LOCK = "lock"  # the round is labelled and waits to be locked
    DONE = "done"
    PAUSED = "paused"  # what is left for them is in a paused batch
    EMPTY = "empty"  # there has been nothing for them yet
    ENDED = "ended"  # excluded, or under the pass mark


Step = Label | Review | Pause


def step_current(member: Member) -> Step:
    """What the person should do now. Work is handed out if need be."""
    if member.needs_consent:
        return Pause.CONSENT
    step = _step(member)
    has_room = step in (Pause.LOCK, Pause.DONE, Pause.PAUSED, Pause.EMPTY) and room_left(member) != 0
    return _step(member) if has_room and holds_expire(member.study) else step


def review_save(member: Member, position: int, sent: Sent) -> tuple[Review, Label | Review | None]:
    """Store a review or a skip. Returns it and, where one commit can serve both, the person's next work."""
    with member_transaction(member):
        review, has_locked_item = review_store(member, position, sent)
        # Practice shows its answer next. And two people who each hold an item's lock must not reach for another's.
        if has_locked_item or review.prediction.item.kind == Kind.PRACTICE:
            return review, None
        if following := _work(member):
            member.finished = False
        return review, following


def _step(member: Member) -> Step:
    with member_transaction(member):
        if member.excluded:
            return Pause.ENDED
        member_catch_up(member)
        step = _work(member) or _pause(member)
        member.finished = step == Pause.DONE
        if step in (Pause.DONE, Pause.PAUSED, Pause.EMPTY, Pause.ENDED):
            member.held_until = None
        return step


def _work(member: Member) -> Label | Review | None:
    if member.gaps and not items_between(member, member.locked, member.position):
        member.locked = member.position  # all of the open round has gone, so there is nothing to lock
    between_rounds = member.position == member.locked
    if between_rounds and (review := review_waiting(member)):
        return review
    label = label_waiting(member) or item_hand_out(member)
    if label and label.state == State.OPEN:
        return label
    # With nothing new for them, the reviews that others have returned on their own items.
    return review_waiting(member) if label or (between_rounds and reviews_open(member)) else None


def _pause(member: Member) -> Pause:
    if member.passed is False:
        return Pause.ENDED
    if member.position > member.locked:
        return Pause.LOCK
    if paused_work(member):
        return Pause.PAUSED
    return Pause.DONE if items_between(member, member.practised, member.position) or member.round > 1 else Pause.EMPTY


def member_revisits(member: Member) -> None:
    """Looking over earlier answers is work too, and its pages need true counts."""
    if member.stale or not (hold_is_fresh(member) or member.finished):
        with member_transaction(member):
            member_catch_up(member)


def open_labels(member: Member) -> QuerySet[Label]:
    """Those that the person may go back to."""
    labels = member.labels.filter(position__gt=member.locked)
    return labels.exclude(item__batch__state=Batch.State.REMOVING).order_by("position")


def own_reviews(member: Member) -> QuerySet[Review]:
    reviews = member.reviews.filter(position__gt=0)
    return reviews.exclude(prediction__item__batch__state=Batch.State.REMOVING).order_by("position")


def round_lock(member: Member, number: int) -> None:
    """Lock the round's labels for good, which opens its reviews. Locking a round again changes nothing."""
    with member_transaction(member):
        check_may_answer(member)
        member_catch_up(member)
        if number < member.round:
            return
        if number > member.round or member.position == member.locked:
            raise Conflict("That round has no labels to lock.")
        if label_waiting(member) or item_hand_out(member):
            raise Conflict("There is more to label before this round can be locked.")
        before, member.locked = member.locked, member.position
        member.round += 1
        reviews_open(member, after=before)


def round_tally(member: Member) -> Counter[str]:
    """The open round's labels, by state."""
    return Counter(dict(_TALLY.rows(member=member.pk, locked=member.locked)))


def reviews_follow(member: Member) -> bool:
    """Whether locking the open round would give the person anything to review."""
    asks_reviews = member.study.questionnaire.review
    return bool(asks_reviews and _TO_REVIEW_NEXT.rows(limit=1, member=member.pk, locked=member.locked))
