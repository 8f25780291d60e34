"""A row of a user's file, and the errors that point at one."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from annolect.errors import UserError
from annolect.text import joined, plural, quoted
from annotation.tables import limits
from annotation.tables.messages import Message, message_of, option

Progress = Callable[[int, int], None]
HAS_NUL = "holds a NUL character, which is not text."
TOO_LONG = f"a field is longer than the limit of {limits.FIELD_CHARS:,} characters."
NAME_ENCODING = Message("Save the file as UTF-8, or name its encoding ", option("encoding", "NAME"))
_PARTICULARS = re.compile(r'"[^"]*"|\[[^\]]*\]|[0-9,.]+')


class Row(NamedTuple):
    number: int  # the row in a spreadsheet, the line in JSONL, the position in a JSON list; from 1
    values: dict[str, Any]  # text from CSV and xlsx ("" if blank); JSON's own types from JSON and Parquet
    fault: str = ""  # why it has no values, where the rows after it can still be read


class TableError(UserError):
    """A fault in a file, with its place where that is known."""

    def __init__(self, cause: str, row: int | None = None, column: str | None = None, file: str = "") -> None:
        self.cause, self.row, self.column, self.file = cause, row, column, file
        place = [file] if file else []
        if row is not None:
            place.append(f"row {row}" if file else f"Row {row}")
        if column is not None:
            place.append(f"column {quoted(column)}" if place else f"Column {quoted(column)}")
        super().__init__(Message(f"{', '.join(place)}: ", cause) if place else cause)


class TableErrors(UserError):
    """Several faults of a load, so that the user can put them right at once."""

    def __init__(self, faults: list[TableError], opening: str = "Nothing was loaded.") -> None:
        self.faults = faults
        super().__init__(Message.lines(filter(None, [opening, *map(message_of, faults)])))


class Faults:
    """A load's faults by kind, so that a thousand rows with one fault do not hide the one row with another."""

    SHOWN, MOST_KINDS, MOST = 2, 30, 20_000  # SHOWN of each kind

    def __init__(self) -> None:
        self._kinds: dict[tuple[str, str | None, str], list[TableError]] = {}
        self._count = 0

    def __bool__(self) -> bool:
        return bool(self._kinds)

    def add(self, fault: TableError) -> None:
        kind = (fault.file, fault.column, _PARTICULARS.sub("", fault.cause)[:30])
        alike = self._kinds.setdefault(kind, [])
        if alike and fault.row and alike[-1].row == fault.row:  # a row of a grid has many answers
            return
        alike.append(fault.with_traceback(None))
        self._count += 1
        if len(self._kinds) >= self.MOST_KINDS or self._count >= self.MOST:
            raise TableErrors([*self._summary(), TableError("The check stopped here, so there may be more.")])

    def check(self, opening: str = "Nothing was loaded.") -> None:
        if self:
            raise TableErrors(self._summary(), opening)

    def _summary(self) -> list[TableError]:
        summary = []
        for (file, column, _), faults in self._kinds.items():
            summary += faults[: self.SHOWN]
            if rows := sorted({fault.row or 0 for fault in faults[self.SHOWN :]}):
                cause = f"likewise in {plural(len(rows), 'more row')}: {joined(list(map(str, rows)))}."
                summary.append(TableError(cause, None, column, file))
        return summary


def printable(name: str) -> str:
    """A file's name, without control characters or bytes that are not UTF-8, which a database would refuse."""
    return "".join(filter(str.isprintable, name))


def check_value(value: Any, row: int | None = None, column: str | None = None, depth: int = 0) -> None:
    """Refuse what is past a limit, or what a database could not store as text."""
    if isinstance(value, str):
        if len(value) > limits.FIELD_CHARS:
            raise TableError(TOO_LONG, row, column)
        if "\0" in value:
            raise TableError(HAS_NUL, row, column)
        try:
            value.encode()
        except UnicodeEncodeError:
            raise TableError("holds half of a Unicode surrogate pair; the text was cut short.", row, column) from None
    elif isinstance(value, dict | list):
        if depth >= limits.NESTING:
            raise TableError(f"is nested deeper than the limit of {limits.NESTING} levels.", row, column)
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            check_value(key, row, column)
            check_value(inner, row, column or str(key), depth + 1)
