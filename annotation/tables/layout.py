"""What a set of columns holds: an item, a label, a prediction, a review, or several of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from string import ascii_lowercase
from typing import Any

from annolect.text import listed, quoted
from annotation.tables import fields
from annotation.tables.cells import GAPS, text
from annotation.tables.columns import NAMES, find_column, fold, recognise, several_columns
from annotation.tables.evidence import parse_evidence
from annotation.tables.ratings import SPREAD
from annotation.tables.rows import TableError
from typology.record import CONFIGURATIONS

TABLES = ("items", "predictions", "labels", "reviews")
GOLD_AS = ("value", "from-0", "from-1")  # gold is the option itself, or its position
JOINABLE = ("prompt", "options")  # fields that several columns can fill
_ANSWER = {
    "rater": fields.name(200),
    "skipped": fields.truth,
    "comment": text,
    "seconds": fields.number,
    "saved": fields.moment,
    "round": fields.count,
    "by_suspicion": fields.truth,
    "excluded": fields.truth,
    "exclusion_reason": fields.name(500),
    "real_name": fields.name(200),
    "prolific_pid": text,
}
# Part -> field -> parser.
PARTS: dict[str, dict[str, fields.Parser]] = {
    "item": {
        "prompt": lambda value: fields.chat(value) if isinstance(value, list | dict) else text(value),
        "system": text,
        "messages": fields.chat,
        "question": text,
        "evidence": parse_evidence,
        "options": fields.options,
        "gold": fields.scalar,
        "meta": fields.json_object,
        "extra": fields.json_object,
        "item_kind": fields.one_of("regular", "practice", "check"),
        "batch_name": fields.name(255),
        "adjudicated": fields.scalar,
    },
    "label": {"label": fields.scalar, "confidence": fields.confidence, "blind": fields.truth, **_ANSWER},
    "prediction": {
        "run": fields.name(100),
        "value": fields.scalar,
        "model_confidence": fields.model_confidence,
        "probability": fields.probability,
        "rationale": text,
        "status": fields.status,
        "verdict": fields.one_of("supported", "contradicted", "unchecked"),
        "claims": fields.claims,
        "judge_model": fields.name(200),
        "judge_contradicts": fields.truth,
        "raw": text,
        "stop_reason": fields.name(64),
        "input_tokens": fields.count,
        "output_tokens": fields.count,
        "latency": fields.number,
        "prediction_extra": fields.json_object,
        "error": text,
        "details": fields.json_object,
        "model": fields.name(200),
        "backend": fields.name(16),
        "configuration": fields.one_of(*CONFIGURATIONS),
        "for_review": fields.truth,
    },
    "review": {
        "run": fields.name(100),
        "contradicts": fields.truth,
        "kinds": fields.words,
        "spans": fields.spans,
        "catch_trial": fields.truth,
        "planted": text,
        "saw_verdict": fields.truth,
        **_ANSWER,
    },
}
TEXTS = frozenset({"prompt", "messages", "question", "evidence"})
NESTED = {"labels": "labels", "ratings": "labels", "annotations": "labels", "reviews": "reviews"}
NESTED |= {"predictions": "predictions", "prediction": "predictions"}
OPTION_COLUMN = re.compile(r"(?:option|choice)([a-z]|[0-9]{1,2})")


@dataclass(frozen=True)
class Reading:
    """What the user says about a load's files."""

    table: str = ""  # one of TABLES, to read only that
    run: str = ""
    mapping: Mapping[str, str] = field(default_factory=dict)  # field -> column; "" leaves a field out
    options: Sequence[str] = ()  # for items that have none of their own
    sheet: str = ""
    invalid_as_failed: bool = False  # record a prediction outside the options as a failure, rather than stop
    missing: Sequence[str] = ()  # words such as NA that stand for no label, gold or prediction
    question: str = ""  # for items that have none of their own
    gold_as: str = ""  # one of GOLD_AS


