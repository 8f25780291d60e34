"""What a label or review is about: what is shown of it, and what the right answers are where it is a test."""

from collections.abc import Mapping
from typing import Any

from annolect.evidence import Facts, facts_of
from annolect.questions import Questionnaire, Subject
from annolect.questions.preference import Preference, sides_swapped
from annolect.questions.steps import Step, steps_of
from annotation.models import Label, Review


def rationale_shown(review: Review) -> str:
    return review.planted or review.prediction.rationale


def review_facts(review: Review) -> Facts:
    """The evidence that the run saw. Two runs that saw different parts of it are compared on all of it."""
    configuration = review.prediction.run.configuration
    differs = review.other is not None and review.other.run.configuration != configuration
    return facts_of(review.prediction.item, "all" if differs else configuration)


def review_steps(questions: Questionnaire, review: Review) -> list[Step]:
    if review.other_id or not questions.has_steps:
        return []
    return steps_of(rationale_shown(review), review.prediction.steps, questions.split)


def subject_of(questions: Questionnaire, answer: Label | Review) -> Subject:
    if isinstance(answer, Label):
        return Subject(answer.item.options)
    return Subject(
        options=answer.prediction.item.options,
        rationale=rationale_shown(answer),
        steps=len(review_steps(questions, answer)),
        is_pair=answer.other_id is not None,
        can_cite=lambda citation: review_facts(answer).has(citation),
    )


def expected_answers(questions: Questionnaire, answer: Label | Review) -> dict[str, Any]:
    """By key; empty where nothing is expected."""
    if isinstance(answer, Label):
        return {questions.main.key: answer.item.gold} if questions.main and answer.item.gold is not None else {}
    expected = dict(answer.prediction.expected or {})
    for key, value in (answer.other.expected or {}).items() if answer.other else ():
        # A prediction's expected preference is written as if it stood on the left.
        expected.setdefault(key, sides_swapped(value) if isinstance(questions.by_key.get(key), Preference) else value)
    asked = {question.key for question in questions.review if (question.per == "pair") == bool(answer.other_id)}
    return {key: value for key, value in expected.items() if key in asked and value is not None}


def answers_in_words(
    questions: Questionnaire, answer: Label | Review, facts: Facts, answers: Mapping[str, Any] | None = None
) -> dict[str, str]:
    """By key, for those that were given: its own answers, or others to the same questions."""
    subject, said = subject_of(questions, answer), {}
    for key, value in (answer.answers if answers is None else answers).items():
        if (question := questions.by_key.get(key)) and (words := questions.in_words(key, value, subject)):
            said[key] = facts.name(words) if question.asks_item else words
    return {key: said[key] for key in questions.by_key if key in said}
