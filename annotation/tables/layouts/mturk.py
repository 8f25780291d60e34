"""A batch's results from Amazon Mechanical Turk: a row per assignment, with Input.* and Answer.* columns."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from annotation.tables.cells import text
from annotation.tables.layouts.base import Head, Layout, Values, at_path, members, objects
from annotation.tables.layouts.own_questions import OwnQuestions
from annotation.tables.messages import Message, option
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.parsers import structure

TASK_ANSWERS = "Answer.taskAnswers"  # newer forms put all their answers into this column, as JSON


class MTurk(Layout):
    name, title = "mturk", "a row per assignment"
    needs = ("HITId", "WorkerId", "AssignmentStatus")
    rows_are_answers = keeps_names = True

    @classmethod
    def columns(cls, values: Values) -> Values:
        return _prefixed(values, "Input.", keep=True) | _answers(values)

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        answers = list(dict.fromkeys(name for row in head.rows for name in _answers(row.values)))
        self.asked = OwnQuestions(self, answers, prefix="Answer.")
        answers = [name for name in answers if name not in self.asked.fields]
        short = {name.removeprefix("Answer."): name for name in answers}
        found = head.recognise(list(short))
        self.beside = {field: short[found[field]] for field in ("confidence", "comment") if field in found}
        self.beside |= {
            field: self.take_mapping(field)
            for field in ("confidence", "comment")
            if self.reading.mapping.get(field) in answers
        }
        questions = [name for name in answers if name not in self.beside.values()]
        self.label = self.asked.choose_label(questions, head.all_columns)
        if not self.label and not self.asked.fields:
            raise TableError(
                Message("No column starts with Answer. Name the labels' column ", option("mapping", "label=COLUMN"))
            )
        self.own = {name: head.column(name) for name in (*self.needs, "Reject", "WorkTimeInSeconds")}
        self.roles |= {self.own["WorkerId"]: "rater"} | {column: name for name, column in self.beside.items()}
        inputs = _prefixed(head.rows[0].values, "Input.")
        has_ids = "item" in head.recognise(list(inputs)) or "item" in self.reading.mapping
        mapping = {
            name: column.replace("Input.", "") for name, column in self.reading.mapping.items() if name != "rater"
        }
        self.reading = replace(
            self.reading, mapping=mapping, ignore=[name.removeprefix("Input.") for name in self.reading.ignore]
        )
        self.find_prompt(inputs)
        if not has_ids:
            self.map_by_default(item=self.own["HITId"])

    def convert(self, row: Row) -> Iterator[Values]:
        values = row.values
        own = {name: text(values.get(column)) for name, column in self.own.items()}
        if own["AssignmentStatus"].lower() == "rejected" or own["Reject"]:
            self.left_out["assignment", "that you rejected"] += 1
            return
        answers = _answers(values)
        label = {"rater": own["WorkerId"], "label": answers.get(self.label, at_path(values, self.label))}
        label |= {"seconds": own["WorkTimeInSeconds"]} | {
            name: answers.get(column) for name, column in self.beside.items()
        }
        inputs, of_label = _prefixed(values, "Input."), self.asked.answers("label", answers)
        found = {"labels": [label | of_label] if self.label or of_label else []}
        if self.asked.has_reviews:
            about = {name: value for name, value in label.items() if name not in ("label", "confidence")}
            found["reviews"] = [about | self.asked.runs(inputs) | self.asked.answers("review", answers)]
        yield inputs | found


def _prefixed(values: Values, prefix: str, keep: bool = False) -> Values:
    """The columns that start with the prefix, in any letter case."""
    size = len(prefix)
    found = {name[size:]: value for name, value in values.items() if name[:size].lower() == prefix.lower()}
    return {prefix + name: value for name, value in found.items()} if keep else found


def _answers(values: Values) -> Values:
    answers = _prefixed(values, "Answer.", keep=True)
    for form in objects(structure(answers.pop(TASK_ANSWERS, None))):
        answers |= {f"Answer.{name}": _chosen(value) for name, value in form.items()}
    # A group of radio buttons has a column for each button, such as Answer.tone.pos, which holds true or false.
    groups: dict[str, Values] = {}
    for name, value in answers.items():
        if name.count(".") > 1 and text(value).lower() in ("true", "false"):
            group, _, button = name.removesuffix(".on").rpartition(".")
            groups.setdefault(group, {})[button] = name
    for group, buttons in groups.items():
        if len(buttons) > 1:
            answers[group] = [button for button, name in buttons.items() if text(answers.pop(name)).lower() == "true"]
    return answers


def _chosen(value: Any) -> Any:
    """From {"label": "pos"}, or from {"pos": true, "neg": false}."""
    if not members(value):
        return value
    return value.get("label") or value.get("labels") or [name for name, is_on in value.items() if is_on is True]
