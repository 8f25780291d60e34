"""Ratings in a long table (item, rater, label) or a wide one (a column per rater)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from annolect.text import listed, quoted
from annotation.tables.cells import plain_number, text
from annotation.tables.files.readers import read_rows
from annotation.tables.messages import Message, option
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.columns import find_column, fold, recognise, require_column, several_columns
from annotation.tables.schema.standard import STANDARD

SAMPLE = 1000
SPREAD = re.compile(r"([a-z_]+):(.+)", re.DOTALL)  # a wide export's column: label:ana, confidence:ana
NUMBER = re.compile(r"[-+]?(?:[0-9]*[.,])?[0-9]+")


class Rating(NamedTuple):
    item: str
    rater: str
    label: str | None  # None for a blank in a long table; the empty cells of a wide one give no rating
    confidence: str | None
    gold: str | None


def read_ratings(
    path: str | Path, mapping: Mapping[str, str] | None = None, *, sheet: str | None = None
) -> Iterator[Rating]:
    """Every rating in file order, repeats included. Labels are as typed, except that `1.0` is `1`.

    `mapping` is field -> column. For a wide table, `rater` may list the raters' columns: "ana,ben".
    """
    rows = read_rows(path, sheet=sheet)
    sample = list(islice(rows, SAMPLE))
    columns = columns_of(sample)
    mapping, raters = split_raters(columns, mapping or {})
    fields = recognise(columns, STANDARD.names, user_as_rater(sample, columns, mapping))
    if "rater" in fields and not raters:
        return _long(chain(sample, rows), _long_fields(columns, fields))
    if item := fields.get("item") or item_column(sample, columns, raters):
        fields["item"] = item
    later = rows if raters else no_new_columns(rows, columns)
    return _wide(chain(sample, later), fields, rater_columns(sample, columns, fields, raters))


def columns_of(rows: Sequence[Row]) -> list[str]:
    if columns := list(dict.fromkeys(chain.from_iterable(row.values for row in rows))):
        return columns
    raise TableError("The file has no rows below its header.")


def no_new_columns(rows: Iterator[Row], columns: Sequence[str]) -> Iterator[Row]:
    """The rest of a wide table, whose raters were told from its first rows. In JSON, a later row may bring another."""
    known = set(columns)
    for row in rows:
        if not known.issuperset(row.values):
            cause = (
                f"is in none of the first {SAMPLE:,} rows, which tell who the raters are. Add it to the first row, "
                "as null if it is empty there."
            )
            raise TableError(cause, row.number, min(row.values.keys() - known))
        yield row


def split_raters(columns: Sequence[str], mapping: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """Take a list of raters' columns (rater=ana,ben) out of a mapping."""
    raters = [require_column(columns, name) for name in several_columns(columns, mapping.get("rater", ""))]
    return {**mapping, "rater": ""} if raters else dict(mapping), raters


def user_as_rater(sample: Sequence[Row], columns: Sequence[str], mapping: dict[str, str]) -> dict[str, str]:
    """`user` is a chat prompt's text, unless it stands beside labels and holds short names that recur."""
    fields, user = recognise(columns, STANDARD.names, mapping), find_column(columns, "user")
    if not user or "label" not in fields or "rater" in fields or "rater" in mapping or user in mapping.values():
        return mapping
    names = values_of(sample, user)
    is_rater = len(names) < len(sample) and all(name.count(" ") < 3 for name in names)
    return {**mapping, "rater": user} if is_rater else mapping


