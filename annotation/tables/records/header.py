"""Which field each of a plain row's columns holds, and so whether it has a label, a prediction or a review."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from string import ascii_lowercase
from typing import Any

from annolect.text import listed, quoted
from annotation.tables.cells import GAPS, text
from annotation.tables.layouts.base import TEXTS
from annotation.tables.messages import Message, message_of, option
from annotation.tables.reading import Reading
from annotation.tables.rows import TableError
from annotation.tables.schema.columns import find_column, fold, recognise, several_columns
from annotation.tables.schema.fields import Field, Schema

JOINABLE = ("prompt", "options")  # fields that several columns can fill
OPTION_COLUMN = re.compile(r"(?:option|choice)([a-z]|[0-9]{1,2})")


class Header:
    """The fields of rows that have these columns. In JSON, one file's rows may have several headers."""

    def __init__(
        self, columns: Sequence[str], reading: Reading, schema: Schema, file: str, has_answers: bool = False
    ) -> None:
        """`has_answers` is for a row whose answers the layout has taken out of its columns."""
        self.file, self.reading = file, reading
        self.answers = {part: schema.named(part, "answer") for part in ("label", "prediction", "review")}
        self.ignored = [column for name in reading.ignore if (column := find_column(columns, name))]
        self.meta_columns = {
            column: column[5:]
            for column in columns
            if column.startswith(("meta:", "meta.")) and column not in reading.mapping.values()
        }
        self.joined = _joined(columns, reading.mapping)
        set_apart = {*self.meta_columns, *(column for group in self.joined.values() for column in group)}
        columns = [column for column in columns if column not in set_apart]
        readable = [column for column in columns if column not in self.ignored]
        mapping = {
            name: column if find_column(readable, column) else ""
            for name, column in reading.mapping.items()
            if not column or find_column(columns, column)
        }
        self.fields = recognise(readable, schema.names, mapping | dict.fromkeys(self.joined, ""))
        self.has_text = bool(self.fields.keys() & TEXTS or "prompt" in self.joined)
        self.has_answers = has_answers
        self.parts = self._choose_parts(readable, mapping)
        self.has_answers |= bool(self.fields.keys() & {"rater", "value"}) or len(self.parts) > 1
        self.feedback = None if "prediction" in self.parts else self.fields.get("rationale")
        used = {"item"}.union(*(schema.read[part] for part in self.parts))
        self.fields = {name: column for name, column in self.fields.items() if name in used}
        self._parsers = {
            part: [(field, self.fields[name]) for name, field in schema.read[part].items() if name in self.fields]
            for part in self.parts
        }
        others = [column for column in columns if column not in self.fields.values() and column != self.feedback]
        self.option_columns = (
            self._option_columns([column for column in others if column not in self.ignored])
            if "options" in used
            else {}
        )
        self.others = [column for column in others if column not in self.option_columns]
        self.answer_parts = self.parts[1:]
        self.describes_item = bool(
            self._parsers["item"] or self.joined or self.option_columns or self.meta_columns or self.feedback
        )

    @property
    def roles(self) -> dict[str, str]:
        """Column -> what it is read as."""
        found = {column: name for name, column in self.fields.items()}
        found |= dict.fromkeys(self.joined.get("prompt", ()), "prompt") | dict.fromkeys(self.option_columns, "options")
        return (
            found | dict.fromkeys(self.meta_columns, "meta") | ({self.feedback: "explanation"} if self.feedback else {})
        )

    def _option_columns(self, others: list[str]) -> dict[str, str]:
        """Column -> the name by which an answer may refer to it: for option_a, option_b, or a bare A, B, C."""
        letters = {c: m[1] for c in self.joined.get("options", others) if (m := OPTION_COLUMN.fullmatch(fold(c)))}
        if "options" in self.joined:
            places = zip(self.joined["options"], ascii_lowercase, strict=False)
            letters |= {column: letter for column, letter in places if column.startswith("column ")}  # unnamed
            return {column: letters.get(column, column) for column in self.joined["options"]}
        bare = {column: fold(column) for column in others if len(fold(column)) == 1}
        run = "".join(takewhile(set(bare.values()).__contains__, ascii_lowercase))
        if letters or len(run) < 2 or not self.has_text or "options" in self.fields:
            return _in_order(letters)
        return _in_order({column: letter for column, letter in bare.items() if letter in run})

    def _choose_parts(self, columns: Sequence[str], mapping: Mapping[str, str]) -> list[str]:
        found, table = self.fields, self.reading.table
        by_people = {*self.answers["label"], *self.answers["review"]}
        if "rater" in found and table != "items":
            if not found.keys() & by_people:
                self._rename("value", "label")
            if not found.keys() & by_people and table != "predictions":
                cause = f"There are raters, but no column holds their labels. Name one of {listed(columns)} "
                no_labels = () if table else ("; or, if the file has no labels, say so ", option("table", "items"))
                raise TableError(Message(cause, option("mapping", "label=COLUMN"), *no_labels))
        elif table == "labels" and not self.has_answers:
            self._rename("value", "label")
        elif "label" in found and "rater" not in found:
            self._place_label(mapping)
        has = {
            "label": found.keys() & self.answers["label"] and ("rater" in found or table == "labels"),
            "prediction": "value" in found or found.keys() >= {"run", "status"},
            "review": found.keys() & self.answers["review"] and ("rater" in found or table == "reviews"),
        }
        parts = [part for part, there in has.items() if there and table in ("", f"{part}s")]
        if "label" not in parts:
            self._rename("confidence", "model_confidence")
        elif not has["prediction"]:
            self._rename("rationale", "comment")
        return ["item", *parts]

    def _place_label(self, mapping: Mapping[str, str]) -> None:
        """A label with no rater is gold or a prediction."""
        found, column, table = self.fields, self.fields["label"], self.reading.table
        if "label" not in mapping and fold(column) in ("score", "category", "code") and table != "predictions":
            return
        by_model = self.reading.run or found.keys() & {"run", "model"} or found.keys() >= {"confidence", "rationale"}
        if (table == "predictions" or (by_model and table != "items")) and "value" not in found:
            self._rename("label", "value")
        elif table == "items" or self.has_text or "value" in found:
            self._rename("label", "gold")
        elif not self.has_answers:
            cause = f"Column {quoted(column)} could hold gold, a model's predictions or one person's labels. Say which "
            raise TableError(Message(cause, option("table", "items", "predictions", "labels")))

    def _rename(self, old: str, new: str) -> None:
        if old in self.fields and new not in self.fields:
            self.fields[new] = self.fields.pop(old)

    def parse(self, part: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The part's fields that are not blank."""
        result, missing = {}, self.reading.missing
        for field, column in self._parsers[part]:
            if (value := values[column]) is not None and value != "":
                try:
                    value = field.read(value)
                except (ValueError, TableError) as error:
                    if text(value).lower() in GAPS:  # no number, time or level could be meant by it
                        continue
                    raise TableError(_explain(error, field), column=column) from None
                if missing and value in missing and (field.role == "answer" or field.name == "gold"):
                    continue
                # An empty list of faults or marks is an answer. An empty list of options is none.
                if value or value not in ("", [], {}) or (value == [] and part != "item"):
                    result[field.name] = value
        return result


def _in_order(letters: dict[str, str]) -> dict[str, str]:
    return dict(sorted(letters.items(), key=lambda pair: (len(pair[1]), pair[1])))


def _joined(columns: Sequence[str], mapping: Mapping[str, str]) -> dict[str, list[str]]:
    named = {name: several_columns(columns, mapping.get(name, "")) for name in JOINABLE}
    found = {name: [column for one in names if (column := find_column(columns, one))] for name, names in named.items()}
    return {name: group for name, group in found.items() if group}


def _explain(error: ValueError | TableError, field: Field) -> str:
    cause = error.cause if isinstance(error, TableError) else message_of(error)
    if field.name in (*TEXTS, "options", "gold", "rater", "label", "value", "run"):
        return cause
    return Message(
        cause, f" If this column is not the {field.name}, leave it out ", option("mapping", f"{field.name}=")
    )
