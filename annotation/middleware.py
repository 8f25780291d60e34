"""What surrounds every view: the client's real address, the size of the request, and errors in plain words."""

import logging
from collections.abc import Callable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.defaultfilters import filesizeformat
from django.utils.deprecation import MiddlewareMixin

from annolect.bodies import stated_length
from annolect.errors import UserError
from annolect.faults import fault_in, fault_line
from annotation.models import Member, Role
from annotation.views.ops.errors import problem

Handler = Callable[[HttpRequest], HttpResponseBase]

FORM_BYTES = 2**20
FILE_BYTES = 4 * 2**30
# By route name. Each view then applies the exact limit of its kind of file.
UPLOAD_BYTES = {
    "batches": FILE_BYTES,
    "kb-upload": FILE_BYTES,
    "analysis_tables": FILE_BYTES,
    "aid-sheets": 100 * 2**20,
    "settings": 100 * 2**20,
}
RETRY_SECONDS = 5
logger = logging.getLogger(__name__)


def behind_proxy(get_response: Handler) -> Handler:
    """Takes the client's address and scheme from a trusted proxy's headers, and from nobody else's."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        meta = request.META
        # A Unix socket has no address, and only this machine can reach it.
        if not meta.get("REMOTE_ADDR") or _is_proxy(meta["REMOTE_ADDR"]):
            # Each proxy adds its own client at the end. Whatever comes before the last stranger is their own claim.
            for hop in reversed(meta.get("HTTP_X_FORWARDED_FOR", "").replace(",", " ").split()):
                if _parsed(hop):
                    meta["REMOTE_ADDR"] = hop
                if not _is_proxy(hop):
                    break
            if meta.get("HTTP_X_FORWARDED_PROTO") == "https":
                meta["wsgi.url_scheme"] = "https"
        elif "HTTP_X_FORWARDED_PROTO" in meta:
            _tell_of_proxy(meta["REMOTE_ADDR"])
        return get_response(request)

    return middleware


@lru_cache(maxsize=256)
def _tell_of_proxy(address: str) -> None:
    logger.warning(
        "%s sends a proxy's headers, which are ignored. If it is yours, add it to ANNOLECT_PROXIES.", address
    )


def _parsed(address: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(address.removeprefix("::ffff:"))
    except ValueError:
        return None


def _is_proxy(address: str) -> bool:
    parsed = _parsed(address)
    return bool(parsed and any(parsed in network for network in settings.TRUSTED_PROXIES))


class BodyLimitMiddleware(MiddlewareMixin):
    """Refuses a request that is too large before any of it is read, and one that is cut short before its view runs.

    It goes before the CSRF check, which reads the whole body.
    """

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        if not request.META.get("CONTENT_LENGTH") and "HTTP_TRANSFER_ENCODING" in request.META:
            # Django would take the body for empty.
            return problem(request, 411, "That did not work", "The request must state its Content-Length.")
        if not (length := stated_length(request.META)):
            return None
        try:
            if length <= FORM_BYTES:
                request.body  # noqa: B018  Also for a view that would not look at it.
                return None
            limit = _limit(request, kwargs.get("study"))
            if length > (limit + FORM_BYTES if limit > FORM_BYTES else limit):  # an upload has form fields too
                return problem(request, 413, "Too large", f"At most {filesizeformat(limit)} can be sent here.")
            if not getattr(view, "csrf_exempt", False):
                request.FILES  # noqa: B018  Read here, so that a full disk is told in plain words.
        except Exception as error:
            if response := _explained(request, error):
                return response
            raise
        return None


def _limit(request: HttpRequest, study: str | None) -> int:
    assert request.resolver_match
    if request.path.startswith("/api/"):
        # The API checks the token and the role before it reads anything.
        return FILE_BYTES if request.content_type == "multipart/form-data" else 100 * 2**20
    if (limit := UPLOAD_BYTES.get(request.resolver_match.url_name or "")) and request.user.is_authenticated:
        staff = Member.objects.filter(user=request.user, study__name=study).exclude(role=Role.ANNOTATOR)
        if request.user.is_superuser or staff.exists():
            return limit
    return FORM_BYTES


class ProblemMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return _explained(request, exception)


def _explained(request: HttpRequest, error: Exception) -> HttpResponse | None:
    if isinstance(error, UserError):
        return problem(request, error.status, "That did not work", str(error))
    return _unavailable(request, error)


def _unavailable(request: HttpRequest, error: Exception) -> HttpResponse | None:
    """A 503 for a fault of the machine. The annotation page shows its text, and sends the answer again."""
    if not (fault := fault_in(error)):
        return None
    logger.error("%s %s: %s", request.method, request.path, fault_line(error))
    if request.path.startswith("/api/"):
        response: HttpResponse = JsonResponse({"detail": fault[0]}, status=503)
    else:
        response = HttpResponse(fault[0], status=503, content_type="text/plain; charset=utf-8")
    response["Retry-After"], response["Cache-Control"] = RETRY_SECONDS, "no-store"
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response
