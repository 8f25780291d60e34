"""Argilla's records: nested, as `to_json` writes them, or flattened, as `to_datasets` and `to_list` do."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from annolect.text import quoted
from annotation.tables.cells import text
from annotation.tables.layouts.base import Head, Layout, Values, members, objects, scored
from annotation.tables.layouts.own_questions import OwnQuestions
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.columns import require_column
from annotation.tables.schema.parsers import structure

OWN = ("status", "_server_id", "vectors", "inserted_at", "updated_at")
UNSUBMITTED = ("draft", "discarded")
NO_STATUS = "This export does not say which responses were only drafts, so all count. A flattened export does say."


class Argilla(Layout):
    name, title = "argilla", "a record per item, with responses and suggestions"

    @classmethod
    def fits(cls, head: Head) -> bool:
        is_flat = any(column.endswith((".responses.users", ".suggestion.agent")) for column in head.all_columns)
        return is_flat or (_is_nested(head.rows[0].values) and (head.has("responses") or head.has("suggestions")))

    @classmethod
    def columns(cls, values: Values) -> Values:
        fields = (
            {f"fields.{name}": value for name, value in values["fields"].items()}
            if _is_nested(values)
            else _flat_fields(values)
        )
        return fields | {name: [one.get("value") for one in given] for name, given in _responses(values).items()}

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        asked = [(name, one.get("value")) for row in head.rows for name, one in _all_answers(row.values)]
        names = list(dict.fromkeys(name for name, _ in asked))
        spans = list(dict.fromkeys(name for name, value in asked if any("start" in one for one in objects(value))))
        self.own = OwnQuestions(self, names, marks=spans)
        names = [name for name in names if name not in self.own.fields]
        found = head.recognise(names)
        self.beside = {field: found[field] for field in ("confidence", "comment") if field in found}
        for field in self.beside:
            self.take_mapping(field)
        self.unused = list(
            dict.fromkeys(name for name, value in asked if objects(value) and name in names)
        )  # spans and rankings
        self.question = self.own.choose_label(
            [name for name in names if name not in (*self.beside.values(), *self.unused)]
        )
        self.roles |= {name: field for field, name in self.beside.items()}
        first = head.rows[0].values
        texts = first["fields"] if _is_nested(first) else _flat_fields(first)
        self.output = self._find_output(list(texts)) if self.own.has_reviews else ""
        self.map_by_default(label="", value="", rationale="")  # a field named `response` is text to rate
        if _is_nested(first):
            self.roles |= {f"fields.{name}": "prompt" for name in texts if "prompt" not in self.reading.mapping}
            self.roles |= {f"fields.{self.output}": "rationale"} if self.output else {}
        else:
            self.find_prompt({name: value for name, value in texts.items() if name != self.output})

    def _find_output(self, fields: list[str]) -> str:
        """The field that reviews are about. It is no part of the prompt."""
        if named := self.take_mapping("rationale"):
            return require_column(fields, named.removeprefix("fields."))
        found = self.head.recognise(fields)
        return found.get("rationale") or found.get("label", "")  # such as `response`

    def convert(self, row: Row) -> Iterator[Values]:
        values = row.values
        if _is_nested(values):
            fields = {
                name: text(value) for name, value in values["fields"].items() if text(value) and name != self.output
            }
            data = members(values.get("metadata")) | values["fields"]
            parts = [f"{name}: {value}" for name, value in fields.items()] if len(fields) > 1 else fields.values()
            item = {"id": values.get("id"), "prompt": "\n\n".join(parts), "meta": values.get("metadata")}
        else:
            data = _flat_fields(values)
            item = {name: value for name, value in data.items() if name != self.output}
        suggestion = _suggestions(values).get(self.question, {})
        predictions = [_prediction(suggestion)] if suggestion.get("value") is not None else []
        responses = _responses(values)
        people, labels = self._own_answers(responses), list(self._labels(responses))
        if self.question:
            labels = [label | self.own.answers("label", people.get(text(label["rater"]), {})) for label in labels]
        else:
            labels = [{"rater": who} | its for who in people if (its := self.own.answers("label", people[who]))]
        answers = {"labels": labels, "predictions": predictions}
        if self.own.has_reviews:
            runs = self.own.runs(data)
            answers["reviews"] = [
                {"rater": who} | runs | self.own.answers("review", its) for who, its in people.items()
            ]
            predictions += [{"run": runs["run"], "rationale": data.get(self.output)}] if self.output else []
            item = {name: value for name, value in item.items() if name not in ("run", "model", "other")}
        yield item | answers

    def _own_answers(self, responses: dict[str, list[Values]]) -> dict[str, Values]:
        """By person, and then by question."""
        people: dict[str, Values] = {}
        for name, field in self.own.fields.items():
            has_kinds = field.question and field.question.options
            for response in responses.get(name, ()):
                if response.get("status") in UNSUBMITTED:
                    self.left_out["response", "that nobody submitted"] += 1
                    continue
                value = response.get("value")
                marks = [mark | {"kind": mark.get("label") if has_kinds else None} for mark in objects(value)]
                people.setdefault(text(response.get("user_id")), {})[name] = marks or value
        return people

    def _labels(self, responses: dict[str, list[Values]]) -> Iterator[Values]:
        for response in responses.get(self.question, ()):
            if response.get("status") in UNSUBMITTED:
                self.left_out["response", "that nobody submitted"] += 1
                continue
            label = {"rater": response.get("user_id"), "label": response.get("value")}
            for field, name in self.beside.items():
                own = [one.get("value") for one in responses.get(name, ()) if one.get("user_id") == label["rater"]]
                label[field] = own[0] if own else None
            yield label

    def notices(self) -> list[str]:
        asked = self.question or next(iter(self.own.fields), "")
        responses = [one for row in self.head.rows for one in _responses(row.values).get(asked, ())]
        lacks_status = responses and not any("status" in one for one in responses)
        return [*super().notices(), NO_STATUS] if lacks_status else super().notices()


def _is_nested(values: Values) -> bool:
    return isinstance(values.get("fields"), dict)


def _flat_fields(values: Values) -> Values:
    is_answer = re.compile(r"\.(?:responses|suggestion)").search
    return {name: value for name, value in values.items() if name not in OWN and not is_answer(name)}


def _all_answers(values: Values) -> list[tuple[str, Values]]:
    responses = [(name, one) for name, given in _responses(values).items() for one in given]
    return responses or [(name, one) for name, one in _suggestions(values).items() if one.get("value") is not None]


def _responses(values: Values) -> dict[str, list[Values]]:
    """Question -> its responses."""
    if _is_nested(values):
        return {name: objects(given) for name, given in members(values.get("responses")).items()}
    found = {}
    for column in values:
        if column.endswith(".responses"):
            lists = (_list(values.get(column + ending)) for ending in ("", ".users", ".status"))
            found[column.removesuffix(".responses")] = [
                dict(zip(("value", "user_id", "status"), one, strict=True)) for one in zip_longest(*lists)
            ]
    return found


def _suggestions(values: Values) -> dict[str, Values]:
    if _is_nested(values):
        return {name: members(given) for name, given in members(values.get("suggestions")).items()}
    return {
        column.removesuffix(".suggestion"): {"value": None if value == "" else value}
        | {key: values.get(f"{column}.{key}") for key in ("score", "agent")}
        for column, value in values.items()
        if column.endswith(".suggestion")
    }


def _prediction(suggestion: Values) -> Values:
    return {"run": suggestion.get("agent") or "suggestions", "value": suggestion["value"]} | scored(
        suggestion.get("score")
    )


def _list(value: Any) -> list[Any]:
    found = structure(value)
    if text(found) and not isinstance(found, list):
        raise TableError(f"{quoted(value)} is not a list. Export the records as JSON or Parquet.")
    return found or []
