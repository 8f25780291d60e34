"""A row of a user's file, and the error that points at one."""

from collections.abc import Callable
from typing import Any, NamedTuple

from annolect.errors import UserError
from annolect.text import quoted
from annotation.tables import limits
from annotation.tables.messages import Message, message_of

Progress = Callable[[int, int], None]
NOT_UTF8 = 'The file is not UTF-8 text. Save it as UTF-8 (in Excel: "CSV UTF-8", or an .xlsx workbook) and try again.'
HAS_NUL = "holds a NUL character, which is not text. If the file is UTF-16, save it as UTF-8."
TOO_LONG = f"a field is longer than the limit of {limits.FIELD_CHARS:,} characters."


class Row(NamedTuple):
    number: int  # the row in a spreadsheet, the line in JSONL, the position in a JSON list; from 1
    values: dict[str, Any]  # text from CSV and xlsx ("" if blank); JSON's own types from JSON and Parquet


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
    """The first faults of a load, so that the user can put several right at once."""

    MOST = 20

    def __init__(self, faults: list[TableError]) -> None:
        self.faults = faults
        more = ["There may be more."] if len(faults) >= self.MOST else []
        super().__init__(Message.lines(["Nothing was loaded.", *map(message_of, faults), *more]))


class Faults(list[TableError]):
    def add(self, fault: TableError) -> None:
        self.append(fault)
        if len(self) >= TableErrors.MOST:
            self.check()

    def check(self) -> None:
        if self:
            raise TableErrors(list(self))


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
