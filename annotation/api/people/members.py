"""A study's people and links."""

from datetime import datetime
from typing import Any, Literal

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.api.framework.inputs import inputs, text
from annotation.api.framework.operations import Call, operation
from annotation.api.framework.paging import PAGE, page, page_of
from annotation.api.framework.shapes import shape, via
from annotation.forms.people.links import LinkForm, PersonalLinksForm, SharedLinkForm
from annotation.models import Member, Role
from annotation.models.people import Invite
from annotation.services.people import invites, membership
from annotation.views.people.links import link_origin

Person = shape(
    "Member",
    id=int,
    rater=via("pseudonym", str),
    name=str,
    role=Role,
    has_access=via("user.is_active", bool | None),
    excluded=bool,
    exclusion_reason=str,
    blind=bool,
    passed=bool | None,
    consent_version=int,
    external=dict[str, str],
    created=datetime,
)
Consent = shape("ConsentGiven", version=via("text.version", int), agreed=bool, created=datetime)
Link = shape(
    "Invite",
    id=int,
    kind=Invite.Kind,
    name=str,
    role=Role,
    rater=via("member.pseudonym", str | None),
    status=Literal["open", "full", "expired", "revoked"],
    uses=int,
    limit=int | None,
    expires=datetime,
)
Links = shape("Links", links=list[str])


def _links(call: Call, *paths: str) -> dict[str, list[str]]:
    origin = link_origin(call.request)
    return {"links": [origin + path for path in paths]}


def _person(call: Call, id: int) -> Member:
    return get_object_or_404(call.study.members.select_related("user"), pk=id)


@operation(Role.ADMIN, page_of(Link), takes=PAGE)
def list_invites(call: Call) -> dict[str, Any]:
    """List the links that were made

    A link itself is shown only when it is made.
    """
    return page(call, invites.invites_of(call.study))


@operation(Role.ADMIN, Links, takes=inputs("PersonalLinks", PersonalLinksForm), status=201)
def make_personal_links(call: Call) -> dict[str, list[str]]:
    """Make a personal link for each name, or else a count of unnamed ones"""
    return _links(call, *invites.personal_links(call.study, issuer=call.member, **call.given))


@operation(Role.ADMIN, Links, takes=inputs("SharedLink", SharedLinkForm), status=201)
def make_shared_link(call: Call) -> dict[str, list[str]]:
    """Make a link that makes an annotator of each visitor"""
    return _links(call, invites.shared_link(call.study, issuer=call.member, **call.given))


@operation(Role.ADMIN)
def revoke_invite(call: Call, id: int) -> None:
    """Revoke a link

    Whoever came in by a personal link loses their access to the study. People who joined by a shared link stay.
    """
    invites.invite_revoke(call.study, get_object_or_404(call.study.invites, pk=id).pk)


@operation(Role.ADMIN, page_of(Person), takes=PAGE)
def list_people(call: Call) -> dict[str, Any]:
    """List the people

    `has_access` is null for a rater who came from a file.
    """
    return page(call, call.study.members.select_related("user").defer("queue"))


@operation(Role.ADMIN, shape("MemberConsents", person=Person, consents=Consent(many=True)))
def show_person(call: Call, id: int) -> dict[str, Any]:
    """Show a person and their record of consent"""
    person = _person(call, id)
    return {"person": person, "consents": person.consents.select_related("text").order_by("pk")}


@operation(Role.ADMIN, Person, takes=inputs("Role", role=serializers.ChoiceField(Role.values)))
def set_role(call: Call, id: int) -> Member:
    """Change a person's role"""
    membership.member_set_role(person := _person(call, id), call.given["role"])
    return person


@operation(Role.ADMIN)
def erase_person(call: Call, id: int) -> None:
    """Erase a person, with all that they gave

    There is no undo.
    """
    membership.member_erase(_person(call, id))


@operation(Role.ADMIN, Person, takes=inputs("Exclusion", reason=text(required=True, allow_blank=False)))
def exclude_person(call: Call, id: int) -> Member:
    """Leave a person's answers out of the statistics

    The report states the reason.
    """
    membership.member_exclude(person := _person(call, id), call.given["reason"])
    return person


@operation(Role.ADMIN, Person)
def include_person(call: Call, id: int) -> Member:
    """Count an excluded person again"""
    membership.member_include(person := _person(call, id))
    return person


@operation(Role.ADMIN, Links, takes=inputs("MemberLink", LinkForm), status=201)
def give_access(call: Call, id: int) -> dict[str, list[str]]:
    """Make a link that resumes as this person

    Their earlier links, sessions and tokens end. It restores access that was revoked.
    """
    return _links(call, invites.member_link(_person(call, id), issuer=call.member, **call.given))


@operation(Role.ADMIN, Person)
def revoke_access(call: Call, id: int) -> Member:
    """End a person's sessions, links and tokens in this study

    Their answers stay. Their account goes, unless it serves another study.
    """
    membership.member_revoke(person := _person(call, id))
    return person
