"""A load's records, set aside on disk and given back item by item, so that memory does not grow with the files."""

import sqlite3
from collections.abc import Iterable, Iterator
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
            CREATE TABLE item (first INTEGER PRIMARY KEY, key TEXT);"""
        )
        self.items = 0

    def fill(self, records: Iterable[dict[str, Any]]) -> None:
        try:
            rows = ((record["key"], orjson.dumps(record)) for record in records)
            self.db.executemany("INSERT INTO record VALUES (?, ?)", rows)
            self.db.execute("CREATE INDEX record_key ON record (key)")
            self.items = self.db.execute("INSERT INTO item SELECT min(rowid), key FROM record GROUP BY key").rowcount
        except sqlite3.OperationalError as error:
            raise UserError(f"Nothing was loaded: the temporary folder cannot hold the file ({error}).") from None

    def groups(self) -> Iterator[list[dict[str, Any]]]:
        """Each item's records in file order, with the items in the order of their first rows."""
        rows = self.db.execute(
            "SELECT first, body FROM item CROSS JOIN record ON record.key = item.key ORDER BY first, record.rowid"
        )
        for _, group in groupby(rows, itemgetter(0)):
            records = [orjson.loads(body) for _, body in islice(group, limits.ROWS_PER_ITEM + 1)]
            if len(records) > limits.ROWS_PER_ITEM:
                cause = f"more rows than the limit of {limits.ROWS_PER_ITEM:,} have the id {quoted(records[0]['key'])}"
                raise UserError(f"Nothing was loaded: {cause}. Is that the right column for the id?")
            yield records

    def close(self) -> None:
        self.db.close()
