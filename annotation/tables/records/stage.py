"""A load's records, set aside on disk and given back item by item, so that memory does not grow with the files."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import orjson

from annolect.errors import UserError
from annolect.text import quoted
from annotation.tables import limits


class Stage:
    def __init__(self) -> None:
        # With no name, SQLite keeps it in memory while it is small and in a file that cannot outlive the process after.
        self.db = sqlite3.connect("")
        self.db.executescript(
            """PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA page_size=32768; PRAGMA cache_size=-64000;
            CREATE TABLE record (key TEXT, body BLOB);
            CREATE TABLE moved (old TEXT PRIMARY KEY, new TEXT);
            CREATE TABLE item (first INTEGER PRIMARY KEY, key TEXT);"""
        )
        self.items = 0

    def fill(self, records: Iterable[dict[str, Any]]) -> None:
        with _disk_errors():
            rows = ((record["key"], orjson.dumps(record)) for record in records)
            self.db.executemany("INSERT INTO record VALUES (?, ?)", rows)

    def records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each with its place, in file order."""
        return ((place, orjson.loads(body)) for place, body in self.db.execute("SELECT rowid, body FROM record"))

    def move(self, place: int, record: dict[str, Any], key: str) -> None:
        """Replace a record. It and all others with its id go to another item, once they are grouped."""
        with _disk_errors():
            self.db.execute("INSERT OR IGNORE INTO moved VALUES (?, ?)", (record["key"], key))
            self.db.execute("UPDATE record SET body = ? WHERE rowid = ?", (orjson.dumps(record), place))

    def group(self) -> None:
        with _disk_errors():
            self.db.execute("CREATE INDEX record_key ON record (key)")
            self.db.execute(
                "UPDATE record SET key = (SELECT new FROM moved WHERE old = key) WHERE key IN (SELECT old FROM moved)"
            )
            self.items = self.db.execute("INSERT INTO item SELECT min(rowid), key FROM record GROUP BY key").rowcount

    def groups(self) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        """Each item's id and records in file order, with the items in the order of their first rows."""
        rows = self.db.execute(
            "SELECT item.key, body FROM item CROSS JOIN record ON record.key = item.key ORDER BY first, record.rowid"
        )
        for key, group in groupby(rows, itemgetter(0)):
            records = [orjson.loads(body) for _, body in islice(group, limits.ROWS_PER_ITEM + 1)]
            if len(records) > limits.ROWS_PER_ITEM:
                cause = f"more rows than the limit of {limits.ROWS_PER_ITEM:,} have the id {quoted(key)}"
                raise UserError(f"Nothing was loaded: {cause}. Is that the right column for the id?")
            yield key, records

    def close(self) -> None:
        self.db.close()


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise UserError(f"Nothing was loaded: the temporary folder cannot hold the file ({error}).") from None
