"""Work done in the background, and the uploaded files that it reads."""

from django.db import models

from annotation.models.leases import Leased
from annotation.models.studies import Study


class Job(Leased):
    """A call, on a worker, of the function that is registered under `name`. It is made again if the worker dies."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    title = models.CharField(max_length=300)
    name = models.CharField(max_length=200)  # as given to `services.ops.jobs.job`
    arguments = models.JSONField(default=dict, blank=True)
    state = models.CharField(max_length=8, choices=State, default=State.QUEUED, db_index=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    result = models.JSONField(default=dict, blank=True)  # `lines` and `notices` are shown on its page
    error = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    @property
    def url(self) -> str:
        return f"{self.study.url}batches/jobs/{self.pk}/"

    @property
    def finished(self) -> bool:
        return self.state not in self.UNFINISHED


class Upload(models.Model):
    """A file on its way in. It lies in the database, since the worker may be on another host."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    sheet = models.CharField(max_length=255, blank=True)
    ready = models.BooleanField(default=False)  # all its parts are stored, and it is not being deleted
    choices = models.JSONField(default=dict, blank=True)  # what its preview's form last held
    sampled_as = models.JSONField(null=True, blank=True)  # the choices with which `sample` was read
    sample = models.TextField(blank=True)  # its first rows as JSON, for the preview; text keeps the columns' order
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class UploadPart(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    content = models.BinaryField()
