"""A study's settings."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annolect.errors import UserError
from annotation.access import study_view
from annotation.forms.studies.protocol import GROUPS, AidSheetForm, SettingsForm, setting_as_text
from annotation.models import Member, Role, Study
from annotation.services.studies.aid_sheets import aid_sheet_attach, aid_sheet_remove, aid_sheets
from annotation.services.studies.protocol import (
    SettingError,
    SettingsConflict,
    study_contents,
    study_start_deletion,
    study_update,
)
from annotation.services.work.catch_trials import catch_trial_warning


@study_view(Role.ADMIN)
def settings(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method != "POST":
        return _settings_page(request, member, SettingsForm(study))
    # First, and whatever becomes of the settings: a page cannot give a chosen file back.
    if "file" in request.FILES:
        try:
            messages.success(request, _attach(request, study))
        except UserError as error:
            messages.error(request, f"No aid sheet was attached. {error}")
    form = SettingsForm(study, request.POST)
    if not form.is_valid():
        return _settings_page(request, member, form)
    try:
        edits = form.edits()
        study_update(study, background=True, shown=form.cleaned_data["shown"], **edits)
    except SettingError as error:
        form.add_error(error.field, error.cause)
        return _settings_page(request, member, form)
    except SettingsConflict as conflict:
        study.refresh_from_db()
        theirs = {name: setting_as_text(study, name) for name in conflict.fields}
        return _settings_page(request, member, SettingsForm(study, unsaved=edits), theirs)
    if edits:
        messages.success(request, "The settings are saved.")
    elif "file" not in request.FILES:
        messages.info(request, "You changed no setting.")
    return redirect(request.path)


def _settings_page(
    request: HttpRequest, member: Member, form: SettingsForm, theirs: dict[str, str] | None = None
) -> HttpResponse:
    """`theirs` holds what someone else has stored meanwhile in fields that this person changed too."""
    context = {"form": form, "groups": GROUPS, "theirs": theirs or {}, **_sheets_context(member)}
    context["catch_trial_warning"] = catch_trial_warning(member.study)
    return render(request, "studies/settings.html", context, status=409 if theirs else 200)


def _sheets_context(member: Member) -> dict[str, Any]:
    return {"member": member, "sheets": aid_sheets(member.study), "upload": AidSheetForm()}


def _attach(request: HttpRequest, study: Study) -> str:
    """Attach the request's file, and return the words that say so."""
    upload = AidSheetForm(request.POST, request.FILES)
    if not upload.is_valid():
        raise UserError("Choose a file that is not empty.")
    sheet = aid_sheet_attach(study, upload.cleaned_data["file"].name, upload.cleaned_data["file"])
    return f"{sheet.name} is attached" + (", in place of the earlier file." if sheet.version > 1 else ".")


@study_view(Role.ADMIN)
@require_POST
def sheets(request: HttpRequest, member: Member) -> HttpResponse:
    """Attach or remove an aid sheet. With htmx only the list is redrawn, so unsaved settings stay."""
    study = member.study
    if "remove" in request.POST:
        name = request.POST["remove"].replace("\0", "")
        with suppress(UserError):  # it has gone already, in another tab
            aid_sheet_remove(study, name)
        done = f"{name} is no longer attached."
    else:
        done = _attach(request, study)
    if request.headers.get("HX-Request"):
        return render(request, "studies/aid_sheets.html", _sheets_context(member) | {"done": done})
    messages.success(request, done)
    return redirect("settings", study.name)


@study_view(Role.ADMIN)
def delete(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method == "POST" and request.POST.get("name", "").strip() == study.name:
        state = "deleted" if study_start_deletion(study) else "being deleted. It will leave this list when that is done"
        messages.success(request, f"{study.name} is {state}.")
        return redirect("home")
    return render(request, "studies/delete_study.html", {"member": member, "counts": study_contents(study)})
