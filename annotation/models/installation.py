"""What all the machines of an installation must agree on."""

from django.db import models


class Installation(models.Model):
    """One row."""

    secret_key = models.TextField()
