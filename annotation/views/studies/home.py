"""The list of a person's studies, and the way into each."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annolect.errors import UserError
from annotation.access import signed_in, study_view
from annotation.browsers import guest_places, held_account, user_of
from annotation.forms.studies.protocol import NewStudyForm
from annotation.models import Member, Role
from annotation.services.studies.lookup import studies_of
from annotation.services.studies.protocol import study_create


@signed_in
def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = NewStudyForm(request.POST if request.method == "POST" else None)
    if form.is_bound and not user.is_superuser:
        raise PermissionDenied("Only the server's admins make studies.")
    if form.is_valid():
        try:
            return redirect(study_create(**form.cleaned_data).url)
        except UserError as error:
            form.add_error("name", str(error))
    account = held_account(request)
    studies, places = list(studies_of(account).order_by("-pk")) if account else [], guest_places(request)
    as_guest = {place.study for place in places}
    context = {
        "studies": [study for study in studies if study not in as_guest],
        "places": places,
        "account": account,
        "form": form,
    }
    return render(request, "studies/home.html", context)


@study_view(Role.ANNOTATOR)
def study_home(request: HttpRequest, member: Member) -> HttpResponse:
    return redirect(member.study.url + ("dashboard/" if member.may(Role.RESEARCHER) else "work/"))
