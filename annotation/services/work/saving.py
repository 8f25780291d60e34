"""What labelling and reviewing share: one request of a person at a time, and saving that is safe to repeat."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.http import Http404
from django.utils import timezone

from annolect.errors import UserError
from annotation.models import Label, Member, Review, Revision
from annotation.prepared import Param, Prepared, update

MAX_SECONDS = 86_400
# The fields of a member that their own requests change.
PROGRESS = (
    *("position", "locked", "round", "practised", "passed", "expected", "reviews_given", "finished"),
    *("queue", "cursor", "taking_over", "stale", "gaps", "held_until"),
)

_LOCKED_MEMBER = Prepared(Member.objects.select_for_update(no_key=True).filter(pk=Param("pk")))


class Conflict(UserError):
    """The request was sound, but things have moved on since its page was shown."""

    status = 409


@contextmanager
def member_transaction(member: Member) -> Iterator[None]:
    """A transaction in which the member's progress is fresh, is ours alone, and is stored at the end.

    It locks the member first. Whatever locks items as well must do so afterwards, or two could wait for each other.
    """
    with transaction.atomic():
        if (fresh := _LOCKED_MEMBER.first(pk=member.pk)) is None:
            raise Http404
        before = {name: getattr(fresh, name) for name in PROGRESS}
        vars(member).update(
            before, queue=list(fresh.queue), excluded=fresh.excluded, consent_version=fresh.consent_version
        )
        try:
            yield
        except UserError:
            # The transaction is rolled back, so undo the changes to this object too: a page will be drawn from it.
            vars(member).update(before)
            raise
        if changed := {name: getattr(member, name) for name in PROGRESS if getattr(member, name) != before[name]}:
            update(member, **changed)


def check_may_answer(member: Member) -> None:
    if member.needs_consent:
        raise Conflict("Please read and agree to the consent form first.")
    if member.excluded or member.passed is False:
        raise Conflict("Your part in this study has ended, so that answer was not saved.")


def is_repeat(answer: Label | Review, content: dict[str, Any], version: int | None) -> bool:
    """Whether this is what is stored already. `version` is that of the answer when its page was shown.

    Raises Conflict where something else has been stored since, so that an old tab overwrites nothing unseen and is
    never told that it was saved.
    """
    if all(getattr(answer, name) == value for name, value in content.items()):
        return True
    if version is None or version == answer.version:
        return False
    raise Conflict(
        "That was not saved, as you answered this in another window meanwhile. "
        "This is what is stored; change it if you wish."
    )


def store(answer: Label | Review, content: dict[str, Any], seconds: float | None, **more: Any) -> None:
    """Write the new content, keeping the old as a revision."""
    if seconds is not None:
        if not math.isfinite(seconds) or seconds < 0:
            raise UserError("The time taken must be a number of seconds.")
        more["seconds"] = round((answer.seconds or 0) + min(seconds, MAX_SECONDS), 3)
    if answer.version:
        old = {name: getattr(answer, name) for name in content}
        owner = {"label" if isinstance(answer, Label) else "review": answer}
        Revision.objects.create(version=answer.version, saved=answer.saved, content=old, **owner)
    update(answer, **content, **more, version=answer.version + 1, saved=timezone.now())
