"""A study's questions at both stages, and the checking of one label's or review's answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import orjson

from annolect.questions.base import AnswerError, Question, Stage, Subject, as_list

Answers = dict[str, Any]


@dataclass(frozen=True)
class Questionnaire:
    """A stage with no questions does not exist."""

    label: tuple[Question, ...]
    review: tuple[Question, ...]
    split: str  # how rationales are split into steps; see `steps_of`
    definition: Mapping[str, Any]  # what it was made from, as JSON

    @cached_property
    def by_key(self) -> dict[str, Question]:
        return {question.key: question for question in (*self.label, *self.review)}

    @cached_property
    def digest(self) -> str:
        """A page sends it back, to say which questions it showed."""
        return sha256(orjson.dumps(self.definition, option=orjson.OPT_SORT_KEYS)).hexdigest()[:12]

    @cached_property
    def main(self) -> Question | None:
        """The label stage's choice among the item's own options, which is what gold and models answer too."""
        return next((question for question in self.label if question.asks_item), None)

    @cached_property
    def reviews_outputs(self) -> bool:
        return any(question.per != "pair" for question in self.review)

    @cached_property
    def reviews_pairs(self) -> bool:
        return any(question.per == "pair" for question in self.review)

    @cached_property
    def has_steps(self) -> bool:
        return any(question.per == "step" for question in self.review)

    def of(self, stage: Stage) -> tuple[Question, ...]:
        return self.label if stage == "label" else self.review

    def asked(self, stage: Stage, subject: Subject) -> list[Question]:
        """The questions that apply to an item, an output or a pair. Some may still be hidden by `show_if`."""
        return [
            question
            for question in self.of(stage)
            if (question.per == "pair") == subject.is_pair and (subject.options or not question.asks_item)
        ]

    def unanswered(self, stage: Stage, subject: Subject) -> Answers:
        """What a skip stores."""
        return {one.key: None if one.per == "step" else one.blank for one in self.asked(stage, subject)}

    def clean(self, stage: Stage, given: Mapping[str, Any], subject: Subject, *, by_judge: bool = False) -> Answers:
        """Someone's answers to all that they were asked, by key. Raises AnswerError.

        An answer to a hidden question is dropped, as the page may still hold one from before it was hidden.
        """
        answers: Answers = {}
        for question in self.asked(stage, subject):
            values = _per_step(question, given.get(question.key), subject)
            cleaned = []
            for step, value in values.items():
                if not self.is_shown(question, answers, step):
                    cleaned.append(question.blank)
                elif not _is_blank(value):
                    cleaned.append(_cleaned(question, value, subject, step, by_judge))
                elif question.optional:
                    cleaned.append(question.blank)
                else:
                    raise AnswerError(question, "this question needs an answer.", step)
            answers[question.key] = cleaned if question.per == "step" else cleaned[0]
        return answers

    def clean_given(self, stage: Stage, given: Mapping[str, Any], subject: Subject) -> Answers:
        """Answers from a file, which may hold only some of the questions. Raises AnswerError.

        A question with no cell is left out, as not asked, unless the file's other answers hide it.
        """
        answers: Answers = {}
        asked = self.asked(stage, subject)
        for question in self.of(stage):
            has_cell = not _is_blank(given.get(question.key))
            if question not in asked:
                if has_cell:
                    raise AnswerError(question, _why_not_asked(question, subject))
                continue
            is_decided = all(answers.get(key) is not None for key in question.show_if)
            cleaned, hidden = [], True
            for step, value in _per_step(question, given.get(question.key), subject).items():
                cleaned.append(question.blank if _is_blank(value) else _cleaned(question, value, subject, step))
                shown = not is_decided or self.is_shown(question, answers, step)
                if not shown and cleaned[-1] != question.blank:
                    raise AnswerError(question, f"is answered, but is asked only if {self.conditions(question)}.", step)
                hidden &= not shown
            if has_cell or (hidden and cleaned):
                answers[question.key] = cleaned if question.per == "step" else cleaned[0]
        return answers

    def is_shown(self, question: Question, answers: Mapping[str, Any], step: int | None = None) -> bool:
        """A question about the whole output, with a condition on steps, shows if any step meets that."""
        for key, wanted in question.show_if.items():
            earlier, answer = self.by_key[key], answers.get(key)
            if earlier.per != "step":
                candidates = [answer]
            else:
                candidates = (answer or [])[slice(None) if step is None else slice(step, step + 1)]
            if not any(one is not None and earlier.meets(one, wanted) for one in candidates):
                return False
        return True

    def conditions(self, question: Question) -> str:
        """Its `show_if`, in words."""
        return " and ".join(
            f"{key} is " + " or ".join(spelled(value) for value in wanted) for key, wanted in question.show_if.items()
        )

    def all_match(self, answers: Mapping[str, Any], expected: Mapping[str, Any]) -> bool:
        """Whether a practice item or an attention check was answered as expected."""
        return all(
            self.matches(key, answers.get(key), wanted) for key, wanted in expected.items() if key in self.by_key
        )

    def matches(self, key: str, answer: Any, expected: Any) -> bool:
        """An expected null, for a question or one of its steps, takes any answer."""
        question = self.by_key[key]
        if expected is None or answer is None:
            return expected is None
        pairs = zip(answer, expected, strict=False) if question.per == "step" else [(answer, expected)]
        return all(wanted is None or (one is not None and question.matches(one, wanted)) for one, wanted in pairs)

    def finds_fault(self, answers: Mapping[str, Any]) -> bool | None:
        """Whether any answer of a review reports a fault; None if it answers no question about faults."""
        found: set[bool | None] = set()
        for question in self.review:
            answer = answers.get(question.key)
            found.update(map(question.finds_fault, (answer or ()) if question.per == "step" else [answer]))
        return True if True in found else False if False in found else None

    def in_words(self, key: str, answer: Any, subject: Subject) -> str:
        question = self.by_key[key]
        if question.per != "step":
            return "" if answer is None else question.in_words(answer, subject)
        said = [(n, one) for n, one in enumerate(answer or (), 1) if one is not None]
        noted = [f"step {n}: {question.in_words(one, subject)}" for n, one in said if one != question.fine_answer]
        return "; ".join(noted) or (f"{question.in_words(said[0][1], subject)} at every step" if said else "")


def spelled(value: Any) -> str:
    """One option, as a form and a definition spell it."""
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _per_step(question: Question, value: Any, subject: Subject) -> dict[int | None, Any]:
    """The value for each step, or for None where the question is about the whole."""
    if question.per != "step":
        return {None: value}
    try:
        values = [None] * subject.steps if _is_blank(value) else as_list(value, "[false, true], with an entry per step")
    except ValueError as error:
        raise AnswerError(question, str(error)) from None
    if len(values) != subject.steps:
        raise AnswerError(question, f"needs an entry for each of the {subject.steps} steps, and has {len(values)}.")
    return dict(enumerate(values))


def _cleaned(question: Question, value: Any, subject: Subject, step: int | None, by_judge: bool = False) -> Any:
    try:
        return question.from_judge(value, subject) if by_judge else question.clean(value, subject)
    except ValueError as error:
        raise AnswerError(question, str(error), step) from None


def _why_not_asked(question: Question, subject: Subject) -> str:
    if question.asks_item and not subject.options:
        return "asks for one of the item's options, and the item has none."
    if subject.is_pair:
        return "is asked of one output, but the row names a second run in `other`."
    return "is asked of a pair, so the row must name the second run in `other`."
