"""A file's first rows, read in a process of its own.

A small file can unpack to gigabytes, or crash a native reader. That must not happen in the web process, so it starts
this module as a program and takes a bounded amount of JSON from it.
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
    is_whole: bool  # nothing of the file is left out
    error: TableError | None  # what stopped the reading, after those rows
    account: dict[str, Any]

    @classmethod
    def from_json(cls, source: str) -> "Sample":
        rows, is_whole, error, account = orjson.loads(source)
        fault = error and TableError(Message.from_data(error[0]), *error[1:])
        for _, values, _ in rows if account["header_row"] is not None else ():
            values |= {column: trimmed(cell[0]) for column, cell in values.items() if type(cell) is list}
        return cls([Row(*row) for row in rows], is_whole, fault, account)

    def source(self) -> Source:
        """As if the file itself were read."""
        notices = list(map(Message.from_data, self.account["notices"]))
        return Source(replace(Account(**self.account), notices=[*notices]), self._replay())

    def _replay(self) -> Iterator[Row]:
        yield from self.rows
        if self.error:
            raise self.error


def sample_json(path: Path, name: str, opening: dict[str, Any], most_bytes: int) -> str:
    """The rows that fill `most_bytes`, for `Sample.from_json`."""
    request = orjson.dumps([str(path), name, opening, most_bytes])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    try:
        command = [sys.executable, "-P", "-m", __name__]
        done = subprocess.run(command, input=request, env=environment, capture_output=True, timeout=SECONDS, check=True)
    except subprocess.SubprocessError:
        return _encoded([], True, TableError(CRASHED), Account(name)).decode()
    return done.stdout.decode()


def _sample(path: str, name: str, opening: dict[str, Any], most_bytes: int) -> bytes:
    source, rows, size, error = open_source(Path(path), Opening(**opening), name), [], 0, None
    try:
        for row in source.rows:
            encoded = orjson.dumps(list(row), default=_as_written, option=orjson.OPT_PASSTHROUGH_SUBCLASS)
            rows.append(orjson.Fragment(encoded))
            if (size := size + len(encoded)) > most_bytes:
                break
    except TableError as fault:
        error = fault
    return _encoded(rows, size <= most_bytes, error, source.account)


def _as_written(cell: str) -> list[str]:
    """A grid's trimmed cell goes whole, in a list, which no other cell of a grid is."""
    return [verbatim(cell)]


def _encoded(rows: list[Any], is_whole: bool, error: TableError | None, account: Account) -> bytes:
    fault = error and [Message(error.cause).as_data(), error.row, error.column]
    notices = [Message(notice).as_data() for notice in account.notices]
    return orjson.dumps([rows, is_whole, fault, vars(account) | {"notices": notices}])


if __name__ == "__main__":
    sys.stdout.buffer.write(_sample(*orjson.loads(sys.stdin.buffer.read())))
