"""What passes between a run and its back end: a call goes in, a result comes out."""

import math
import re
import string
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from annolect.errors import UserError
from annolect.text import plural
from inference.prompts import Item, prompt_text, shown_options, turns_to_continue
from inference.settings import Limits, Settings

OK = "ok"
CONFIDENCES = ("low", "medium", "high")
FAILURES = {
    "refused": "The model refused to answer",
    "cut": "The reply was cut off at the token limit",
    "filtered": "A content filter stopped the prompt or the reply",
    "too-long": "The prompt is too long for the model",
    "empty": "The reply was empty",
    "invalid": "The reply was not in the form asked for",
    "rejected": "The server rejected the request",
    "server-error": "The server kept failing",
    "no-answer": "The baseline has nothing to go on",
}
SAMPLE_SIZE = 100  # items behind an estimate
_MARKS = f"{string.digits}{string.punctuation}\n".encode()
_TYPICAL_REPLY_TOKENS = {False: 100, True: 10}  # by answer_only
_TYPICAL_FREE_TEXT_TOKENS = 400
# OpenAI's limits for an enum; past them the options are only checked here.
_MAX_ENUM_VALUES, _MAX_ENUM_CHARS = 1000, 15_000
_REFUSED_IN_ENUM = re.compile(r'["\x00-\x1f]')


class Stopped(UserError):
    """The run cannot go on until someone acts. What it has stored stays, and it can be resumed."""


class Query(ABC):
    """Put to a model in place of an item, as a judge's questions are. It brings its own prompt, schema and reading."""

    @abstractmethod
    def prompt(self) -> str: ...

    @abstractmethod
    def reply_tokens(self) -> int:
        """An estimate."""

    @abstractmethod
    def schema(self, *, list_options: bool = True) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, text: str) -> tuple[dict[str, Any], str]:
        """The answers by key, and the reason. Raises Unusable."""


Asked = Item | Query


@dataclass(frozen=True)
class Call:
    key: Any  # the store's own name for the item
    item: Item
    prompt: str = ""
    input_tokens: int = 0  # estimates
    output_tokens: int = 0
    turns: Sequence[dict[str, str]] = ()  # of a chat to continue; `prompt` is then its transcript, which is not sent
    query: Query | None = None  # with one, `item` is empty

    @property
    def messages(self) -> list[dict[str, str]]:
        return list(self.turns) or [{"role": "user", "content": self.prompt}]

    @property
    def is_free_text(self) -> bool:
        """An item with no options has no value to predict. The whole reply is its rationale."""
        return not self.query and not self.item["options"]

    def wants_schema(self, settings: Settings) -> bool:
        return settings.wants_schema and not self.is_free_text

    def schema(self, settings: Settings, *, list_options: bool = True) -> dict[str, Any]:
        if self.query:
            return self.query.schema(list_options=list_options)
        return reply_schema(self.item, settings, list_options=list_options)


@dataclass
class Result:
    key: Any
    status: str = OK
    value: str | None = None
    confidence: str | None = None
    probability: float | None = None
    rationale: str = ""
    error: str = ""
    raw: str = ""
    stop_reason: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    latency: float | None = None
    details: dict[str, Any] = field(default_factory=dict)
    answers: dict[str, Any] | None = None  # to a query, whose reason is in `rationale`

    def columns(self) -> dict[str, Any]:
        """Those of a prediction."""
        return {name: value for name, value in vars(self).items() if name not in ("key", "answers")}


@dataclass(frozen=True)
class Estimate:
    items: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    unit: str = "item"  # what `items` counts

    def __add__(self, other: "Estimate") -> "Estimate":
        cost = None if self.cost is None else self.cost + (other.cost or 0)
        tokens = self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens
        return Estimate(self.items + other.items, *tokens, cost, self.unit)

    def __str__(self) -> str:
        tokens = f", about {self.input_tokens:,} input and {self.output_tokens:,} output tokens"
        cost = f", costing about {self.cost:,.2f} at your prices" if self.cost else ""
        return f"{plural(self.items, self.unit)}{tokens if self.input_tokens else ''}{cost}"


def count_tokens(text: str) -> int:
    """An estimate with no tokenizer: a digit or mark is a token, and other scripts cost twice what English does."""
    data = text.encode(errors="replace")
    marks = len(data) - len(data.translate(None, _MARKS))
    foreign = len(data) - len(text.encode("ascii", "ignore"))
    return math.ceil(marks + (len(data) - marks + foreign) / 4.8)


def make_call(key: Any, item: Asked, settings: Settings) -> Call:
    if isinstance(item, Query):
        prompt, typical = item.prompt(), item.reply_tokens()
        return Call(key, {}, prompt, count_tokens(prompt), min(settings.max_tokens or typical, typical), query=item)
    if settings.backend == "baseline":
        return Call(key, item)
    prompt = prompt_text(
        item,
        template=settings.template,
        configuration=settings.configuration,
        answer_only=settings.answer_only,
        shuffle_seed=settings.shuffle_seed,
    )
    turns = [] if settings.template else turns_to_continue(item, settings.configuration)
    typical = _TYPICAL_REPLY_TOKENS[settings.answer_only] if item["options"] else _TYPICAL_FREE_TEXT_TOKENS
    return Call(key, item, prompt, count_tokens(prompt), min(settings.max_tokens or typical, typical), turns)


def estimate(sample: Sequence[Asked], total: int, settings: Settings, limits: Limits, unit: str = "item") -> Estimate:
    """What `total` items like those of the sample will take."""
    calls = [make_call(None, item, settings) for item in sample]
    scale = total / max(len(calls), 1)
    input_tokens = round(scale * sum(call.input_tokens for call in calls))
    output_tokens = round(scale * sum(call.output_tokens for call in calls))
    return Estimate(total, input_tokens, output_tokens, limits.cost(input_tokens, output_tokens), unit)


def reply_schema(item: Item, settings: Settings, *, list_options: bool = True) -> dict[str, Any]:
    """A schema that OpenAI's and Azure's strict modes take. Keys are generated in order, so the rationale is first."""
    options = shown_options(item, settings.shuffle_seed)
    value: dict[str, Any] = {"type": "string"}
    if list_options and enum_fits(options):
        value["enum"] = options
    properties = {
        "rationale": {"type": "string"},
        "value": value,
        "confidence": {"type": "string", "enum": CONFIDENCES},
    }
    if settings.answer_only:
        properties = {"value": value}
    return strict_object(properties)


def enum_fits(values: Sequence[str]) -> bool:
    """Whether OpenAI takes a schema whose enums have these values between them."""
    is_small = len(values) <= _MAX_ENUM_VALUES and sum(map(len, values)) <= _MAX_ENUM_CHARS
    return is_small and not any(map(_REFUSED_IN_ENUM.search, values))


def strict_object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
