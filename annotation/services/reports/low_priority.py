"""Long computing, kept away from people who are annotating.

In a web process, a report holds Python's interpreter lock against every other request, some of which hold the
database's write lock. So while several people are at work, `serve` computes in a process of lower priority. A job
would not do: a worker does one task at a time, so the page would wait for whatever import or run it was doing.
"""

import multiprocessing
import threading
from collections.abc import Callable
from functools import cache
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from django.utils import timezone

from annolect import processes
from annotation.models import Member

T = TypeVar("T")
CROWD = 5  # people who hold an item
_ONE_AT_A_TIME = threading.Lock()


def at_low_priority(function: Callable[..., T], *args: Any) -> T:
    """`function(*args)`, which must be a module's own function that stores nothing."""
    if (
        not processes.serving
        or Member.objects.filter(held_until__gt=timezone.now(), position__gt=0)[:CROWD].count() < CROWD
    ):
        return function(*args)
    with _ONE_AT_A_TIME:
        try:
            if _assistant().poll():  # it has ended, as it does when idle
                _assistant.cache_clear()
            _assistant().send((function, args))
            results = _assistant().recv()
        except (EOFError, OSError):  # it died
            _assistant.cache_clear()
            results = []
    # What failed there is done again here, which raises the error where it can be shown.
    return results[0] if results else function(*args)


@cache
def _assistant() -> Connection:
    ours, theirs = multiprocessing.Pipe()
    with theirs:
        multiprocessing.get_context("spawn").Process(target=processes.assistant, args=(theirs,), daemon=True).start()
    return ours
