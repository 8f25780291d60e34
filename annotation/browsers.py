"""Who a browser is signed in as.

A guest belongs to one study, but one browser may take part in several. Its session therefore holds at most one account
and any number of guests, and a request acts as whichever of them has a place in the study that its address names.
"""

from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.auth.models import AnonymousUser, User
from django.db.models import F
from django.http import HttpRequest
from django.middleware.csrf import rotate_token
from django.utils.crypto import constant_time_compare
from django.utils.functional import SimpleLazyObject

from annotation.models import Member
from annotation.services.people.accounts import is_guest

# In the session, beside Django's own user: the session hash of each further guest, by user id.
GUESTS = "guests"


class UserMiddleware(AuthenticationMiddleware):
    def process_request(self, request: HttpRequest) -> None:
        super().process_request(request)
        request.user = SimpleLazyObject(lambda: _acting_user(request))  # type: ignore[assignment]


def _acting_user(request: HttpRequest) -> User | AnonymousUser:
    if not request.session.get(GUESTS):
        return auth.get_user(request)
    # Not through `get_user`, which would end the whole session once one study had signed its guest out.
    parts = request.resolver_match.kwargs if request.resolver_match else {}
    study, held = parts.get("study") or request.GET.get("study"), _held(request)
    in_study = [user for user in held if study and user.study_name == study]
    return next(iter(in_study or held), AnonymousUser())


def _held(request: HttpRequest) -> list[Any]:
    """The users whose sessions still last, Django's own first. Each comes once per place, with its `study_name`."""
    session = request.session
    own = {session[auth.SESSION_KEY]: session[auth.HASH_SESSION_KEY]} if auth.SESSION_KEY in session else {}
    hashes = own | session.get(GUESTS, {})
    users = User.objects.filter(pk__in=list(hashes), is_active=True).annotate(study_name=F("members__study__name"))
    lasting = [user for user in users if constant_time_compare(user.get_session_auth_hash(), hashes[str(user.pk)])]
    return sorted(lasting, key=lambda user: list(hashes).index(str(user.pk)))


def user_of(request: HttpRequest) -> User:
    """The user of a view that only signed-in people reach."""
    assert request.user.is_authenticated
    return request.user


def held_users(request: HttpRequest) -> list[User]:
    return list(dict.fromkeys(_held(request)))


def held_account(request: HttpRequest) -> User | None:
    return next((user for user in held_users(request) if not is_guest(user)), None)


def held_places(request: HttpRequest) -> list[Member]:
    """Every place that the browser holds. Of two in one study, it acts as the first."""
    order = [user.pk for user in held_users(request)]
    places = Member.objects.select_related("study", "user").filter(user__in=order).order_by("pk")
    return sorted(places, key=lambda place: order.index(place.user_id or 0))


def guest_places(request: HttpRequest) -> list[Member]:
    """The places that the browser acts in as a guest."""
    acting = {place.study_id: place for place in reversed(held_places(request))}
    return [place for place in acting.values() if place.user and is_guest(place.user)]


def sign_in(request: HttpRequest, user: User) -> None:
    """Add the user to the browser. An earlier account leaves it, as does a guest in one of the user's studies:
    that is a second person at this computer, who must not reach the first.
    """
    held = held_users(request)
    others = [other for other in held if other != user]
    guests = [guest for guest in others if is_guest(guest) and not _share_a_study(user, guest)]
    # While nobody leaves and no account arrives, the pages that are open in other tabs must go on working.
    goes_on = guests == others and (is_guest(user) or user in held)
    csrf_secret = request.META.get("CSRF_COOKIE")
    if goes_on:
        for key in (auth.SESSION_KEY, "may_reset"):
            request.session.pop(key, None)
    else:
        request.session.flush()
    auth.login(request, user, backend=settings.AUTHENTICATION_BACKENDS[-1])
    request.session[GUESTS] = {str(guest.pk): guest.get_session_auth_hash() for guest in guests}
    if goes_on and csrf_secret:
        request.META["CSRF_COOKIE"] = csrf_secret


def _share_a_study(user: User, guest: User) -> bool:
    return user.is_superuser or guest.members.filter(study__members__user=user).exists()


def stay_signed_in(request: HttpRequest, user: User) -> None:
    """Keep one of the browser's users signed in after this request has ended their sessions.

    The cookie stays the same, so this holds even if the response never arrives.
    """
    key, session = str(user.pk), request.session
    if session.get(auth.SESSION_KEY) == key:
        session[auth.HASH_SESSION_KEY] = user.get_session_auth_hash()
    else:
        session[GUESTS] = session.get(GUESTS, {}) | {key: user.get_session_auth_hash()}
    session.save()


def sign_out(request: HttpRequest) -> None:
    auth.logout(request)
    rotate_token(request)  # so that nothing of this person's is taken for the next person's


def browser_key(request: HttpRequest) -> str:
    """A secret that tells this browser from others before it has a session."""
    return request.META.get("CSRF_COOKIE", "")
