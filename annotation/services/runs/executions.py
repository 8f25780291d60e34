"""Starting, resuming, retrying and cancelling the work behind a run or its judge."""

import math
from dataclasses import asdict, replace

from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone

from annolect.errors import UserError
from annotation.models import Prediction
from annotation.models.runs import Execution, Lane, Run
from annotation.services.runs.lanes import LEASE, in_seconds, lane_work
from annotation.services.runs.purposes import Judging, workload_of
from annotation.tables.rows import Progress
from annotation.tasks import runs as tasks
from inference import endpoints
from inference.calls import SAMPLE_SIZE, Estimate, estimate
from inference.settings import Limits, Settings, provenance

_ITEMS_PER_LANE = 200  # fewer are not worth another worker


def execution_draft(run: Run, purpose: str, settings: Settings, limits: Limits) -> Execution:
    """The run's execution as it would be with these settings, checked but not saved."""
    execution = (run.pk and run.executions.filter(purpose=purpose).first()) or Execution(run=run, purpose=purpose)
    changed = execution.settings != asdict(settings)
    if execution.pk:
        if changed:
            _change_settings(execution, settings)
        limits = limits.keeping_caps(execution.limits)
        if not (limits.endpoint or limits.base_urls):
            limits = replace(limits, **{key: execution.limits[key] for key in ("endpoint", "base_urls", "key_env")})
    if changed:
        execution.settings, execution.provenance = asdict(settings), provenance(settings)
    execution.limits = asdict(limits)
    _check_endpoint(execution)
    return execution


def _change_settings(execution: Execution, settings: Settings) -> None:
    """Allowed only while there is no answer to mix with, so that a mistyped model name can be put right."""
    predictions = execution.run.predictions
    judged = execution.purpose == Execution.Purpose.JUDGE
    answers = (
        predictions.filter(judge_contradicts__isnull=False) if judged else predictions.filter(status=Prediction.OK)
    )
    if execution.ledger or answers.exists():
        settings.check_resumes(execution.settings)
    execution.attempt += 1


def _check_endpoint(execution: Execution) -> None:
    if execution.settings["backend"] == "openai":
        endpoints.resolve(Limits(**execution.limits))


def execution_estimate(execution: Execution, *, retry_failed: bool = False) -> Estimate:
    """What is still to do, from items spread evenly over it."""
    workload = workload_of(execution)
    ids = list(workload.in_study(workload.todo if execution.pk else workload.scope).values_list("pk", flat=True))
    if retry_failed and execution.pk:
        ids = sorted({*ids, *workload.failures().values_list("item", flat=True)})
    sample = workload.rows(workload.scope.filter(pk__in=ids[:: math.ceil(len(ids) / SAMPLE_SIZE) or 1]))
    return estimate([item for _, item in sample], len(ids), Settings(**execution.settings), Limits(**execution.limits))


def execution_start(execution: Execution, *, retry_failed: bool = False) -> None:
    """Start or resume on the workers."""
    if execution.settings["backend"] == "vllm":
        raise UserError(
            "A run with vLLM in-process goes on only in the foreground: repeat its `annolect predict` line."
        )
    if execution.status == Execution.State.RUNNING:
        raise UserError("It is already running.")
    for lane in _restart(execution, foreground=False, retry_failed=retry_failed):
        tasks.queue(lane.pk, lane.turn)


def execution_run(
    execution: Execution,
    *,
    retry_failed: bool = False,
    progress: Progress | None = None,
    imputing: Progress | None = None,
) -> None:
    """Start or resume here, taking over from whoever had it, and return when it is done."""
    [lane] = _restart(execution, foreground=True, retry_failed=retry_failed)
    lane_work(lane.pk, lane.turn, progress=progress, imputing=imputing)
    if not Execution.objects.filter(pk=execution.pk).exists():
        raise UserError("The run was deleted.")
    execution.refresh_from_db()
    if execution.state == Execution.State.RUNNING:
        raise UserError("Another command has taken this run over.")
    if execution.state != Execution.State.DONE:
        raise UserError(execution.message or "The run was cancelled.")


def _restart(execution: Execution, *, foreground: bool, retry_failed: bool) -> list[Lane]:
    """New lanes and a cursor at the start: whatever lacks an answer is found again, and old lanes lose their hold."""
    _check_endpoint(execution)
    row = Execution.objects.filter(pk=execution.pk)
    changed_settings = row.filter(attempt__lt=execution.attempt).exists()
    execution.attempt += retry_failed
    workload = workload_of(execution)
    if isinstance(workload, Judging) and (retry_failed or changed_settings):
        workload.failures().update(judge="")
    # Counted before the transaction, which annotators' answers would otherwise wait for.
    counts, span = workload.counts(), workload.in_study(workload.scope).aggregate(first=Min("pk"), last=Max("pk"))
    with transaction.atomic():
        row.update(
            **{name: getattr(execution, name) for name in ("settings", "limits", "provenance", "attempt")},
            **counts,
            state=Execution.State.RUNNING,
            foreground=foreground,
            message="",
            paused_until=None,
            cursor=(span["first"] or 1) - 1,
            last_item=span["last"] or 0,
            started=timezone.now(),
            done_at_start=counts["done"],
        )
        execution.lanes.all().delete()
        wanted = 1 if foreground else _lanes_wanted(execution, counts["total"] - counts["done"])
        lanes = [execution.lanes.create(due=in_seconds(LEASE)) for _ in range(wanted)]
    execution.refresh_from_db()
    return lanes


def _lanes_wanted(execution: Execution, items: int) -> int:
    if execution.settings["backend"] == "baseline" or execution.settings["batch_api"]:
        return 1
    return min(execution.limits["workers"], math.ceil(items / _ITEMS_PER_LANE) or 1)


def execution_cancel(execution: Execution, *, background: bool = True) -> None:
    """What is stored stays, and it can be resumed. `background` leaves the call to the Batch API to a worker."""
    with transaction.atomic():
        unfinished = Execution.objects.filter(pk=execution.pk).exclude(state=Execution.State.DONE)
        if not unfinished.update(state=Execution.State.CANCELLED, message=""):
            raise UserError("It has already finished.")
        execution.lanes.all().delete()
    if execution.settings["batch_api"]:
        (tasks.cancel_batches.enqueue if background else tasks.cancel_batches.call)(execution.pk)
    execution.refresh_from_db()
