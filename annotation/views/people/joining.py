"""The page behind every link. Only a POST uses a link, so a mail scanner's visit changes nothing."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotation import browsers
from annotation.access import public
from annotation.models import Member
from annotation.models.people import Invite
from annotation.services.people.joining import (
    LinkError,
    invite_check,
    invite_find,
    invite_redeem,
    participant,
    prolific_ids,
    unused_place,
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
    places = [place for place in browsers.held_places(request) if place.study == invite.study]
    own = _place_meant(invite, places, external)
    if own and own.user and not _may_add_to_account(request, invite, places):
        if own != places[0]:
            browsers.sign_in(request, own.user)
        return redirect(own.study.url + ("work/" if invite.kind == Invite.Kind.SHARED else ""))
    try:
        if request.method == "POST":
            return _enter(request, invite, external)
        return _offer(request, invite, places, external)
    except LinkError as error:
        return render(request, "people/closed.html", _turned_away(invite, external, error), status=410)


def _turned_away(invite: Invite, external: dict[str, str], error: LinkError) -> dict[str, object]:
    """A Prolific participant who never got in is told how to give the study back."""
    newcomer = bool(invite.study and external and not participant(invite.study, external))
    code = invite.study.full_code if invite.study and newcomer else ""
    return {"reason": str(error), "prolific": bool(external), "newcomer": newcomer, "code": code}


def _place_meant(invite: Invite, places: list[Member], external: dict[str, str]) -> Member | None:
    """Which of the browser's places in the link's study the link stands for."""
    if invite.kind == Invite.Kind.PERSONAL:
        return next((place for place in places if place == invite.member), None)
    return next((place for place in places if not external or place == participant(place.study, external)), None)


def _may_add_to_account(request: HttpRequest, invite: Invite, places: list[Member]) -> bool:
    """Whether the browser holds a personal link's place as a guest, beside an account that could take it over."""
    account = browsers.held_account(request)
    in_account = any(place.user == account for place in places)
    return bool(account and not in_account and invite.member and invite.status == "open")


def _offer(request: HttpRequest, invite: Invite, places: list[Member], external: dict[str, str]) -> HttpResponse:
    known = invite.study and participant(invite.study, external)
    invite_check(invite, returning=bool(known or unused_place(invite, browsers.browser_key(request), external)))
    context = {
        "invite": invite,
        "study": invite.study,
        "account": browsers.held_account(request),
        "current": places[0] if places else None,
    }
    return render(request, "people/join.html", context)


def _enter(request: HttpRequest, invite: Invite, external: dict[str, str]) -> HttpResponse:
    if JOINS.reached(request):
        return too_many(request)
    JOINS.count(request)
    account = browsers.held_account(request) if request.POST.get("as") == "account" else None
    user = invite_redeem(invite, account=account, external=external, browser=browsers.browser_key(request))
    browsers.sign_in(request, user)
    if invite.study:
        return redirect(invite.study.url)
    request.session["may_reset"] = True
    return redirect("account" if invite.user else "home")
