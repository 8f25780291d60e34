"""The token's owner."""

from datetime import datetime
from typing import Any, Literal

from django.shortcuts import get_object_or_404

from annotation.api.framework.operations import ANYONE, Call, operation
from annotation.api.framework.shapes import shape, via
from annotation.services.people.accounts import is_guest
from annotation.services.people.tokens import token_revoke, tokens_of

Token = shape(
    "Token",
    id=int,
    name=str,
    status=Literal["active", "expired", "ended"],
    created=datetime,
    expires=datetime,
    used=datetime | None,
)
Me = shape(
    "Me",
    username=str | None,
    server_admin=bool,
    token=via("token.pk", int),
    tokens=Token(many=True),
)


@operation(ANYONE, Me)
def me(call: Call) -> dict[str, Any]:
    """Show your account and its tokens

    `token` is the id of the one that you sent. No token can make another.
    """
    user = call.user
    username = None if is_guest(user) else user.username
    return {
        "username": username,
        "server_admin": user.is_superuser,
        "token": call.request.auth,
        "tokens": tokens_of(user),
    }


@operation(ANYONE)
def revoke_token(call: Call, id: int) -> None:
    """Revoke one of your tokens"""
    token_revoke(call.user, get_object_or_404(tokens_of(call.user), pk=id).pk)
