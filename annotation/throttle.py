"""Limits on how often one address may do something, counted in Django's cache."""

from dataclasses import dataclass
from time import time

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse

from annotation.views.ops.errors import problem

WINDOW = 60  # seconds


@dataclass(frozen=True)
class Throttle:
    name: str
    per_minute: int

    def _key(self, request: HttpRequest) -> str:
        # A key per minute: some caches renew a key's life at each count, so a slow trickle would add up.
        return f"throttle:{self.name}:{request.META.get('REMOTE_ADDR', '')}:{time() // WINDOW}"

    def reached(self, request: HttpRequest) -> bool:
        return cache.get(self._key(request), 0) >= self.per_minute

    def count(self, request: HttpRequest) -> None:
        try:
            cache.incr(self._key(request))
        except ValueError:
            cache.add(self._key(request), 1, WINDOW)


def too_many(request: HttpRequest) -> HttpResponse:
    response = problem(request, 429, "Too many tries", "There were too many tries from your address. Wait a minute.")
    response["Retry-After"] = WINDOW
    return response
