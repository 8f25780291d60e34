"""The run pages: the list, the form with its preview, and one run with its progress and controls."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annolect.errors import UserError
from annotation.access import study_view
from annotation.forms.runs import CorrectionForm, JudgeForm, LimitsForm, RenameForm, RunForm
from annotation.models import Member, Role, Run
from annotation.models.runs import Execution
from annotation.services.runs import executions, judges, managing, progress, runs, verify
from annotation.services.runs.records import run_loaded_record
from inference.calls import FAILURES
from inference.prompts import placeholders


@contextmanager
def _errors_into(form: Form) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        form.add_error(None, str(error))


@contextmanager
def _errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """For a button's action: the person stays on their page, and reads the error there."""
    try:
        yield
    except UserError as error:
        messages.error(request, str(error))


def _valid(form: Form) -> None:
    if not form.is_valid():
        raise UserError(" ".join(f"{form[name].label}: {errors[0]!s}" for name, errors in form.errors.items()))


def _run(member: Member, pk: int) -> Run:
    return get_object_or_404(member.study.runs, pk=pk)


def _form_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Only the Start button starts anything. Any other POST, such as htmx's on each change, is a preview."""
    return render(request, "runs/preview.html" if request.headers.get("HX-Request") else template, context)


@study_view(Role.RESEARCHER)
def run_list(request: HttpRequest, member: Member) -> HttpResponse:
    """While runs are going, the page asks for their rows alone, and reloads when one of them ends."""
    listed, live = member.study.runs.order_by("-pk"), request.GET.getlist("live")
    if live:
        listed = listed.filter(pk__in=[pk for pk in live if pk.isdecimal() and len(pk) < 10])
    predicting = Execution.objects.filter(run__in=listed, purpose=Execution.Purpose.PREDICT).select_related("run")
    made = {each.execution.run_id: each for each in progress.standings(predicting)}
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
        with _errors_into(form):
            if "start" in request.POST:
                first, *more = runs.runs_start(study, **form.request(), for_review=form.cleaned_data["for_review"])
                return redirect("runs", study.name) if more else redirect("run", study.name, first.pk)
            preview = runs.runs_preview_new(study, **form.request(), position=form.previewed())
    context = {"member": member, "form": form, "preview": preview, "placeholders": placeholders()}
    return _form_page(request, "runs/new.html", {**context, "default_template": runs.study_template(study)})


@study_view(Role.RESEARCHER, reveals=True)
def run_detail(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    run = _run(member, pk)
    standings = {each.execution.purpose: each for each in progress.standings(run.executions.all())}
    made = standings["predict"].execution if "predict" in standings else None
    context = {
        "member": member,
        "run": run,
        "standings": standings,
        "record": {"settings": made.settings, **made.provenance} if made else run_loaded_record(run),
        "correctable": made and made.settings["backend"] == "openai" and runs.run_correctable(made),
        "limit_forms": {
            purpose: LimitsForm(initial=each.execution.limits, auto_id=f"{purpose}_%s")
            for purpose, each in standings.items()
        },
        "rename_form": RenameForm(initial={"name": run.name, "display_name": run.display_name}),
        "failures": {
            each: progress.run_failures(run, each, progress.FAILURES_SHOWN) for each in {"predict", *standings}
        },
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


@study_view(Role.RESEARCHER)
def run_progress(request: HttpRequest, member: Member, pk: int, purpose: str) -> HttpResponse:
    execution = get_object_or_404(_run(member, pk).executions, purpose=purpose)
    if execution.status != Execution.State.RUNNING:
        return HttpResponseClientRefresh()
    [standing] = progress.standings([execution])
    return render(request, "runs/progress.html", {"member": member, "standing": standing})


@study_view(Role.ADMIN)
@require_POST
def run_control(request: HttpRequest, member: Member, pk: int, purpose: str) -> HttpResponse:
    execution, action = get_object_or_404(_run(member, pk).executions, purpose=purpose), request.POST.get("action")
    with _errors_as_messages(request):
        if action == "pause":
            executions.execution_pause(execution)
        elif action in ("resume", "retry"):
            _valid(form := LimitsForm(request.POST))
            executions.execution_start(execution, limits=form.limit_changes(), retry_failed=action == "retry")
        else:
            raise Http404
    return redirect("run", member.study.name, pk)


@study_view(Role.ADMIN)
def run_correct(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    run, preview = _run(member, pk), None
    execution = get_object_or_404(run.executions, purpose=Execution.Purpose.PREDICT)
    form = CorrectionForm(request.POST or None, initial=CorrectionForm.values_of(execution))
    if form.is_valid():
        with _errors_into(form):
            if "start" in request.POST:
                executions.execution_start(runs.run_correct(run, form.setting_changes(), form.limit_changes()))
                return redirect("run", member.study.name, pk)
            preview = runs.runs_preview(runs.correction_draft(run, form.setting_changes(), form.limit_changes()))
    context = {"member": member, "run": run, "execution": execution, "form": form, "preview": preview}
    return _form_page(request, "runs/correct.html", context)


@study_view(Role.ADMIN)
@require_POST
def run_rename(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    with _errors_as_messages(request):
        _valid(form := RenameForm(request.POST))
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
    with _errors_as_messages(request):
        verify.verify_start(_run(member, pk))
    return redirect("run", member.study.name, pk)


@study_view(Role.ADMIN, reveals=True)
def run_judge(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    run, form, preview = _run(member, pk), JudgeForm(request.POST or None), None
    if form.is_valid():
        with _errors_into(form):
            if "start" in request.POST:
                judges.judge_start(run, form.settings(), form.limits())
                return redirect("run", member.study.name, pk)
            preview = judges.judge_preview(run, form.settings(), form.limits())
    context = {"member": member, "run": run, "form": form, "preview": preview}
    return _form_page(request, "runs/judge.html", {**context, "judged": progress.run_tally(run).judged})


@study_view(Role.ADMIN)
@require_POST
def run_delete(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    with _errors_as_messages(request):
        managing.run_delete(run := _run(member, pk))
        messages.success(request, f"Deleted {run.name}.")
        return redirect("runs", member.study.name)
    return redirect("run", member.study.name, pk)
