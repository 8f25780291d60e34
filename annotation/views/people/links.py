"""Giving new links their address, and showing them."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.models import Member
from annotation.services.people.address import address


def own_origin(request: HttpRequest) -> str:
    """Where the request's sender reaches the server."""
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"


def link_origin(request: HttpRequest) -> str:
    """Where others reach it. The sender may sit at the server, which also listens on the network."""
    origin = own_origin(request)
    return address() if _is_local(origin) and not _is_local(address()) else origin


def _is_local(origin: str) -> bool:
    return origin.partition("//")[2].startswith(("127.", "localhost", "[::1]"))


def show_links(
    request: HttpRequest,
    title: str,
    note: str,
    named: list[tuple[str, str]],
    *,
    back: str,
    member: Member | None = None,
) -> HttpResponse:
    """New links, in the answer to the POST that made them: they are stored nowhere, so no redirect could show them."""
    origin = link_origin(request)
    links = [(name, origin + path) for name, path in named]
    context = {"member": member, "title": title, "note": note, "links": links, "back": back, "local": _is_local(origin)}
    return render(request, "people/links.html", context)
