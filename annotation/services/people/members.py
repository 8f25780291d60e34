"""Adding people to a study."""

from itertools import count

from django.contrib.auth.models import User
from django.db import transaction

from annolect.errors import UserError
from annotation.models import Member, Role, Study
from annotation.models.people import FormerRole
from annotation.services.people.accounts import is_guest, user_drop_if_unused

NO_ROLE = ""  # of a server admin who opens a study that never invited them


@transaction.atomic
def member_add(study: Study, *, user: User, role: str = Role.ANNOTATOR, name: str = "") -> Member:
    """The user's place in the study, made if new, with the next free pseudonym."""
    # The lock makes people who join together take turns. `no_key` lets loads go on meanwhile.
    joined = Study.objects.select_for_update(no_key=True).get(pk=study.pk).joined
    if member := study.members.filter(user=user).first():
        return member
    study.joined = next(n for n in count(joined + 1) if not study.members.filter(pseudonym=f"rater-{n}").exists())
    study.save(update_fields=["joined"])
    member = study.members.create(
        user=user, role=role, name=name, pseudonym=f"rater-{study.joined}", held_until=study.hold_end()
    )
    if user.is_superuser:
        member_raise_to_admin(member)
    return member


def member_raise_to_admin(member: Member) -> None:
    """Make a server admin an admin of this study, for as long as they are a server admin."""
    if member.role != Role.ADMIN:
        FormerRole.objects.update_or_create(member=member, defaults={"role": member.role})
        member.role = Role.ADMIN
        member.save(update_fields=["role"])


@transaction.atomic
def member_move_to_account(member: Member, account: User) -> None:
    """Move a guest's place, with its answers, into an account. The guest's link, sessions and tokens end."""
    Study.objects.select_for_update(no_key=True).get(pk=member.study_id)
    guest, current = member.user, User.objects.filter(members=member).first()
    if current == account:
        return
    if guest is None or current != guest or not is_guest(guest):
        raise UserError(f"{member} was revoked, or has joined another account.")
    if account.members.filter(study=member.study).exists():
        raise UserError(f"{account.username} already has a place in {member.study}, and can have only one.")
    member.user = account
    member.save(update_fields=["user"])
    if account.is_superuser:
        member_raise_to_admin(member)
    user_drop_if_unused(guest)
