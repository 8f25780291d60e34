"""What the layouts of ratings in a grid have in common."""

import re
from collections.abc import Iterable, Sequence

from annolect.text import listed, quoted
from annotation.tables.layouts.base import HEAD_ROWS, NESTED, TEXTS, Head, Layout, item_column
from annotation.tables.layouts.likeness import is_derived, share_values, stray_columns
from annotation.tables.messages import Message, option
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.columns import fold, require_column, several_columns

SPREAD = re.compile(r"([a-z_][a-z0-9_]*):(\S.*)", re.DOTALL)  # a wide export's column: label:ana, confidence:ana
# This matches a name as `fold` gives it.
RATER_NAME = re.compile(r"(?:rater|annotator|coder|judge|worker|labell?er|observer|reviewer)(?:[0-9]+|[a-z])")


class Grid(Layout):
    """A column that names the rows, and columns of cells beside it."""

    rows_are_answers = True

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self._known = set(head.all_columns)

    def set_aside(self, columns: Iterable[str], reason: str) -> None:
        if columns := list(columns):
            self.head.account.notices.append(f"Left out {listed(columns)}, {reason}.")

    def find_items(self, cell_columns: Sequence[str]) -> str | None:
        """The column of ids. With none, and no text to make one from, an item is named after its row."""
        key = self.head.fields.get("item")
        has_text = bool(self.head.fields.keys() & TEXTS)
        if not key and not has_text and (key := item_column(self.head, cell_columns)):
            self.map_by_default(item=key)
        self.is_numbered = not key and not has_text
        if self.is_numbered:
            self.take_mapping("item")
        return key

    def cell_columns(self, field: str, key: str | None) -> list[str]:
        """The columns of ratings, as the user lists them under `field`, or else all that have no other meaning."""
        if named := named_columns(self.head, field):
            self.take_mapping(field)
            return named
        columns = free_columns(self.head, key)
        self.set_aside(filter(is_derived, columns), "as computed from the ratings")
        return [column for column in columns if not is_derived(column)]

    def refuse_strays(self, columns: list[str], field: str, whose: str, head: Head | None = None) -> None:
        if strays := stray_columns({column: (head or self.head).distinct(column) for column in columns}):
            if all(value.count(" ") > 2 for value in (head or self.head).distinct(strays[0])) and field == "rater":
                doubt = (
                    f"Column {quoted(strays[0])} holds sentences, so it is not {whose}. If it is the prompt, say so "
                )
                raise TableError(
                    Message(
                        doubt,
                        option("mapping", f"prompt={strays[0]}"),
                        ", or leave it out ",
                        option("ignore", strays[0]),
                    )
                )
            rest = ",".join(column for column in columns if column not in strays)
            raise TableError(
                Message(
                    f"Column {quoted(strays[0])} shares no label, or too few, with the other columns, so it "
                    f"may not be {whose}. Leave it out ",
                    option("ignore", strays[0]),
                    ", or name all the columns of ratings ",
                    option("mapping", f"{field}={rest if len(rest) < 200 else 'A,B,C'}"),
                )
            )

    def refuse_new_columns(self, row: Row) -> None:
        """The columns were told from the first rows. In JSON, a later row may bring another."""
        if not self._known.issuperset(row.values):
            cause = f"is in none of the first {HEAD_ROWS:,} rows, which tell what the columns are. Add it to the first "
            raise TableError(f"{cause}row, as null if it is empty there.", column=min(row.values.keys() - self._known))


def no_raters(columns: Sequence[str]) -> TableError:
    cause = f"Cannot tell who gave the ratings from the columns {listed(columns)}. "
    advice = "Give the columns item, rater and label, or one column per rater; or name the column "
    return TableError(Message(cause, advice, option("mapping", "rater=COLUMN")))


def named_columns(head: Head, field: str) -> list[str]:
    """As in rater=ana,ben."""
    return [
        require_column(head.all_columns, name)
        for name in several_columns(head.all_columns, head.reading.mapping.get(field, ""))
    ]


def free_columns(head: Head, key: str | None) -> list[str]:
    """The columns that are no field, and no second id."""
    taken = {
        key,
        *head.fields.values(),
        *(name for named in head.reading.mapping.values() for name in several_columns(head.columns, named)),
    }
    ids = set(map(fold, head.schema.names["item"]))
    unnamed = "column 1" if head.account.header_row != 0 else None
    return [
        c
        for c in head.columns
        if c not in taken and fold(c) not in ids and c != unnamed and not c.startswith(("meta:", "meta."))
    ]


def has_answer_column(head: Head) -> bool:
    return any(field.role == "answer" for name, field in head.own_schema.fields.items() if name in head.fields)


def is_long(head: Head) -> bool:
    """Whether the rows hold answers in some other way, or the user wants no labels of them."""
    is_nested = any(isinstance(row.values.get(column), list | dict) for row in head.rows[:20] for column in NESTED)
    is_unwanted = head.reading.table not in ("", "labels") or head.reading.mapping.get("rater") == ""
    has_outputs = not head.schema.needs_options and not head.fields.keys().isdisjoint(("run", "rationale", "steps"))
    is_named = "rater" in head.fields or bool(head.own_schema.parts["judgement"])
    return is_named or has_answer_column(head) or has_outputs or is_nested or is_unwanted


def may_be_grid(head: Head) -> bool:
    """Beside an item's text, other columns are its meta unless the user asks for labels."""
    if is_long(head):
        return False
    if head.reading.table:
        return True
    if head.fields.keys() & {*TEXTS, "options"}:
        return False
    return share_values({column: head.distinct(column) for column in free_columns(head, None)})


def numbered_raters(head: Head) -> list[str]:
    numbered = [column for column in head.columns if RATER_NAME.fullmatch(fold(column))]
    return numbered if len(numbered) > 1 and not is_long(head) else []


def spread_columns(head: Head) -> dict[tuple[str, str], dict[str, str]]:
    """The columns of a wide export: (table, and its rater, run or judge) -> a field's header -> column."""
    known = {*head.schema.names, *(field.header for field in head.schema.fields.values())} - {"meta"} | {"output"}
    by_whom: dict[str, dict[str, str]] = {}
    for column in head.columns:
        if (match := SPREAD.fullmatch(column)) and match[1] in known:
            by_whom.setdefault(match[2], {})[match[1]] = column
    answers = {
        f"{part}s": {field.header for field in head.schema.parts[part] if field.role == "answer"}
        for part in ("label", "review")
    }
    found: dict[tuple[str, str], dict[str, str]] = {}
    for who, columns in by_whom.items():
        tables = [table for table, headers in answers.items() if columns.keys() & headers]
        if "judge_kind" in columns or (head.reading.table == "judgements" and "reviews" in tables):
            tables = ["judgements"]
        elif "value" in columns:
            tables = ["labels", "predictions"] if "label" in columns else ["predictions"]
        elif not tables and not head.schema.needs_options and columns.keys() & {"rationale", "output", "steps"}:
            tables = ["predictions"]
        found |= {(table, who): columns for table in tables}
    return found
