"""Setting up the LLM judge of a run's rationales."""

from dataclasses import asdict

from annolect.errors import UserError
from annotation.models import Run
from annotation.models.runs import Execution
from annotation.services.runs.executions import (
    LimitChanges,
    execution_begin_again,
    execution_draft,
    execution_set_limits,
    execution_start,
)
from annotation.services.runs.managing import refuse_open_batches
from annotation.services.runs.purposes import workload_of
from annotation.services.runs.runs import Drafts, Preview, runs_preview, runs_save
from inference.settings import Limits, Settings

JUDGE = Execution.Purpose.JUDGE


def judge_prepare(run: Run, settings: Settings, limits: LimitChanges, *, replace_judge: bool = False) -> Execution:
    """The run's judge, ready to start or resume.

    With `replace_judge` it starts afresh, and earlier verdicts go when it gives its first. An unfinished judge with
    the same settings is resumed instead, so that repeating the request loses nothing.
    """
    if settings.backend == "baseline" or settings.template:
        raise UserError("The judge is an LLM with a fixed question: it takes no baseline and no template.")
    earlier = run.executions.filter(purpose=JUDGE).first()
    resumes = earlier and earlier.state != Execution.State.DONE and Settings(**earlier.settings) == settings
    if earlier and earlier.replaces and not resumes and Settings(**earlier.replaces) == settings:
        execution = _afresh(earlier, settings, limits)
        execution.replaces = None  # back to the judge whose verdicts are still there
    elif replace_judge and not resumes:
        execution = earlier or Execution(run=run, purpose=JUDGE, settings={})
        if execution.replaces is None and run.predictions.filter(
            judgements__status="ok", judgements__judge__kind__in=("llm", "file")
        ):
            execution.replaces = execution.settings
        _afresh(execution, settings, limits)
    else:
        execution = execution_draft(run, JUDGE, settings, limits)
    _require_rationales(execution)
    runs_save(Drafts([execution]))
    return execution


def _afresh(execution: Execution, settings: Settings, limits: LimitChanges) -> Execution:
    """Another model has other prices and may be at another address, so no limit carries over."""
    if execution.pk:
        refuse_open_batches(execution)
    execution.limits = {}
    execution_begin_again(execution, settings)
    execution_set_limits(execution, limits)
    return execution


def judge_start(run: Run, settings: Settings, limits: Limits) -> None:
    """Start a new judge on the workers, in place of any earlier one."""
    execution_start(judge_prepare(run, settings, asdict(limits), replace_judge=True), take_over=True)


def judge_preview(run: Run, settings: Settings, limits: Limits) -> Preview:
    """What a new judge of all the run's rationales would take, and be asked."""
    draft = Execution(run=run, purpose=JUDGE, settings=asdict(settings), limits=asdict(limits))
    _require_rationales(draft)
    return runs_preview(Drafts([draft]))


def _require_rationales(judge: Execution) -> None:
    workload = workload_of(judge)
    if not workload.in_study(workload.scope).exists():
        raise UserError(f"{judge.run.name} has no rationales to judge, on items whose text is in the study.")
