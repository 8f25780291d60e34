"""A file on its way through a load: its rows, and the account of how they were read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annolect.text import listed, plural, quoted
from annotation.tables.messages import Message, message_of
from annotation.tables.rows import Row, TableErrors

MOST_NAMED = 30


@dataclass
class Account:
    """Every choice that was made in reading a file. Each step fills in its own as the rows go by."""

    file: str
    format: str = ""
    encoding: str = ""
    separator: str = ""
    sheet: str = ""
    sheets: list[str] = field(default_factory=list)
    header_row: int | None = None  # 0 for a grid with no header; None for a format that names its own columns
    is_keyed: bool = False  # the column `id` holds the keys of a JSON object
    has_error_cells: bool = False  # such as Excel's #NAME?

    layout: str = ""
    layout_title: str = ""
    is_anonymous: bool = False  # the file counts labels, and does not say who gave them

    fields: dict[str, str] = field(default_factory=dict)  # column -> what it was read as
    unused: list[str] = field(default_factory=list)
    raters: list[str] = field(default_factory=list)
    examples: list[dict[str, Any]] = field(default_factory=list)  # the first records
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        said = [f"{self.format} in {self.encoding}" if self.encoding else self.format]
        if self.sheet:
            others = [name for name in self.sheets if name != self.sheet]
            said.append(f"sheet {quoted(self.sheet)}" + (f" (not {listed(others)})" if others else ""))
        if self.separator == "none":
            said.append("one cell to a line")
        elif self.separator:
            said.append(f"separated by {self.separator + 's' if len(self.separator) > 1 else quoted(self.separator)}")
        if self.header_row is not None:
            said.append(f"header in row {self.header_row}" if self.header_row else "no header")
        layout = f" Layout: {self.layout} ({self.layout_title})." if self.layout else ""
        return f"{', '.join(filter(None, said)) or 'Rows'}.{layout}"

    @property
    def details(self) -> list[str]:
        by_field: dict[str, list[str]] = {}
        for column, name in self.fields.items():
            by_field.setdefault(name, []).append(column)
        by_field.pop("raters", None)  # they are named below
        taken = [
            name if columns == [name] else f"{name} from {listed(columns, 4)}" for name, columns in by_field.items()
        ]
        lines = [f"Fields: {'; '.join(taken)}."] if taken else []
        if self.raters and not self.is_anonymous:
            lines.append(self.raters_line)
        if self.unused:
            lines.append(f"Columns read as no field: {listed(self.unused, MOST_NAMED)}.")
        return lines

    @property
    def raters_line(self) -> str:
        return f"{plural(len(self.raters), 'rater')}: {listed(self.raters, MOST_NAMED)}."

    def role_of(self, column: str) -> str:
        """Its field; "-" if it is read as none; "" if the layout had no use for it."""
        names = (column, column.partition(".")[2])  # a layout may have taken `text` out of `Input.text`
        return next((self.fields.get(name, "-") for name in names if name in self.fields or name in self.unused), "")

    @property
    def lines(self) -> list[str]:
        return [f"Read {self.file}: {self.summary}", *(f"  {line}" for line in self.details)]

    def as_result(self) -> dict[str, Any]:
        """For the API, and for a job's result."""
        names = ("file", "format", "encoding", "separator", "sheet", "sheets", "header_row", "layout", "fields")
        found = {name: getattr(self, name) for name in names}
        return found | {"unused": self.unused, "raters": self.raters[:1000], "lines": [self.summary, *self.details]}


@contextmanager
def errors_accounted(accounts: Sequence[Account]) -> Iterator[None]:
    """A fault is easier to understand beside how its file was read: the wrong sheet or header row may be the cause."""
    try:
        yield
    except TableErrors as error:
        lines = [account.lines[0] for account in accounts if account.format and account.layout]
        error.args = (Message.lines([message_of(error), *lines]),)
        raise


@dataclass
class Source:
    account: Account
    rows: Iterable[Row]
    path: Path | None = None  # where other files may lie beside it
