"""From a model's text to an answer. Untidiness is forgiven; anything that would take a guess is a failure."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from inference.calls import CONFIDENCES, Call, Result, count_tokens
from inference.prompts import Item, option_names

MAX_REPLY_CHARS = 200_000
_MAX_OBJECT_STARTS = 50  # each may cost a pass over the text
_FIELDS = {
    "value": "value",
    "answer": "value",
    "confidence": "confidence",
    "rationale": "rationale",
    "explanation": "rationale",
}
# Stop reasons after which the text is unfinished. Beside OpenAI's, they are Mistral's, vLLM's and OpenRouter's.
_UNFINISHED = {
    "length": "cut",
    "content_filter": "filtered",
    "model_length": "cut",
    "abort": "server-error",
    "error": "server-error",
}
_THINKING_STARTS = re.compile(r"\s*(<think(ing)?>|\[THINK\])", re.IGNORECASE)
_THINKING_ENDS = re.compile(r"</think(?:ing)?>|\[/THINK\]", re.IGNORECASE)
_OBJECT_STARTS = re.compile(r'\{\s*"')
_STATES_VALUE = re.compile(r'"(value|answer)"\s*:\s*["\d-]', re.IGNORECASE)
_BULLET = re.compile(r"^(-\s|•)\s*")
_LEAD_IN = re.compile(r"(the )?(correct |final )?answer( is:?|:)\**\s*", re.IGNORECASE)
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?")
_WRAPPING = " \t\r\n\"'`*“”‘’"
# Numbers stay as they were written, and repeated keys stay apart so that a disagreement between them is seen.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str)


class Unusable(Exception):
    """Why a reply gives no answer."""


@dataclass
class Reply:
    """What a server said to one call. `failure` is set where it is already plain that there is no answer."""

    text: str = ""
    stop_reason: str = ""
    failure: str = ""
    error: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    latency: float | None = None
    details: dict[str, Any] = field(default_factory=dict)


def read(call: Call, reply: Reply, *, answer_only: bool) -> Result:
    result = Result(
        call.key,
        error=storable(reply.error),
        raw=storable(reply.text[:MAX_REPLY_CHARS]),
        stop_reason=storable(reply.stop_reason[:40]),
        input_tokens=reply.input_tokens or 0,
        output_tokens=reply.output_tokens or 0,
        latency=reply.latency,
        details=reply.details,
    )
    if reply.input_tokens is None and (reply.text or not reply.failure):
        # Caps must hold on servers that report no usage too.
        result.input_tokens, result.output_tokens = call.input_tokens, count_tokens(reply.text)
        result.details = {**reply.details, "tokens_estimated": True}
    if failure := reply.failure or _UNFINISHED.get(reply.stop_reason):
        result.status = failure
    elif not reply.text.strip():
        result.status = "empty"
    else:
        try:
            result.value, result.confidence, result.rationale = parse(reply.text, call.item, answer_only=answer_only)
        except Unusable as reason:
            result.status, result.error = "invalid", storable(str(reason))
    return result


def parse(text: str, item: Item, *, answer_only: bool = False) -> tuple[str, str | None, str]:
    """The value, confidence and rationale in a reply. Raises Unusable where any that was asked for is not clear."""
    if len(text) > MAX_REPLY_CHARS:
        raise Unusable(f"The reply is longer than {MAX_REPLY_CHARS:,} characters.")
    text = _after_thinking(text)
    fields = _fields(text)
    if not fields and not answer_only:
        raise Unusable("The reply holds no JSON object with an answer.")
    value = (
        _only("value", {match_option(each, item) for each in fields.get("value", ())}) if fields else _plain(text, item)
    )
    if answer_only:
        return value, None, ""
    confidence = _only("confidence", {_fold(each) for each in fields.get("confidence", ()) if isinstance(each, str)})
    if confidence not in CONFIDENCES:
        raise Unusable(f"The confidence {confidence[:60]!r} is not low, medium or high.")
    rationales = {each.strip() for each in fields.get("rationale", ()) if isinstance(each, str)}
    return value, confidence, storable(_only("rationale", rationales - {""}))


def match_option(said: object, item: Item) -> str:
    """The one option meant. Each way of matching is tried only where the stricter ones before it found nothing."""
    if not isinstance(said, str | bool):
        raise Unusable("The value is not one option.")
    text, options = str(said), item["options"]
    if text in options:
        return text
    folded = _fold(text)
    found = (
        [option for option in options if _fold(option) == folded]
        or [option for option in options if _same_number(option, folded)]
        or [option for option, names in _names(item).items() if folded in names]
    )
    if len(found) != 1:
        raise Unusable(f"The value {text[:60]!r} {'fits several options' if found else 'is not one of the options'}.")
    return found[0]


def _names(item: Item) -> dict[str, set[str]]:
    """How else an option may be written, folded: "Yes" and "1 (Yes)" for "1"."""
    return {option: {_fold(name), _fold(f"{option} ({name})")} for option, name in option_names(item).items()}


def storable(text: str) -> str:
    """Without the two things that JSON can carry and databases cannot: NUL and half a surrogate pair."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def _after_thinking(text: str) -> str:
    if _OBJECT_STARTS.match(text.lstrip()):
        return text
    # Chat templates often open the block themselves, so only its end is sure to be in the reply.
    answer = _THINKING_ENDS.split(text)[-1]
    if _THINKING_STARTS.match(answer):
        raise Unusable("The reply ends before its thinking does.")
    return answer


