"""Jobs on the worker, and clearing up after a worker that died."""

from datetime import timedelta

from django.db.models.functions import Now
from django_tasks import task

from annotation.models.jobs import Job, Upload
from annotation.services.data.batches import batch_recover, batches_abandoned
from annotation.services.data.uploads import upload_delete
from annotation.services.ops.jobs import job_revive, job_run

SILENT = {Job.State.RUNNING: timedelta(seconds=30), Job.State.QUEUED: timedelta(minutes=2)}
UPLOAD_LIFE = timedelta(days=1)


@task()
def run_job(pk: int, attempt: int) -> None:
    job_run(pk, attempt)


@task()
def clear_up() -> None:
    for batch in batches_abandoned().order_by("pk"):
        batch_recover(batch)
    for upload in _old_uploads():
        upload_delete(upload)


def revive() -> None:
    for state, silence in SILENT.items():
        for job in Job.objects.filter(state=state, heartbeat__lt=Now() - silence):
            job_revive(job)
    if batches_abandoned().exists() or _old_uploads():
        clear_up.enqueue()


def _old_uploads() -> list[Upload]:
    return list(Upload.objects.filter(created__lt=Now() - UPLOAD_LIFE).defer("sample"))
