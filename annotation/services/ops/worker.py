"""The worker: it runs queued tasks, queues again the work of workers that died, and outlasts faults of the machine."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import lru_cache
from itertools import count
from typing import Any

from django.conf import settings
from django.db import close_old_connections, connections
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.crypto import get_random_string
from django_tasks.signals import task_started
from django_tasks_db.management.commands.db_worker import Worker
from django_tasks_db.models import DBTaskResult

from annolect.faults import fault_line
from annotation.models.jobs import Job, Upload
from annotation.prepared import Prepared
from annotation.services.data import batches, uploads
from annotation.services.ops.jobs import jobs_revive
from annotation.services.ops.upkeep import clear_up_if_needed
from annotation.services.planning import sample
from annotation.services.planning.stopping import margins_look_if_due
from annotation.services.runs import verify
from annotation.services.runs.lanes import lanes_in_background, lanes_revive
from annotation.services.studies import protocol
from annotation.services.typology import sampling_jobs

JOB_MODULES = (batches, protocol, sample, sampling_jobs, uploads, verify)  # importing them registers their jobs
POLL_SECONDS, WATCH_SECONDS, RETRY_SECONDS, REVIVE_SECONDS = 0.04, 0.1, 2, 5
PREVIEW_TIME = timedelta(minutes=5)
TASK_RECORD_LIFE = timedelta(days=7)
logger = logging.getLogger(__name__)
_WAITING = Prepared(DBTaskResult.objects.filter(status="READY").order_by().values_list("status"))
_UNHELD_JOBS = Job.objects.filter(Q(state=Job.State.QUEUED) | Q(state=Job.State.RUNNING, due__lt=Now()))
# Someone is looking at the preview, and the load should not then wait for a worker to start. A script loads a
# smaller file at once and mostly with no worker, and the start of one would only slow that down.
_PREVIEWED = Upload.objects.filter(
    Q(size__gt=uploads.QUICK_BYTES) | Q(size__gt=uploads.SURELY_QUICK_BYTES, created__lt=Now() - timedelta(seconds=2)),
    created__gt=Now() - PREVIEW_TIME,
)
_SIGNS_OF_WORK: tuple[Prepared[Any], ...] = (
    _WAITING,
    *(Prepared(rows.values_list("pk")) for rows in (_UNHELD_JOBS, _PREVIEWED, lanes_in_background())),
)


def work(*, until_idle: bool = False) -> None:
    """Run tasks for ever, where a first Ctrl+C or SIGTERM lets the task in hand finish; or until there are no more."""
    threading.Thread(target=_revive_forever, daemon=True).start()
    take_tasks = _take_from_redis if settings.REDIS_URL else _take_from_database
    while not _succeeds(lambda: take_tasks(until_idle)):
        time.sleep(RETRY_SECONDS)


def work_expected() -> bool:
    """Whether a worker is needed, now or soon. Redis's queue cannot be seen from here, so it always needs one."""
    return bool(settings.REDIS_URL) or any(signs.rows(limit=1) for signs in _SIGNS_OF_WORK)


def watch_for_work(ask_for_worker: Callable[[], object]) -> None:
    """For a web process, which stands in while `serve` has no worker running."""

    def watch() -> None:
        for look in count():
            if work_expected():
                ask_for_worker()
            elif look % round(REVIVE_SECONDS / WATCH_SECONDS) == 0:
                clear_up_if_needed()
                margins_look_if_due()
            time.sleep(WATCH_SECONDS)

    while not _succeeds(watch):
        time.sleep(RETRY_SECONDS)


def _succeeds(action: Callable[[], object]) -> bool:
    try:
        close_old_connections()
        action()
    except Exception as error:
        if line := fault_line(error):
            _tell_once(line, int(time.monotonic() / 60))
        else:
            logger.exception("The worker hit a fault, and will try again.")
        connections.close_all()
        return False
    return True


@lru_cache(maxsize=8)
def _tell_once(line: str, minute: int) -> None:
    logger.error("%s The worker keeps trying.", line)


def _revive_forever() -> None:
    while True:
        for chore in (jobs_revive, clear_up_if_needed, lanes_revive, margins_look_if_due, _forget_old_tasks):
            if not _succeeds(chore):
                time.sleep(REVIVE_SECONDS)
        time.sleep(REVIVE_SECONDS)


def _forget_old_tasks() -> None:
    old = DBTaskResult.objects.exclude(status="READY").filter(enqueued_at__lt=Now() - TASK_RECORD_LIFE)
    if old.exists():
        old.delete()


def _take_from_database(until_idle: bool) -> None:
    worker = Worker(
        queue_names=["*"],
        excluded_queue_names=[],
        interval=POLL_SECONDS,
        batch=True,
        backend_name="default",
        startup_delay=False,
        max_tasks=None,
        worker_id=get_random_string(32),
    )
    if not until_idle:
        worker.configure_signals()
    while worker.running:
        # The worker's own look at the queue takes the write lock. This one is cheap enough to repeat often.
        if _WAITING.rows(limit=1):
            worker.run()
        elif until_idle and not work_expected():
            return
        time.sleep(POLL_SECONDS)


def _take_from_redis(until_idle: bool) -> None:
    from django_rq import get_queue
    from django_tasks_rq import Job as RedisJob
    from redis import ConnectionError as RedisConnectionError
    from rq import SimpleWorker

    # RQ's default worker forks, which Windows cannot do, and which would share our database connection.
    class RedisWorker(SimpleWorker):
        max_connection_wait_time = REVIVE_SECONDS

        def subscribe(self) -> None:
            """RQ's remote commands are not used, and their listener can hold a stopping worker up for a minute."""

    queue = get_queue(job_class=RedisJob)
    worker = RedisWorker([queue], connection=queue.connection, job_class=RedisJob)
    task_started.connect(_check_connection)
    worker.work(logging_level="WARNING")
    if worker._shutdown_requested_date is None:
        raise RedisConnectionError("the worker lost its place")


def _check_connection(**signal: object) -> None:
    close_old_connections()
