"""Coming in by a link."""

import re
import secrets
from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.crypto import constant_time_compare

from annolect.errors import UserError
from annotation.models import Member, Role, Study
from annotation.models.people import Invite
from annotation.services.people.accounts import guest_create, is_guest, server_admin_create, server_has_admin
from annotation.services.people.invites import token_digest
from annotation.services.people.members import member_add

PROLIFIC_IDS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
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


@transaction.atomic
def invite_redeem(invite: Invite, *, account: User | None = None, external: dict[str, str] | None = None) -> User:
    """The user whom the link signs in, made if new. A newcomer who is signed in to an `account` joins with it."""
    if invite.study:
        # People who join together take turns, so that a limit holds and a Prolific id joins once.
        Study.objects.select_for_update(no_key=True).get(pk=invite.study.pk)
    locked = Invite.objects.select_for_update().filter(pk=invite.pk).first()
    if locked is None:
        raise LinkError("This link has been used or replaced.")
    known = participant(locked.study, external or {}) if locked.study and locked.kind == Invite.Kind.SHARED else None
    invite_check(locked, returning=known is not None)
    if locked.study is None:
        locked.delete()
        return locked.user or _first_admin()
    if known:
        return _returning(known, external or {})
    if locked.member and locked.member.user:
        return locked.member.user
    return _newcomer(locked, locked.study, account, external or {})


def _newcomer(invite: Invite, study: Study, account: User | None, external: dict[str, str]) -> User:
    if account is None or is_guest(account) or study.members.filter(user=account).exists():
        account = guest_create()
    member = member_add(study, user=account, role=Role.ADMIN if account.is_superuser else invite.role)
    member.external = external
    if invite.kind == Invite.Kind.PERSONAL:
        invite.member, member.name = member, invite.name
    member.save(update_fields=["external", "name"])
    invite.uses += 1
    invite.save(update_fields=["member", "uses"])
    return account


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
