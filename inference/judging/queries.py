"""One call to an LLM judge: its prompt, the schema of its reply, and the reading of that reply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from annolect.questions import AnswerError, Question, Subject
from annolect.questions.steps import Step, steps_of
from inference.calls import Query, enum_fits, strict_object
from inference.judge import Case
from inference.judging.rubric import Rubric
from inference.judging.wording import prompt_of, step_name
from inference.options import Unusable
from inference.parsing import as_text, json_objects, storable

_REASON_KEYS = ("reason", "overall reason", "rationale", "reasoning", "explanation", "justification")
_LONE_ANSWER_KEYS = ("answer", "value")
_REASON_TOKENS, _ANSWER_TOKENS, _WRITTEN_ANSWER_TOKENS = 80, 8, 50  # for estimates


@dataclass(frozen=True)
class JudgeQuery(Query):
    rubric: Rubric
    case: Case

    @cached_property
    def steps(self) -> list[Step]:
        questions, output = self.rubric.questionnaire, self.case.output
        if self.case.other or not questions.has_steps:
            return []
        return steps_of(output.rationale, output.steps, questions.split)

    @cached_property
    def subject(self) -> Subject:
        return Subject(self.case.facts.options, self.case.output.rationale, len(self.steps), bool(self.case.other))

    @cached_property
    def asked(self) -> list[Question]:
        return self.rubric.questionnaire.asked("review", self.subject)

    @cached_property
    def reason_keys(self) -> list[str]:
        """The first is the one asked for."""
        return [key for key in _REASON_KEYS if key not in self.rubric.questionnaire.by_key]

    def prompt(self) -> str:
        return prompt_of(self.rubric, self.case, self.asked, self.steps, list(self.schema()["properties"]))

    def reply_tokens(self) -> int:
        def tokens(question: Question) -> int:
            each = _WRITTEN_ANSWER_TOKENS if question.type in ("spans", "text") else _ANSWER_TOKENS
            return each * len(self.steps) if question.per == "step" else each

        return _REASON_TOKENS + sum(map(tokens, self.asked))

    def schema(self, *, list_options: bool = True) -> dict[str, Any]:
        """Keys are generated in order, so the reason is first. Each step is a key, so that none can be miscounted."""
        properties: dict[str, Any] = {self.reason_keys[0]: {"type": "string"}}
        step = strict_object({one.key: self._answer_schema(one) for one in self.asked if one.per == "step"})
        for question in self.asked:
            if question.per == "step":
                properties |= dict.fromkeys(map(step_name, range(len(self.steps))), step)
            else:
                properties[question.key] = self._answer_schema(question)
        schema = strict_object(properties)
        return schema if list_options and enum_fits(list(_listed(schema))) else _unlisted(schema)

    def _answer_schema(self, question: Question) -> dict[str, Any]:
        schema = question.json_schema(self.subject)
        can_be_null = (question.optional or question.show_if) and not question.is_list
        return {"anyOf": [schema, {"type": "null"}]} if can_be_null else schema

    def read(self, text: str) -> tuple[dict[str, Any], str]:
        said = self._said(text)
        given = {question.key: self._given(question, said) for question in self.asked}
        needed = [one for one in self.asked if not one.optional and not one.show_if]
        if len(needed) == 1 and needed[0].key not in said and given[needed[0].key] is None:
            spare = (key for key in _LONE_ANSWER_KEYS if key in said and key not in given)
            given[needed[0].key] = next((said[key] for key in spare), None)
        if said.keys().isdisjoint(given) and all(value is None for value in given.values()):
            raise Unusable("The reply holds no JSON object with an answer.")
        try:
            answers = self.rubric.questionnaire.clean("review", given, self.subject, by_judge=True)
        except AnswerError as error:
            raise Unusable(str(error)) from None
        return answers, next(filter(None, (as_text(said.get(key)) for key in self.reason_keys)), "")

    def _said(self, text: str) -> dict[str, Any]:
        """All that the reply's JSON objects give, by key."""
        keys = "|".join([*(question.key for question in self.asked), *_LONE_ANSWER_KEYS])
        states_answer = re.compile(rf"""\b({keys})["']?\s*:""", re.IGNORECASE)
        return _plain(tuple(pair for found in json_objects(text, states_answer) for pair in found))

    def _given(self, question: Question, said: dict[str, Any]) -> Any:
        """As a person's form gives it. A list with an entry per step, under the question's own key, is read too."""
        steps = [said.get(step_name(index)) for index in range(len(self.steps))]
        if question.per != "step" or not any(steps):
            return said.get(question.key)
        return [step.get(question.key) if isinstance(step, dict) else None for step in steps]


def _plain(value: Any) -> Any:
    """From what `loose_json` gives. An object's keys lose their letter case, and one with two values is refused."""
    if isinstance(value, tuple):
        members: dict[str, Any] = {}
        for written, member in value:
            plain = _plain(member)
            if members.setdefault(written.strip().lower(), plain) != plain:
                raise Unusable(f"The reply gives more than one {written[:40]}.")
        return members
    if isinstance(value, list):
        return list(map(_plain, value))
    return storable(value) if isinstance(value, str) else value


def _listed(schema: Any) -> Iterator[str]:
    """The values of all its enums."""
    for name, part in schema.items():
        if name == "enum" and isinstance(part, list):
            yield from part
        for inner in part if isinstance(part, list) else [part]:
            yield from _listed(inner) if isinstance(inner, dict) else ()


def _unlisted(schema: Any) -> Any:
    """The schema without its enums."""
    if isinstance(schema, dict):
        return {name: _unlisted(part) for name, part in schema.items() if name != "enum" or isinstance(part, dict)}
    return list(map(_unlisted, schema)) if isinstance(schema, list) else schema
