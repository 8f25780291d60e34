"""How a run stands now: its counts, its failures, and what it is waiting for."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from annotation.models import Batch, Item, Judgement, Kind, Prediction, Run
from annotation.models.jobs import Job
from annotation.models.judges import with_verdicts
from annotation.models.runs import Execution
from annotation.services.runs.purposes import Judging, workload_of
from annotation.services.runs.records import run_loaded_record
from annotation.services.runs.verify import verify_caution

FAILURES_SHOWN = 50  # on a run's page and in the API


@dataclass(frozen=True)
class Standing:
    """An execution with the counts that are true now, though batches may have come or gone since it worked."""

    execution: Execution
    status: str
    total: int
    done: int  # failures included
    failed: int
    waiting_for: str


def standings(executions: Iterable[Execution]) -> list[Standing]:
    totals: dict[tuple[int, bool], int] = {}  # runs on the same items share one count of them
    return [_standing(execution, totals) for execution in executions]


def _standing(execution: Execution, totals: dict[tuple[int, bool], int]) -> Standing:
    workload, status = workload_of(execution), execution.status
    if status == Execution.State.RUNNING:
        # Failures that are being asked again are still stored, and listed, though the counter has dropped them.
        failed = workload.failures().counted().count() if execution.attempt else execution.failed
        failed = failed if execution.replaces is None else execution.failed
        return Standing(execution, status, execution.total, execution.done, failed, _waiting_for(execution))
    items = workload.in_study(workload.scope)
    if isinstance(workload, Judging):
        total = items.count()
        results = workload.judgements.all() if execution.replaces is None else Judgement.objects.none()
        counts = results.counted().aggregate(done=Count("pk"), failed=Count("pk", filter=~Q(status=Judgement.OK)))
    else:
        key = execution.run.study_id, execution.settings["backend"] == "baseline"
        total = totals[key] = totals[key] if key in totals else items.count()
        counts = run_counts(execution.run)
    return Standing(execution, status, max(total, counts["done"]), counts["done"], counts["failed"], "")


def run_counts(run: Run) -> dict[str, int]:
    """The run's predictions on the study's regular items, and the failures among them."""
    predictions = run.predictions.counted()
    # That joins each prediction to its item. Usually none would be left out, and the indexes alone give the counts.
    special = run.study.batches.filter(Q(state__in=Batch.HIDDEN) | ~Q(kind=Kind.REGULAR))
    if not special.filter(state__in=Batch.HIDDEN).exists():
        on_special_items = Item.objects.filter(batch__in=special, predictions__run=run)
        if not special.exists() or not on_special_items.exists():
            predictions = run.predictions.all()
    return {"done": predictions.count(), "failed": predictions.exclude(status=Prediction.OK).count()}


def _waiting_for(execution: Execution) -> str:
    """Why a running execution is giving no answers just now. Empty while it is giving them."""
    if execution.paused_until and execution.waiting:
        seconds = (execution.paused_until - timezone.now()).total_seconds()
        when = f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
        return f"{execution.message or 'The server has asked it to wait.'} The next try is in {when}."
    if not execution.foreground and not _being_worked_on().filter(pk=execution.pk).exists():
        return f"Waiting for a worker. {_what_workers_do(execution.run)}"
    if execution.message or execution.done > execution.done_at_start:
        return execution.message
    return "Getting ready." if execution.settings["backend"] == "baseline" else "Waiting for the model's first replies."


def _being_worked_on() -> QuerySet[Execution]:
    """Executions with a lane that a worker has taken and still holds."""
    held = Execution.objects.filter(foreground=False, lanes__lease__gt=0, lanes__due__gt=Now())
    return held.exclude(paused_until__gt=Now())


def _what_workers_do(run: Run) -> str:
    """Other studies' work is not named."""
    executions, jobs = _being_worked_on(), Job.objects.filter(state=Job.State.RUNNING)
    if other := executions.filter(run__study=run.study_id).select_related("run").first():
        return f"One is busy with {other.run.title}."
    if job := jobs.filter(study=run.study_id).first():
        return f"One is busy: {job.title}."
    if executions.exists() or jobs.exists():
        return "One is busy with another study."
    return "If this lasts, none is running, and the server's operator should start one."


def run_rationales(run: Run) -> QuerySet[Prediction]:
    """The predictions that people, the checker and a judge have something to read in."""
    return run.predictions.visible().filter(status=Prediction.OK).exclude(rationale="")


def run_statuses(run: Run) -> dict[str, int]:
    """Predictions per status, most common first."""
    return dict(run_tally(run).statuses.most_common())


@dataclass
class Tally:
    """What a run's page counts, all found in one pass over its predictions."""

    statuses: Counter[str] = field(default_factory=Counter)
    rationales: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)  # the checker's, with "" for answers that it has not seen
    judged: Counter[str] = field(default_factory=Counter)  # by the name of the judge
    flagged: Counter[str] = field(default_factory=Counter)


def run_tally(run: Run) -> Tally:
    groups = with_verdicts(run.predictions.visible()).values_list(
        "status", "verdict", "judge_model", "judge_contradicts"
    )
    tally = Tally()
    for status, verdict, judge, contradicts, count, explained in groups.annotate(
        count=Count("pk"), explained=Count("pk", filter=~Q(rationale=""))
    ):
        tally.statuses[status] += count
        if status == Prediction.OK:
            tally.rationales += explained
            tally.verdicts[verdict] += count
        if contradicts is not None:
            tally.judged[judge] += count
        if contradicts:
            tally.flagged[judge] += count
    return tally


def run_failures(run: Run, purpose: str = Execution.Purpose.PREDICT, limit: int | None = None) -> list[dict[str, str]]:
    """Each failed item's id, with the kind of failure, its cause and the raw reply."""
    workload = workload_of(Execution(run=run, purpose=purpose, settings={"backend": run.backend}))
    failures: Any = workload.failures().visible().order_by("item_id")
    key = "item__key"
    if isinstance(workload, Judging):
        failures, key = (
            workload.judgements.filter(prediction__in=failures).order_by("prediction"),
            "prediction__item__key",
        )
    rows = failures.values_list(key, "status", "error", "raw")[:limit]
    return [dict(zip(("item", "status", "error", "raw"), row, strict=True)) for row in rows]


def run_record(run: Run) -> dict[str, Any]:
    """All that is known of how the run was made and how far it has got, as plain data."""
    record = _fields(run, "name", "display_name", "backend", "model", "configuration", "for_review")
    for standing in standings(run.executions.all()):
        record[standing.execution.purpose] = {
            **_fields(standing, "status", "total", "done", "failed", "waiting_for"),
            **_fields(standing.execution, "message", "input_tokens", "output_tokens", "settings", "limits"),
            **standing.execution.provenance,
        }
    if "predict" not in record and (loaded := run_loaded_record(run)):
        record["loaded"] = loaded
    return {**record, "statuses": run_statuses(run), "checker_caution": verify_caution(run)}


def _fields(holder: object, *names: str) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in names}
