"""A study's own tables, which have a column for each of its questions.

A question's key may also name a field of items or predictions, as `error` does. So a row is read by one of three
schemas, by whose answers it holds: nobody's, people's or a judge's. In the last two, the questions' keys come first.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from annolect.questions import Question, Questionnaire, Subject
from annolect.questions.preference import RIGHT, Preference, winner_named
from annolect.questions.yesno import YesNo
from annolect.text import quoted
from annotation.tables.reading import Reading
from annotation.tables.schema import parsers, standard
from annotation.tables.schema.columns import find_column, fold
from annotation.tables.schema.fields import Field, Schema


@dataclass(frozen=True)
class StudySchema(Schema):
    def for_columns(self, columns: Sequence[str], reading: Reading) -> Schema:
        if reading.judge or reading.table == "judgements" or (not reading.table and find_column(columns, "judge_kind")):
            return self.of_judges
        if reading.table:
            return self.of_people if reading.table in ("labels", "reviews") else self.of_nobody
        if "rater" in reading.mapping:
            return self.of_people if reading.mapping["rater"] else self.of_nobody
        taken = {fold(column) for column in (*reading.mapping.values(), *reading.ignore)}
        has_rater = not (set(map(fold, columns)) - taken).isdisjoint(map(fold, self.of_people.names["rater"]))
        return self.of_people if has_rater else self.of_nobody

    @cached_property
    def of_people(self) -> Schema:
        keys = {field.header for fields in self.parts.values() for field in fields if field.question}
        return self._only(
            item=_without(self.parts["item"], keys),
            prediction=_without(self.parts["prediction"], keys),
            label=self.parts["label"],
            review=self.parts["review"],
        )

    @cached_property
    def of_judges(self) -> Schema:
        return self._only(item=[standard.ID, standard.KIND], judgement=self.parts["judgement"])

    @cached_property
    def of_nobody(self) -> Schema:
        """It keeps `label` and `confidence`, which with no rater are gold's or a prediction's."""
        usual = standard.STANDARD
        taken = {fold(header) for name, headers in usual.names.items() if name != "contradicts" for header in headers}
        taken |= {fold(alias) for field in self.parts["prediction"] for alias in field.aliases.split()}
        review = [field for field in self.parts["review"] if not field.question or fold(field.header) not in taken]
        return self._only(
            item=self.parts["item"], prediction=self.parts["prediction"], label=usual.parts["label"], review=review
        )

    def _only(self, **parts: Sequence[Field]) -> Schema:
        return Schema(dict.fromkeys(self.parts, ()) | parts, self.questions, self.is_standard)


def schema_of(questions: Questionnaire, *, is_standard: bool = False) -> StudySchema:
    """`is_standard` says that they are the standard questions, whatever the options of `kinds`."""
    lead = _lead_question(questions)
    labels = [_label_field(question, questions, lead) for question in questions.label]
    reviews = [_review_field(question) for question in questions.review]
    if lead:
        reviews = [replace(field, name="review_label") if field.name == "label" else field for field in reviews]
    judged = [_judged(field) for field in reviews]
    if is_standard:
        labels, reviews = (list(map(_as_standard, fields)) for fields in (labels, reviews))
    parts = dict(standard.schema_with(labels, reviews, pairs=questions.reviews_pairs).parts)
    parts["prediction"] = [_prediction_field(field, questions) for field in parts["prediction"]]
    keys = {question.key for question in questions.review}
    parts["judgement"] = [
        field if field.question or field.name not in keys else replace(field, name=f"judge_{field.name}")
        for field in standard.judgement_fields(judged, pairs=questions.reviews_pairs)
    ]
    for part in ("label", "review", "judgement"):
        keys_asked = partial(_keys_asked, [field.key for field in parts[part] if field.question])
        parts[part] = [replace(field, write=keys_asked) if field is standard.ASKED else field for field in parts[part]]
    return StudySchema(parts, questions, is_standard)


def _keys_asked(keys: list[str], answers: Collection[str]) -> list[str]:
    return [key for key in keys if key in answers]


def _prediction_field(field: Field, questions: Questionnaire) -> Field:
    if field.name == "rationale" and not questions.main:
        return replace(field, aliases=f"output model_output completion generation {field.aliases}", title="Output")
    if field.name == "expected" and questions.reviews_pairs:
        return replace(field, write=partial(_expected_cell, questions), beside=("run__name",))
    return field


def _expected_cell(questions: Questionnaire, expected: dict[str, Any] | None, run: str) -> dict[str, Any] | None:
    """A preference names the prediction's own run, or says that any other is better."""
    other = RIGHT if run == "other" else "other"
    return expected and {
        key: _winner(value, run, other) if isinstance(questions.by_key.get(key), Preference) else value
        for key, value in expected.items()
    }


