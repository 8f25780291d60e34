"""JSON and JSONL, streamed: objects one after another, a list of them, or one object that wraps such a list."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TextIO

from annolect.text import quoted
from annotation.tables import limits
from annotation.tables.files.inspect_log import is_json_log, json_log_rows
from annotation.tables.json_text import DECODER, TOO_DEEP, needs_check
from annotation.tables.rows import Row, TableError, check_value
from annotation.tables.schema.columns import fold, recognise
from annotation.tables.schema.standard import STANDARD
from annotation.tables.sources import Account

CHUNK = 2**17
SPACE = re.compile(r"[\s\ufeff]*")
WRAPPERS = {"items", "labels", "ratings", "annotations", "predictions", "reviews", "cells"}
WRAPPERS |= {"data", "rows", "records", "tasks", "examples", "results"}


def read_json(file: TextIO, account: Account) -> Iterator[Row]:
    rows = _Stream(file).rows()
    first = list(islice(rows, 2))
    if len(first) == 1 and (inner := _unwrap(first[0].values, account)) is not None:
        return iter(inner)
    return chain(first, rows)


def _unwrap(document: dict[str, Any], account: Account) -> list[Row] | None:
    """The rows of {"options": [...], "items": [...]} or of {"id 1": {...}, "id 2": {...}}; None if it is a row."""
    if is_json_log(document):
        return json_log_rows(document)
    fields = recognise(list(document), STANDARD.names)
    if columns := _columns(document, bool(fields)):
        by_row = enumerate(zip(*columns, strict=True), 1)
        return [Row(number, dict(zip(document, values, strict=True))) for number, values in by_row]
    if "item" in fields or "prompt" in fields or ("data" in document and isinstance(document["data"], dict)):
        return None
    tables = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    named = [value for key, value in document.items() if fold(key) in WRAPPERS and value in tables]
    if named or (len(tables) == 1 and not fields):
        shared = {
            fields[field]: document[fields[field]]
            for field in ("options", "question", "system", "run")
            if field in fields
        }
        records = enumerate(chain.from_iterable(named or tables), 1)
        return [Row(number, shared | _record(value, number)) for number, value in records]
    if document and not fields and all(isinstance(value, dict) for value in document.values()):
        account.is_keyed = True
        return [Row(number, {"id": key} | value) for number, (key, value) in enumerate(document.items(), 1)]
    return None


def _columns(document: dict[str, Any], has_usual_names: bool) -> list[list[Any]] | None:
    """The values of a table that is written column by column: as lists, or keyed by row as pandas does."""
    columns = list(document.values())
    if has_usual_names and all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        columns = [list(column.values()) for column in columns if all(map(str.isdecimal, column))]
    if len(columns) < 2 or not all(
        isinstance(column, list) and len(column) == len(columns[0]) > 0 for column in columns
    ):
        return None
    return None if any(isinstance(column[0], dict) for column in columns) else columns


def _record(value: Any, number: int) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise TableError(f'must be a JSON object such as {{"id": "a1", ...}}, not {quoted(value)}.', number)
    return value


class _Stream:
    """Decodes one value at a time from a window on the file, so that memory does not grow with the file."""

    def __init__(self, file: TextIO) -> None:
        self.file, self.window, self.at, self.line = file, "", 0, 1

    def rows(self) -> Iterator[Row]:
        while char := self._peek():
            if char == "[":
                yield from self._list()
            else:
                yield self._row(self.line)
            if self._peek() == ",":
                self.at += 1

    def _list(self) -> Iterator[Row]:
        self.at += 1
        number = 0
        while (char := self._peek()) != "]":
            number += 1
            if not char:
                raise TableError("the file ends before its list does. It may have been cut short.", number)
            yield self._row(number)
            if self._peek() == ",":
                self.at += 1
        self.at += 1

    def _peek(self) -> str:
        """The next character that is not a space; "" at the end."""
        while self.window[self.at : self.at + 1] != "{":
            self._advance(SPACE.match(self.window, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.window) or not self._read():
                break
        return self.window[self.at : self.at + 1]

    def _advance(self, end: int) -> None:
        self.line += self.window.count("\n", self.at, end)
        self.at = end

    def _read(self) -> bool:
        more = self.file.read(max(CHUNK, len(self.window) - self.at))
        if more:
            self.window, self.at = self.window[self.at :] + more, 0
        return bool(more)

    def _row(self, number: int) -> Row:
        value, end = self._decode(number)
        if needs_check(self.window[self.at : end]):
            check_value(value, number)
        self._advance(end)
        return Row(number, _record(value, number))

    def _decode(self, number: int) -> tuple[Any, int]:
        while True:
            try:
                return DECODER.raw_decode(self.window, self.at)
            except RecursionError:
                raise TableError(TOO_DEEP, number) from None
            except json.JSONDecodeError as error:
                cut_by_window = error.pos > len(self.window) - 16 or error.msg.startswith("Unterminated")
                if cut_by_window and len(self.window) - self.at > limits.RECORD_CHARS:
                    cause = f"is longer than the limit of {limits.RECORD_CHARS:,} characters. Write one row a line."
                    raise TableError(cause, number) from None
                if not (cut_by_window and self._read()):
                    raise TableError(self._explain(error), number) from None

    def _explain(self, error: json.JSONDecodeError) -> str:
        line = self.line + self.window.count("\n", self.at, error.pos)
        near = self.window[max(self.at, error.pos - 25) : error.pos + 25]
        return f"is not valid JSON: {error.msg.removesuffix(' at').lower()} on line {line}, near {quoted(near)}."
