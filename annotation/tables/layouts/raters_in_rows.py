"""Ratings with a row per rater and a column per item."""

import re
from collections.abc import Iterator, Sequence

from annolect.text import listed
from annotation.tables.cells import text
from annotation.tables.layouts.base import TEXTS, Head, Values, item_column
from annotation.tables.layouts.grids import (
    RATER_NAME,
    Grid,
    free_columns,
    has_answer_column,
    is_long,
    may_be_grid,
    named_columns,
    spread_columns,
)
from annotation.tables.layouts.likeness import share_values
from annotation.tables.messages import Message, option
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.columns import fold

ITEM_NAME = re.compile(r"(?:item|unit|question|case|subject|text|sentence|doc|essay|patient|example|task|[qui])[0-9]+")


class RatersInRows(Grid):
    name, title = "raters-in-rows", "a row per rater, a column per item"

    @classmethod
    def fits(cls, head: Head) -> bool:
        if named_columns(head, "rater") or head.reading.table not in ("", "labels"):
            return False
        key = _row_names(head)
        columns = free_columns(head, key)
        if named_columns(head, "item"):
            return True
        if (
            len(columns) < 2
            or head.fields.keys() & {*TEXTS, "options"}
            or has_answer_column(head)
            or spread_columns(head)
        ):
            return False
        names = head.cells(key) if key else []
        if "rater" in head.fields:
            is_one_each = len(set(names)) == len(names) and "item" not in head.fields
            return is_one_each and share_values({column: head.distinct(column) for column in columns})
        if "item" in head.fields and not head.account.is_keyed:
            return False
        if _mostly(ITEM_NAME, names) or _mostly(RATER_NAME, columns) or is_long(head):
            return False
        if _mostly(RATER_NAME, names) or (_mostly(ITEM_NAME, columns) and head.account.is_keyed):
            return True
        if not may_be_grid(head):
            return False
        if _mostly(ITEM_NAME, columns):
            return True
        is_unheaded = head.account.is_keyed or not key or key == "column 1" or fold(key) in ("name", "who", "person")
        if is_unheaded and len(columns) > len(head.rows) > 1 and not all(map(str.isdecimal, names or ["a"])):
            cause = f"The raters could be the {len(columns):,} columns, such as {listed(columns, 3)}, "
            cause += f"or the {len(head.rows):,} rows. Say which "
            raise TableError(Message(cause, option("layout", "wide", "raters-in-rows")))
        return False

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self.key = _row_names(head)
        is_named = bool(named_columns(head, "item"))
        self.items = self.cell_columns("item", self.key)
        if not is_named:
            self.refuse_strays(self.items, "item", "an item's")
        self.take_mapping("rater")
        self.roles = ({self.key: "rater"} if self.key else {}) | dict.fromkeys(self.items, "items")
        self.unused = [column for column in head.all_columns if column not in self.roles]

    def convert(self, row: Row) -> Iterator[Values]:
        self.refuse_new_columns(row)
        rater = row.values.get(self.key) if self.key else f"row {row.number}"
        for item in self.items:
            if text(label := row.values.get(item)):
                yield {"item": item, "rater": rater, "label": label}


def _row_names(head: Head) -> str | None:
    return head.fields.get("rater") or head.fields.get("item") or item_column(head)


def _mostly(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(fold(name))) for name in names) > len(names)
