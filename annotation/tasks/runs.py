"""Runs on the workers. Each task works for a short while and queues the next, so that other work gets its turn."""

from contextlib import suppress

from django_tasks import task

from annolect.errors import UserError
from annotation.models.runs import Execution, Lane
from annotation.services.runs.lanes import LaneStore, lane_work, lanes_overdue
from inference.settings import Limits, Settings

SLICE_SECONDS = 20.0


@task()
def work(lane_id: int, turn: int) -> None:
    with suppress(UserError):  # stored on the execution, where its page shows it
        if lane_work(lane_id, turn, seconds=SLICE_SECONDS):
            queue(lane_id, turn + 1)


def queue(lane_id: int, turn: int) -> None:
    # Behind imports and exports, for which someone is waiting.
    (work.using(priority=-10) if work.get_backend().supports_priority else work).enqueue(lane_id, turn)


def revive() -> None:
    for lane_id, turn in lanes_overdue():
        queue(lane_id, turn)


@task()
def cancel_batches(execution_id: int) -> None:
    from inference.backends.batch_api import BatchRun

    for execution in Execution.objects.filter(pk=execution_id, state=Execution.State.CANCELLED):
        store = LaneStore(execution, Lane.objects.none())
        try:
            BatchRun(store, Settings(**execution.settings), Limits(**execution.limits)).cancel()
        except UserError as error:
            store.row.update(message=f"Its batches could not be cancelled and may still be charged for. {error}")
