"""Django REST framework's hooks: tokens, JSON, throttling and errors."""

from collections.abc import Iterator
from typing import IO, Any

import orjson
from django.contrib.auth.models import User
from django.http import Http404
from rest_framework import authentication, exceptions, negotiation, parsers, renderers, throttling
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annolect.errors import UserError
from annotation.models.tokens import Token
from annotation.services.people.tokens import token_use
from annotation.views.ops.errors import NOT_FOUND


class BearerToken(authentication.TokenAuthentication):
    """The only way in. Cookies count for nothing here, so no other site can make a browser call the API."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        if token := token_use(key):
            return token.user, token
        raise exceptions.AuthenticationFailed("This token is unknown, expired or revoked.")


class HeavyThrottle(throttling.UserRateThrottle):
    """For operations that read a whole study."""

    scope = "heavy"


class JsonParser(parsers.BaseParser):
    """orjson refuses what no database would store, such as NaN and half a surrogate pair, and endless nesting."""

    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            return orjson.loads(stream.read())
        except orjson.JSONDecodeError as error:
            raise exceptions.ParseError(f"The body is not valid JSON: {error}.") from None


class JsonRenderer(renderers.JSONRenderer):
    """With a final line break. Not by orjson: PostgreSQL gives 3e23 back as a whole number too long for that."""

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else super().render(data) + b"\n"


class AnyAccept(negotiation.DefaultContentNegotiation):
    """A file's format is a parameter, and all else is JSON, whatever the client says that it accepts."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every refusal is `{"detail": one message}`. One about particular inputs also has `errors`, by field."""
    if isinstance(error, UserError):
        return Response({"detail": str(error)}, error.status)
    if isinstance(error, exceptions.ValidationError):
        errors = dict(_by_field(error.detail))
        detail = " ".join(text if field == "__all__" else f"{field}: {text}" for field, text in errors.items())
        return Response({"detail": detail, "errors": errors}, 400)
    if isinstance(error, Http404):
        error = exceptions.NotFound(NOT_FOUND)
    return exception_handler(error, context)


def _by_field(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for key, inner in list(detail.items())[:20]:
            yield from _by_field(inner, (*path, str(key)))
    else:
        yield ".".join(path) or "__all__", " ".join(map(str, detail))
