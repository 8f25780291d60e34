"""The run pages: the list, the form with its preview, and one run with its progress and controls."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotation.access import study_view
from annotation.forms.runs import CorrectionForm, LimitsForm, RenameForm, RunForm
from annotation.models import Member, Role, Run
from annotation.models.runs import Execution
from annotation.services.runs import executions, managing, progress, runs, verify
from annotation.services.runs.records import run_loaded_record
from annotation.views.runs.executions import errors_as_messages, errors_into, form_page, require_valid
from inference.calls import FAILURES
from inference.prompts import placeholders


def _run(member: Member, pk: int) -> Run:
    return get_object_or_404(member.study.runs, pk=pk)


@study_view(Role.RESEARCHER)
def run_list(request: HttpRequest, member: Member) -> HttpResponse:
    """While runs are going, the page asks for their rows alone, and reloads when one of them ends."""
    listed, live = member.study.runs.order_by("-pk"), request.GET.getlist("live")
    if live:
        listed = listed.filter(pk__in=[pk for pk in live if pk.isdecimal() and len(pk) < 10])
    made = progress.runs_standings(listed)
    running = [pk for pk, each in made.items() if each.status == Execution.State.RUNNING]
    if live and len(running) < len(live):
        return HttpResponseClientRefresh()
    context = {
        "member": member,
        "runs": listed,
        "made": made,
        "running": running,
        "loaded": {run.pk: progress.run_counts(run) for run in listed if run.pk not in made},
        "explained": {run.pk for run in listed if run.for_review and progress.run_rationales(run).exists()},
    }
    return render(request, "runs/live.html" if live else "runs/list.html", context)


@study_view(Role.ADMIN)
def run_new(request: HttpRequest, member: Member) -> HttpResponse:
    study, form, preview = member.study, RunForm(request.POST or None), None
    if form.is_valid():
        with errors_into(form):
            if "start" in request.POST:
                first, *more = runs.runs_start(study, **form.request(), for_review=form.cleaned_data["for_review"])
                return redirect("runs", study.name) if more else redirect("run", study.name, first.pk)
            preview = runs.runs_preview_new(study, **form.request(), position=form.previewed())
    context = {"member": member, "form": form, "preview": preview, "placeholders": placeholders()}
    return form_page(request, "runs/new.html", {**context, "default_template": runs.study_template(study)})


@study_view(Role.RESEARCHER, reveals=True)
def run_detail(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    run = _run(member, pk)
    made = next(iter(progress.standings(run.executions.all())), None)
    execution = made.execution if made else None
    correctable = execution and execution.settings["backend"] == "openai" and runs.run_correctable(execution)
    context = {
        "member": member,
        "run": run,
        "made": made,
        "record": {"settings": execution.settings, **execution.provenance} if execution else run_loaded_record(run),
        "correct_url": correctable and f"{run.url}correct/",
        "limit_form": execution and LimitsForm(initial=execution.limits),
        "rename_form": RenameForm(initial={"name": run.name, "display_name": run.display_name}),
        "failures": progress.run_failures(run, progress.FAILURES_SHOWN),
        "judged": progress.run_judged(run),
        "meanings": FAILURES,
        "reviews": managing.run_reviews_made(run),
        "latest": run.predictions.visible().filter(status="ok").select_related("item").order_by("-item_id")[:5],
    }
    return render(request, "runs/detail.html", context | _checker(run))


def _checker(run: Run) -> dict[str, Any]:
    return {
        "check": verify.verify_latest(run),
        "tally": progress.run_tally(run),
        "caution": verify.verify_caution(run),
    }


@study_view(Role.RESEARCHER)
def run_checker(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    run = _run(member, pk)
    return render(request, "runs/checker.html", {"member": member, "run": run, **_checker(run)})


@study_view(Role.ADMIN)
def run_correct(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    run, preview = _run(member, pk), None
    execution = get_object_or_404(run.executions)
    form = CorrectionForm(request.POST or None, initial=CorrectionForm.values_of(execution))
    if form.is_valid():
        with errors_into(form):
            if "start" in request.POST:
                executions.execution_start(runs.run_correct(run, form.setting_changes(), form.limit_changes()))
                return redirect("run", member.study.name, pk)
            preview = runs.runs_preview(runs.correction_draft(run, form.setting_changes(), form.limit_changes()))
    context = {"member": member, "run": run, "execution": execution, "form": form, "preview": preview}
    return form_page(request, "runs/correct.html", context)


@study_view(Role.ADMIN)
@require_POST
def run_rename(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    with errors_as_messages(request):
        require_valid(form := RenameForm(request.POST))
        managing.run_rename(_run(member, pk), **form.cleaned_data)
        messages.success(request, "The names are saved.")
    return redirect("run", member.study.name, pk)


@study_view(Role.ADMIN)
@require_POST
def run_review(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    managing.run_set_review(_run(member, pk), request.POST.get("chosen") == "yes")
    return redirect("runs", member.study.name) if "list" in request.POST else redirect("run", member.study.name, pk)


@study_view(Role.ADMIN)
@require_POST
def run_verify(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    with errors_as_messages(request):
        verify.verify_start(_run(member, pk))
    return redirect("run", member.study.name, pk)


@study_view(Role.ADMIN)
@require_POST
def run_delete(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    with errors_as_messages(request):
        managing.run_delete(run := _run(member, pk))
        messages.success(request, f"Deleted {run.name}.")
        return redirect("runs", member.study.name)
    return redirect("run", member.study.name, pk)
