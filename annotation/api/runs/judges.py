"""Judges: machines that answer the review questions. No request can carry an address or a key."""

from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.api.framework.inputs import inputs, text, valid
from annotation.api.framework.operations import Call, operation
from annotation.api.framework.paging import PAGE, page, page_of
from annotation.api.framework.shapes import shape
from annotation.api.runs.executions import RETRY, SOURCE, Estimate, Standing
from annotation.api.studies.items import Judgement
from annotation.forms.runs import JudgeForm, JudgeNameForm, LimitsForm
from annotation.models import Judge, Role
from annotation.services.runs import executions, judges, progress, runs


class JudgeStandingSerializer(Standing):  # type: ignore[valid-type,misc]
    def get_attribute(self, instance: Judge) -> progress.Standing:
        return progress.judge_standing(instance)


Listed = shape(
    "Judge", id=int, name=str, kind=Judge.Kind, model=str, created=datetime, standing=JudgeStandingSerializer()
)
Failure = shape("JudgeFailure", item=str, run=str, other=str | None, status=str, error=str, raw=str)
Record = shape("JudgeRecord", record=dict, failures=Failure(many=True))
_ENDPOINT = text(**SOURCE | {"help_text": "An endpoint among the run sources."})
_RUNS = serializers.ListField(
    child=serializers.CharField(), required=False, help_text="By name. Without any, those that are chosen for review."
)
NewJudge = inputs("NewJudge", JudgeForm, source=_ENDPOINT, runs=_RUNS)
JudgeOfRun = inputs("JudgeOfRun", JudgeForm, without=["runs"], source=_ENDPOINT)


def _judge(call: Call, id: int) -> Judge:
    return get_object_or_404(call.study.judges, pk=id)


def preview_of(call: Call, **given: Any) -> runs.Preview:
    form = valid(JudgeForm(call.study, call.given | given, needs_runs=False))
    return judges.judge_preview(judges.judge_draft(call.study, form.request()), form.previewed())


def started(call: Call, **given: Any) -> Judge:
    return judges.judge_start(call.study, valid(JudgeForm(call.study, call.given | given, needs_runs=False)).request())


@operation(Role.RESEARCHER, page_of(Listed), takes=PAGE)
def list_judges(call: Call) -> dict[str, Any]:
    """List the judges"""
    return page(call, call.study.judges.all())


@operation(Role.ADMIN, Estimate, takes=NewJudge, reveals=True, heavy=True)
def estimate_new_judge(call: Call) -> runs.Preview:
    """Estimate an LLM judge's calls, tokens and cost, and show one of its prompts"""
    return preview_of(call)


@operation(Role.ADMIN, Listed, takes=NewJudge, status=202)
def start_new_judge(call: Call) -> Judge:
    """Start an LLM judge on the workers

    It is given the study's guidelines and review questions as they are now. Repeating the request starts no second one.
    """
    return started(call)


@operation(Role.RESEARCHER, Listed)
def show_judge(call: Call, id: int) -> Judge:
    """Show a judge's progress"""
    return _judge(call, id)


@operation(Role.ADMIN, Listed, takes=inputs("JudgeName", JudgeNameForm))
def rename_judge(call: Call, id: int) -> Judge:
    """Change a judge's name"""
    judges.judge_rename(judge := _judge(call, id), call.given["name"])
    return judge


@operation(Role.ADMIN)
def delete_judge(call: Call, id: int) -> None:
    """Delete a judge, with its judgements"""
    judges.judge_delete(_judge(call, id))


@operation(Role.RESEARCHER, Record, reveals=True)
def show_judge_record(call: Call, id: int) -> dict[str, Any]:
    """Show a judge's settings, the guidelines and questions that it was given, and its first failures"""
    judge = _judge(call, id)
    return {
        "record": progress.judge_record(judge),
        "failures": progress.judge_failures(judge, limit=progress.FAILURES_SHOWN),
    }


@operation(Role.RESEARCHER, page_of(Judgement), takes=PAGE, reveals=True)
def list_judgements(call: Call, id: int) -> dict[str, Any]:
    """List a judge's answers, with its reasons"""
    rows = _judge(call, id).judgements.visible().select_related("prediction__item", "prediction__run", "other__run")
    return page(call, rows)


@operation(Role.ADMIN, Listed)
def pause_judge(call: Call, id: int) -> Judge:
    """Pause an LLM judge

    What is stored stays, and it can be resumed. Its `status` is then `cancelled`.
    """
    executions.execution_pause(judges.judge_execution(judge := _judge(call, id)))
    return judge


@operation(Role.ADMIN, Listed, takes=inputs("JudgeResume", LimitsForm, defaults=False, retry_failed=RETRY), status=202)
def resume_judge(call: Call, id: int) -> Judge:
    """Resume an LLM judge, or retry its failures

    A limit that you leave out stays as it was, and null lifts it.
    """
    execution, limits = judges.judge_execution(judge := _judge(call, id)), valid(LimitsForm(call.given)).limit_changes()
    executions.execution_start(execution, limits=limits, retry_failed=call.given["retry_failed"])
    return judge
