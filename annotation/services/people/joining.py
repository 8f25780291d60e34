"""Coming in by a link."""

import re
import secrets
from collections.abc import Mapping
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from annolect.errors import UserError
from annotation.models import Member, Role, Study
from annotation.models.people import Invite, Submission
from annotation.services.people.accounts import guest_create, is_guest, server_admin_create, server_has_admin
from annotation.services.people.invites import token_digest
from annotation.services.people.members import member_add, member_move_to_account
from annotation.services.people.once import Once

PROLIFIC_IDS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
RETRY_WITHIN = timedelta(hours=1)
CLOSED = {
    "revoked": "This link was revoked. Ask whoever sent it for a new one.",
    "expired": "This link has expired. Ask whoever sent it for a new one.",
    "full": "This study has all the people it needs.",
}


class LinkError(UserError):
    pass


def invite_find(token: str) -> Invite | None:
    return Invite.objects.select_related("study", "member__user", "user").filter(digest=token_digest(token)).first()


def prolific_ids(query: Mapping[str, object]) -> dict[str, str]:
    """Prolific's ids in a link's query. A placeholder that Prolific did not fill in is no id."""
    given = {name: str(query.get(name, "")) for name in PROLIFIC_IDS}
    ids = {name: value for name, value in given.items() if re.fullmatch(r"[\w-]{1,64}", value, re.ASCII)}
    return ids if "PROLIFIC_PID" in ids else {}


def invite_check(invite: Invite, *, returning: bool = False) -> None:
    """Raise LinkError if the link lets nobody in. A full link still admits someone who is `returning`."""
    if invite.status in CLOSED and not (returning and invite.status == "full"):
        raise LinkError(CLOSED[invite.status])
    if invite.kind == Invite.Kind.SIGN_IN and invite.user is None and server_has_admin():
        raise LinkError("This server has an admin now. Sign in with the password.")
    if invite.member and not (invite.member.user and is_guest(invite.member.user)):
        raise LinkError("This link's owner has a password now. Sign in with it.")


def participant(study: Study, external: dict[str, str]) -> Member | None:
    """The member with this Prolific id."""
    return study.members.filter(external__PROLIFIC_PID=external["PROLIFIC_PID"]).first() if external else None


def _start_digest(invite: Invite, browser: str, external: dict[str, str]) -> str:
    return Once(f"{invite.digest}:{browser}:{external.get('PROLIFIC_PID', '')}").digest


def unused_place(invite: Invite, browser: str, external: dict[str, str]) -> Member | None:
    """The place that this browser has just made by this shared link and never used, as the reply did not reach it."""
    made = Submission.objects.filter(digest=_start_digest(invite, browser, external)).values("member")
    recent = Member.objects.filter(pk__in=made, created__gt=timezone.now() - RETRY_WITHIN)
    member = recent.filter(position=0, consents=None, role=Role.ANNOTATOR, invites=None, user__is_active=True).first()
    return member if member and member.user and is_guest(member.user) else None


@transaction.atomic
def invite_redeem(
    invite: Invite, *, account: User | None = None, external: dict[str, str] | None = None, browser: str = ""
) -> User:
    """The user whom the link signs in, made if new. With an `account`, the link's place joins that account.

    `browser` is a secret of the visitor's browser, by which Start pressed twice takes one place.
    """
    external = external or {}
    if invite.study:
        # People who join together take turns, so that a limit holds and a Prolific id joins once.
        Study.objects.select_for_update(no_key=True).get(pk=invite.study.pk)
    locked = Invite.objects.select_for_update().filter(pk=invite.pk).first()
    if locked is None:
        raise LinkError("This link has been used or replaced.")
    known = participant(locked.study, external) if locked.study and locked.kind == Invite.Kind.SHARED else None
    unused = unused_place(locked, browser, external)
    invite_check(locked, returning=bool(known or unused))
    if locked.study is None:
        locked.delete()
        return locked.user or _first_admin()
    if known and known != unused:
        return _returning(known, external)
    member = locked.member or unused or _newcomer(locked, locked.study, external)
    if browser and locked.kind == Invite.Kind.SHARED:
        Submission.objects.update_or_create(
            digest=_start_digest(locked, browser, external), defaults={"member": member}
        )
    if account and not is_guest(account):
        member_move_to_account(member, account)
    assert member.user
    return member.user


def _newcomer(invite: Invite, study: Study, external: dict[str, str]) -> Member:
    member = member_add(study, user=guest_create(), role=invite.role)
    member.external, member.joined_by = external, invite
    if invite.kind == Invite.Kind.PERSONAL:
        invite.member, member.name = member, invite.name
    member.save(update_fields=["external", "joined_by", "name"])
    invite.uses += 1
    invite.save(update_fields=["member", "uses"])
    return member


def _returning(member: Member, external: dict[str, str]) -> User:
    """Many researchers know a participant's id, so only the same submission's id shows that it is them."""
    session = member.external.get("SESSION_ID")
    same = session and constant_time_compare(session, external.get("SESSION_ID", ""))
    if same and member.role == Role.ANNOTATOR and member.user and member.user.is_active and is_guest(member.user):
        return member.user
    raise LinkError(
        "Someone with this Prolific ID has already joined. Go on in the browser you started in, "
        "or use your personal link from its Account page."
    )


def _first_admin() -> User:
    """Never a script's account, whose tokens would end once a password was set."""
    admins = User.objects.filter(is_superuser=True, is_active=True)
    if admin := (admins.exclude(last_login=None) | admins.filter(tokens=None)).order_by("pk").first():
        return admin
    taken = User.objects.filter(username__iexact="admin").exists()
    return server_admin_create(f"admin-{secrets.token_hex(3)}" if taken else "admin")
