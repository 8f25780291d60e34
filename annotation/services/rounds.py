"""Where a person stands: label, lock the round, review, and again until nothing is left."""

from enum import StrEnum

from annotation.models import Label, Member, Review
from annotation.services.labelling import label_current
from annotation.services.pool import paused_work, round_end
from annotation.services.reviewing import review_current, reviews_hand_out
from annotation.services.turns import Conflict, check_may_answer, turn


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
        if between_rounds:
            # Also picks up runs that were chosen for review after the lock.
            reviews_hand_out(member)
        if step := (review_current(member) if between_rounds else None) or label_current(member):
            return step
    if member.passed is False:
        return Pause.ENDED
    if not between_rounds:
        return Pause.LOCK
    if paused_work(member):
        return Pause.PAUSED
    return Pause.DONE if member.position > member.practised else Pause.EMPTY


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
        member.locked = member.position
        member.round += 1
        reviews_hand_out(member)


def label_progress(member: Member, position: int) -> tuple[int, int | None]:
    """A label's number within the practice or the open round, and how many that will hold, if known."""
    if position <= member.practised:
        return position, member.expected if member.passed is None else member.practised
    ends = [end for end in (round_end(member), member.expected) if end is not None]
    return position - member.locked, max(min(ends), member.position) - member.locked if ends else None
