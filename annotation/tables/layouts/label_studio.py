"""Label Studio's exports of choices, ratings and marked spans: as JSON, or flat as CSV and JSON-MIN."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from annolect.text import listed
from annotation.tables.cells import text
from annotation.tables.layouts.base import Head, Layout, Values, members, objects, scored
from annotation.tables.layouts.own_questions import OwnQuestions
from annotation.tables.rows import Row, TableError

BESIDE = ("confidence", "contradicts", "comment", "rationale")  # fields that a control of that name fills
LABEL_TYPES = ("choices", "rating", "number")


class LabelStudio(Layout):
    name, title = "label-studio", "a task per item, with annotations and predictions"
    keeps_names = True

    @classmethod
    def fits(cls, head: Head) -> bool:
        task = head.rows[0].values
        return isinstance(task.get("data"), dict) and (len(task) < 3 or "annotations" in task or "predictions" in task)

    @classmethod
    def columns(cls, values: Values) -> Values:
        return members(values.get("data")) | {_control(result): _value(result) for result in _all_results(values)}

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        types = {_control(result): result.get("type") for row in head.rows for result in _all_results(row.values)}
        self.own = OwnQuestions(self, list(types), marks=[name for name in types if types[name] == "labels"])
        self.own_marks = [name for name in self.own.fields if types[name] == "labels"]
        types = {name: kind for name, kind in types.items() if name not in self.own.fields}
        found = head.recognise([name for name in types if name not in self.reading.ignore])
        self.beside = {field: found[field] for field in BESIDE if field in found and types[found[field]] != "labels"}
        for field in self.beside:
            self.take_mapping(field)
        others = [name for name in types if name not in self.beside.values()]
        self.label = self.own.choose_label([name for name in others if types[name] in LABEL_TYPES], others)
        self.data = head.recognise(list(members(head.rows[0].values.get("data"))))
        self.find_prompt(members(head.rows[0].values.get("data")))
        # A mark is a reviewer's, so it needs a model's answer and rationale among the task's data.
        can_review = self.data.keys() >= {"value", "rationale"} and "contradicts" in head.schema.fields
        self.marks = [name for name in others if types[name] == "labels" and can_review]
        self.roles |= {name: field for field, name in self.beside.items()} | dict.fromkeys(self.marks, "spans")
        if types and not self.roles:
            raise TableError(
                f"The annotations hold only {listed(types)}. Choices and ratings can be loaded, and so can marks on a "
                "rationale, if the task's data has the fields prediction and rationale."
            )
        if unread := [name for name in others if name not in (*self.roles, *self.unused)]:
            self.unused += unread
            head.account.notices.append(
                f"Left out the annotations under {listed(unread)}, which are no choice, rating or mark on a rationale."
            )

    def convert(self, row: Row) -> Iterator[Values]:
        task = row.values
        item = dict(members(task.get("data")))
        if "item" not in self.data and "id" in task:
            item["id"] = task["id"]
        annotations = objects(task.get("annotations"))
        people = [_author(annotation) | self._answers(annotation) for annotation in annotations]
        own = list(map(self._own_answers, annotations)) if self.own.fields else [{}] * len(people)
        if "gold" not in self.data:
            marked = (its["label"] for its, one in zip(people, annotations, strict=True) if one.get("ground_truth"))
            item |= {"gold": gold} if (gold := next(marked, None)) else {}
        reviews = [its | self._marks(one, its, item) for its, one in zip(people, annotations, strict=True)]
        run = self.own.runs(item)
        yield item | {
            "labels": [
                {k: v for k, v in its.items() if k != "contradicts"} | self.own.answers("label", given)
                for its, given in zip(people, own, strict=True)
                if self.label or self.own.answers("label", given)
            ],
            "predictions": [self._prediction(prediction) for prediction in self._predictions(task)],
            "reviews": [
                {k: v for k, v in its.items() if k not in ("label", "confidence")}
                | self.own.answers("review", given)
                | run
                for its, given in zip(reviews, own, strict=True)
                if its.get("contradicts") is not None or self.own.has_reviews
            ],
        }

    def _own_answers(self, annotation: Values) -> Values:
        results = objects(annotation.get("result"))
        given = {_control(result): _value(result) for result in results}
        for name in self.own_marks:
            has_kinds = (question := self.own.fields[name].question) and question.options
            marks = [members(result.get("value")) for result in results if _control(result) == name]
            given[name] = [
                {
                    "start": mark.get("start"),
                    "end": mark.get("end"),
                    "text": text(mark.get("text")).replace("\\n", " ") or None,
                    "kind": kind,
                }
                for mark in marks
                for kind in (has_kinds and mark.get("labels")) or [None]
            ]
        return given

    def _answers(self, entry: Values) -> Values:
        results = {_control(result): _value(result) for result in objects(entry.get("result"))}
        answers = {field: results[name] for field, name in self.beside.items() if name in results}
        return answers | {"label": results.get(self.label)}

    def _marks(self, annotation: Values, answers: Values, item: Values) -> Values:
        if not self.marks:
            return {}
        marks = [members(r.get("value")) for r in objects(annotation.get("result")) if _control(r) in self.marks]
        rationale = str(item.get(self.data["rationale"]))
        kinds = dict.fromkeys(text(kind) for mark in marks for kind in mark.get("labels") or ())
        spans = [_span(mark, rationale) for mark in marks]
        return {"contradicts": answers.get("contradicts", bool(marks)), "kinds": list(kinds), "spans": spans}

    def _predictions(self, task: Values) -> list[Values]:
        """Many exports list only the predictions' ids, and give in full the one that an annotation began from."""
        listed_here = task["predictions"] if isinstance(task.get("predictions"), list) else []
        begun_from = [members(annotation.get("prediction")) for annotation in objects(task.get("annotations"))]
        found = {
            text(one.get("id", place)): one for place, one in enumerate([*objects(listed_here), *begun_from]) if one
        }
        lacking = sum(not isinstance(one, dict) and text(one) not in found for one in listed_here)
        self.left_out["prediction", "of which the export has only the id"] += lacking
        return list(found.values()) if self.label else []

    def _prediction(self, prediction: Values) -> Values:
        answers = self._answers(prediction)
        about = {"run": prediction.get("model_version"), "value": answers.pop("label")}
        return about | scored(prediction.get("score"), "label_studio_score") | answers


