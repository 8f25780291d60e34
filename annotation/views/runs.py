"""The run pages: the list, the form with its preview, and one run with its progress and controls."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from django.contrib import messages
from django.db.models import Count
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh
from django_tasks.exceptions import TaskResultDoesNotExist

from annolect.errors import UserError
from annotation.access import study_view
from annotation.forms.runs import JudgeForm, LimitsForm, RunForm
from annotation.models import Member, Role, Run
from annotation.models.runs import Execution
from annotation.services.runs import executions, runs
from annotation.services.runs.records import run_loaded_record
from annotation.tasks.runs import verify
from inference.calls import FAILURES
from inference.prompts import PLACEHOLDERS


@contextmanager
def _errors_into(form: Form) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        form.add_error(None, str(error))


def _run(member: Member, pk: int) -> Run:
    return get_object_or_404(member.study.runs, pk=pk)


def _check_status(request: HttpRequest, run: Run) -> str:
    """How the checker's task stands, if this person started one for the run."""
    pk, task_id = request.session.get("check", (None, ""))
    try:
        return str(verify.get_result(task_id).status) if pk == run.pk else ""
    except TaskResultDoesNotExist:
        return ""


@study_view(Role.RESEARCHER)
def run_list(request: HttpRequest, member: Member) -> HttpResponse:
    made = {
        each.run_id: each
        for each in Execution.objects.filter(run__study=member.study, purpose=Execution.Purpose.PREDICT)
    }
    loaded = member.study.runs.exclude(pk__in=made).annotate(size=Count("predictions")).values_list("pk", "size")
    context = {"member": member, "runs": member.study.runs.order_by("-pk"), "made": made, "loaded": dict(loaded)}
    return render(request, "runs/table.html" if "live" in request.GET else "runs/list.html", context)


@study_view(Role.ADMIN)
def run_new(request: HttpRequest, member: Member) -> HttpResponse:
    """Only the Start button starts anything; any other POST, such as htmx's on each change, is a preview."""
    study, form, preview = member.study, RunForm(request.POST or None), None
    if form.is_valid():
        with _errors_into(form):
            if "start" in request.POST:
                first, *more = form.start(study)
                return redirect("runs", study.name) if more else redirect("run", study.name, first.pk)
            preview = form.preview(study)
    context = {"member": member, "form": form, "preview": preview, "placeholders": PLACEHOLDERS}
    if request.headers.get("HX-Request"):
        return render(request, "runs/preview.html", context)
    return render(request, "runs/new.html", {**context, "default_template": runs.study_template(study)})


@study_view(Role.RESEARCHER, reveals=True)
def run_detail(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    run = _run(member, pk)
    by_purpose = {each.purpose: each for each in run.executions.all()}
    made = by_purpose.get("predict")
    verdicts = run.predictions.exclude(verdict="").values_list("verdict").annotate(n=Count("*")).order_by("verdict")
    context = {
        "member": member,
        "run": run,
        "by_purpose": by_purpose,
        "record": {"settings": made.settings, **made.provenance} if made else run_loaded_record(run),
        "check": _check_status(request, run),
        "limit_forms": {
            purpose: LimitsForm(initial=each.limits, auto_id=f"{purpose}_%s") for purpose, each in by_purpose.items()
        },
        "statuses": runs.run_statuses(run),
        "failures": {
            purpose: runs.run_failures(run, purpose, runs.FAILURES_SHOWN) for purpose in {"predict", *by_purpose}
        },
        "meanings": FAILURES,
        "verdicts": dict(verdicts),
        "flagged": run.predictions.filter(judge_contradicts=True).count(),
        "latest": run.predictions.filter(status="ok").select_related("item").order_by("-item_id")[:5],
    }
    return render(request, "runs/detail.html", context)


@study_view(Role.RESEARCHER)
def run_progress(request: HttpRequest, member: Member, pk: int, purpose: str) -> HttpResponse:
    execution = get_object_or_404(_run(member, pk).executions, purpose=purpose)
    if execution.status != Execution.State.RUNNING:
        return HttpResponseClientRefresh()
    return render(request, "runs/progress.html", {"member": member, "execution": execution})


@study_view(Role.ADMIN)
@require_POST
def run_control(request: HttpRequest, member: Member, pk: int, purpose: str) -> HttpResponse:
    execution, action = get_object_or_404(_run(member, pk).executions, purpose=purpose), request.POST.get("action")
    form = LimitsForm(request.POST)
    with _errors_into(form):
        if action == "cancel":
            executions.execution_cancel(execution)
        elif action not in ("resume", "retry"):
            raise Http404
        elif form.is_valid():
            execution.limits = asdict(form.limits(execution.limits))
            executions.execution_start(execution, retry_failed=action == "retry")
    for errors in form.errors.values():
        messages.error(request, " ".join(map(str, errors)))
    return redirect("run", member.study.name, pk)


@study_view(Role.ADMIN)
@require_POST
def run_review(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    runs.run_set_review(_run(member, pk), request.POST.get("chosen") == "yes")
    return redirect("runs", member.study.name) if "list" in request.POST else redirect("run", member.study.name, pk)


@study_view(Role.ADMIN)
@require_POST
def run_verify(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    request.session["check"] = [pk, verify.enqueue(_run(member, pk).pk).id]
    return redirect("run", member.study.name, pk)


@study_view(Role.ADMIN, reveals=True)
def run_judge(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    run, form, preview = _run(member, pk), JudgeForm(request.POST or None), None
    if form.is_valid():
        with _errors_into(form):
            if "start" in request.POST:
                runs.judge_start(run, form.settings(), form.limits())
                return redirect("run", member.study.name, pk)
            preview = runs.judge_preview(run, form.settings(), form.limits())
    context = {"member": member, "run": run, "form": form, "preview": preview}
    return render(request, "runs/preview.html" if request.headers.get("HX-Request") else "runs/judge.html", context)


@study_view(Role.ADMIN)
@require_POST
def run_delete(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    runs.run_delete(run := _run(member, pk))
    messages.success(request, f"Deleted {run.name}.")
    return redirect("runs", member.study.name)