def _without(fields: Iterable[Field], names: Collection[str]) -> list[Field]:
    return [field for field in fields if field.name not in names]


def _lead_question(questions: Questionnaire) -> Question | None:
    """The one that layouts of ratings and other tools' exports answer. Its field is named `label`, whatever its key."""
    named = [question for question in questions.label if question.key == "label" or len(questions.label) == 1]
    return questions.main or next(iter(named), None)


def _field(question: Question) -> Field:
    return Field(
        question.key,
        _reader(question),
        "answer",
        list if question.per == "step" else question.cell_type,
        column=question.key,
        source="answers",
        key=question.key,
        question=question,
        usual=[] if question.is_list and question.show_if and question.per != "step" else None,
        title=f"{question.stage.capitalize()}: {question.key}",
    )


def _label_field(question: Question, questions: Questionnaire, lead: Question | None) -> Field:
    field = _field(question)
    if question is lead:
        title = "Label" if question.key == "label" else field.title
        return replace(field, name="label", aliases=standard.LABEL.aliases, title=title)
    name = "other_label" if question.key == "label" else question.key
    return replace(field, name=name, role="detail" if questions.main else "answer")


def _review_field(question: Question) -> Field:
    field = _field(question)
    if isinstance(question, Preference):
        return replace(field, write=_winner, beside=("prediction__run__name", "other__run__name"))
    return field


def _winner(side: str | None, run: str, other: str) -> str | None:
    return side and winner_named(side, run, other)


def _as_standard(field: Field) -> Field:
    """The standard questions have other usual headers and spellings, and an export gives them no nulls."""
    usual = standard.STANDARD.fields[field.name]
    return replace(field, read=usual.read, write=usual.write, aliases=usual.aliases, title=usual.title)


def _reader(question: Question) -> Callable[[Any], Any]:
    """What can be checked with no item or output at hand. `records.answers` checks the rest."""
    if question.per == "step" or question.type == "spans":
        return parsers.structure
    if question.asks_item:
        return parsers.label
    if isinstance(question, Preference):
        return parsers.scalar
    if question.is_list:
        return lambda value: question.clean(parsers.structure(value), Subject())
    return partial(_one_answer, question)


def _one_answer(question: Question, value: Any) -> Any:
    """Other tools give a single choice as a list of one."""
    return question.clean(value[0] if isinstance(value, list) and len(value) == 1 else value, Subject())


def _judged(field: Field) -> Field:
    """A judge may give the probability of yes, or a score between the points of a scale."""
    if not (question := field.question) or not question.score_range:
        return field
    read = partial(_yes_or_probability if isinstance(question, YesNo) else _point_or_score, question)
    return replace(field, read=partial(_of_each_step, read) if question.per == "step" else read)


def _yes_or_probability(question: Question, value: Any) -> bool | float:
    for read in (parsers.probability, partial(question.clean, subject=Subject())):
        try:
            return read(value)
        except ValueError:
            continue
    raise ValueError(f"{quoted(value)} is neither yes, no nor a probability from 0 to 1.")


def _point_or_score(question: Question, value: Any) -> Any:
    with suppress(ValueError):
        return _one_answer(question, value)
    lowest, highest = question.score_range or (0, 0)
    with suppress(ValueError):
        if lowest <= (score := parsers.signed_number(value)) <= highest:
            return score
    raise ValueError(f"{quoted(value)} is not a number from {lowest:g} to {highest:g}.")


def _of_each_step(read: Callable[[Any], Any], value: Any) -> Any:
    steps = parsers.structure(value)
    return [None if one in (None, "") else read(one) for one in steps] if isinstance(steps, list) else steps
