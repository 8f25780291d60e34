"""Who a browser is signed in as.

A guest belongs to one study, but one browser may take part in several. Its session remembers the other guests it has
been, so that opening a second study's link does not cost the way back to the first.
"""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest

from annotation.models import Member
from annotation.services.people.accounts import is_guest


def user_of(request: HttpRequest) -> User:
    """The user of a view that only signed-in people reach."""
    assert request.user.is_authenticated
    return request.user


def other_seats(request: HttpRequest) -> list[Member]:
    """The places of the other guests that this browser has been, while their sessions last."""
    hashes = request.session.get("guests", {})
    members = Member.objects.select_related("study", "user").filter(user__in=list(hashes), user__is_active=True)
    return [seat for seat in members if seat.user and seat.user.get_session_auth_hash() == hashes[str(seat.user.pk)]]


def sign_in(request: HttpRequest, user: User) -> None:
    guests = [seat.user for seat in other_seats(request) if seat.user]
    if request.user.is_authenticated and is_guest(request.user):
        guests.append(request.user)
    # Someone new in the same study is a second person at this computer, who must not reach the first.
    rivals = set(User.objects.filter(pk__in=[g.pk for g in guests], members__study__members__user=user))
    login(request, user, backend=settings.AUTHENTICATION_BACKENDS[-1])
    request.session["guests"] = {str(g.pk): g.get_session_auth_hash() for g in guests if g not in rivals}
