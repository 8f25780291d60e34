"""Working in one lane of an execution, on any host: claim items, answer them, store the results.

Nothing is lost, as a lane's items are written down before they are asked about, and pass to the lane's next holder.
Nothing is doubled, as results are stored under the execution's row lock, and only for items that still lack one.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import Error, transaction
from django.db.models import QuerySet
from django_tasks import task

from annolect.errors import UserError
from annotation.db import has_grown, statistics_refresh
from annotation.models import Item
from annotation.models.runs import Execution, Lane
from annotation.services.ops.leases import heartbeat, in_seconds, lease_renew, lease_take, leases_overdue
from annotation.services.runs.purposes import workload_of
from annotation.services.runs.workload import Claimed
from annotation.services.typology.knowledge import kb_named
from annotation.tables.rows import Progress
from inference.backends.base import Knowledge
from inference.calls import OK, Result
from inference.runner import advance
from inference.settings import Limits, Settings

SLICE_SECONDS = 20.0
_LONGEST_SLEEP = 3.0
_PAGE = 500


class LaneStore:
    """An `inference.loop.Store` on the study's database."""

    def __init__(self, execution: Execution, lane: QuerySet[Lane], progress: Progress | None = None) -> None:
        self.execution, self.lane, self.progress = execution, lane, progress
        self.workload = workload_of(execution)
        self.row = Execution.objects.filter(pk=execution.pk, attempt=execution.attempt)
        self.input_tokens, self.output_tokens = execution.input_tokens, execution.output_tokens
        self.ledger = execution.ledger
        self.opening_failures = execution.failed if execution.failed == execution.done else 0
        self.halted = False
        self._inherited = list(lane.values_list("held", flat=True).first() or ())
        self._held: set[Any] = set()  # the keys of calls

    def claim(self, count: int) -> list[Claimed]:
        if self._inherited:
            rows, self._inherited = self.workload.among(self._inherited), []
            self._held.update(key for key, _ in rows)
            if rows:
                return rows
        while not self.halted:
            if (cursor := self.row.values_list("cursor", flat=True).first()) is None:
                self.halted = True
            elif not (rows := self.workload.after(cursor, count)) or self._take(cursor, [key for key, _ in rows]):
                return rows
        return []

    @transaction.atomic
    def _take(self, cursor: int, keys: list[Any]) -> bool:
        if not self.row.filter(cursor=cursor).update(cursor=self.workload.item_of(keys[-1])):
            return False
        if not self.lane.update(held=sorted(set(map(self.workload.item_of, [*self._held, *keys])))):
            transaction.set_rollback(True)
            self.halted = True
            return False
        self._held.update(keys)
        return True

    def remaining(self) -> Iterator[Claimed]:
        cursor = 0
        while rows := self.workload.after(cursor, _PAGE):
            yield from rows
            cursor = self.workload.item_of(rows[-1][0])

    def save(self, results: list[Result]) -> None:
        keys = [result.key for result in results]
        with transaction.atomic():
            now = (
                self.row.select_for_update().values("state", "done", "failed", "input_tokens", "output_tokens").first()
            )
            if now is None:
                self.halted = True
                return
            statuses = self.workload.store(results)
            self.input_tokens = now["input_tokens"] + sum(result.input_tokens for result in results)
            self.output_tokens = now["output_tokens"] + sum(result.output_tokens for result in results)
            done, failed = now["done"] + len(statuses), now["failed"] + sum(status != OK for status in statuses)
            changes: dict[str, Any] = {"message": ""} if now["state"] == Execution.State.RUNNING else {}
            changes.update(input_tokens=self.input_tokens, output_tokens=self.output_tokens)
            self.row.update(done=done, failed=failed, **changes)
        if has_grown(now["done"], done):
            statistics_refresh(self.workload.table)
        self.opening_failures = failed if failed == done else 0
        self._held.difference_update(keys)
        self.halted |= now["state"] != Execution.State.RUNNING
        if self.progress:
            self.progress(done, self.execution.total)

    def halt(self) -> None:
        self.halted = True

    def note(self, holdup: str) -> None:
        self.row.filter(state=Execution.State.RUNNING).update(message=holdup)

    def save_ledger(self) -> None:
        Execution.objects.filter(pk=self.execution.pk).update(ledger=self.ledger)


