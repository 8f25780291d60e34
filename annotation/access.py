"""Who may do what. Pages and the API reach a study only through `member_for`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from annotation.models import Member, Study
from annotation.prepared import Param, Prepared
from annotation.services.people.members import NO_ROLE, member_add
from annotation.views.ops.errors import problem

View = Callable[..., HttpResponseBase]

SIGNED_OUT = (
    "You are signed out, so nothing was saved. Open your link or sign in, in another tab, then try again here. "
    "If the link no longer works, ask the person who invited you."
)
_MEMBER = Prepared(
    Member.objects.select_related("study").defer("queue").filter(user=Param("user"), study__name=Param("study"))
)


def member_for(user: User, study_name: str, role: str, *, reveals: bool = False) -> Member:
    """The user's place in the study, if it is at least `role`. The server's admins are admins of every study.

    `reveals` says that gold, predictions or others' answers are about to be shown: from then on they are not blind.
    """
    member = _MEMBER.first(user=user.pk, study=study_name)
    if member is None:
        if not user.is_superuser:
            raise Http404
        member = member_add(get_object_or_404(Study, name=study_name), user=user, role=NO_ROLE)
    if not member.may(role):
        raise PermissionDenied(f"This is for the study's {role}s.")
    if reveals and member.blind:
        member.blind = False
        member.save(update_fields=["blind"])
    return member


def public(view: View) -> View:
    """Marks a route as open to anyone. A test fails for any route that has no `rule`."""
    view.rule = "public"  # type: ignore[attr-defined]
    return view


def signed_in(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if request.user.is_authenticated:
            response = view(request, **kwargs)
            if response.status_code == 405 and request.method == "GET":
                response = problem(request, 405, "Nothing to show", "This address only receives a form.")
                response["Allow"] = "POST"
            # No copy may stay in a shared computer's cache, or come back stale through the Back button.
            response.headers.setdefault("Cache-Control", "private, no-store")
            return response
        # A redirect would drop what was sent, and say nothing of it.
        if request.headers.get("HX-Request") or request.method == "POST":
            return problem(request, 401, "Signed out", SIGNED_OUT)
        return redirect_to_login(request.get_full_path())

    guarded.rule = "signed-in"  # type: ignore[attr-defined]
    return guarded


def study_view(role: str, *, reveals: bool = False) -> Callable[[View], View]:
    """For routes under `s/<slug:study>/`: the view is called as `view(request, member, **other_parts)`."""

    def decorate(view: View) -> View:
        @signed_in
        @wraps(view)
        def guarded(request: HttpRequest, study: str, **kwargs: Any) -> HttpResponseBase:
            assert request.user.is_authenticated
            return view(request, member_for(request.user, study, role, reveals=reveals), **kwargs)

        guarded.rule = role  # type: ignore[attr-defined]
        guarded.reveals = reveals  # type: ignore[attr-defined]
        return guarded

    return decorate
