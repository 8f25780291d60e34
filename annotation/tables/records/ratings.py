"""A file's labels as a flat list, for `agreement`. It reads what a load reads, and is less strict about the rest."""

import unicodedata
from dataclasses import replace
from typing import Any, NamedTuple

from annotation.tables.cells import NUMBER, plain_number, text
from annotation.tables.layouts.grids import no_raters
from annotation.tables.reading import Reading
from annotation.tables.records.header import Header
from annotation.tables.records.label_sets import find_set_mark, spelled_as_set
from annotation.tables.records.recorder import Recorder
from annotation.tables.rows import TableError
from annotation.tables.schema.columns import fold
from annotation.tables.schema.fields import Field, Schema
from annotation.tables.schema.standard import STANDARD
from annotation.tables.sources import Source

REVIEW = STANDARD.names["contradicts"]  # in a file of reviews, that is the label
FULL_WIDTH_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")


class Rating(NamedTuple):
    item: str
    rater: str
    label: str | None  # None for a blank in a long table; the empty cells of a grid give no rating
    confidence: str | None
    gold: str | None


def _lenient(field: Field) -> Field:
    """A field that no figure needs is not read. It keeps its names, so that its column is not taken for a rater."""
    if field.name == "label":
        return replace(field, aliases=" ".join([field.aliases, *REVIEW]))
    if field.name in ("item", "rater", "confidence", "gold", "prompt", "question"):
        return replace(field, read=text)
    return field if field.name == "skipped" else replace(field, role="context")


_PARTS = {part: list(map(_lenient, STANDARD.parts[part])) for part in ("item", "prediction", "label")}
_PARTS["prediction"] = [
    replace(field, role="detail") if field.name == "value" else field for field in _PARTS["prediction"]
]
_OF_RUNS = [replace(STANDARD.fields[name], read=text) for name in ("run", "other", "model")]
SCHEMA = Schema({**_PARTS, "label": [*_PARTS["label"], *_OF_RUNS], "review": [], "judgement": []})


def read_ratings(source: Source, reading: Reading) -> list[Rating]:
    """Every rating in file order, repeats included. Labels are as typed, but for the spelling of numbers and sets."""
    recorder = Recorder(replace(reading, table="labels"), SCHEMA, keeps_blanks=True)
    rows: list[tuple[Any, ...]] = []
    parent: dict[str, Any] = {}
    row: dict[str, Any] = {"at": (0, 0)}  # the first record of the file's row
    for record in recorder.records(source):
        if record["item"] or record["key"] != parent.get("key"):
            parent = record
        if record["at"][1] != row["at"][1]:
            row = record
        if (label := record.get("label")) is not None:
            item = _name(parent, source) if "seeks" in parent else record["key"]
            if runs := _runs_rated(row.get("loose", {}) | label, recorder.header_of(record)):
                item = f"{item} ({', '.join(runs)})"
            rows.append((item, label["rater"], label.get("label"), label.get("confidence"), parent["item"].get("gold")))
    if recorder.faults:
        recorder.faults.check("")
    if recorder.empty_files:
        raise TableError("The file has no rows below its header.")
    if not any("rater" in header.fields for header in recorder.headers):
        raise no_raters([*source.account.fields, *source.account.unused])
    return _respelled(rows, reading, source)


def _runs_rated(label: dict[str, Any], header: Header) -> list[str]:
    """A row that names a run rates its output. But beside the run's prediction, a label is about the item."""
    if header.has_value and fold(header.fields["label"]) not in map(fold, REVIEW):
        return []
    named = {name.lower(): text(value) for name, value in label.items() if name.lower() in ("run", "model", "other")}
    return sorted(filter(None, [named.get("run") or named.get("model"), named.get("other")]))


def _name(record: dict[str, Any], source: Source) -> str:
    """Of an item with no id. In a grid each row is an item, whatever its text."""
    item = record["item"]
    return (
        f"row {record['at'][1]}"
        if source.account.layout in ("wide", "counts")
        else f"{item.get('prompt', '')} {item.get('question', '')}".strip()
    )


def _respelled(rows: list[tuple[Any, ...]], reading: Reading, source: Source) -> list[Rating]:
    missing = set(map(_as_number, reading.missing))
    values = {value: _as_number(value) for value in {row[place] for row in rows for place in (2, 3, 4)} if value}
    mark, notices = find_set_mark(set(values.values()), reading.sets)
    source.account.notices += notices
    spelled = {value: spelled_as_set(plain, mark) for value, plain in values.items() if plain not in missing}.get
    if not "".join({row[place] for row in rows for place in (0, 1)}).isascii():
        rows = [(_plain_digits(item), _plain_digits(rater), *rest) for item, rater, *rest in rows]
    return [
        Rating(item, rater, spelled(label), spelled(sure), spelled(gold)) for item, rater, label, sure, gold in rows
    ]


def _as_number(value: str) -> str:
    """1 for 1.0, and for a full-width digit."""
    narrow = unicodedata.normalize("NFKC", value) if value.translate(FULL_WIDTH_DIGITS) != value else value
    return plain_number(narrow if NUMBER.fullmatch(narrow) else _plain_digits(value))


def _plain_digits(name: str) -> str:
    """Accents, too, can be typed in two ways that look the same."""
    return name if name.isascii() else unicodedata.normalize("NFC", name).translate(FULL_WIDTH_DIGITS)
