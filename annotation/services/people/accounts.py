"""Users. A guest lives in one study and comes in by a link; an account has a password, or runs the server.

No study's link ever signs in an account, and no guest joins a second study. So a link, whoever holds it, opens the
study that issued it and nothing else.
"""

import secrets

from axes.utils import reset as forget_sign_ins
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet

from annolect.errors import UserError
from annotation.models import Role
from annotation.models.people import Invite

NO_PASSWORD = Q(password__startswith=UNUSABLE_PASSWORD_PREFIX)


def is_guest(user: User) -> bool:
    return not (user.is_superuser or user.has_usable_password())


def guest_create(*, active: bool = True) -> User:
    # The colon is refused in the names that people choose.
    return User.objects.create_user(f"guest:{secrets.token_hex(12)}", is_active=active)


def guest_sign_out(user: User) -> None:
    """End all of a guest's sessions, which are tied to the random stand-in for their password."""
    if is_guest(user):
        user.set_unusable_password()
        user.save(update_fields=["password"])


def user_drop_if_unused(user: User) -> None:
    """Delete a guest or an account that serves no study and does not run the server."""
    if not (user.is_superuser or user.members.exists()):
        forget_sign_ins(username=user.username)
        user.delete()


def accounts() -> QuerySet[User]:
    return User.objects.filter(Q(is_superuser=True) | ~NO_PASSWORD).order_by("username")


def account_named(username: str) -> User:
    if user := accounts().filter(username=username).first():
        return user
    known = ", ".join(accounts().values_list("username", flat=True)[:20]) or "none yet"
    raise UserError(f"There is no account named {username!r}. The accounts are: {known}.")


def server_has_admin() -> bool:
    """Whether a server admin can sign in with a password."""
    return User.objects.filter(is_superuser=True, is_active=True).exclude(NO_PASSWORD).exists()


def may_have_password(user: User) -> bool:
    return not is_guest(user) or user.members.exclude(role=Role.ANNOTATOR).exists()


def _checked_username(username: str, user: User | None = None) -> str:
    username = User.normalize_username(username.strip())
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError:
        raise UserError("A username has up to 150 letters, digits and @ . + - _") from None
    if User.objects.filter(username__iexact=username).exclude(pk=user.pk if user else 0).exists():
        raise UserError(f"The username {username!r} is taken.")
    return username


@transaction.atomic
def server_admin_create(username: str) -> User:
    """A server admin with no password yet. They come in by a sign-in link."""
    return User.objects.create_superuser(_checked_username(username))


@transaction.atomic
def password_set(user: User, password: str, *, username: str | None = None) -> None:
    """Give the user a password. That ends their sessions, and their links no longer sign them in."""
    if not may_have_password(user):
        raise UserError("Passwords are for researchers and admins. Your personal link signs you in.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise UserError(" ".join(error.messages)) from None
    user.username = _checked_username(username or user.username, user)
    user.set_password(password)
    user.save(update_fields=["username", "password"])
    Invite.objects.filter(user=user).delete()
    forget_sign_ins(username=user.username)
