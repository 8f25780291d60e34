"""Error pages, in plain words."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

# The same words for a study that exists and one that does not.
NOT_FOUND = "There is nothing here, or it belongs to a study that you are not in."


def problem(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    """The problem as JSON for the API, a bare sentence for htmx to show in place, or a page."""
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status)
    if request.headers.get("HX-Request"):
        return HttpResponse(detail, status=status, content_type="text/plain; charset=utf-8")
    # Rendered without the request, so that the page needs no database.
    return HttpResponse(render_to_string("ops/problem.html", {"title": title, "detail": detail}), status=status)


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
    return problem(request, 403, "The page is out of date", "Reload the page and try again. Cookies must be on.")
