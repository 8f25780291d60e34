"""How a file's prediction, label, review or judgement differs from the stored one."""

from collections.abc import Iterator
from typing import Any

from annotation.models import State
from annotation.tables.records.answers import same_answer
from annotation.tables.schema.fields import Schema


def _differences(
    schema: Schema, part: str, answer: dict[str, Any], old: dict[str, Any]
) -> Iterator[tuple[str, Any, Any]]:
    """Each field that the file gives another value, with both. A prediction's value counts even if blank."""
    for name, declared in schema.read[part].items():
        if question := declared.question:
            new, stored = answer["answers"].get(question.key), old["answers"].get(question.key)
            if new != stored and question.key in answer["answers"] and not same_answer(question, new, stored):
                yield name, new, stored
        elif name in answer and name in old and not declared.same(answer[name], old[name]):
            yield name, answer[name], old[name]
        elif name not in answer and declared.role == "answer" and old[name] is not None:
            yield name, None, old[name]


def first_difference(
    schema: Schema, part: str, answer: dict[str, Any], old: dict[str, Any]
) -> tuple[str, Any, Any] | None:
    if "state" in old and (old["state"] != State.DONE or answer.get("skipped")):
        is_same = old["state"] != State.DONE and answer.get("skipped")
        said = ("a skip", "an answer") if answer.get("skipped") else ("an answer", "none")
        return None if is_same else (schema.named(part, "answer")[0], *said)
    return next(_differences(schema, part, answer, old), None)


def only_adds(schema: Schema, part: str, answer: dict[str, Any], old: dict[str, Any]) -> bool:
    """Whether it is a judgement that leaves all that is stored as it is, and answers more."""
    if part != "judgement":
        return False
    for name, new, stored in _differences(schema, part, answer, old):
        if isinstance(stored, dict):
            if any(stored.get(key, value) != value for key, value in new.items()):
                return False
        elif stored is not None and (stored or schema.read[part][name].question):
            return False
    return True
