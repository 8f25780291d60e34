"""A table. Its parts are its rows, cited by their index."""

import csv
import io
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

from markupsafe import Markup

from annolect.evidence import limits
from annolect.evidence.base import Block, Content, EvidenceError, Part, Readers, check_count, index_in, required, within
from annolect.evidence.values import rows_html, value_text
from annolect.text import plural, quoted


class TableBlock(Block):
    type = "table"
    keys = ("columns", "rows")

    @classmethod
    def checked(cls, given: Content, read: Readers) -> Content:
        given = {key: within(key, read.structure, value) for key, value in given.items()}
        rows = required(given, "rows", list, 'a list such as [{"team": "A", "goals": 2}]')
        check_count(len(rows), limits.ROWS, "rows")
        if "columns" in given:
            names = required(given, "columns", list, "a list of names")
            given["columns"] = [within("columns", read.scalar, name) for name in names]
            check_count(len(names), limits.COLUMNS, "columns")
        for index, row in enumerate(rows):
            within(f"row {index}", lambda row: _check_row(row, given.get("columns")), row)
        columns = cls(given).columns
        check_count(len(columns), limits.COLUMNS, "columns")
        check_count(max(map(len, columns), default=0), limits.TITLE_CHARS, "characters in a column's name")
        return given

    @cached_property
    def columns(self) -> list[str]:
        if "columns" in self.content:
            return self.content["columns"]
        return list(dict.fromkeys(chain.from_iterable(self.content["rows"])))

    def _texts(self, row: list[Any] | dict[str, Any]) -> list[str]:
        values = row if isinstance(row, list) else map(row.get, self.columns)
        return ["" if value is None else value_text(value) for value in values]

    def prompt_text(self) -> str:
        """As CSV, which costs the fewest tokens."""
        written = io.StringIO()
        csv.writer(written, lineterminator="\n").writerows([self.columns, *map(self._texts, self.content["rows"])])
        return written.getvalue().removesuffix("\n")

    def parts(self) -> Iterator[Part]:
        return (Part(self.cite(index), self._row_text(row)) for index, row in enumerate(self.content["rows"]))

    def text_of(self, locator: str) -> str | None:
        index = index_in(self.content["rows"], locator)
        return None if index is None else self._row_text(self.content["rows"][index])

    def _row_text(self, row: list[Any] | dict[str, Any]) -> str:
        return "; ".join(f"{name}: {text}" for name, text in zip(self.columns, self._texts(row), strict=True) if text)

    def html(self) -> Markup:
        return Markup(rows_html(map(self._texts, self.content["rows"]), self.cite()))


def _check_row(row: Any, columns: list[str] | None) -> None:
    if isinstance(row, list) and columns is None:
        raise EvidenceError('is a list, so the table needs "columns" to name its cells.')
    if isinstance(row, list) and columns is not None and len(row) != len(columns):
        raise EvidenceError(f"has {plural(len(row), 'cell')}, and the table has {plural(len(columns), 'column')}.")
    if not isinstance(row, list | dict):
        raise EvidenceError('must be an object such as {"team": "A", "goals": 2}.')
    if isinstance(row, dict) and columns is not None:
        for name in row.keys() - columns:
            if row[name] is not None:
                raise EvidenceError(f'has {quoted(name)}, which is not among the "columns".')


BLOCK = TableBlock
