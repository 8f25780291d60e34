"""Parsers of single fields. Each takes a value that is not blank, and raises ValueError with the cause."""

import ast
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any

from annolect.text import listed, quoted
from annotation.tables.cells import SET_MARK, plain_number, text
from annotation.tables.json_text import parse_json
from annotation.tables.rows import check_value

Parser = Callable[[Any], Any]
SUCCESSES = ("ok", "success", "succeeded", "done", "completed", "200")
GROUPED = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+\.[0-9]+")  # as a spreadsheet shows 1,234.50
TRUTH = dict.fromkeys(["true", "yes", "y", "1", "contradicts", "contradiction"], True)
TRUTH |= dict.fromkeys(["false", "no", "n", "0", "consistent", "no contradiction"], False)


def name(limit: int) -> Parser:
    def parse(value: Any) -> str:
        result = text(value) if type(value) is str else scalar(value)
        if len(result) > limit:
            raise ValueError(f"{quoted(result)} is longer than the limit of {limit} characters.")
        return result

    return parse


def scalar(value: Any) -> str:
    if type(value) is str:
        return text(value)
    if type(value) is list and len(value) < 2:
        return scalar(value[0]) if value else ""
    if isinstance(value, list | dict):
        raise ValueError(f"must be one value, not {quoted(text(value))}.")
    return text(value)


def label(value: Any) -> str:
    """One value; or a set of them, which is spelled in one way."""
    if type(value) is list and len(value) > 1:
        return SET_MARK.join(sorted(set(filter(None, map(scalar, value)))))
    return text(value) if type(value) is str else scalar(value)


def one_of(*choices: str, **synonyms: str) -> Parser:
    known = dict(zip(choices, choices, strict=True)) | synonyms

    def parse(value: Any) -> str:
        if type(value) is str and value in known:
            return known[value]
        word = scalar(value).lower()
        if word and word not in known:
            raise ValueError(f"{quoted(text(value))} is not one of {listed(choices)}.")
        return known.get(word, "")

    return parse


confidence = one_of("low", "medium", "high", med="medium")


def truth(value: Any) -> bool:
    try:
        return TRUTH[plain_number(scalar(value)).lower()]
    except KeyError:
        raise ValueError(f"{quoted(text(value))} is neither yes nor no.") from None


def number(value: Any, most: float = 1e9) -> float:
    """From 0 to `most`. A decimal comma is read as a point, except where it could separate thousands."""
    written = plain = text(value)
    if "," in written:
        whole, _, rest = written.partition(",")
        if GROUPED.fullmatch(written):
            plain = written.replace(",", "")
        elif len(rest) != 3 or whole == "0":
            plain = f"{whole}.{rest}"
    try:
        result = float(plain)
    except ValueError:
        result = math.nan
    if not 0 <= result <= most:
        raise ValueError(f"{quoted(written)} is not a number from 0 to {most:,.0f}.")
    return result


def signed_number(value: Any) -> float:
    written = text(value)
    return -number(written[1:]) if written.startswith(("-", "−")) else number(value)


def count(value: Any) -> int:
    if not (result := number(value)).is_integer():
        raise ValueError(f"{quoted(value)} is not a whole number.")
    return int(result)


def probability(value: Any) -> float:
    written = text(value)
    return number(written[:-1].strip(), 100) / 100 if written.endswith("%") else number(value, 1)


def model_confidence(value: Any) -> str | float:
    try:
        return confidence(value)
    except ValueError:
        try:
            return probability(value)
        except ValueError:
            raise ValueError(f"{quoted(value)} is not low, medium, high or a probability from 0 to 1.") from None


def status(value: Any) -> str:
    word = name(32)(value).lower()
    return "ok" if word in SUCCESSES else word


def moment(value: Any) -> str:
    try:
        when = datetime.fromisoformat(text(value))
        return (when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)).isoformat()
    except (ValueError, OverflowError):
        raise ValueError(f"{quoted(value)} is not a time such as 2025-03-31T14:00:00Z.") from None


def moment_cell(when: datetime | None) -> str | None:
    return when.isoformat()[:19] + "Z" if when else None


def same_second(new: str, old: str | None) -> bool:
    return new[:19] == (old or "")[:19]


def structure(value: Any) -> Any:
    """A list or object as it is, or from a cell that holds it as JSON or as pandas writes it. Other text stays."""
    if not isinstance(value, str) or value.lstrip()[:1] not in ("[", "{"):
        return value
    try:
        return parse_json(value.strip())
    except ValueError:
        return _python_literal(value)


