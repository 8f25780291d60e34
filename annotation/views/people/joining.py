"""The page behind every link. Only a POST uses a link, so a mail scanner's visit changes nothing."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotation.access import public
from annotation.browsers import other_seats, sign_in
from annotation.models import Member, Study
from annotation.models.people import Invite
from annotation.services.people.accounts import is_guest
from annotation.services.people.joining import (
    LinkError,
    invite_check,
    invite_find,
    invite_redeem,
    participant,
    prolific_ids,
)
from annotation.throttle import Throttle, too_many

GUESSES = Throttle("unknown-links", 30)
JOINS = Throttle("joins", 300)
UNKNOWN = "This link is not known here. It may be cut short, used up, or replaced by a newer one."


@public
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    response = _respond(request, token)
    # Not `no-referrer`: browsers would then send `Origin: null`, which fails the CSRF check.
    response["Referrer-Policy"] = "strict-origin"
    response["X-Robots-Tag"] = "noindex"
    return response


def _respond(request: HttpRequest, token: str) -> HttpResponse:
    if GUESSES.reached(request):
        return too_many(request)
    invite = invite_find(token)
    if invite is None:
        GUESSES.count(request)
        return render(request, "people/closed.html", {"reason": UNKNOWN}, status=404)
    external = prolific_ids(request.GET)
    if invite.study and _already_in(request, invite, invite.study, external):
        return redirect(invite.study.url + ("work/" if invite.kind == Invite.Kind.SHARED else ""))
    try:
        return _enter(request, invite, external) if request.method == "POST" else _offer(request, invite, external)
    except LinkError as error:
        return render(request, "people/closed.html", {"reason": str(error)}, status=410)


def _already_in(request: HttpRequest, invite: Invite, study: Study, external: dict[str, str]) -> bool:
    """Whether this browser holds the place that the link stands for. If so, it is now signed in to that place."""
    if not request.user.is_authenticated:
        return False

    def meant(seat: Member) -> bool:
        if invite.kind == Invite.Kind.PERSONAL:
            return seat == invite.member
        return seat.study == study and (not external or seat == participant(study, external))

    seat = next(filter(meant, [*request.user.members.filter(study=study), *other_seats(request)]), None)
    if seat and seat.user and seat.user != request.user:
        sign_in(request, seat.user)
    return seat is not None


def _offer(request: HttpRequest, invite: Invite, external: dict[str, str]) -> HttpResponse:
    invite_check(invite, returning=bool(invite.study and participant(invite.study, external)))
    context: dict[str, object] = {"invite": invite, "study": invite.study, "account": None, "current": None}
    if request.user.is_authenticated and invite.study:
        context["current"] = request.user.members.filter(study=invite.study).first()
        context["account"] = None if is_guest(request.user) else request.user
    return render(request, "people/join.html", context)


def _enter(request: HttpRequest, invite: Invite, external: dict[str, str]) -> HttpResponse:
    if JOINS.reached(request):
        return too_many(request)
    JOINS.count(request)
    account = request.user if request.user.is_authenticated and request.POST.get("as") == "account" else None
    sign_in(request, invite_redeem(invite, account=account, external=external))
    if invite.study:
        return redirect(invite.study.url)
    request.session["may_reset"] = True
    return redirect("account" if invite.user else "home")
