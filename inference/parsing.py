"""From a model's text to an answer. Untidiness is forgiven; anything that would take a guess is a failure."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from inference.calls import CONFIDENCES, Call, Result, count_tokens
from inference.loose_json import Broken, Pairs, read_object
from inference.options import Options, Unusable, fold
from inference.plain_replies import plain_answer
from inference.prompts import Item

MAX_REPLY_CHARS = 200_000
_MAX_OBJECT_STARTS = 50  # each may cost a pass over the text
# The keys under which each field is looked for. Those in the second group count only where the first gives nothing.
_KEYS = {
    "value": (("value", "answer"), ("final_answer", "prediction")),
    "confidence": (("confidence",),),
    "rationale": (("rationale", "explanation"), ("reasoning", "reason", "justification")),
}
# Stop reasons after which the text is unfinished: OpenAI's, then Mistral's, vLLM's, OpenRouter's, Anthropic's and
# Gemini's. Gemini also writes "content_filter: RECITATION".
_UNFINISHED = {
    "length": "cut",
    "content_filter": "filtered",
    "model_length": "cut",
    "abort": "server-error",
    "error": "server-error",
    "refusal": "refused",
    "max_tokens": "cut",
    **dict.fromkeys(("safety", "recitation", "blocklist", "prohibited_content", "spii"), "filtered"),
}
_THINKING_STARTS = re.compile(r"\s*(<(think(ing)?|thought)>|\[THINK\]|<\|channel\|>analysis)", re.IGNORECASE)
_THINKING_ENDS = re.compile(
    r"</(?:think(?:ing)?|thought)>|\[/THINK\]|<\|channel\|>final[^\n]{0,30}?<\|message\|>|assistantfinal", re.IGNORECASE
)
_END_OF_TURN = re.compile(r"<\|(return|end)\|>\s*\Z")
_OBJECT_STARTS = re.compile(r"""\{\s*(["']|(rationale|value|answer|reason|reasoning)\s*:)""", re.IGNORECASE)
_STATES_VALUE = re.compile(r"""\b(value|answer)["']?\s*:\s*["'\d-]""", re.IGNORECASE)
_PROBABILITY = re.compile(r"(?P<share>0?\.\d{1,20}|1\.0{1,20})|(?P<percent>\d\d?(\.\d{1,20})?|100) ?%")
_ONLY_THINKING = (
    "The server sent the model's thinking and no answer. Allow more tokens for each reply, or check that the server's "
    "reasoning parser suits this model."
)


class Answer(NamedTuple):
    value: str | None  # None for an item with no options
    confidence: str | None = None
    rationale: str = ""
    probability: float | None = None  # where the model gave its confidence as one


@dataclass
class Reply:
    """What a server said to one call. `failure` is set where it is already plain that there is no answer."""

    text: str = ""
    stop_reason: str = ""
    failure: str = ""
    error: str = ""
    thinking: str = ""  # where the server sends it apart from the text
    input_tokens: int | None = None
    output_tokens: int | None = None
    latency: float | None = None
    details: dict[str, Any] = field(default_factory=dict)


def read(call: Call, reply: Reply, *, answer_only: bool) -> Result:
    text = reply.text if reply.text.strip() else reply.thinking
    result = Result(
        call.key,
        error=storable(reply.error),
        raw=storable(text[:MAX_REPLY_CHARS]),
        stop_reason=storable(reply.stop_reason[:40]),
        input_tokens=reply.input_tokens or 0,
        output_tokens=reply.output_tokens or 0,
        latency=reply.latency,
        details=reply.details,
    )
    if reply.input_tokens is None and (text or not reply.failure):
        # Caps must hold on servers that report no usage too.
        result.input_tokens, result.output_tokens = call.input_tokens, count_tokens(reply.thinking + reply.text)
        result.details = {**reply.details, "tokens_estimated": True}
    if failure := reply.failure or _UNFINISHED.get(reply.stop_reason.partition(":")[0].lower()):
        result.status = failure
    elif not reply.text.strip() and (call.is_free_text or not _is_misfiled_answer(reply.thinking, call)):
        result.status = "empty"
        if reply.thinking.strip():
            result.error = _ONLY_THINKING
    else:
        try:
            if call.query:
                result.answers, result.rationale = call.query.read(_after_thinking(text))
            else:
                answer = parse(text, call.item, answer_only=answer_only)
                result.value, result.confidence, result.rationale, result.probability = answer
        except Unusable as reason:
            result.status, result.error = "invalid", storable(str(reason))
    return result


def _is_misfiled_answer(thinking: str, call: Call) -> bool:
    """Whether the "thinking" is just a JSON object or an option, as when the model never began to think."""
    thinking = thinking.strip()[:MAX_REPLY_CHARS]
    with suppress(Broken, Unusable):
        if _OBJECT_STARTS.match(thinking):
            return read_object(thinking, 0)[1] == len(thinking)
        return bool(thinking and not call.query and Options(call.item).named(thinking))
    return False


def parse(text: str, item: Item, *, answer_only: bool = False) -> Answer:
    """Raises Unusable where the value is not clear, or the rationale that was asked for is missing."""
    text, options = _after_thinking(text), Options(item)
    if not item["options"]:
        if not text.strip():
            raise Unusable("The reply has nothing after its thinking.")
        return Answer(None, rationale=storable(text.strip()))
    pairs = [pair for found in json_objects(text) for pair in found]
    if not (values := _said("value", pairs)):
        if not answer_only:
            raise Unusable("The reply holds no JSON object with an answer.")
        return Answer(plain_answer(text, options))
    value = _only("value", {_option(each, options) for each in values})
    if answer_only:
        return Answer(value)
    rationales = {as_text(each) for each in _said("rationale", pairs)} - {""}
    level, probability = _confidence(_said("confidence", pairs))
    return Answer(value, level, storable(_only("rationale", rationales)), probability)


def _option(said: object, options: Options) -> str:
    if not isinstance(said, str | bool):
        raise Unusable("The value is not one option.")
    if not (found := options.leading(str(said))):
        raise Unusable(f"The value {str(said)[:60]!r} is not one of the options.")
    return found[0]


def as_text(said: object) -> str:
    """A rationale may come as a list of sentences or steps."""
    parts: list[Any] = said if isinstance(said, list) else [said]
    return "\n".join(parts).strip() if all(isinstance(part, str) for part in parts) else ""


def _confidence(said: list[Any]) -> tuple[str | None, float | None]:
    """A level or a probability. On any other scale it is left out, since the answer itself is still clear."""
    distinct = {fold(each) for each in said if isinstance(each, str)}
    word = distinct.pop() if len(distinct) == 1 else ""
    if number := _PROBABILITY.fullmatch(word):
        return None, float(number["share"]) if number["share"] else float(number["percent"]) / 100
    return (word if word in CONFIDENCES else None), None


def storable(text: str) -> str:
    """Without the two things that JSON can carry and databases cannot: NUL and half a surrogate pair."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def _after_thinking(text: str) -> str:
    if len(text) > MAX_REPLY_CHARS:
        raise Unusable(f"The reply is longer than {MAX_REPLY_CHARS:,} characters.")
    if _OBJECT_STARTS.match(text.lstrip()):
        return text
    # Chat templates often open the block themselves, so only its end is sure to be in the reply.
    answer = _THINKING_ENDS.split(text)[-1]
    if _THINKING_STARTS.match(answer):
        raise Unusable("The reply ends before its thinking does.")
    return _END_OF_TURN.sub("", answer)


def json_objects(text: str, states_answer: re.Pattern[str] = _STATES_VALUE) -> Iterator[Pairs]:
    """The whole JSON objects. If a broken one states an answer, they may be only drafts, and the reply is refused."""
    position, broken, unread_from = 0, False, 0
    for _ in range(_MAX_OBJECT_STARTS):
        start = _OBJECT_STARTS.search(text, position)
        if broken and states_answer.search(text, unread_from, start.start() if start else len(text)):
            raise Unusable("The reply's JSON is broken.")
        if not start:
            return
        try:
            pairs, position = read_object(text, start.start())
        except Broken as error:
            position, broken, unread_from = error.position, True, start.start()
        else:
            unread_from = position
            yield pairs
    raise Unusable("The reply holds too many JSON objects.")


def _said(name: str, pairs: list[tuple[str, Any]]) -> list[Any]:
    """Everything that the reply's JSON objects give for one of our fields."""
    groups = ([value for key, value in pairs if key.strip().lower() in keys] for keys in _KEYS[name])
    return next(filter(None, groups), [])


def _only(what: str, values: set[str]) -> str:
    if len(values) != 1:
        raise Unusable(f"The reply gives {'more than one' if values else 'no'} {what}.")
    return values.pop()