def _objects(text: str) -> Iterator[tuple[tuple[str, Any], ...]]:
    """The whole JSON objects. Beside a broken one that states a value, they may be drafts, or only parts of it."""
    position, broken, loose_from = 0, False, 0
    for _ in range(_MAX_OBJECT_STARTS):
        start = _OBJECT_STARTS.search(text, position)
        if broken and _STATES_VALUE.search(text, loose_from, start.start() if start else len(text)):
            raise Unusable("The reply's JSON is broken.")
        if not start:
            return
        try:
            pairs, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            position, broken, loose_from = error.pos, True, start.start()
        except RecursionError:
            raise Unusable("The reply's JSON is nested too deeply.") from None
        else:
            loose_from = position
            yield pairs
    raise Unusable("The reply holds too many JSON objects.")


def _fields(text: str) -> dict[str, list[Any]]:
    """Everything that the reply's JSON objects say under each of our field names."""
    found: dict[str, list[Any]] = {}
    for pairs in _objects(text):
        for key, value in pairs:
            if name := _FIELDS.get(key.strip().lower()):
                found.setdefault(name, []).append(value)
    return found


def _only(what: str, values: set[str]) -> str:
    if len(values) != 1:
        raise Unusable(f"The reply gives {'more than one' if values else 'no'} {what}.")
    return values.pop()


def _plain(text: str, item: Item) -> str:
    """A reply without JSON must open with the answer on a line of its own, and have no other answer on another."""
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("```")]
    if not lines:
        raise Unusable("The reply gives no value.")
    value = _line_option(lines[0], item)
    names = _names(item)
    spellings = {option: {_fold(option), *names.get(option, ())} for option in item["options"]}
    others = set().union(*spellings.values()) - spellings[value]
    if any(_fold(_without_lead_in(_BULLET.sub("", line))) in others for line in lines[1:]):
        raise Unusable("The reply gives more than one value.")
    return value


def _line_option(line: str, item: Item) -> str:
    try:
        return match_option(line, item)
    except Unusable:
        return match_option(_without_lead_in(line), item)


def _without_lead_in(line: str) -> str:
    lead_in = _LEAD_IN.match(line := line.lstrip(_WRAPPING))
    return line[lead_in.end() :] if lead_in else line


def _fold(text: str) -> str:
    bare = unicodedata.normalize("NFC", text).strip(_WRAPPING).removesuffix(".").strip(_WRAPPING)
    return " ".join((bare or text).casefold().split())


def _same_number(first: str, second: str) -> bool:
    return bool(_DECIMAL.fullmatch(first) and _DECIMAL.fullmatch(second)) and Decimal(first) == Decimal(second)
