"""Making, finding and revoking API tokens. A token has no rights of its own: each request is judged as its owner's."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annolect.errors import UserError
from annotation.models.tokens import Token
from annotation.services.people.invites import MAX_DAYS, token_digest
from annotation.services.people.once import ALWAYS_NEW, Once

PREFIX = "annolect_"  # so that a scanner for secrets can tell one
DAYS = 365
MAX_NAME = 100
MAX_TOKENS = 50
USE_NOTED_EVERY = timedelta(minutes=10)  # so that reading does not wait for the database's write lock


@transaction.atomic
def token_create(user: User, name: str = "", days: int = DAYS, *, once: Once = ALWAYS_NEW) -> str:
    """Returns the token itself, which is stored nowhere. A form that is sent again gets the same token."""
    secret = PREFIX + once.secret(32)
    once.record()
    if once.repeated:
        if not any(token.status == "active" for token in tokens_of(user).filter(digest=token_digest(secret))):
            raise UserError("The token that this form made has ended. You can make another.")
        return secret
    if not user.is_active:
        raise UserError("That person's access was revoked. Give them a new link first.")
    if len(name) > MAX_NAME or not name.isprintable():
        raise UserError(f"A token's name has up to {MAX_NAME} printable characters.")
    if not 1 <= days <= MAX_DAYS:
        raise UserError(f"A token lasts from 1 to {MAX_DAYS:,} days.")
    if user.tokens.count() >= MAX_TOKENS:
        raise UserError(f"One person has up to {MAX_TOKENS} tokens. Revoke one first.")
    expires = timezone.now() + timedelta(days=days)
    user.tokens.create(
        name=name, digest=token_digest(secret), session_hash=user.get_session_auth_hash(), expires=expires
    )
    return secret


def token_use(secret: str) -> Token | None:
    """The token, if it is active."""
    token, now = Token.objects.select_related("user").filter(digest=token_digest(secret)).first(), timezone.now()
    if token is None or token.status != "active":
        return None
    if token.used is None or now - token.used > USE_NOTED_EVERY:
        token.used = now
        Token.objects.filter(pk=token.pk).update(used=now)
    return token


def tokens_of(user: User | None = None) -> QuerySet[Token]:
    """The user's tokens, or everyone's."""
    return (user.tokens if user else Token.objects).select_related("user").order_by("pk")


def token_revoke(user: User | None, number: int) -> None:
    """One of the user's tokens; without a user, anyone's."""
    if not tokens_of(user).filter(pk=number).delete()[0]:
        raise UserError(f"There is no token number {number}.")
