"""From the cells under the questions' keys to answers as they are stored, checked against what they are about."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import orjson

from annolect.questions import AnswerError, Question, Questionnaire, Subject
from annolect.questions.base import Stage
from annolect.questions.preference import LEFT, RIGHT, TIE, Preference, side_named, sides_swapped
from annolect.text import listed, quoted
from annotation.tables.cells import text
from annotation.tables.schema.fields import Schema

Answers = dict[str, Any]
MOST_REMEMBERED = 5000
_SIDES = {LEFT: LEFT, RIGHT: RIGHT, "other": RIGHT, TIE: TIE}


class AnswerReader:
    """Its methods raise AnswerError."""

    def __init__(self, schema: Schema, questions: Questionnaire, scored: Collection[tuple[str, str]]) -> None:
        """`scored` has each judge and key whose column holds scores, and not just answers such as 0 and 1."""
        self.schema, self.questions, self.scored = schema, questions, scored
        self.notes: Counter[str] = Counter()
        self._keys = {
            part: {one.name: one.key for one in fields if one.question} for part, fields in schema.parts.items()
        }
        self._preferences = [question for question in questions.review if isinstance(question, Preference)]
        self._asks_item = any(question.asks_item for question in questions.review)
        self._of_marks = [question.key for question in questions.review if question.type == "spans"]
        self._seen: dict[tuple[Any, ...], Answers] = {}  # most labels and reviews are one of a few

    def label(self, label: dict[str, Any], options: Sequence[str]) -> None:
        """Replaces its cells by `answers`."""
        given = self._take("label", label)
        # The item's own question is matched to its options by now.
        own = given.get(self.questions.main.key) if self.questions.main else None
        label["answers"] = self._remembered("label", label, given, (own,) if own else tuple(options), 0, False)

    def review(self, part: str, review: dict[str, Any], subject: Subject) -> None:
        """Replaces the cells of a review or judgement by `answers`."""
        given = self._take(part, review)
        for question in self._preferences if subject.is_pair else ():
            if question.key in given:
                given[question.key] = _side(question, given[question.key], review["run"], review["other"])
        if part == "judgement":
            self._take_scores(review, given)
        if self.schema.is_standard and given.get("contradicts") is False and (given.get("kinds") or given.get("spans")):
            # In the standard study, a file's faults and marks are kept beside a no.
            del given["contradicts"]
            review["answers"] = self._cleaned("review", review, given, subject) | {"contradicts": False}
        elif self.marked(given):  # marks depend on the output's text
            review["answers"] = self._cleaned("review", review, given, subject)
        else:
            about = (tuple(subject.options) if self._asks_item else (), subject.steps, subject.is_pair)
            review["answers"] = self._remembered("review", review, given, *about)

    def marked(self, answers: Mapping[str, Any]) -> str | None:
        """The key of an answer that has marks."""
        return next(filter(answers.get, self._of_marks), None)

    def expected(self, given: Mapping[str, Any], subject: Subject, run: str, runs: Collection[str]) -> Answers:
        """Raises ValueError. A preference is stored as if the prediction's own run stood on the left."""
        by_key = {question.key: replace(question, show_if={}) for question in self.questions.review}
        if unknown := given.keys() - by_key.keys():
            raise ValueError(f"{quoted(min(unknown))} is no review question. They are: {listed(by_key) or 'none'}.")
        expected: Answers = {}
        for key, value in given.items():
            question = by_key[key]
            if isinstance(question, Preference) and value is not None:
                value = _expected_side(text(value), run, runs)
            alone = replace(self.questions, review=(question,))
            try:
                answers = alone.clean_given("review", {key: value}, replace(subject, is_pair=question.per == "pair"))
            except AnswerError as error:
                raise ValueError(f"under {quoted(key)}, {error.cause}") from None
            expected[key] = answers.get(key)
        return expected

    def _take(self, part: str, answer: dict[str, Any]) -> Answers:
        return {key: answer.pop(name) for name, key in self._keys[part].items() if name in answer}

    def _take_scores(self, judgement: dict[str, Any], given: Answers) -> None:
        """Each score is kept, and gives way to the answer that it stands for."""
        for key, value in given.items():
            if not (question := self.questions.by_key[key]).score_range:
                continue
            values = value if isinstance(value, list) else [value]
            if (judgement["judge"], key) in self.scored and any(type(one) is float for one in values):
                judgement.setdefault(self.schema.name_of("judgement", "scores"), {})[key] = value
                self.notes[key] += 1
            said = [question.of_score(one) if type(one) is float else one for one in values]
            given[key] = said if isinstance(value, list) else said[0]

    def _remembered(
        self,
        stage: Stage,
        answer: Mapping[str, Any],
        given: Answers,
        options: tuple[str, ...],
        steps: int,
        is_pair: bool,
    ) -> Answers:
        key = (stage, orjson.dumps([given, answer.get("asked"), answer.get("skipped")]), options, steps, is_pair)
        if (answers := self._seen.get(key)) is None:
            answers = self._cleaned(stage, answer, given, Subject(options, steps=steps, is_pair=is_pair))
            if len(self._seen) < MOST_REMEMBERED:
                self._seen[key] = answers
        return answers

    def _cleaned(self, stage: Stage, answer: Mapping[str, Any], given: Answers, subject: Subject) -> Answers:
        """With `asked`, an empty cell is a question that was passed over if it is listed, and else was not asked."""
        answers = {} if answer.get("skipped") else self.questions.clean_given(stage, given, subject)
        if (asked := answer.get("asked")) is None:
            return answers
        blanks = self.questions.unanswered(stage, subject)
        kept = {key: value for key, value in answers.items() if key in asked or not is_blank(value)}
        return {key: blank for key, blank in blanks.items() if key in asked} | kept


def is_blank(answer: Any) -> bool:
    return answer is None or (isinstance(answer, list) and all(one is None for one in answer))


def same_answer(question: Question, new: Any, old: Any) -> bool:
    """A blank that only follows from `show_if` is the same as no answer."""
    if old is None:
        each = new if question.per == "step" else [new]
        return new is None or (bool(question.show_if) and all(one == question.blank for one in each))
    if question.is_list and question.per != "step":
        return sorted(map(_spelled, new or ())) == sorted(map(_spelled, old))
    return new == old


def _spelled(entry: Any) -> bytes:
    return orjson.dumps(entry, option=orjson.OPT_SORT_KEYS)


def mirrored(questions: Questionnaire, answers: Mapping[str, Any]) -> Answers:
    """The same answers on a pair, with its sides swapped."""
    return {
        key: sides_swapped(value) if value and isinstance(questions.by_key.get(key), Preference) else value
        for key, value in answers.items()
    }


def _side(question: Question, cell: str, run: str, other: str) -> str:
    try:
        return side_named(cell, run, other)
    except ValueError as error:
        raise AnswerError(question, str(error)) from None


def _expected_side(cell: str, run: str, runs: Collection[str]) -> str:
    if cell in runs and cell != TIE:
        return LEFT if cell == run else RIGHT
    if cell.lower() not in _SIDES:
        raise ValueError(f'{quoted(cell)} is no run. Name the better run, or write "other" or "tie".')
    return _SIDES[cell.lower()]
