"""Django's SQLite engine, with a file private to its owner and writers that wait in line.

Every commit is on the disk before it returns. On macOS that takes `fullfsync`, as `fsync` stops at the drive's cache.
"""

import sqlite3
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base

from annolect.sqlite.line import WAIT_SECONDS, Line, insist, line_for

WRITES = ("INSERT", "UPDATE", "DELETE")


@lru_cache(maxsize=256)
def _with_question_marks(query: str) -> str:
    """Django would search the long text of a prepared statement for its placeholders each time that it runs."""
    return base.FORMAT_QMARK_REGEX.sub("?", query).replace("%%", "%")


class Cursor(base.SQLiteCursorWrapper):
    line: Line

    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        return (
            _with_question_marks(query)
            if param_names is None
            else super().convert_query(query, param_names=param_names)
        )

    def execute(self, query: str, params: Any = None) -> Any:
        if self.connection.in_transaction or not query.startswith(WRITES):
            return super().execute(query, params)
        with self.line.joined(), self.line.front():
            return super().execute(query, params)


class DatabaseWrapper(base.DatabaseWrapper):
    in_line = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        path = Path(conn_params["database"]).resolve()
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its side files the same mode
        self.line = line_for(path)
        connection = super().get_new_connection({**conn_params, "timeout": WAIT_SECONDS})
        # Two processes that open a new file together can refuse each other here, without waiting.
        insist(connection, "PRAGMA journal_mode=WAL")
        connection.executescript(f"PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA journal_size_limit={64 << 20}")
        return connection

    def create_cursor(self, name: Any = None) -> Cursor:
        cursor = self.connection.cursor(factory=Cursor)
        cursor.line = self.line
        return cursor

    def _start_transaction_under_autocommit(self) -> None:
        """IMMEDIATE, since a transaction that reads and then writes would fail at once beside another writer."""
        with self.wrap_database_errors:
            self.line.begin(self.connection)
        self.in_line = True

    def _leave_line(self) -> None:
        if self.in_line:
            self.in_line = False
            self.line.leave()

    def _commit(self) -> None:
        try:
            super()._commit()  # type: ignore[misc]
        finally:
            self._leave_line()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._leave_line()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._leave_line()
