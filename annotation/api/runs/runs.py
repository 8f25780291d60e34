"""Runs of models and baselines, and the checks on their rationales. No request can carry an address or a key."""

from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.choices import flatten_choices
from rest_framework import serializers

from annotation.api.framework.inputs import inputs, text, valid
from annotation.api.framework.operations import Call, operation
from annotation.api.framework.paging import PAGE, page, page_of
from annotation.api.framework.shapes import shape
from annotation.api.ops import Started
from annotation.api.runs.executions import PURPOSES, RETRY, SOURCE, Estimate, Standing
from annotation.api.runs.judges import JudgeOfRun, preview_of, started
from annotation.api.studies.items import Prediction
from annotation.forms.runs import CorrectionForm, LimitsForm, RenameForm, RunForm
from annotation.models import Role, Run
from annotation.models.jobs import Job
from annotation.models.judges import with_verdicts
from annotation.models.runs import Execution
from annotation.services.runs import executions, judges, managing, progress, runs, verify


class StandingsSerializer(serializers.ListSerializer[Any]):
    def get_attribute(self, instance: Run) -> list[progress.Standing]:
        return progress.run_standings(instance)


Listed = shape(
    "Run",
    id=int,
    name=str,
    display_name=str,
    backend=str,
    model=str,
    configuration=str,
    for_review=bool,
    created=datetime,
    executions=StandingsSerializer(child=Standing()),
)
Failure = shape("Failure", item=str, status=str, error=str, raw=str)
Record = shape("RunRecord", record=dict, failures=Failure(many=True))
Sources = shape("Sources", sources=dict[str, str])

NewRun = inputs("NewRun", RunForm, source=text(**SOURCE))
Correction = inputs(
    "Correction", CorrectionForm, defaults=False, source=text(help_text="An endpoint among the run sources.")
)
Names = inputs("RunNames", RenameForm, name=text(allow_blank=False, help_text=RenameForm.base_fields["name"].help_text))
_PURPOSE = {"choices": PURPOSES, "default": "predict", "help_text": "`judge` is the run's newest LLM judge."}
Cancel = inputs("Cancel", job=serializers.ChoiceField(**_PURPOSE))  # type: ignore[arg-type]
Resume = inputs(
    "Resume",
    LimitsForm,
    defaults=False,
    job=serializers.ChoiceField(**_PURPOSE),  # type: ignore[arg-type]
    retry_failed=RETRY,
)


def _run(call: Call, id: int) -> Run:
    return get_object_or_404(call.study.runs, pk=id)


def _execution(run: Run, purpose: str) -> Execution:
    return judges.judge_execution(judges.run_judge(run)) if purpose == "judge" else runs.run_execution(run)


@operation(Role.ADMIN, Sources)
def list_sources(call: Call) -> dict[str, Any]:
    """List what can answer a run: the server's endpoints, and the baselines"""
    return {"sources": dict(flatten_choices(RunForm().fields["source"].choices))}  # type: ignore[attr-defined]


@operation(Role.RESEARCHER, page_of(Listed), takes=PAGE)
def list_runs(call: Call) -> dict[str, Any]:
    """List the runs"""
    return page(call, call.study.runs.all())


@operation(Role.ADMIN, Estimate, takes=NewRun, heavy=True)
def estimate_run(call: Call) -> runs.Preview:
    """Estimate a run's tokens and cost, and show one item's prompt"""
    form = valid(RunForm(call.given))
    return runs.runs_preview_new(call.study, **form.request(), position=form.previewed())


@operation(Role.ADMIN, shape("Runs", runs=Listed(many=True)), takes=NewRun, status=202)
def start_run(call: Call) -> dict[str, list[Run]]:
    """Start a run on the workers

    An ablation starts five.
    """
    form = valid(RunForm(call.given))
    return {"runs": runs.runs_start(call.study, **form.request(), for_review=form.cleaned_data["for_review"])}


