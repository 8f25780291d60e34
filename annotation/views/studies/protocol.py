"""A study's settings."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annolect.errors import UserError
from annotation.access import study_view
from annotation.forms.studies.protocol import GROUPS, AidSheetForm, SettingsForm
from annotation.models import Member, Role
from annotation.services.studies.aid_sheets import aid_sheet_attach, aid_sheet_remove, aid_sheets
from annotation.services.studies.protocol import SettingError, study_contents, study_start_deletion, study_update


@study_view(Role.ADMIN)
def settings(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = SettingsForm(study, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            study_update(study, background=True, **form.cleaned_data)
        except SettingError as error:
            form.add_error(error.field, error.cause)
        else:
            messages.success(request, "The settings are saved.")
            return redirect(request.path)
    context = {"member": member, "form": form, "groups": GROUPS, "sheets": aid_sheets(study), "upload": AidSheetForm()}
    return render(request, "studies/settings.html", context)


@study_view(Role.ADMIN)
@require_POST
def sheets(request: HttpRequest, member: Member) -> HttpResponse:
    """Attach or remove an aid sheet. With htmx only the list is redrawn, so unsaved settings stay."""
    study, upload = member.study, AidSheetForm(request.POST, request.FILES)
    if "remove" in request.POST:
        aid_sheet_remove(study, request.POST["remove"].replace("\0", ""))
    elif upload.is_valid():
        aid_sheet_attach(study, upload.cleaned_data["file"].name, upload.cleaned_data["file"])
    else:
        raise UserError("Choose a file that is not empty.")
    if not request.headers.get("HX-Request"):
        return redirect("settings", study.name)
    context = {"member": member, "sheets": aid_sheets(study), "upload": AidSheetForm()}
    return render(request, "studies/aid_sheets.html", context)


@study_view(Role.ADMIN)
def delete(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method == "POST" and request.POST.get("name", "").strip() == study.name:
        state = "deleted" if study_start_deletion(study) else "being deleted. It will leave this list when that is done"
        messages.success(request, f"{study.name} is {state}.")
        return redirect("home")
    return render(request, "studies/delete_study.html", {"member": member, "counts": study_contents(study)})