@task()
def run_lane(lane_id: int, lease: int) -> None:
    """Works for a short while and queues the next task, so that a long run does not keep other work waiting."""
    with suppress(UserError):  # stored on the execution, where its page shows it
        if lane_work(lane_id, lease, seconds=SLICE_SECONDS):
            lane_queue(lane_id, lease + 1)


def lane_queue(lane_id: int, lease: int) -> None:
    # Behind jobs, for which someone is waiting.
    (run_lane.using(priority=-10) if run_lane.get_backend().supports_priority else run_lane).enqueue(lane_id, lease)


def lanes_revive() -> None:
    """Queue again the lanes whose worker died, whose task was lost, or whose wait is over."""
    for lane_id, lease in leases_overdue(lanes_in_background()):
        lane_queue(lane_id, lease)


def lanes_in_background() -> QuerySet[Lane]:
    # A subquery, since Django moves the other conditions of an UPDATE with a join to where PostgreSQL does not
    # check them again after waiting for the row's lock.
    return Lane.objects.filter(execution__in=Execution.objects.filter(foreground=False))


def lane_work(
    lane_id: int,
    lease: int,
    *,
    seconds: float = math.inf,
    progress: Progress | None = None,
    imputing: Progress | None = None,
) -> bool:
    """Work in the lane, unless someone else has taken that lease. True if it should be queued again at once."""
    if (lane := lease_take(Lane.objects.filter(pk=lane_id), lease)) is None:
        return False
    if not (execution := Execution.objects.select_related("run__study", "judge__study").filter(lanes=lane_id).first()):
        return False
    if execution.waiting:
        lane.update(due=execution.paused_until)
        return False
    store = LaneStore(execution, lane, progress)
    wait = _advance(store, seconds, imputing)
    if store.halted:
        return False
    if wait is None:
        _leave(store)
        return False
    if wait > _LONGEST_SLEEP:
        # Left to `lanes_revive`, so that the wait blocks no worker. It binds the other lanes too.
        store.row.update(paused_until=in_seconds(wait))
        lane.update(due=in_seconds(wait))
        return False
    time.sleep(wait)
    return lease_renew(lane)


def _advance(store: LaneStore, seconds: float, imputing: Progress | None) -> float | None:
    execution, study = store.execution, store.execution.owner.study
    if execution.done_at_start == execution.total:
        # There is nothing to do, so do not load a model or fit an imputer.
        return None
    try:
        settings, limits = Settings(**execution.settings), Limits(**execution.limits)
        with heartbeat(store.lane, lost=store.halt):
            cells = Item.objects.visible().filter(study=study).values("meta").iterator()
            knowledge = Knowledge(cells, partial(kb_named, study), imputing)
            return advance(store, settings, limits, seconds=seconds, knowledge=knowledge)
    except Error:
        raise  # the database may come back; the lease then runs out and the lane is queued again
    except BaseException as error:
        if isinstance(error, Exception) or execution.foreground:
            _leave(store, _cause(error))
        raise


def _cause(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, Exception):
        return f"An unexpected {type(error).__name__} stopped it. The server's log has the details."
    return "The command was interrupted."


def _leave(store: LaneStore, cause: str = "") -> None:
    """Close the lane. A cause stops the other lanes too; without one, the last lane to close finishes the execution."""
    with transaction.atomic():
        if not store.row.select_for_update().values("pk").first() or not store.lane.delete()[0]:
            return
        if cause:
            store.row.update(state=Execution.State.STOPPED, message=cause)
            store.execution.lanes.all().delete()
        if cause or store.execution.lanes.exists():
            return
        store.row.update(state=Execution.State.DONE)
    # Batches may have come or gone meanwhile.
    workload = workload_of(store.execution)
    store.row.filter(state=Execution.State.DONE).update(**workload.counts())
    workload.finish()
