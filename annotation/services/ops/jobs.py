"""Background jobs: any idempotent function of a study, with progress, and started again if its worker dies."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.db.models.functions import Now
from django_tasks import task

from annolect.errors import UserError
from annolect.faults import fault_in
from annotation.models import Study
from annotation.models.jobs import Job
from annotation.prepared import Param, Prepared
from annotation.tables.rows import Progress

BEAT_SECONDS, LOOK_SECONDS = 1.0, 0.02
MOST_ATTEMPTS = 5
SILENT = {Job.State.RUNNING: timedelta(seconds=30), Job.State.QUEUED: timedelta(minutes=2)}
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
    job = study.jobs.create(title=title[:300], name=name, arguments=arguments, heartbeat=Now())
    if now:
        job_run(job.pk, job.attempt)
    else:
        run_job.enqueue(job.pk, job.attempt)
    job.refresh_from_db()
    return job


@task()
def run_job(pk: int, attempt: int) -> None:
    job_run(pk, attempt)


def job_await(job: Job) -> None:
    """Wait until the job ends, or else until its progress has had time to change."""
    deadline = time.monotonic() + BEAT_SECONDS
    while _UNFINISHED.rows(pk=job.pk) and time.monotonic() < deadline:
        time.sleep(LOOK_SECONDS)


def job_run(pk: int, attempt: int) -> None:
    """Of several tasks queued for one attempt, only the first does the work."""
    waiting = Job.objects.filter(pk=pk, attempt=attempt, state=Job.State.QUEUED)
    if not waiting.update(state=Job.State.RUNNING, attempt=attempt + 1, heartbeat=Now()):
        return
    job, held = Job.objects.select_related("study").get(pk=pk), Job.objects.filter(pk=pk, attempt=attempt + 1)
    try:
        with _beating(held) as progress:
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
    for state, silence in SILENT.items():
        for job in Job.objects.filter(state=state, heartbeat__lt=Now() - silence):
            _revive(job)


def _revive(job: Job) -> None:
    """Queue a silent job again. One that keeps killing its worker is given up."""
    silent = Job.objects.filter(pk=job.pk, attempt=job.attempt, state__in=Job.UNFINISHED)
    # Not an equality: SQLite compares times as text, and `Now()` writes fewer digits than Python does.
    silent = silent.filter(heartbeat__lte=job.heartbeat)
    if job.attempt >= MOST_ATTEMPTS:
        silent.update(state=Job.State.FAILED, error=f"The worker stopped {job.attempt} times while doing this.")
    elif silent.update(state=Job.State.QUEUED, heartbeat=Now(), done=0):
        run_job.enqueue(job.pk, job.attempt)


@contextmanager
def _beating(held: QuerySet[Job]) -> Iterator[Progress]:
    """A thread stores the progress, so that the heartbeat goes on through long silent steps."""
    latest, stop = {"done": 0, "total": 0}, threading.Event()

    def beat() -> None:
        while not stop.wait(BEAT_SECONDS):
            try:
                held.filter(state=Job.State.RUNNING).update(heartbeat=Now(), **latest)
            except DatabaseError:
                connection.close()
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield lambda done, total: latest.update(done=done, total=total)
    finally:
        stop.set()
