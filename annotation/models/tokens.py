"""Tokens for the API."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.crypto import constant_time_compare


class Token(models.Model):
    """Stands for its user. Only its digest is stored, so it can be shown only when it is made."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    session_hash = models.CharField(max_length=64)  # the user's when it was made, so that it ends with their sessions
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField()
    used = models.DateTimeField(null=True, blank=True)

    @property
    def status(self) -> str:
        if not (self.user.is_active and constant_time_compare(self.session_hash, self.user.get_session_auth_hash())):
            return "ended"
        return "expired" if self.expires <= timezone.now() else "active"
