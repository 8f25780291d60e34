"""The batches page: uploading, previewing, loading, pausing and removing."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annolect.errors import UserError
from annotation.access import member_for, study_view
from annotation.forms.data.batches import WORDING, ColumnsForm, ReadingForm, RenameForm, UploadForm
from annotation.models import Member, Role
from annotation.models.jobs import Job
from annotation.services.data import batches as service
from annotation.services.data.preview import upload_columns, upload_preview
from annotation.services.data.schemas import study_schema
from annotation.services.data.uploads import upload_delete, upload_load, upload_remember, upload_store, uploads_of
from annotation.services.ops.jobs import job_await

get_or_post = require_http_methods(["GET", "POST"])


@study_view(Role.ADMIN)
@get_or_post
def batches(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        try:
            return redirect("upload", study.name, upload_store(study, **form.cleaned_data).pk)
        except UserError as error:
            form.add_error("file", str(error))
    context = {
        "member": member,
        "form": form,
        "batches": service.batches_with_contents(study),
        "jobs": study.jobs.defer("arguments", "result").select_related("study").order_by("-pk")[:5],
    }
    return render(request, "data/batches.html", context)


@study_view(Role.ADMIN, reveals=True)
@get_or_post
def upload(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    stored = get_object_or_404(uploads_of(member.study), pk=pk)
    if "discard" in request.POST:
        upload_delete(stored)
        return redirect("batches", member.study.name)
    data = request.POST.dict() if request.method == "POST" else request.GET.dict() or stored.choices
    form = ReadingForm(data)
    wants_load = form.is_valid() and request.method == "POST" and "check" not in data
    # Only the menus need the file to be read here, so a load that uses none goes straight to the worker.
    opening = {name: value for name, value in form.choices.items() if name in form.OF_THE_FILE}
    columns = upload_columns(stored, **opening) if not wants_load or ColumnsForm.is_used(data) else {}
    menus = ColumnsForm(data, list(columns), study_schema(member.study))
    menus.full_clean()
    if request.method == "POST":
        kept = (*form.fields, "columns", *menus.fields)
        upload_remember(stored, {name: value for name, value in data.items() if name in kept and "\0" not in value})
    choices: dict[str, Any] = form.choices | menus.choices | {"wording": WORDING}
    if wants_load and menus.is_valid() and not (menus.is_stale and ColumnsForm.is_used(data)):
        return redirect(upload_load(stored, **choices).url)
    preview = upload_preview(stored, **choices)
    form.offer_sheets(preview.account.sheets)
    errors = [error for errors in (*form.errors.values(), *menus.errors.values()) for error in errors]
    context = {"member": member, "upload": stored, "form": form, "menus": menus, "columns": columns}
    return render(request, "data/preview.html", context | {"preview": preview, "errors": errors})


@study_view(Role.ADMIN)
@require_GET
def job(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    found = get_object_or_404(Job, study=member.study, pk=pk)
    if "HX-Request" in request.headers:
        job_await(found)
        # A job that deletes its study is deleted with it.
        found = get_object_or_404(Job, pk=pk)
    if found.error or any(counts["conflicting"] for counts in found.result.get("counts", {}).values()):
        # Faults and conflicts quote gold and answers. Otherwise an admin who only samples stays blind.
        member = member_for(cast(User, request.user), member.study.name, Role.ADMIN, reveals=True)
    kept = found.error and member.study.uploads.filter(pk=found.arguments.get("upload", 0)).only("pk").first()
    return render(request, "ops/job.html", {"member": member, "job": found, "upload": kept})


@study_view(Role.ADMIN)
@require_POST
def pause(request: HttpRequest, member: Member, pk: int, paused: bool) -> HttpResponse:
    batch = get_object_or_404(service.batches_of(member.study), pk=pk)
    service.batch_pause(batch, paused)
    messages.success(
        request, f"{batch} is paused: nobody is handed its items." if paused else f"{batch} is open again."
    )
    return redirect("batches", member.study.name)


@study_view(Role.ADMIN)
@get_or_post
def rename(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    batch = get_object_or_404(service.batches_of(member.study), pk=pk)
    form = RenameForm(request.POST if request.method == "POST" else None, initial={"name": batch.name})
    if form.is_valid():
        service.batch_rename(batch, form.cleaned_data["name"])
        messages.success(request, f"The batch is now called {batch}.")
        return redirect("batches", member.study.name)
    return render(request, "data/rename.html", {"member": member, "batch": batch, "form": form})


@study_view(Role.ADMIN)
@get_or_post
def remove(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    batch = get_object_or_404(service.batches_of(member.study), pk=pk)
    if request.method == "POST":
        return redirect(service.batch_start_removal(batch).url)
    context = {"member": member, "batch": batch, "holdings": service.batch_holdings(batch)}
    return render(request, "data/remove.html", context)
