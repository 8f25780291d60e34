"""A screen's questions as its templates draw them: each with its choices, their keys, and what is stored."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from annolect.questions import Question, Questionnaire, Subject
from annolect.questions.questionnaire import spelled
from annotation.db import to_json
from annotation.services.work.keys import SCREEN_KEYS, numbered_keys, option_keys

MARK_KEYS, STEP_KEYS = "me", "a"  # mark words and point at the evidence; all steps are fine
AID_KEYS = "NBL"  # the reading aids' next sentence, the one before, and the next lit part


class Choice(NamedTuple):
    value: str  # as the form sends it
    name: str
    key: str
    alias: str  # a second key: the digit of a named 0 or 1
    hint: str


class Control(NamedTuple):
    question: Question
    name: str  # of its inputs
    choices: tuple[Choice, ...]
    stored: Any
    chosen: tuple[str, ...]  # the stored answer, as the form would send it
    show_if: str  # JSON: an input's name -> the values that show this one
    fine: str  # the value that finds no fault, if there is one


class Controls(NamedTuple):
    before: list[Control]  # about the whole, and asked before the steps
    steps: list[list[Control]]
    after: list[Control]
    steps_can_be_fine: bool  # one key can answer all that a sound step needs


def controls_of(
    questions: Questionnaire,
    asked: Sequence[Question],
    subject: Subject,
    answers: Mapping[str, Any],
    option_name: Callable[[str], str],
) -> Controls:
    """`option_name` says what the evidence calls one of the item's own options."""
    taken = SCREEN_KEYS + (MARK_KEYS if any(one.type == "spans" for one in asked) else "")
    taken += STEP_KEYS if subject.steps else ""
    taken += AID_KEYS if subject.rationale else ""
    choices = {one.key: _choices(one, subject, taken, str) for one in asked if not one.asks_item}
    # The item's own options change from item to item, so they keep clear of the letters that do not.
    taken += "".join(choice.key for own in choices.values() for choice in own[:5] if choice.key.isalpha())
    choices |= {one.key: _choices(one, subject, taken, option_name) for one in asked if one.asks_item}

    def control(question: Question, step: int | None = None) -> Control:
        stored = answers.get(question.key)
        if step is not None:
            stored = stored[step] if stored and step < len(stored) else None
        chosen = () if stored is None else tuple(map(spelled, stored if question.is_list else [stored]))
        conditions = {
            input_name(questions.by_key[key], step): list(map(spelled, wanted))
            for key, wanted in question.show_if.items()
        }
        fine = "" if question.fine_answer is None else spelled(question.fine_answer)
        show_if = to_json(conditions) if conditions else ""
        return Control(question, input_name(question, step), choices[question.key], stored, chosen, show_if, fine)

    of_steps = [question for question in asked if question.per == "step"]
    first = asked.index(of_steps[0]) if of_steps else len(asked)
    return Controls(
        before=[control(question) for question in asked[:first]],
        steps=[[control(question, step) for question in of_steps] for step in range(subject.steps)],
        after=[control(question) for question in asked[first:] if question.per != "step"],
        steps_can_be_fine=all(one.fine_answer is not None or one.optional or one.show_if for one in of_steps),
    )


def input_name(question: Question, step: int | None = None) -> str:
    return question.field if step is None or question.per != "step" else f"{question.field}.{step}"


def _choices(question: Question, subject: Subject, taken: str, name_of: Callable[[str], str]) -> tuple[Choice, ...]:
    listed = question.choices(subject)
    values = tuple(spelled(value) for value, _ in listed)
    names = tuple(name_of(name) for _, name in listed)
    keys = numbered_keys(len(names), taken) if question.is_list else option_keys(names, values, taken)
    return tuple(
        Choice(
            value, name, key, value if value in ("0", "1") and len(values) == 2 else "", question.hints.get(value, "")
        )
        for value, name, key in zip(values, names, keys, strict=True)
    )
