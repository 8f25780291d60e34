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
OF_ANYONE = ("explanation", "reasoning", "justification")
WITHOUT_OPTIONS = Message(
    ". To review outputs on items that have no options, first choose questions with no label stage (the preset scales, "
    "spans, steps or pairwise) ",
    option("preset", "scales"),
)
OPTION_COLUMN = re.compile(r"(?:option|choice)([a-z]|[0-9]{1,2})")


class Header:
    """The fields of rows that have these columns. In JSON, one file's rows may have several headers."""

    def __init__(
        self, columns: Sequence[str], reading: Reading, schema: Schema, file: str, has_answers: bool = False
    ) -> None:
        """`has_answers` is for a row whose answers the layout has taken out of its columns."""
        self.file, self.reading = file, reading
        self.schema = schema = schema.for_columns(columns, reading)
        self.answers = {part: schema.named(part, "answer") for part in schema.parts}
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
        if not {"review", "judgement"}.isdisjoint(self.parts) and "prediction" not in self.parts:
            self._take_model_as_run(readable, mapping)
        self.has_value = "value" in self.fields  # whether or not predictions are read
        self.has_answers |= bool(self.fields.keys() & {"rater", "value"}) or len(self.parts) > 1
        is_feedback = self.parts in (["item"], ["item", "label"]) and "rationale" in schema.read["prediction"]
        self.feedback = self.fields.get("rationale") if is_feedback else None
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
        if "expected" in self.fields and "explanation" in self.others:  # kept with the output, and shown after practice
            found["explanation"] = "explanation"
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
        if self.schema.parts["judgement"]:
            return ["item", *self._judges_part(columns)]
        by_people = {*self.answers["label"], *self.answers["review"]}
        if table == "labels" and not self.answers["label"]:
            raise TableError(f"The study has no label stage, so it takes no labels. {self._questions()}")
        if "rater" in found and table != "items":
            if not found.keys() & by_people and "label" in self.answers["label"]:
                self._rename("value", "label")
            if not found.keys() & by_people and table != "predictions":
                raise self._no_answers(columns)
        elif table == "labels" and not self.has_answers:
            self._rename("value", "label")
        elif "label" in found and "rater" not in found and table != "reviews":
            self._place_label(mapping)
        has = {
            "label": found.keys() & self.answers["label"] and ("rater" in found or table == "labels"),
            "prediction": self._has_prediction(),
            "review": found.keys() & self.answers["review"] and ("rater" in found or table == "reviews"),
        }
        parts = [part for part, there in has.items() if there and table in ("", f"{part}s")]
        if not parts and not self.has_answers:
            self._refuse_unread(columns)
        if "confidence" in self.schema.fields and not any("confidence" in self.schema.read[part] for part in parts):
            self._rename("confidence", "model_confidence")
        is_persons = "label" in parts or ("review" in parts and fold(found.get("rationale", "")) != "rationale")
        if is_persons and not has["prediction"] and "rationale" in self.schema.read["prediction"]:
            self._rename("rationale", "comment")
        return ["item", *parts]

    def _take_model_as_run(self, columns: Sequence[str], mapping: Mapping[str, str]) -> None:
        """With `--judge`, the column could as well name the judge's own model. A run of that name will tell."""
        taken = [column for name, column in self.fields.items() if name != "model"]
        model = self.fields.get("model") or find_column([column for column in columns if column not in taken], "model")
        if model and "run" not in self.fields and "run" not in mapping and not self.reading.run:
            self.fields["run"] = model

    def _has_prediction(self) -> bool:
        """Where items need no options, an output alone is one. An `explanation` may be an item's or a rater's."""
        found = {name: column for name, column in self.fields.items() if name in self.schema.read["prediction"]}
        if "value" in found or (found.keys() >= {"run", "status"} and "rater" not in self.fields):
            return True
        if self.schema.needs_options:
            return False
        if found.keys().isdisjoint(("rationale", "steps")):
            return "messages" in self.fields and self._names_run()  # the chat's last turn is the output
        is_plain = "rationale" in self.reading.mapping or fold(found.get("rationale", "")) not in OF_ANYONE
        return is_plain or (self._names_run() and "rater" not in self.fields)

    def _names_run(self) -> bool:
        return bool(self.reading.run or self.reading.table == "predictions" or self.fields.keys() & {"run", "model"})

    def _judges_part(self, columns: Sequence[str]) -> list[str]:
        if self.has_answers:
            return []
        if self.fields.keys().isdisjoint(self.answers["judgement"]) and not self.fields.keys() & {
            "status",
            "judge_kind",
        }:
            cause = f"No column holds a judge's answers. {self._questions()} Name one of {listed(columns)} "
            raise TableError(Message(cause, option("mapping", "KEY=COLUMN")))
        return ["judgement"]

    def _questions(self) -> str:
        questions = self.schema.questions
        stages = [(stage, questions.of(stage)) for stage in ("label", "review")] if questions else []
        asked = [f"{listed(one.key for one in some)} at the {stage} stage" for stage, some in stages if some]
        return f"The study asks {', and '.join(asked)}."

    def _no_answers(self, columns: Sequence[str]) -> TableError:
        if self.schema.questions and not self.schema.is_standard:
            cause, name = f"There are raters, but no column holds their answers. {self._questions()} ", "KEY"
        else:
            cause, name = "There are raters, but no column holds their labels. ", "label"
        no_labels = ("; or, if the file has no labels, say so ", option("table", "items"))
        advice = (f"Name one of {listed(columns)} ", option("mapping", f"{name}=COLUMN"))
        return TableError(Message(cause, *advice, *(() if self.reading.table else no_labels)))

    def _refuse_unread(self, columns: Sequence[str]) -> None:
        """Rows that name a run are about its outputs. They must not pass for mere items."""
        questions = self.schema.questions
        if not questions or not self._names_run() or self.reading.table not in ("", "predictions"):
            return
        if self.has_text and "run" not in self.fields and not self.reading.run and not self.reading.table:
            return  # `model` may be the meta of an item
        if keys := [column for question in questions.review if (column := find_column(columns, question.key))]:
            cause = f"Column {quoted(keys[0])} answers a review question, but no column names a rater. Name that "
            by_machine = ("; or, if a machine gave the answers, name it ", option("judge", "NAME"))
            raise TableError(Message(cause, option("mapping", "rater=COLUMN"), *by_machine))
        if not self.schema.needs_options and (self.reading.table or not self.has_text):
            cause = f"No column holds the run's outputs. Name one of {listed(columns)} "
            raise TableError(Message(cause, option("mapping", "rationale=COLUMN")))
        if self.schema.needs_options and ("rationale" in self.fields or find_column(columns, "output")):
            cause = "The outputs have no value, but the study asks each item's own question. Name the values' column "
            raise TableError(Message(cause, option("mapping", "value=COLUMN"), WITHOUT_OPTIONS))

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

    def has_answer(self, part: str, answer: Mapping[str, Any]) -> bool:
        """An empty list under a question that may have been hidden is none. Passing over all that was asked is one."""
        fields = self.schema.read[part]
        for name in self.answers[part]:
            if name in answer and answer[name] != fields[name].usual:
                return True
        return bool(answer.get("asked")) and not (part == "label" and self.schema.needs_options)

    def parse(self, part: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The part's fields that are not blank."""
        result, missing = {}, self.reading.missing
        for field, column in self._parsers[part]:
            if (value := values[column]) is not None and value != "":
                if missing and field.question and text(value) in missing:
                    continue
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
    if field.name in (*TEXTS, "options", "gold", "rater", "label", "value", "run") or (
        field.question and field.role == "answer"
    ):
        return cause
    return Message(
        cause, f" If this column is not the {field.name}, leave it out ", option("mapping", f"{field.name}=")
    )
