"""Turns the errors that a user can act on into plain pages."""

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from annolect.errors import UserError
from annotation.views.errors import problem


class ProblemMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, UserError):
            return problem(request, 400, "That did not work", str(exception))
        return None
