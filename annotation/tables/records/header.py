"""What a set of columns holds: an item, a label, a prediction, a review, or several of them."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from string import ascii_lowercase
from typing import Any

from annolect.text import listed, quoted
from annotation.tables.cells import GAPS, text
from annotation.tables.layouts.ratings import SPREAD
from annotation.tables.messages import Message, message_of, option
from annotation.tables.reading import Reading
from annotation.tables.rows import TableError
from annotation.tables.schema.columns import find_column, fold, recognise, several_columns
from annotation.tables.schema.fields import Field, Schema

JOINABLE = ("prompt", "options")  # fields that several columns can fill
TEXTS = frozenset({"prompt", "messages", "question", "evidence"})
NESTED = {"labels": "labels", "ratings": "labels", "annotations": "labels", "reviews": "reviews"}
NESTED |= {"predictions": "predictions", "prediction": "predictions"}
OPTION_COLUMN = re.compile(r"(?:option|choice)([a-z]|[0-9]{1,2})")


class Header:
    """The fields of rows that have these columns."""

    def __init__(
        self, columns: Sequence[str], reading: Reading, schema: Schema, file: str, raters: Sequence[str] = ()
    ) -> None:
        self.file, self.missing, self.schema = file, reading.missing, schema
        self.answers = {part: schema.named(part, "answer") for part in ("label", "prediction", "review")}
        # A wide table's columns: (table, rater or run) -> field -> column.
        self.spread: dict[tuple[str, str], dict[str, str]] = {("labels", name): {"label": name} for name in raters}
        self.meta_columns = {column: column[5:] for column in columns if column.startswith(("meta:", "meta."))}
        columns = self._take_spread([c for c in columns if c not in self.meta_columns and c not in raters])
        self.joined = _joined(columns, reading.mapping)
        columns = [column for column in columns if not any(column in group for group in self.joined.values())]
        mapping = {
            name: column for name, column in reading.mapping.items() if not column or find_column(columns, column)
        }
        self.fields = recognise(columns, schema.names, mapping | dict.fromkeys(self.joined, ""))
        self.has_text = bool(self.fields.keys() & TEXTS or "prompt" in self.joined)
        self.has_answers = bool(self.spread or self.fields.keys() & {"rater", "value"})
        self.parts = self._choose_parts(reading, columns, mapping)
        self.feedback = None if "prediction" in self.parts else self.fields.get("rationale")
        used = {"item"}.union(*(schema.read[part] for part in self.parts))
        used |= {"run" for table, _ in self.spread if table == "reviews"}
        self.fields = {name: column for name, column in self.fields.items() if name in used}
        self.parsers = {
            part: [(field, self.fields[name]) for name, field in schema.read[part].items() if name in self.fields]
            for part in self.parts
        }
        others = [column for column in columns if column not in self.fields.values() and column != self.feedback]
        self.option_columns = self._option_columns(others)
        self.others = [column for column in others if column not in self.option_columns]

    def _option_columns(self, others: list[str]) -> dict[str, str]:
        """Column -> the name by which an answer may refer to it: for option_a, option_b, or a bare A, B, C."""
        letters = {c: m[1] for c in self.joined.get("options", others) if (m := OPTION_COLUMN.fullmatch(fold(c)))}
        if "options" in self.joined:
            return {column: letters.get(column, column) for column in self.joined["options"]}
        bare = {column: fold(column) for column in others if len(fold(column)) == 1}
        run = "".join(takewhile(set(bare.values()).__contains__, ascii_lowercase))
        if letters or len(run) < 2 or not self.has_text or "options" in self.fields:
            return letters
        return {column: letter for column, letter in bare.items() if letter in run}

    def _take_spread(self, columns: list[str]) -> list[str]:
        matches = [match for match in map(SPREAD.fullmatch, columns) if match and match[1] in self.schema.names]
        for part, answers in self.answers.items():
            for who in dict.fromkeys(match[2] for match in matches if match[1] in answers):
                self.spread[f"{part}s", who] = {match[1]: match[0] for match in matches if match[2] == who}
        taken = {column for group in self.spread.values() for column in group.values()}
        return [column for column in columns if column not in taken]

    def _choose_parts(self, reading: Reading, columns: Sequence[str], mapping: Mapping[str, str]) -> list[str]:
        found, table = self.fields, reading.table
        by_people = {*self.answers["label"], *self.answers["review"]}
        if "rater" in found and table != "items":
            if not found.keys() & by_people:
                self._rename("value", "label")
            if not found.keys() & by_people and table != "predictions":
                raise TableError(
                    Message(
                        f"There are raters, but no column holds their labels. Name one of {listed(columns)} ",
                        option("mapping", "label=COLUMN"),
                        "; or, if the file has no labels, say so ",
                        option("table", "items"),
                    )
                )
        elif table == "labels" and not self.spread:
            self._rename("value", "label")
        elif "label" in found and "rater" not in found:
            self._place_label(reading, mapping)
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
        self.has_answers = self.has_answers or bool(parts)
        return ["item", *parts]

    def _place_label(self, reading: Reading, mapping: Mapping[str, str]) -> None:
        """A label with no rater is gold or a prediction."""
        found, column = self.fields, self.fields["label"]
        if "label" not in mapping and fold(column) in ("score", "category", "code") and reading.table != "predictions":
            return
        by_model = reading.run or found.keys() & {"run", "model"} or found.keys() >= {"confidence", "rationale"}
        if (reading.table == "predictions" or (by_model and reading.table != "items")) and "value" not in found:
            self._rename("label", "value")
        elif reading.table == "items" or self.has_text or "value" in found:
            self._rename("label", "gold")
        elif not self.spread:
            cause = f"Column {quoted(column)} could hold gold, a model's predictions or one person's labels. Say which "
            raise TableError(Message(cause, option("table", "items", "predictions", "labels")))

    def _rename(self, old: str, new: str) -> None:
        if old in self.fields and new not in self.fields:
            self.fields[new] = self.fields.pop(old)

    def parse(self, part: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The part's fields that are not blank."""
        result = {}
        for field, column in self.parsers[part]:
            if (value := values[column]) is not None and value != "":
                try:
                    value = field.read(value)
                except (ValueError, TableError) as error:
                    if text(value).lower() in GAPS:  # no number, time or level could be meant by it
                        continue
                    raise TableError(_explain(error, field), column=column) from None
                if value in self.missing and (field.role == "answer" or field.name == "gold"):
                    continue
                # An empty list of faults or marks is an answer. An empty list of options is none.
                if value not in ("", [], {}) or (value == [] and part != "item"):
                    result[field.name] = value
        return result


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
