"""Background jobs: any idempotent function of a study, with progress, and started again if its worker dies."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import QuerySet
from django_tasks import task

from annolect.errors import UserError
from annolect.faults import fault_in
from annotation.models import Study
from annotation.models.jobs import Job
from annotation.prepared import Param, Prepared
from annotation.services.ops.leases import HEARTBEAT_SECONDS, heartbeat, in_seconds, lease_take, leases_overdue

LOOK_SECONDS = 0.02
MOST_ATTEMPTS = 5
QUEUED_SECONDS = 120  # after which a task that no worker has taken may have been lost
JOBS: dict[str, Callable[..., Any]] = {}
Function = TypeVar("Function", bound=Callable[..., Any])
logger = logging.getLogger(__name__)
_UNFINISHED = Prepared(Job.objects.filter(pk=Param("pk"), state__in=Job.UNFINISHED).values_list("pk"))


def job(name: str) -> Callable[[Function], Function]:
    """Register a function as a job. Its module must be listed in `worker.JOB_MODULES`.

    A waiting job is stored as this name and its arguments, so the function may move, but changing either of those
    takes a migration.
    """

    def register(function: Function) -> Function:
        if JOBS.setdefault(name, function) is not function:
            raise ValueError(f"Two jobs are named {name}.")
        return function

    return register


def job_start(study: Study, title: str, function: Callable[..., Any], /, *, now: bool = False, **arguments: Any) -> Job:
    """Have a worker call `function(study, progress, **arguments)`; or call it here and `now`, if it is quick.

    The function is registered with `@job`, and its arguments are JSON. It returns a dict, whose `lines` and
    `notices` the job's page shows, or raises UserError.
    """
    [name] = (name for name, registered in JOBS.items() if registered is function)
    job = study.jobs.create(title=title[:300], name=name, arguments=arguments, due=in_seconds(QUEUED_SECONDS))
    if now:
        job_run(job.pk, job.lease)
    else:
        run_job.enqueue(job.pk, job.lease)
    job.refresh_from_db()
    return job


@task()
def run_job(pk: int, lease: int) -> None:
    job_run(pk, lease)


def job_await(job: Job) -> None:
    """Wait until the job ends, or else until its progress has had time to change."""
    deadline = time.monotonic() + HEARTBEAT_SECONDS
    while _UNFINISHED.rows(pk=job.pk) and time.monotonic() < deadline:
        time.sleep(LOOK_SECONDS)


def job_run(pk: int, lease: int) -> None:
    if (held := lease_take(_unfinished().filter(pk=pk), lease, state=Job.State.RUNNING)) is None:
        return
    job, latest = Job.objects.select_related("study").get(pk=pk), {"done": 0, "total": 0}

    def progress(done: int, total: int) -> None:
        latest.update(done=done, total=total)

    try:
        with heartbeat(held, latest):
            result = JOBS[job.name](job.study, progress, **job.arguments)
    except UserError as error:
        held.update(state=Job.State.FAILED, error=str(error))
    except Exception as error:
        logger.exception("Job %s failed", pk)
        line, _ = fault_in(error) or ("Something went wrong. The server's log has the details.", error)
        # If the database is out of reach this fails too, and the job is started again once it is back.
        held.update(state=Job.State.FAILED, error=line)
    else:
        held.update(state=Job.State.DONE, result=result or {})


def jobs_revive() -> None:
    """Queue again the jobs whose worker died or whose task was lost. One that keeps killing its worker is given up."""
    for pk, lease in leases_overdue(_unfinished(), QUEUED_SECONDS, state=Job.State.QUEUED, done=0):
        if lease < MOST_ATTEMPTS:
            run_job.enqueue(pk, lease)
        else:
            error = f"The worker stopped {lease} times while doing this."
            _unfinished().filter(pk=pk, lease=lease).update(state=Job.State.FAILED, error=error)


def _unfinished() -> QuerySet[Job]:
    return Job.objects.filter(state__in=Job.UNFINISHED)
