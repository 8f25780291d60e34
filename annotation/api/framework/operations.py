"""What surrounds each operation: the token, the role, the throttle, the input and the shape of the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpResponseBase
from django.template.defaultfilters import filesizeformat
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.throttling import BaseThrottle, UserRateThrottle
from rest_framework.views import APIView

from annotation.access import member_for
from annotation.api.framework.inputs import inputs
from annotation.api.framework.plumbing import AnyAccept, BearerToken, HeavyThrottle, JsonParser, JsonRenderer
from annotation.api.framework.shapes import Shape
from annotation.middleware import FORM_BYTES
from annotation.models import Member, Study

ANYONE, SERVER_ADMIN = "signed-in", "server admin"  # the rules of operations that are about no one study
NOTHING = inputs("Nothing")


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]  # called with the `Call`, and the parts of the path after the study
    rule: str
    returns: Shape | None = None
    takes: Shape = NOTHING  # the query of a GET; otherwise the body
    reveals: bool = False  # see `member_for`
    status: int = 200
    files: Sequence[str] = ()  # the media types of a function that returns a file
    heavy: bool = False
    most_bytes: int = FORM_BYTES

    @property
    def multipart(self) -> bool:
        return not {"file", "archive"}.isdisjoint(self.takes._declared_fields)


def operation(rule: str, returns: Shape | None = None, **options: Any) -> Callable[[Callable[..., Any]], Operation]:
    """`rule` is the least role, ANYONE or SERVER_ADMIN. The function's docstring goes into the OpenAPI schema."""
    options.setdefault("status", 200 if returns or "files" in options else 204)
    return lambda function: Operation(function, rule, returns, **options)


class Call(APIView):
    """One request to one route."""

    authentication_classes = [BearerToken]
    permission_classes = [IsAuthenticated]
    renderer_classes = [JsonRenderer]
    content_negotiation_class = AnyAccept

    operations: Mapping[str, Operation] = {}
    user: User
    member: Member
    study: Study
    given: dict[str, Any]

    @property
    def operation(self) -> Operation | None:
        return self.operations.get(self.request.method or "")

    def get_throttles(self) -> list[BaseThrottle]:
        return [HeavyThrottle() if self.operation and self.operation.heavy else UserRateThrottle()]

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        response["Cache-Control"] = "private, no-store"
        return super().finalize_response(request, response, *args, **kwargs)

    def handle(self, request: Request, study: str = "", **parts: Any) -> HttpResponseBase:
        asked = self.operation
        assert asked
        # Nothing of the body is read before the role is known.
        self._admit(asked, study)
        if int(request.META.get("CONTENT_LENGTH") or 0) > asked.most_bytes:
            return Response({"detail": f"At most {filesizeformat(asked.most_bytes)} can be sent here."}, 413)
        self.given = self._read(asked)
        result = asked.function(self, **parts)
        if asked.files:
            return result
        return Response(asked.returns(result).data if asked.returns else None, asked.status)

    get = post = put = patch = delete = handle

    def _admit(self, asked: Operation, study: str) -> None:
        assert self.request.user.is_authenticated
        self.user = self.request.user
        if asked.rule == SERVER_ADMIN and not self.user.is_superuser:
            raise PermissionDenied("This is for the server's admins.")
        if asked.rule not in (ANYONE, SERVER_ADMIN):
            self.member = member_for(self.user, study, asked.rule, reveals=asked.reveals)
            self.study = self.member.study

    def _read(self, asked: Operation) -> dict[str, Any]:
        request = self.request
        request.parsers = [MultiPartParser() if asked.multipart else JsonParser()]
        if request.method != "GET":
            NOTHING(data=request.query_params).is_valid(raise_exception=True)
        serializer = asked.takes(data=request.query_params if request.method == "GET" else request.data)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data
