"""Making links and tokens once, however often their form is sent."""

import secrets
from base64 import urlsafe_b64encode

from django.utils.crypto import salted_hmac

from annotation.models.people import Submission


class Once:
    """One submission of a form that makes secrets.

    The secrets are stored nowhere. They are derived from the form's `seed`, which holds a random part and is not stored
    either, so the same form sent again can be shown the same secrets. Without a seed, they are simply random.
    """

    def __init__(self, seed: str = "") -> None:
        self._seed = seed
        self.repeated = False

    def _derived(self, purpose: str) -> bytes:
        return salted_hmac(f"annolect.once.{purpose}", self._seed, algorithm="sha256").digest()

    @property
    def digest(self) -> str:
        return self._derived("digest").hex()

    def record(self) -> None:
        """Remember the submission, and find out whether it is `repeated`. Call it in the transaction that acts."""
        if self._seed:
            self.repeated = not Submission.objects.get_or_create(digest=self.digest)[1]

    def secret(self, size: int, number: int = 0) -> str:
        """The submission's secret with that number, from `size` bytes of at most 32."""
        if not self._seed:
            return secrets.token_urlsafe(size)
        return urlsafe_b64encode(self._derived(f"secret-{number}")[:size]).decode().rstrip("=")


# For commands and the API, where a repeated call is no accident and so takes effect again.
ALWAYS_NEW = Once()
