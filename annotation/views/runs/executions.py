"""What the pages of runs and of LLM judges share: forms with a preview, progress, and the controls."""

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
from annotation.forms.runs import LimitsForm
from annotation.models import Member, Role
from annotation.models.runs import Execution
from annotation.services.runs import executions, progress


@contextmanager
def errors_into(form: Form) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        form.add_error(None, str(error))


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """For a button's action: the person stays on their page, and reads the error there."""
    try:
        yield
    except UserError as error:
        messages.error(request, str(error))


def require_valid(form: Form) -> None:
    if not form.is_valid():
        raise UserError(" ".join(f"{form[name].label}: {errors[0]!s}" for name, errors in form.errors.items()))


def form_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Only the Start button starts anything. Any other POST, such as htmx's on each change, is a preview."""
    return render(request, "runs/preview.html" if request.headers.get("HX-Request") else template, context)


def _execution(member: Member, owner: str, pk: int) -> Execution:
    """`owner` is `run` or `judge`."""
    return get_object_or_404(Execution, **{owner: pk, f"{owner}__study": member.study})


@study_view(Role.RESEARCHER)
def show_progress(request: HttpRequest, member: Member, owner: str, pk: int) -> HttpResponse:
    execution = _execution(member, owner, pk)
    if execution.status != Execution.State.RUNNING:
        return HttpResponseClientRefresh()
    [standing] = progress.standings([execution])
    return render(request, "runs/progress.html", {"member": member, "standing": standing})


@study_view(Role.ADMIN)
@require_POST
def control(request: HttpRequest, member: Member, owner: str, pk: int) -> HttpResponse:
    execution, action = _execution(member, owner, pk), request.POST.get("action")
    with errors_as_messages(request):
        if action == "pause":
            executions.execution_pause(execution)
        elif action in ("resume", "retry"):
            require_valid(form := LimitsForm(request.POST))
            executions.execution_start(execution, limits=form.limit_changes(), retry_failed=action == "retry")
        else:
            raise Http404
    return redirect(execution.owner.url)
