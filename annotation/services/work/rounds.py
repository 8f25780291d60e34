"""Where a person stands: label, lock the round, review, and again until nothing is left."""

from collections import Counter
from enum import StrEnum

from django.db.models import Count, QuerySet

from annotation.models import Label, Member, Review, Run
from annotation.prepared import Param, Prepared
from annotation.services.work.labelling import label_current
from annotation.services.work.pool import paused_work, round_end
from annotation.services.work.reviewing import review_current, reviews_hand_out
from annotation.services.work.saving import Conflict, check_may_answer, turn

_ROUND = Label.objects.filter(member=Param("member"), position__gt=Param("locked"))
_TALLY = Prepared(_ROUND.values_list("state").annotate(Count("pk")))
_REVIEWED_RUNS = Prepared(Run.objects.filter(study=Param("study"), for_review=True).values_list("pk"))


class Pause(StrEnum):
    CONSENT = "consent"
    LOCK = "lock"  # the round is labelled and waits to be locked
    DONE = "done"
    PAUSED = "paused"  # what is left for them is in a paused batch
    EMPTY = "empty"  # there has been nothing for them yet
    ENDED = "ended"  # excluded, or under the pass mark


def step_current(member: Member) -> Label | Review | Pause:
    if member.needs_consent:
        return Pause.CONSENT
    with turn(member):
        if member.excluded:
            return Pause.ENDED
        between_rounds = member.position == member.locked
        if step := (_review_due(member) if between_rounds else None) or label_current(member):
            return step
    if member.passed is False:
        return Pause.ENDED
    if not between_rounds:
        return Pause.LOCK
    if paused_work(member):
        return Pause.PAUSED
    return Pause.DONE if member.position > member.practised else Pause.EMPTY


def step_after_review(member: Member) -> Label | Review | Pause:
    """Spares the write lock while reviews are open."""
    return review_current(member) or step_current(member)


def open_labels(member: Member) -> QuerySet[Label]:
    """Those that the person may go back to."""
    return member.labels.filter(position__gt=member.locked).order_by("position")


def own_reviews(member: Member) -> QuerySet[Review]:
    return member.reviews.filter(prediction__run__for_review=True, position__gt=0).order_by("position")


def _review_due(member: Member) -> Review | None:
    """Once the open ones are answered, those of runs that were chosen, or got further, after the lock."""
    return review_current(member) or (review_current(member) if reviews_hand_out(member) else None)


def round_lock(member: Member, number: int) -> None:
    """Lock the round's labels for good, which opens its reviews. Locking a round again changes nothing."""
    with turn(member):
        check_may_answer(member)
        if number < member.round:
            return
        if number > member.round or member.position == member.locked:
            raise Conflict("That round has no labels to lock.")
        if label_current(member):
            raise Conflict("There is more to label before this round can be locked.")
        before, member.locked = member.locked, member.position
        member.round += 1
        reviews_hand_out(member, after=before)


def round_tally(member: Member) -> Counter[str]:
    """The open round's labels, by state."""
    return Counter(dict(_TALLY.rows(member=member.pk, locked=member.locked)))


def reviews_follow(member: Member) -> bool:
    return bool(_REVIEWED_RUNS.rows(limit=1, study=member.study_id))


def label_progress(member: Member, position: int) -> tuple[int, int | None]:
    """A label's number within the practice or the open round, and how many that will hold, if known."""
    if position <= member.practised:
        return position, member.expected if member.passed is None else member.practised
    ends = [end for end in (round_end(member), member.expected) if end is not None]
    return position - member.locked, max(min(ends), member.position) - member.locked if ends else None
