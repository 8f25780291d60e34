"""One worker at a time for each job and each lane of a run, and another if that one dies.

A queued task names a row and its count of leases. Whoever raises that count by a conditional UPDATE holds the row, so
of several tasks with the same count only one works. The holder keeps putting `due` off. If that time passes, a task is
queued again.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

from django.db import Error, connection
from django.db.models import QuerySet
from django.db.models.functions import Now

from annotation.models.leases import Leased

LEASE_SECONDS = 30.0  # longer than a write may have to wait for SQLite's lock
HEARTBEAT_SECONDS = 1.0
L = TypeVar("L", bound=Leased)


def in_seconds(seconds: float) -> Any:
    """By the database's clock, which all hosts share."""
    return Now() + timedelta(seconds=seconds)


def lease_take(row: QuerySet[L], lease: int, **changes: Any) -> QuerySet[L] | None:
    """A queryset that finds the row only while the caller holds it; None if someone else was first."""
    if row.filter(lease=lease).update(lease=lease + 1, due=in_seconds(LEASE_SECONDS), **changes):
        return row.filter(lease=lease + 1)
    return None


def lease_renew(held: QuerySet[L], **changes: Any) -> bool:
    """Whether it is still held."""
    return bool(held.update(due=in_seconds(LEASE_SECONDS), **changes))


@contextmanager
def heartbeat(
    held: QuerySet[L], progress: Mapping[str, Any] | None = None, lost: Callable[[], object] | None = None
) -> Iterator[None]:
    """Renews the lease from a thread, as one step of the work can take minutes. Each beat stores `progress` too."""
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT_SECONDS):
            try:
                if not lease_renew(held, **(progress or {})) and lost:
                    lost()
            except Error:
                connection.close()  # the next beat connects again
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        # Inside a transaction, the thread could be waiting for our locks, so joining it could deadlock.
        if not connection.in_atomic_block:
            thread.join()


def leases_overdue(rows: QuerySet[L], patience: float = LEASE_SECONDS, **changes: Any) -> Iterator[tuple[int, int]]:
    """The id and count of leases of each row to queue again. Nobody is given it again for `patience` seconds."""
    overdue = rows.filter(due__lt=Now())
    for pk, lease in list(overdue.values_list("pk", "lease")):
        if overdue.filter(pk=pk, lease=lease).update(due=in_seconds(patience), **changes):
            yield pk, lease
