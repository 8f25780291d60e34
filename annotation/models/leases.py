"""What jobs and the lanes of a run share: one worker at a time holds each."""

from django.db import models


class Leased(models.Model):
    """Work that is queued again if its worker falls silent. See `services.ops.leases`."""

    lease = models.PositiveIntegerField(default=0)  # how many times a worker has taken it
    due = models.DateTimeField()  # once this has passed, it is queued again

    class Meta:
        abstract = True
