"""A file's first rows, for the web process.

A small workbook, Parquet file or log can unpack to gigabytes, or crash a native reader. That must not happen in the web
process, so it starts this module as a program and takes a bounded amount of JSON from it. A small text can do neither,
and is read in less time than a process takes to start.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import orjson

from annotation.tables.cells import trimmed, verbatim
from annotation.tables.files.readers import open_source
from annotation.tables.messages import Message
from annotation.tables.reading import Opening
from annotation.tables.rows import Row, TableError
from annotation.tables.sources import Account, Source

SECONDS = 60
CRASHED = "The file could not be read: it is damaged, or needs too much memory or time. Save it as CSV and try again."


@dataclass(frozen=True)
class Sample:
    rows: list[Row]
    size: int  # of the rows as JSON
    is_whole: bool  # nothing of the file is left out
    error: TableError | None  # what stopped the reading, after those rows
    account: Account

    @classmethod
    def read(cls, path: Path, name: str, opening: dict[str, Any], most_bytes: int) -> "Sample":
        """The rows that fill `most_bytes`, read in this process."""
        source, rows, size, error = open_source(path, Opening(**opening), name), [], 0, None
        try:
            for row in source.rows:
                rows.append(row)
                if (size := size + len(orjson.dumps(row.values))) > most_bytes:
                    break
        except TableError as fault:
            error = fault.with_traceback(None)
        return cls(rows, size, size <= most_bytes, error, source.account)

    @classmethod
    def from_json(cls, source: str) -> "Sample":
        rows, is_whole, error, account = orjson.loads(source)
        for _, values, _ in rows if account["header_row"] is not None else ():
            values |= {column: trimmed(cell[0]) for column, cell in values.items() if type(cell) is list}
        account["notices"] = list(map(Message.from_data, account["notices"]))
        fault = error and TableError(Message.from_data(error[0]), *error[1:])
        return cls([Row(*row) for row in rows], len(source), is_whole, fault, Account(**account))

    def as_json(self) -> bytes:
        fault = self.error and [Message(self.error.cause).as_data(), self.error.row, self.error.column]
        account = vars(self.account) | {"notices": [Message(notice).as_data() for notice in self.account.notices]}
        rows = orjson.dumps(list(map(list, self.rows)), default=_as_written, option=orjson.OPT_PASSTHROUGH_SUBCLASS)
        return orjson.dumps([orjson.Fragment(rows), self.is_whole, fault, account])

    def source(self) -> Source:
        """As if the file itself were read."""
        return Source(replace(self.account, notices=[*self.account.notices]), self._replay())

    def _replay(self) -> Iterator[Row]:
        yield from self.rows
        if self.error:
            raise self.error


def sample_json(path: Path, name: str, opening: dict[str, Any], most_bytes: int) -> str:
    """As `Sample.read`, but in a process of its own, and for `Sample.from_json`."""
    request = orjson.dumps([str(path), name, opening, most_bytes])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    try:
        command = [sys.executable, "-P", "-m", __name__]
        done = subprocess.run(command, input=request, env=environment, capture_output=True, timeout=SECONDS, check=True)
    except subprocess.SubprocessError:
        return Sample([], 0, True, TableError(CRASHED), Account(name)).as_json().decode()
    return done.stdout.decode()


def _as_written(cell: str) -> list[str]:
    """A grid's trimmed cell goes whole, in a list, which no other cell of a grid is."""
    return [verbatim(cell)]


if __name__ == "__main__":
    path, *request = orjson.loads(sys.stdin.buffer.read())
    sys.stdout.buffer.write(Sample.read(Path(path), *request).as_json())
