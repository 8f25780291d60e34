"""Django's SQLite engine, with a file private to its owner and writers that take turns.

Every commit is on the disk before it returns. SQLite would hold its write lock while it waits for the disk, so that
writers wait for each other's flushes too. Here a transaction commits to the log unflushed, lets the next writer in, and
then flushes the log itself, so that commits close together share one flush.
"""

import os
import sqlite3
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base

from annolect.sqlite.line import WAIT_SECONDS, Line, insist, line_for

WRITES = ("INSERT", "UPDATE", "DELETE")
flush = getattr(os, "fdatasync", os.fsync)


class Cursor(base.SQLiteCursorWrapper):
    line: Line

    def execute(self, query: str, params: Any = None) -> Any:
        if self.connection.in_transaction or not query.startswith(WRITES):
            return super().execute(query, params)
        with self.line.turn(), self.line.front():
            return super().execute(query, params)


class DatabaseWrapper(base.DatabaseWrapper):
    has_turn = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        path = Path(conn_params["database"]).resolve()
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its side files the same mode
        self.line, self.log = line_for(path), f"{path}-wal"
        connection = super().get_new_connection({**conn_params, "timeout": WAIT_SECONDS})
        connection.execute("PRAGMA page_size=16384")  # for a new file; an item with its evidence then fits one page
        # Two processes that open a new file together can refuse each other here, without waiting.
        insist(connection, "PRAGMA journal_mode=WAL")
        connection.executescript(f"PRAGMA synchronous=FULL; PRAGMA journal_size_limit={64 << 20}")
        return connection

    def create_cursor(self, name: Any = None) -> Cursor:
        cursor = self.connection.cursor(factory=Cursor)
        cursor.line = self.line
        return cursor

    def _start_transaction_under_autocommit(self) -> None:
        """IMMEDIATE, since a transaction that reads and then writes would fail at once beside another writer."""
        with self.wrap_database_errors:
            self.connection.execute("PRAGMA synchronous=NORMAL")
            try:
                self.line.begin(self.connection)
            except BaseException:
                self._after_transaction()
                raise
        self.has_turn = True

    def _leave_line(self) -> None:
        if self.has_turn:
            self.has_turn = False
            self.line.leave()

    def _after_transaction(self) -> None:
        self._leave_line()
        if self.connection is not None and not self.connection.in_transaction:
            self.connection.execute("PRAGMA synchronous=FULL")  # for writes outside transactions

    def _commit(self) -> None:
        try:
            super()._commit()  # type: ignore[misc]
        finally:
            self._after_transaction()
        # Also when nothing was written: a repeated request acknowledges what the first may not have flushed yet.
        log = os.open(self.log, os.O_RDWR)
        try:
            flush(log)
        finally:
            os.close(log)

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._after_transaction()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._leave_line()