def item_column(sample: Sequence[Row], columns: Sequence[str], raters: Sequence[str]) -> str | None:
    """The first column, if it names the items under a heading of its own (Patient, Essay) and is no rater's."""
    first, others = columns[0], columns[1:]
    if first == "column 1":
        return first
    if first in raters or any(fold(first).rstrip("0123456789") == fold(c).rstrip("0123456789") for c in others):
        return None
    values = values_of(sample, first)
    labels = set().union(*(values_of(sample, column) for column in others))
    counts_up = [text(row.values.get(first)) for row in sample] == [str(n + 1) for n in range(len(sample))]
    is_names = not values & labels and not all(map(NUMBER.fullmatch, values))
    is_ids = len(values) == len(sample) > len(labels) and all(value.isdigit() for value in values)
    return first if counts_up or is_names or is_ids else None


def rater_columns(
    sample: Sequence[Row], columns: Sequence[str], fields: Mapping[str, str], named: Sequence[str] = ()
) -> dict[str, str]:
    """Rater -> column, in a wide table. Refuses a column that does not look like a rater's, rather than count it."""
    if named:
        return {column: column for column in named}
    if spread := {m[2]: m[0] for m in map(SPREAD.fullmatch, columns) if m and m[1] == "label"}:
        return spread
    found = [column for column in columns if column not in fields.values() and column != "column 1"]
    found = [column for column in found if fold(column) not in map(fold, STANDARD.names["item"])]
    if len(found) < 2 or "label" in fields:
        cause = (
            f"Cannot tell who gave the ratings from the columns {listed(columns)}. Give the columns item, rater and "
        )
        cause += "label, or one column per rater; or name the column "
        raise TableError(Message(cause, option("mapping", "rater=COLUMN")))
    seen = {column: values_of(sample, column) for column in found}
    for column, values in seen.items() if len(found) > 2 else ():
        others = [other for name, other in seen.items() if name != column and other]
        if values and all(values.isdisjoint(other) for other in others) and not _all_numbers(values, *others):
            rest = ",".join(name for name in found if name != column)
            cause = f"Column {quoted(column)} shares no label with the other columns, so it may not be a rater's. "
            raters, item = option("mapping", f"rater={rest[:200]}"), option("mapping", "item=COLUMN")
            raise TableError(Message(cause, "Name the raters' columns ", raters, ", or the items' ", item))
    return {column: column for column in found}


def _all_numbers(*groups: set[str]) -> bool:
    return all(map(NUMBER.fullmatch, chain(*groups)))


def values_of(sample: Sequence[Row], column: str) -> set[str]:
    return {plain_number(text(row.values.get(column))) for row in sample} - {""}


def _long_fields(columns: Sequence[str], fields: dict[str, str]) -> dict[str, str]:
    if "label" not in fields and (other := fields.get("value") or fields.get("contradicts")):
        fields["label"] = other
    for field in ("item", "label"):
        if field not in fields:
            raise TableError(f"No column holds the {field}. Name one of {listed(columns)} with --map {field}=COLUMN.")
    return fields


def _long(rows: Iterator[Row], fields: Mapping[str, str]) -> Iterator[Rating]:
    item, rater, label = fields["item"], fields["rater"], fields["label"]
    confidence, gold = fields.get("confidence"), fields.get("gold")
    for row in rows:
        yield Rating(
            _required(row, item),
            _required(row, rater),
            _optional(row, label),
            _optional(row, confidence),
            _optional(row, gold),
        )


def _wide(rows: Iterator[Row], fields: Mapping[str, str], raters: Mapping[str, str]) -> Iterator[Rating]:
    for row in rows:
        labels = [(rater, label) for rater, column in raters.items() if (label := _optional(row, column))]
        if labels:
            item = _required(row, fields["item"]) if "item" in fields else f"row {row.number}"
            gold = _optional(row, fields.get("gold"))
            yield from (Rating(item, who, label, _optional(row, f"confidence:{who}"), gold) for who, label in labels)


def _required(row: Row, column: str) -> str:
    if value := text(row.values.get(column)):
        return value
    raise TableError("is blank. Every rating needs its item and its rater.", row.number, column)


def _optional(row: Row, column: str | None) -> str | None:
    return (plain_number(text(row.values.get(column))) or None) if column else None
