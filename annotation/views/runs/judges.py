"""The judge pages: the list, the form with its preview, and one judge with its progress and controls."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annolect.questions.toml import questionnaire_written
from annotation.access import study_view
from annotation.forms.runs import JudgeForm, JudgeNameForm, LimitsForm
from annotation.models import Judge, Member, Role
from annotation.services.runs import judges, outputs, progress
from annotation.views.runs.executions import errors_as_messages, errors_into, form_page, require_valid
from inference.calls import FAILURES


def _judge(member: Member, pk: int) -> Judge:
    return get_object_or_404(member.study.judges, pk=pk)


@study_view(Role.RESEARCHER)
def judge_list(request: HttpRequest, member: Member) -> HttpResponse:
    listed = [(judge, progress.judge_standing(judge)) for judge in member.study.judges.order_by("-pk")]
    return render(request, "runs/judges/list.html", {"member": member, "judges": listed})


@study_view(Role.ADMIN, reveals=True)
def judge_new(request: HttpRequest, member: Member) -> HttpResponse:
    """`like` names a judge whose settings the form starts from. One that has answered nothing is thereby corrected."""
    study, preview, like = member.study, None, request.GET.get("like", "")
    model = _judge(member, int(like)) if like.isdecimal() and len(like) < 10 else None
    earlier = model.executions.first() if model else None
    corrected = model if earlier and judges.is_unused(earlier) else None
    initial = JudgeForm.values_like(earlier, keep_name=bool(corrected)) if earlier else {}
    if "run" in request.GET:
        initial["runs"] = request.GET.getlist("run")
    form = JudgeForm(study, request.POST or None, initial=initial)
    if form.is_valid():
        with errors_into(form):
            if "start" in request.POST:
                return redirect(judges.judge_start(study, form.request(), instead_of=corrected).url)
            preview = judges.judge_preview(judges.judge_draft(study, form.request()), form.previewed())
    context = {"member": member, "form": form, "preview": preview, "corrected": corrected, "earlier": earlier}
    return form_page(request, "runs/judges/new.html", context)


@study_view(Role.RESEARCHER, reveals=True)
def judge_detail(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    judge = _judge(member, pk)
    standing, record = progress.judge_standing(judge), progress.judge_record(judge, with_counts=False)
    execution = standing.execution
    context = {
        "member": member,
        "judge": judge,
        "standing": standing,
        "record": record,
        "questions_text": questionnaire_written(record["rubric"]["questions"]) if "rubric" in record else "",
        "changes": judges.rubric_changes(judge),
        "correct_url": execution and judges.is_unused(execution) and f"{member.study.url}judges/new/?like={pk}",
        "limit_form": execution and LimitsForm(initial=execution.limits),
        "failures": progress.judge_failures(judge, limit=progress.FAILURES_SHOWN) if standing.failed else [],
        "meanings": FAILURES,
        "answered": outputs.judge_questions(judge),
        "flips": progress.judge_flips(judge),
        "rename_form": JudgeNameForm(initial={"name": judge.name}),
    }
    return render(request, "runs/judges/detail.html", context)


@study_view(Role.ADMIN)
@require_POST
def judge_rename(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    judge = _judge(member, pk)
    with errors_as_messages(request):
        require_valid(form := JudgeNameForm(request.POST))
        judges.judge_rename(judge, form.cleaned_data["name"])
        messages.success(request, "The name is saved.")
    return redirect(judge.url)


@study_view(Role.ADMIN)
@require_POST
def judge_delete(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    judge = _judge(member, pk)
    with errors_as_messages(request):
        judges.judge_delete(judge)
        messages.success(request, f"Deleted {judge.name}.")
        return redirect("judges", member.study.name)
    return redirect(judge.url)
