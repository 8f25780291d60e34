"""Making new links once, giving them their address, and showing them."""

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.browsers import stay_signed_in
from annotation.models import Member
from annotation.services.people.address import address
from annotation.services.people.invites import link_statuses, member_link
from annotation.services.people.once import Once


def own_origin(request: HttpRequest) -> str:
    """Where the request's sender reaches the server."""
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"


def link_origin(request: HttpRequest) -> str:
    """Where others reach it. The sender may sit at the server, which also listens on the network."""
    origin = own_origin(request)
    return address() if _is_local(origin) and not _is_local(address()) else origin


def _is_local(origin: str) -> bool:
    return origin.partition("//")[2].startswith(("127.", "localhost", "[::1]"))


def submission(request: HttpRequest) -> Once:
    """The form that was sent. Django masks the CSRF token afresh for each page, so only a repeat has the same one."""
    if "csrfmiddlewaretoken" not in request.POST:
        return Once()
    return Once(f"{request.user.pk}:{request.get_full_path()}:{request.POST.urlencode()}")


@transaction.atomic
def new_member_link(request: HttpRequest, person: Member, once: Once, issuer: Member | None = None) -> str:
    """A new link signs its owner out everywhere, except in the browser where they ask for it themselves."""
    path = member_link(person, issuer=issuer, once=once)
    if person.user and person.user == request.user:
        stay_signed_in(request, person.user)
    return path


def show_links(
    request: HttpRequest,
    title: str,
    note: str,
    named: list[tuple[str, str]],
    *,
    once: Once,
    back: str,
    member: Member | None = None,
) -> HttpResponse:
    """New links, in the answer to the POST that made them: they are stored nowhere, so no redirect could show them."""
    origin, statuses = link_origin(request), link_statuses([path for _, path in named])
    context = {
        "member": member,
        "title": title,
        "note": note,
        "links": [(name, origin + path, status) for (name, path), status in zip(named, statuses, strict=True)],
        "repeated": once.repeated,
        "back": back,
        "local": _is_local(origin),
    }
    return render(request, "people/links.html", context)