class Layout:
    """The fields of rows that have these columns."""

    def __init__(self, columns: Sequence[str], reading: Reading, file: str, raters: Sequence[str] = ()) -> None:
        self.file, self.missing = file, reading.missing
        # A wide table's columns: (table, rater or run) -> field -> column.
        self.spread: dict[tuple[str, str], dict[str, str]] = {("labels", name): {"label": name} for name in raters}
        self.meta_columns = {column: column[5:] for column in columns if column.startswith(("meta:", "meta."))}
        columns = self._take_spread([c for c in columns if c not in self.meta_columns and c not in raters])
        self.joined = _joined(columns, reading.mapping)
        columns = [column for column in columns if not any(column in group for group in self.joined.values())]
        mapping = {
            name: column for name, column in reading.mapping.items() if not column or find_column(columns, column)
        }
        self.fields = recognise(columns, mapping | dict.fromkeys(self.joined, ""))
        self.has_text = bool(self.fields.keys() & TEXTS or "prompt" in self.joined)
        self.has_answers = bool(self.spread or self.fields.keys() & {"rater", "value"})
        self.parts = self._choose_parts(reading, columns, mapping)
        self.feedback = None if "prediction" in self.parts else self.fields.get("rationale")
        used = {"item"}.union(*(PARTS[part] for part in self.parts))
        used |= {"run" for table, _ in self.spread if table == "reviews"}
        self.fields = {name: column for name, column in self.fields.items() if name in used}
        self.parsers = {
            part: [(name, self.fields[name], parse) for name, parse in PARTS[part].items() if name in self.fields]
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
        matches = [match for match in map(SPREAD.fullmatch, columns) if match and match[1] in NAMES]
        for table, main in (("labels", "label"), ("predictions", "value"), ("reviews", "contradicts")):
            for who in [match[2] for match in matches if match[1] == main]:
                self.spread[table, who] = {match[1]: match[0] for match in matches if match[2] == who}
        taken = {column for group in self.spread.values() for column in group.values()}
        return [column for column in columns if column not in taken]

    def _choose_parts(self, reading: Reading, columns: Sequence[str], mapping: Mapping[str, str]) -> list[str]:
        found, table = self.fields, reading.table
        if "rater" in found and table != "items":
            if not found.keys() & {"label", "contradicts"}:
                self._rename("value", "label")
            if not found.keys() & {"label", "contradicts"} and table != "predictions":
                raise TableError(
                    f"There are raters, but no column holds their labels. Name one of {listed(columns)} with --map "
                    "label=COLUMN; or, if the file has no labels, say so with --as items."
                )
        elif table == "labels" and not self.spread:
            self._rename("value", "label")
        elif "label" in found and "rater" not in found:
            self._place_label(reading, mapping)
        has = {
            "label": "label" in found and ("rater" in found or table == "labels"),
            "prediction": "value" in found or found.keys() >= {"run", "status"},
            "review": "contradicts" in found and ("rater" in found or table == "reviews"),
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
            raise TableError(
                f"Column {quoted(column)} could hold gold, a model's predictions or one person's labels. "
                "Say which with --as items, --as predictions or --as labels."
            )

    def _rename(self, old: str, new: str) -> None:
        if old in self.fields and new not in self.fields:
            self.fields[new] = self.fields.pop(old)

    def parse(self, part: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The part's fields that are not blank."""
        result = {}
        for name, column, parser in self.parsers[part]:
            if (value := values[column]) is not None and value != "":
                try:
                    value = parser(value)
                except (ValueError, TableError) as error:
                    if text(value).lower() in GAPS:  # no number, time or level could be meant by it
                        continue
                    raise TableError(_explain(error, name), column=column) from None
                if value in self.missing and name in ("label", "gold", "value"):
                    continue
                if value not in ("", [], {}) or (value == [] and name in ("claims", "kinds", "spans")):
                    result[name] = value
        return result


def _joined(columns: Sequence[str], mapping: Mapping[str, str]) -> dict[str, list[str]]:
    named = {name: several_columns(columns, mapping.get(name, "")) for name in JOINABLE}
    found = {name: [column for one in names if (column := find_column(columns, one))] for name, names in named.items()}
    return {name: group for name, group in found.items() if group}


def _explain(error: ValueError | TableError, name: str) -> str:
    cause = error.cause if isinstance(error, TableError) else str(error)
    is_core = name in (*TEXTS, "options", "gold", "rater", "label", "value", "run")
    return cause if is_core else f"{cause} If this column is not the {name}, leave it out with --map {name}="
