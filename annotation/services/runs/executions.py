"""Starting, resuming, retrying and pausing the work behind a run or an LLM judge."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone
from django_tasks import task

from annolect.errors import UserError
from annotation.models.runs import Execution, Lane, Run
from annotation.services.ops.leases import LEASE_SECONDS, in_seconds
from annotation.services.runs.lanes import LaneStore, lane_queue, lane_work
from annotation.services.runs.purposes import workload_of
from annotation.tables.rows import Progress
from inference import endpoints
from inference.calls import Estimate, estimate
from inference.judging.wording import TEMPLATES
from inference.loop import batches_outstanding
from inference.settings import Limits, Settings, provenance

_ITEMS_PER_LANE = 200  # fewer are not worth another worker


LimitChanges = Mapping[str, Any]  # fields of `Limits`. One that is left out stays, and None restores its default.


def execution_draft(run: Run, settings: Settings, limits: LimitChanges) -> Execution:
    """The run's execution as it would be with these settings, checked but not saved."""
    execution = (run.pk and run.executions.first()) or Execution(run=run)
    if not execution.pk or Settings(**execution.settings) != settings:
        if execution.pk and (batches_outstanding(execution.ledger) or workload_of(execution).has_answers()):
            settings.check_resumes(execution.settings)
        execution_begin_again(execution, settings)
    execution_set_limits(execution, limits)
    return execution


def execution_begin_again(execution: Execution, settings: Settings) -> None:
    """Give a draft other settings. As a new attempt, it asks again whatever failed under the earlier ones."""
    execution.settings, execution.ledger, execution.halves = asdict(settings), {}, {}
    execution.provenance = provenance(settings, TEMPLATES if execution.judge else None)
    if execution.pk:
        execution.attempt += 1


def execution_set_limits(execution: Execution, changes: LimitChanges) -> None:
    """The one place where limits change. They are stored when the execution starts."""
    execution.limits = asdict(Limits(**execution.limits or {}).updated(changes))
    _check_endpoint(execution)


def _check_endpoint(execution: Execution) -> None:
    if execution.settings["backend"] == "openai":
        endpoints.resolve(Limits(**execution.limits))


def execution_estimate(execution: Execution, *, retry_failed: bool = False) -> Estimate:
    """What is still to do, from items spread evenly over it."""
    workload = workload_of(execution)
    sample, total = workload.sample(retry_failed=retry_failed)
    return estimate(sample, total, Settings(**execution.settings), Limits(**execution.limits), workload.unit)


def execution_start(
    execution: Execution, *, limits: LimitChanges | None = None, retry_failed: bool = False, take_over: bool = False
) -> None:
    """Start or resume on the workers. Without `take_over`, one that is running is left alone."""
    if execution.settings["backend"] == "vllm":
        command = "verify" if execution.judge else "predict"
        raise UserError(
            f"With vLLM in-process it goes on only in the foreground: repeat its `annolect {command}` line."
        )
    if execution.status == Execution.State.RUNNING and not take_over:
        raise UserError("It is already running.")
    execution_set_limits(execution, limits or {})
    for lane in _restart(execution, foreground=False, retry_failed=retry_failed):
        lane_queue(lane.pk, lane.lease)


def execution_run(
    execution: Execution,
    *,
    retry_failed: bool = False,
    progress: Progress | None = None,
    imputing: Progress | None = None,
) -> None:
    """Start or resume here, taking over from whoever had it, and return when it is done."""
    [lane] = _restart(execution, foreground=True, retry_failed=retry_failed)
    lane_work(lane.pk, lane.lease, progress=progress, imputing=imputing)
    if not Execution.objects.filter(pk=execution.pk).exists():
        raise UserError("It was deleted.")
    execution.refresh_from_db()
    if execution.state == Execution.State.RUNNING:
        raise UserError("Another command has taken it over.")
    if execution.state != Execution.State.DONE:
        raise UserError(execution.message or "It was paused.")


def _restart(execution: Execution, *, foreground: bool, retry_failed: bool) -> list[Lane]:
    """Make new lanes, and put the cursor at the start so that whatever lacks an answer is found again."""
    row = Execution.objects.filter(pk=execution.pk)
    changed_settings = row.filter(attempt__lt=execution.attempt).exists()
    workload = workload_of(execution)
    workload.prepare(retry_failed=retry_failed)
    if retry_failed:
        execution.attempt += 1
        workload = workload_of(execution)
    if changed_settings:
        with transaction.atomic():
            execution.save(update_fields=["settings", "provenance", "ledger", "halves", "attempt"])
            workload.store_owner()
    # Counted before the transaction, which annotators' answers would otherwise wait for.
    counts, span = workload.counts(), workload.span()
    with transaction.atomic():
        row.update(
            limits=execution.limits,
            attempt=execution.attempt,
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
        lanes = [execution.lanes.create(due=in_seconds(LEASE_SECONDS)) for _ in range(wanted)]
    execution.refresh_from_db()
    return lanes


def _lanes_wanted(execution: Execution, items: int) -> int:
    if execution.settings["backend"] == "baseline" or execution.settings["batch_api"]:
        return 1
    return min(execution.limits["workers"], math.ceil(items / _ITEMS_PER_LANE) or 1)


def execution_pause(execution: Execution, *, background: bool = True) -> None:
    """What is stored stays, and it can be resumed. Its batches are cancelled: by a worker, with `background`."""
    with transaction.atomic():
        unfinished = Execution.objects.filter(pk=execution.pk).exclude(state=Execution.State.DONE)
        if not unfinished.update(state=Execution.State.CANCELLED, message=""):
            raise UserError("It has already finished.")
        execution.lanes.all().delete()
    if execution.settings["batch_api"]:
        (cancel_batches.enqueue if background else cancel_batches.call)(execution.pk)
    execution.refresh_from_db()


@task()
def cancel_batches(execution_id: int) -> None:
    from inference.backends.batch_api import BatchRun

    for execution in Execution.objects.filter(pk=execution_id, state=Execution.State.CANCELLED):
        store = LaneStore(execution, Lane.objects.none())
        try:
            BatchRun(store, Settings(**execution.settings), Limits(**execution.limits)).cancel()
        except UserError as error:
            store.row.update(message=f"Its batches could not be cancelled and may still be charged for. {error}")