def _python_literal(value: str) -> Any:
    if "' '" in value.replace("\n", ""):  # numpy writes ['a' 'b'], which Python would read as ['ab']
        return value
    try:
        result = ast.literal_eval(value.strip())
        check_value(result)
        return parse_json(text(result)) if isinstance(result, list | dict) else value
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def json_object(value: Any) -> dict[str, Any]:
    if not isinstance(result := structure(value), dict):
        raise ValueError(f'must be a JSON object such as {{"topic": "news"}}, not {quoted(text(value))}.')
    return result


def words(value: Any) -> list[str]:
    return [word for word in entries(value) if word]


def entries(value: Any) -> list[str]:
    """A list of texts, or one text with a line, bar, semicolon or comma between them. Blanks keep their places."""
    value = structure(value)
    if isinstance(value, dict):
        value = list(value["text"] if isinstance(value.get("text"), list) else value.values())
    if not isinstance(value, list):
        value = text(value)
        if value[:2] in ('["', "['"):
            raise ValueError(f'{quoted(value)} is not a JSON list such as ["yes", "no"].')
        value = value.split(next((mark for mark in "\n|;" if mark in value), ","))
    return list(map(scalar, value))


def steps(value: Any) -> list[str]:
    from annolect.questions.steps import MOST_STEPS

    result = structure(value)
    if not isinstance(result, list) or not all(isinstance(step, str) and step.strip() for step in result):
        raise ValueError('must be a JSON list of texts, such as ["First...", "So..."], none of them blank.')
    if len(result) > MOST_STEPS:
        raise ValueError(f"has {len(result):,} steps, and the limit is {MOST_STEPS}.")
    return result


def scores(value: Any) -> dict[str, Any]:
    def each(score: Any) -> Any:
        return None if score is None else list(map(each, score)) if isinstance(score, list) else signed_number(score)

    return {key: each(score) for key, score in json_object(value).items()}


def claims(value: Any) -> list[dict[str, Any]]:
    result = structure(value)
    shape = {"start": int, "end": int, "status": str}
    if not isinstance(result, list) or not all(
        isinstance(claim, dict) and all(isinstance(claim.get(key), kind) for key, kind in shape.items())
        for claim in result
    ):
        raise ValueError("must be a JSON list of objects with start, end and status, as `verify` writes them.")
    return result


def prompt(value: Any) -> str | dict[str, str]:
    """Text; or a chat, as `chat` gives it."""
    return chat(value) if isinstance(value, list | dict) else text(value)


def chat(value: Any) -> dict[str, str]:
    """`system` and `prompt` from chat messages. A closing assistant turn is an answer, so it is set apart."""
    value = structure(value)
    if isinstance(value, dict):
        value = value.get("messages") or [{"role": role, "content": content} for role, content in value.items()]
    if not isinstance(value, list) or not all(isinstance(message, dict) for message in value):
        raise ValueError('must be a list of messages such as {"role": "user", "content": "..."}.')
    turns = [_turn(message) for message in value]
    system = [content for role, content in turns if role == "system"]
    turns = [turn for turn in turns if turn[0] != "system"]
    reply = []
    while turns and turns[-1][0] == "assistant":
        reply.append(turns.pop()[1])
    if not any(role == "user" for role, _ in turns):
        raise ValueError("has no message with the role user.")
    prompt = turns[0][1] if len(turns) == 1 else "\n\n".join(f"{role.capitalize()}: {said}" for role, said in turns)
    return {"system": "\n\n".join(system), "prompt": text(prompt), "reply": "\n\n".join(reversed(reply))}


def _turn(message: dict[str, Any]) -> tuple[str, str]:
    role = text(message.get("role", message.get("from"))).lower()
    content = message.get("content", message.get("value"))
    if isinstance(content, list):
        if not all(isinstance(part, str) or (isinstance(part, dict) and "text" in part) for part in content):
            raise ValueError("has a message with more than text. Images and audio cannot be shown.")
        content = "\n".join(text(part if isinstance(part, str) else part["text"]) for part in content)
    return {"developer": "system", "human": "user", "gpt": "assistant"}.get(role, role), text(content)


@cache
def _evidence_check() -> Parser:
    """Imported late, since the process that samples an upload needs the fields' names and must start quickly."""
    from annolect.evidence import Readers, evidence_checked

    readers = Readers(text, scalar, count, number, truth, structure, _turn)
    return lambda value: evidence_checked(value, readers)


def evidence(value: Any) -> Any:
    """Blocks or a record; or the text, where the evidence is a passage to read."""
    value = structure(value)
    if isinstance(value, list) and all(isinstance(passage, str) for passage in value):
        return text("\n\n".join(value))
    if isinstance(value, dict | list):
        return _evidence_check()(value)
    if "".join(text(value)[:100].split()).startswith(('{"', '[{"', "[{'")):
        raise ValueError("starts like JSON, but is not valid JSON.")
    return text(value)


def configuration(value: Any) -> str:
    from annolect.evidence import configurations

    return one_of(*configurations())(value)
