"""The line in which writers wait for SQLite's one write lock.

Left to SQLite, a writer that finds the lock taken sleeps up to 100 ms between tries, and later arrivals pass it.
Here the threads of a process queue on a mutex. Whoever holds it goes to the front, which is a lock shared by all
processes, and gives the front up on getting the write lock. So nobody writes twice while someone waits at the front.
Workers and commands write in long stretches, so they first look for a moment when nobody else is in the line.
The line only orders writers: SQLite's own lock is what keeps the data safe.
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

WAIT_SECONDS = 20
POLL_SECONDS = 0.0005
POLL_SHARE = 0.02  # of the time waited so far, so that a long wait costs little CPU
COURTESY_SECONDS, COURTESY_POLL_SECONDS = 0.5, 0.004


def _is_busy(error: sqlite3.OperationalError) -> bool:
    return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY


def _begins_at_once(connection: sqlite3.Connection) -> bool:
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if _is_busy(error):
            return False
        raise
    return True


def insist(connection: sqlite3.Connection, sql: str) -> None:
    """Run a statement, trying again for as long as the database is busy."""
    start = time.monotonic()
    while True:
        try:
            connection.execute(sql).close()
            return
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - start
            if not _is_busy(error) or waited > WAIT_SECONDS:
                raise
        time.sleep(max(POLL_SECONDS, waited * POLL_SHARE))


class Line:
    courteous = True  # but not in a web process, where people are waiting

    def __init__(self, database: Path) -> None:
        self._mutex = threading.Lock()
        # An empty database serves as a file lock that works on every platform and dies with its holder.
        path = database.with_name(database.name + "-line")
        path.touch(mode=0o600)
        self._front = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        insist(self._front, "PRAGMA journal_mode=OFF")

    def _enter(self) -> None:
        if not self._mutex.acquire(timeout=WAIT_SECONDS):
            error = sqlite3.OperationalError("database is locked")
            error.sqlite_errorcode = sqlite3.SQLITE_BUSY
            raise error

    def leave(self) -> None:
        self._mutex.release()

    @contextmanager
    def joined(self) -> Iterator[None]:
        self._enter()
        try:
            yield
        finally:
            self.leave()

    @contextmanager
    def front(self) -> Iterator[None]:
        insist(self._front, "BEGIN IMMEDIATE")
        try:
            yield
        finally:
            self._front.rollback()

    def begin(self, connection: sqlite3.Connection) -> None:
        """Start a write transaction. Call `leave` once it is over."""
        self._enter()
        try:
            connection.execute("PRAGMA busy_timeout=0")
            if not (self.courteous and self._slip_in(connection)):
                with self.front():
                    insist(connection, "BEGIN IMMEDIATE")
        except BaseException:
            self.leave()
            raise
        finally:
            connection.execute(f"PRAGMA busy_timeout={WAIT_SECONDS * 1000}")

    def _slip_in(self, connection: sqlite3.Connection) -> bool:
        deadline = time.monotonic() + COURTESY_SECONDS
        while time.monotonic() < deadline:
            if _begins_at_once(self._front):
                self._front.rollback()
                if _begins_at_once(connection):
                    return True
            time.sleep(COURTESY_POLL_SECONDS)
        return False


_lines: dict[Path, Line] = {}


def line_for(database: Path) -> Line:
    return _lines.get(database) or _lines.setdefault(database, Line(database))
