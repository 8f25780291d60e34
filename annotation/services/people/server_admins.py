"""Making someone a server admin, and undoing it."""

from django.contrib.auth.models import User
from django.db import transaction

from annolect.errors import UserError
from annotation.models.people import FormerRole, Invite
from annotation.services.people.accounts import is_guest
from annotation.services.people.members import member_raise_to_admin
from annotation.services.people.membership import member_return_to_role


@transaction.atomic
def server_admin_set(user: User, admin: bool) -> None:
    """A server admin is an admin of every study. Afterwards they have only the roles that the studies gave them."""
    admins = list(User.objects.select_for_update().filter(is_superuser=True).order_by("pk"))
    if is_guest(user):
        raise UserError("Only someone with an account can be a server admin.")
    if not admin and not any(other != user and other.has_usable_password() for other in admins):
        raise UserError("The server needs an admin with a password. Make someone else one first.")
    if not admin and not user.has_usable_password():
        raise UserError(f"{user.username} must set a password first, or they would have no way in.")
    if user.is_superuser and not admin:
        Invite.objects.filter(kind=Invite.Kind.SIGN_IN).delete()  # any of them may be one that they made
    user.is_superuser = admin
    user.save(update_fields=["is_superuser"])
    if admin:
        for member in user.members.all():
            member_raise_to_admin(member)
        return
    for former in FormerRole.objects.filter(member__user=user).select_related("member__study"):
        member_return_to_role(former.member, former.role)
        former.delete()


def standing_in_words(user: User) -> str:
    """What the account may do now, to tell whoever has just changed it."""
    if user.is_superuser:
        return f"{user.username} is now a server admin."
    places = user.members.order_by("study__name").values_list("role", "study__name")
    roles = ", ".join(f"{role} in {study}" for role, study in places)
    return f"{user.username} is not a server admin. " + (f"They remain {roles}." if roles else "They are in no study.")
