"""Making and revoking links. Each is returned once, as a path such as /join/TOKEN/.

A page passes its form as `once`. When that form is sent again, the same links are returned and nothing changes.
"""

from datetime import timedelta
from hashlib import sha256
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annolect.errors import UserError
from annotation.models import Member, Role, Study
from annotation.models.people import Invite
from annotation.services.people.accounts import guest_sign_out, is_guest, server_has_admin
from annotation.services.people.membership import member_revoke
from annotation.services.people.once import ALWAYS_NEW, Once

DAYS = 30
MAX_DAYS = 3650
MAX_LINKS = 1000
MAX_PEOPLE = 1_000_000
SIGN_IN_DAYS = 3
# Prolific fills these in for each participant.
PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def token_digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def _link(once: Once, days: int, number: int = 0, **fields: Any) -> str:
    if not 1 <= days <= MAX_DAYS:
        raise UserError(f"A link lasts from 1 to {MAX_DAYS:,} days.")
    if len(fields.get("name", "")) > 200:
        raise UserError("A name has at most 200 characters.")
    token = once.secret(24, number)
    if not once.repeated:
        Invite.objects.create(digest=token_digest(token), expires=timezone.now() + timedelta(days=days), **fields)
    return f"/join/{token}/"


def link_statuses(paths: list[str]) -> list[str]:
    """The status of each link now."""
    digests = [token_digest(path.split("/")[2]) for path in paths]
    found = Invite.objects.in_bulk(digests, field_name="digest")
    return [found[digest].status if digest in found else "used or replaced" for digest in digests]


@transaction.atomic
def personal_links(
    study: Study,
    count: int = 1,
    *,
    names: list[str] | None = None,
    role: str = Role.ANNOTATOR,
    days: int = DAYS,
    issuer: Member | None = None,
    once: Once = ALWAYS_NEW,
) -> list[str]:
    """One link for each of `names`, or else `count` unnamed ones. Each stands for whoever opens it first."""
    if not 1 <= (len(names) if names else count) <= MAX_LINKS:
        raise UserError(f"Make from 1 to {MAX_LINKS:,} links at a time.")
    once.record()
    return [
        _link(once, days, number, study=study, role=role, name=name, issuer=issuer)
        for number, name in enumerate(names or [""] * count)
    ]


@transaction.atomic
def shared_link(
    study: Study,
    *,
    name: str = "",
    days: int = DAYS,
    limit: int | None = None,
    prolific: bool = False,
    issuer: Member | None = None,
    once: Once = ALWAYS_NEW,
) -> str:
    """A link that makes an annotator of each visitor, up to `limit` people."""
    if limit is not None and not 1 <= limit <= MAX_PEOPLE:
        raise UserError(f"A shared link's limit is from 1 to {MAX_PEOPLE:,} people.")
    once.record()
    path = _link(once, days, kind=Invite.Kind.SHARED, study=study, name=name, limit=limit, issuer=issuer)
    return path + PROLIFIC_QUERY if prolific else path


@transaction.atomic
def member_link(member: Member, *, days: int = DAYS, issuer: Member | None = None, once: Once = ALWAYS_NEW) -> str:
    """A link that resumes as this person. Their earlier links, sessions and tokens end, and revoked access returns."""
    if member.user is None:
        raise UserError(f"The labels of {member} came from a file, so there is nobody to sign in.")
    if not is_guest(member.user):
        raise UserError(f"{member} has an account, and signs in with its password.")
    once.record()
    if not once.repeated:
        member.user.is_active = True
        member.user.save(update_fields=["is_active"])
        guest_sign_out(member.user)
        member.invites.all().delete()
    return _link(once, days, study=member.study, member=member, role=member.role, name=member.name, issuer=issuer)


@transaction.atomic
def sign_in_link(user: User | None, *, once: Once = ALWAYS_NEW) -> str:
    """A one-time link that signs an account in and lets it set a password. It replaces an earlier one."""
    once.record()
    if not once.repeated:
        Invite.objects.filter(kind=Invite.Kind.SIGN_IN, user=user).delete()
    return _link(once, SIGN_IN_DAYS, kind=Invite.Kind.SIGN_IN, user=user)


def first_admin_link() -> str | None:
    """A one-time link that makes and signs in the server's first admin; None once an admin has a password."""
    return None if server_has_admin() else sign_in_link(None)


def invites_of(study: Study) -> QuerySet[Invite]:
    return study.invites.select_related("member__user").order_by("-pk")


@transaction.atomic
def invite_revoke(study: Study, number: int) -> Invite:
    """Stop a link. Whoever came in by a personal link loses their access; people who joined by a shared link stay."""
    # Joining locks the study too, so a link cannot gain its owner between the look and the change.
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    invite = study.invites.filter(pk=number).first()
    if invite is None:
        raise UserError(f"{study.name} has no link number {number}.")
    if invite.member:
        member_revoke(invite.member)
    invite.revoked = True
    invite.save(update_fields=["revoked"])
    return invite
