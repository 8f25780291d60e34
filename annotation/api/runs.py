"""Runs of models and baselines, and the checks on their rationales. No request can carry an address or a key."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.choices import flatten_choices
from rest_framework import serializers

from annotation.api.framework.inputs import inputs, text, valid
from annotation.api.framework.operations import Call, operation
from annotation.api.framework.paging import PAGE, page, page_of
from annotation.api.framework.shapes import shape, via
from annotation.api.studies.items import Prediction
from annotation.forms.runs import JudgeForm, LimitsForm, RunForm
from annotation.models import Role, Run
from annotation.models.runs import Execution
from annotation.services.runs import executions, runs
from annotation.tasks.runs import verify

Work = shape(
    "Execution",
    job=via("purpose", Execution.Purpose),
    status=serializers.ChoiceField([*Execution.State.values, "interrupted"]),
    message=str,
    total=int,
    done=int,
    failed=int,
    input_tokens=int,
    output_tokens=int,
    cost=float | None,
    seconds_left=float | None,
)
Listed = shape(
    "Run",
    id=int,
    name=str,
    backend=str,
    model=str,
    configuration=str,
    for_review=bool,
    created=datetime,
    executions=Work(many=True),
)
Failure = shape("Failure", item=str, status=str, error=str, raw=str)
Record = shape("RunRecord", record=dict, failures=Failure(many=True))
Estimate = shape(
    "RunEstimate",
    items=via("estimate.items", int),
    input_tokens=via("estimate.input_tokens", int),
    output_tokens=via("estimate.output_tokens", int),
    cost=via("estimate.cost", float | None),
    prompt=str,
)
Sources = shape("Sources", sources=dict[str, str])

_SOURCE = {"required": True, "allow_blank": False, "help_text": "One of the run sources, such as `baseline:vote`."}
NewRun = inputs("NewRun", RunForm, source=text(**_SOURCE))
NewJudge = inputs("NewJudge", JudgeForm, source=text(**_SOURCE | {"help_text": "An endpoint among the run sources."}))
_JOB = {"choices": Execution.Purpose.values, "default": Execution.Purpose.PREDICT.value}
Cancel = inputs("Cancel", job=serializers.ChoiceField(**_JOB))  # type: ignore[arg-type]
Resume = inputs(
    "Resume",
    LimitsForm,
    defaults=False,
    job=serializers.ChoiceField(**_JOB),  # type: ignore[arg-type]
    retry_failed=serializers.BooleanField(default=False, help_text="Also ask again where the reply was a failure."),
)


def _run(call: Call, id: int) -> Run:
    return get_object_or_404(call.study.runs, pk=id)


@operation(Role.ADMIN, Sources)
def list_sources(call: Call) -> dict[str, Any]:
    """List what can answer a run: the server's endpoints, and the baselines"""
    return {"sources": dict(flatten_choices(RunForm().fields["source"].choices))}  # type: ignore[attr-defined]


@operation(Role.RESEARCHER, page_of(Listed), takes=PAGE)
def list_runs(call: Call) -> dict[str, Any]:
    """List the runs"""
    return page(call, call.study.runs.prefetch_related("executions"))


@operation(Role.ADMIN, Estimate, takes=NewRun, heavy=True)
def estimate_run(call: Call) -> runs.Preview:
    """Estimate a run's tokens and cost, and show one item's prompt"""
    return valid(RunForm(call.given)).preview(call.study)


@operation(Role.ADMIN, shape("Runs", runs=Listed(many=True)), takes=NewRun, status=202)
def start_run(call: Call) -> dict[str, list[Run]]:
    """Start a run on the workers

    An ablation starts five.
    """
    return {"runs": valid(RunForm(call.given)).start(call.study)}


@operation(Role.RESEARCHER, Listed)
def show_run(call: Call, id: int) -> Run:
    """Show a run's progress

    `executions` has the making of its predictions, unless they came from a file, and its judge, if it has one.
    """
    return _run(call, id)


@operation(Role.ADMIN, Listed, takes=inputs("RunChange", for_review=serializers.BooleanField()))
def choose_for_review(call: Call, id: int) -> Run:
    """Choose whether people review a run's rationales"""
    runs.run_set_review(run := _run(call, id), call.given["for_review"])
    return run


@operation(Role.ADMIN)
def delete_run(call: Call, id: int) -> None:
    """Delete a run that nobody has reviewed"""
    runs.run_delete(_run(call, id))


@operation(Role.RESEARCHER, Record, reveals=True)
def show_record(call: Call, id: int) -> dict[str, Any]:
    """Show a run's settings, versions and templates, and its first failures"""
    run = _run(call, id)
    return {"record": runs.run_record(run), "failures": runs.run_failures(run, limit=runs.FAILURES_SHOWN)}


@operation(Role.RESEARCHER, page_of(Prediction), takes=PAGE, reveals=True)
def list_predictions(call: Call, id: int) -> dict[str, Any]:
    """List a run's predictions, with the checker's and the judge's verdicts"""
    return page(call, _run(call, id).predictions.visible().select_related("item"), "item_id")


@operation(Role.ADMIN, Listed, takes=Cancel)
def cancel_run(call: Call, id: int) -> Run:
    """Cancel a run or its judge

    What is stored stays, and it can be resumed.
    """
    executions.execution_cancel(runs.run_execution(run := _run(call, id), call.given["job"]))
    return run


@operation(Role.ADMIN, Listed, takes=Resume, status=202)
def resume_run(call: Call, id: int) -> Run:
    """Resume a run or its judge, or retry its failures

    A limit that you leave out stays as it was, and null lifts it.
    """
    execution = runs.run_execution(run := _run(call, id), call.given["job"])
    execution.limits = asdict(valid(LimitsForm(execution.limits | call.given)).limits(execution.limits))
    executions.execution_start(execution, retry_failed=call.given["retry_failed"])
    return run


@operation(Role.ADMIN, status=202)
def verify_run(call: Call, id: int) -> None:
    """Have a worker check a run's rationales against the evidence

    Each prediction then has a `verdict`.
    """
    verify.enqueue(_run(call, id).pk)


@operation(Role.ADMIN, Estimate, takes=NewJudge, reveals=True, heavy=True)
def estimate_judge(call: Call, id: int) -> runs.Preview:
    """Estimate an LLM judge's tokens and cost, and show one of its prompts"""
    run, form = _run(call, id), valid(JudgeForm(call.given))
    return runs.judge_preview(run, form.settings(), form.limits())


@operation(Role.ADMIN, Listed, takes=NewJudge, status=202)
def start_judge(call: Call, id: int) -> Run:
    """Have an LLM judge a run's rationales, in place of an earlier judge"""
    run, form = _run(call, id), valid(JudgeForm(call.given))
    runs.judge_start(run, form.settings(), form.limits())
    return run