@operation(Role.RESEARCHER, Listed)
def show_run(call: Call, id: int) -> Run:
    """Show a run's progress

    `executions` has the making of its predictions, unless they came from a file, and its newest LLM judge, if any.
    """
    return _run(call, id)


@operation(Role.ADMIN, Listed, takes=inputs("RunChange", for_review=serializers.BooleanField()))
def choose_for_review(call: Call, id: int) -> Run:
    """Choose whether people review a run's rationales"""
    managing.run_set_review(run := _run(call, id), call.given["for_review"])
    return run


@operation(Role.ADMIN, Listed, takes=Names)
def rename_run(call: Call, id: int) -> Run:
    """Change a run's name or its display name"""
    managing.run_rename(run := _run(call, id), **call.given)
    return run


@operation(Role.ADMIN, Listed, takes=Correction, status=202)
def correct_run(call: Call, id: int) -> Run:
    """Correct the model or settings of a run that has no answers, and start it again

    What you leave out stays as it was.
    """
    run = _run(call, id)
    values = CorrectionForm.values_of(runs.run_execution(run))
    if "temperature" in call.given:
        values["no_temperature"] = False
    form = valid(CorrectionForm(values | call.given))
    executions.execution_start(execution := runs.run_correct(run, form.setting_changes(), form.limit_changes()))
    return execution.owner


@operation(Role.ADMIN)
def delete_run(call: Call, id: int) -> None:
    """Delete a run that nobody has reviewed

    Reviews that were only handed out are taken back.
    """
    managing.run_delete(_run(call, id))


@operation(Role.RESEARCHER, Record, reveals=True)
def show_record(call: Call, id: int) -> dict[str, Any]:
    """Show a run's settings, versions and templates, and its first failures"""
    run = _run(call, id)
    return {"record": progress.run_record(run), "failures": progress.run_failures(run, limit=progress.FAILURES_SHOWN)}


@operation(Role.RESEARCHER, page_of(Prediction), takes=PAGE, reveals=True)
def list_predictions(call: Call, id: int) -> dict[str, Any]:
    """List a run's predictions, with the checker's verdicts and the newest judge's `contradicts`"""
    return page(call, with_verdicts(_run(call, id).predictions.visible()).select_related("item"), "item_id")


@operation(Role.ADMIN, Listed, takes=Cancel)
def pause_run(call: Call, id: int) -> Run:
    """Pause a run or its judge

    What is stored stays, and it can be resumed. Its `status` is then `cancelled`.
    """
    executions.execution_pause(_execution(run := _run(call, id), call.given["job"]))
    return run


@operation(Role.ADMIN, Listed, takes=Cancel)
def cancel_run(call: Call, id: int) -> Run:
    """Cancel a run or its judge

    This is the same as pausing it.
    """
    return pause_run.function(call, id)


@operation(Role.ADMIN, Listed, takes=Resume, status=202)
def resume_run(call: Call, id: int) -> Run:
    """Resume a run or its judge, or retry its failures

    A limit that you leave out stays as it was, and null lifts it.
    """
    execution = _execution(run := _run(call, id), call.given["job"])
    limits = valid(LimitsForm(call.given)).limit_changes()
    executions.execution_start(execution, limits=limits, retry_failed=call.given["retry_failed"])
    return run


@operation(Role.ADMIN, Started, status=202)
def verify_run(call: Call, id: int) -> Job:
    """Have a worker check a run's rationales against the evidence

    When the job is done, each prediction has a `verdict`.
    """
    return verify.verify_start(_run(call, id))


@operation(Role.ADMIN, Estimate, takes=JudgeOfRun, reveals=True, heavy=True)
def estimate_judge(call: Call, id: int) -> runs.Preview:
    """Estimate an LLM judge of one run, and show one of its prompts"""
    return preview_of(call, runs=[_run(call, id).name])


@operation(Role.ADMIN, Listed, takes=JudgeOfRun, status=202)
def start_judge(call: Call, id: int) -> Run:
    """Have an LLM judge one run, beside any earlier judge"""
    started(call, runs=[(run := _run(call, id)).name])
    return run
