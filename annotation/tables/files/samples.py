"""A file's first rows, read in a process of its own.

A small file can unpack to gigabytes, or crash a native reader. That must not happen in the web process, so it starts
this module as a program and takes a bounded amount of JSON from it.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import orjson

from annotation.tables import Row, TableError, read_rows
from annotation.tables.messages import Message

SECONDS = 60
CRASHED = "The file could not be read: it is damaged, or needs too much memory or time. Save it as CSV and try again."


@dataclass(frozen=True)
class Sample:
    rows: list[Row]
    is_whole: bool  # nothing of the file is left out
    error: TableError | None  # what stopped the reading, after those rows

    @classmethod
    def from_json(cls, source: str) -> "Sample":
        rows, is_whole, error = orjson.loads(source)
        return cls([Row(*row) for row in rows], is_whole, error and TableError(Message.from_data(error[0]), *error[1:]))

    def replay(self) -> Iterator[Row]:
        """As if the file itself were read."""
        yield from self.rows
        if self.error:
            raise self.error


def sample_json(path: Path, sheet: str, most_bytes: int) -> str:
    """The rows that fill `most_bytes`, for `Sample.from_json`."""
    command = [sys.executable, "-P", "-m", __name__, str(path), sheet, str(most_bytes)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    try:
        written = subprocess.run(command, env=environment, capture_output=True, timeout=SECONDS, check=True).stdout
    except subprocess.SubprocessError:
        written = orjson.dumps([[], True, [[CRASHED]]])
    return written.decode()


def _sample(path: str, sheet: str, most_bytes: int) -> bytes:
    rows, size, error = [], 0, None
    try:
        with closing(read_rows(path, sheet=sheet)) as all_rows:
            for row in all_rows:
                encoded = orjson.dumps(list(row))
                rows.append(orjson.Fragment(encoded))
                if (size := size + len(encoded)) > most_bytes:
                    break
    except TableError as fault:
        error = [Message(fault.cause).as_data(), fault.row, fault.column]
    return orjson.dumps([rows, size <= most_bytes, error])


if __name__ == "__main__":
    sys.stdout.buffer.write(_sample(sys.argv[1], sys.argv[2], int(sys.argv[3])))
