"""Error pages, in plain words."""

from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme

# The same words for a study that exists and one that does not.
NOT_FOUND = "There is nothing here, or it belongs to a study that you are not in."


def problem(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    """The problem as JSON for the API, a bare sentence for htmx to show in place, or a page."""
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status)
    if request.headers.get("HX-Request"):
        return HttpResponse(detail, status=status, content_type="text/plain; charset=utf-8")
    parts = request.resolver_match.kwargs if request.resolver_match else {}
    context = {
        "title": title,
        "detail": detail,
        "back": came_from(request),
        "study": parts.get("study") if status not in (401, 404) else None,
        "signed_out": status == 401,
    }
    # Rendered without the request, so that the page needs no database.
    return HttpResponse(render_to_string("ops/problem.html", context), status=status)


def came_from(request: HttpRequest) -> str:
    """The path and query of the page of this site that led to the request, or "" if there is none."""
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, request.headers.get("Host")):
        return ""
    path = urlsplit(referrer)._replace(scheme="", netloc="").geturl()
    return path if path.startswith("/") and url_has_allowed_host_and_scheme(path, None) else ""


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request was malformed, too large, or sent to an address that this server does not answer to."
    return problem(request, 400, "That did not work", detail)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, 403, "Not open to you", str(exception) or "Your role does not allow this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, 404, "Not found", NOT_FOUND)


def server_error(request: HttpRequest) -> HttpResponse:
    return problem(request, 500, "Something broke", "The server hit a fault and logged it. Saved work is safe.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = "Nothing was saved. Load the page again and try once more. Cookies must be on."
    return problem(request, 403, "The page is out of date", detail)