class LabelStudioTable(Layout):
    name, title = "label-studio-table", "Label Studio's CSV or JSON-MIN: a row per annotation"
    needs = ("annotation_id", "annotator", "id")

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        own = [head.column(name) for name in ("annotation_id", "created_at", "updated_at") if head.has(name)]
        self.reading = replace(self.reading, ignore=[*self.reading.ignore, *own])
        free = [column for column in head.columns if column not in (*own, *head.fields.values())]
        items = head.cells(head.column("id"))
        # The task's data is the same in all its rows, and the annotators' answers are not.
        answers = [c for c in free if len(set(zip(items, head.cells(c), strict=True))) > len(set(items))]
        if len(answers) == 1 and "label" not in head.fields:
            self.map_by_default(label=answers[0])
            free.remove(answers[0])
        if len(free) == 1 and "prompt" not in head.fields and free != answers and ("label" in head.fields or answers):
            self.map_by_default(prompt=free[0])

    def convert(self, row: Row) -> Iterable[Values]:
        return (row.values,)


def _all_results(task: Values) -> list[Values]:
    entries = [*objects(task.get("annotations")), *objects(task.get("predictions"))]
    return [result for entry in entries for result in objects(entry.get("result")) if "from_name" in result]


def _control(result: Values) -> str:
    return text(result.get("from_name"))


def _value(result: Values) -> Any:
    value = members(result.get("value"))
    if isinstance(value.get("text"), list):
        return "\n".join(map(text, value["text"]))
    return next((value[kind] for kind in (*LABEL_TYPES, "labels") if kind in value), None)


def _author(annotation: Values) -> Values:
    who = annotation.get("completed_by")
    who = who.get("id", who.get("email")) if isinstance(who, dict) else who
    return {
        "rater": f"user-{who}" if isinstance(who, int) else who,
        "seconds": annotation.get("lead_time"),
        "saved": annotation.get("updated_at") or annotation.get("created_at"),
        "skipped": bool(annotation.get("was_cancelled")),
    }


def _span(mark: Values, rationale: str) -> list[int]:
    start, end = mark.get("start"), mark.get("end")
    if not isinstance(start, int) or not isinstance(end, int):
        raise TableError("has a mark with no start and end in a text.", column="result")
    if text(rationale[start:end]) != text(mark.get("text", rationale[start:end])).replace("\\n", "\n") != "":
        raise TableError(f"the mark {listed([mark['text']])} is not at {start} in the rationale.", column="result")
    return [start, end]
