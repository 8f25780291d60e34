"""A study's people and links."""

from itertools import zip_longest

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annolect.errors import UserError
from annotation.access import study_view
from annotation.forms.people.links import PersonalLinksForm, SharedLinkForm
from annotation.models import Member, Role, State
from annotation.services.people import invites, membership
from annotation.services.people.accounts import is_guest
from annotation.services.studies.attention_checks import prolific_notice
from annotation.views.people.links import new_member_link, show_links, submission

PAGE = 100


@study_view(Role.ADMIN)
def people_page(request: HttpRequest, member: Member) -> HttpResponse:
    making = request.POST.get("make")
    personal = PersonalLinksForm(request.POST if making == "personal" else None)
    shared = SharedLinkForm(request.POST if making == "shared" else None)
    try:
        if personal.is_valid():
            return _personal(request, member, personal)
        if shared.is_valid():
            return _shared(request, member, shared)
    except UserError as error:
        (personal if personal.is_bound else shared).add_error(None, str(error))
    members = member.study.members.select_related("user").order_by("pk")
    if find := request.GET.get("find", "").replace("\0", "").strip()[:200]:
        named = Q(pseudonym__icontains=find) | Q(name__icontains=find)
        members = members.filter(named | Q(external__PROLIFIC_PID__iexact=find))
    context = {
        "member": member,
        "personal": personal,
        "shared": shared,
        "find": find,
        "people": Paginator(members, PAGE).get_page(request.GET.get("people")),
        "links": Paginator(invites.invites_of(member.study), PAGE).get_page(request.GET.get("links")),
    }
    return render(request, "people/people.html", context)


def _personal(request: HttpRequest, member: Member, form: PersonalLinksForm) -> HttpResponse:
    once = submission(request)
    paths = invites.personal_links(member.study, issuer=member, once=once, **form.cleaned_data)
    named = list(zip_longest(form.cleaned_data["names"], paths, fillvalue=""))
    note = f"Send each {form.cleaned_data['role']} their own. It signs them in, on any device."
    return show_links(request, "Personal links", note, named, once=once, back=request.path, member=member)


def _shared(request: HttpRequest, member: Member, form: SharedLinkForm) -> HttpResponse:
    prolific, once = form.cleaned_data["prolific"], submission(request)
    path = invites.shared_link(member.study, issuer=member, once=once, **form.cleaned_data)
    note = "Paste it into Prolific as your study's URL." if prolific else "Everyone who opens it becomes an annotator."
    if prolific:
        note = f"{note} {prolific_notice(member.study)}"
    named = [(form.cleaned_data["name"], path)]
    return show_links(request, "Shared link", note, named, once=once, back=request.path, member=member)


@study_view(Role.ADMIN)
@require_POST
def revoke_link(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    try:
        owner = invites.invite_revoke(member.study, get_object_or_404(member.study.invites, pk=pk).pk).member
    except UserError as error:
        messages.error(request, f"Link {pk} was not revoked. {error}")
    else:
        messages.success(request, f"Link {pk} is revoked" + (f", and {owner} has no more access." if owner else "."))
        if owner == member:
            return redirect("home")
    return redirect("people", member.study.name)


@study_view(Role.ADMIN)
def person_page(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    person = get_object_or_404(member.study.members.select_related("user"), pk=pk)
    if request.method == "POST":
        try:
            _check_unchanged(request.POST, person)
            return _act(request, member, person)
        except UserError as error:
            messages.error(request, str(error))
            return redirect(request.path)
    context = {
        "member": member,
        "person": person,
        "guest": person.user and is_guest(person.user),
        "roles": Role.choices,
        "labels": person.labels.filter(state=State.DONE).count(),
        "reviews": person.reviews.filter(state=State.DONE).count(),
        "consents": person.consents.select_related("text").order_by("-pk"),
    }
    return render(request, "people/person.html", context)


def _check_unchanged(given: QueryDict, person: Member) -> None:
    """Refuse a form from an old page that would undo, unseen, what another admin has done since."""
    reason = given.get("reason", "").strip()
    match given.get("do"):
        case "role" if person.role not in (given.get("shown_role", person.role), given.get("role")):
            change = f"the role of {person} became {person.role}"
        case "link" if "had_access" in given and person.user and not person.user.is_active:
            change = f"the access of {person} was revoked"
        case "exclude" if person.excluded and reason != person.exclusion_reason:
            change = f"{person} was excluded for the reason below. Yours was “{reason[:500]}”"
        case _:
            return
    raise UserError(f"Nothing was changed. Since you opened this page, {change}.")


def _act(request: HttpRequest, member: Member, person: Member) -> HttpResponse:
    given, onward = request.POST, request.path
    match given.get("do"):
        case "link":
            once = submission(request)
            named = [(person.name or person.pseudonym, new_member_link(request, person, once, issuer=member))]
            note = "It resumes as this person. Their earlier links no longer work, and whoever used them is signed out."
            return show_links(request, "Personal link", note, named, once=once, back=request.path, member=member)
        case "role":
            membership.member_set_role(person, given.get("role", ""))
            messages.success(request, f"The role of {person} is {person.role}.")
        case "exclude":
            membership.member_exclude(person, given.get("reason", "").replace("\0", ""))
            messages.success(request, f"{person} is left out of the statistics.")
        case "include":
            membership.member_include(person)
            messages.success(request, f"{person} counts again.")
        case "revoke":
            membership.member_revoke(person)
            messages.success(request, f"{person} is signed out of this study, and their links are revoked.")
        case "erase" if given.get("confirm", "").strip() == person.pseudonym:
            itself, onward = person == member, member.study.url + "people/"
            membership.member_erase(person)
            messages.success(request, f"{person} is erased.")
            return redirect("/" if itself else onward)
        case _:
            raise UserError(f"Nothing was changed. To erase this person, type {person.pseudonym}.")
    stepped_down = person == member and given["do"] in ("role", "revoke")
    return redirect("/" if stepped_down else onward)
