"""Clearing away what a process that died, or a person who left, did not finish."""

from datetime import timedelta

from django.db.models.functions import Now
from django_tasks import task

from annotation.models.jobs import Upload
from annotation.services.data.batches import batch_recover, batches_abandoned
from annotation.services.data.uploads import upload_delete

UPLOAD_LIFE = timedelta(days=1)


def clear_up_if_needed() -> None:
    if batches_abandoned().exists() or _old_uploads():
        clear_up.enqueue()


@task()
def clear_up() -> None:
    for batch in batches_abandoned().order_by("pk"):
        batch_recover(batch)
    for upload in _old_uploads():
        upload_delete(upload)


def _old_uploads() -> list[Upload]:
    return list(Upload.objects.filter(created__lt=Now() - UPLOAD_LIFE).defer("sample"))
