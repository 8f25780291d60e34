"""What every type of question has, and what each type must supply."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import orjson

from annolect.errors import UserError
from annolect.text import listed, loosely, quoted

Stage = Literal["label", "review"]
Per = Literal["output", "step", "pair"]
Option = str | int | float
Ratings = dict[str | None, float]


@dataclass(frozen=True)
class Subject:
    """What one label or review is about, as far as checking its answers needs."""

    options: Sequence[str] = ()  # the item's own
    rationale: str = ""
    steps: int = 0
    is_pair: bool = False
    can_cite: Callable[[str], bool] | None = None  # whether the evidence has that part; None where it is not at hand


class AnswerError(UserError):
    """An answer that its question does not take."""

    def __init__(self, question: "Question", cause: str, step: int | None = None) -> None:
        self.key, self.cause = question.key, cause if step is None else f"in step {step + 1}, {cause}"
        super().__init__(f"{question.field}: {self.cause}")


@dataclass(frozen=True)
class Question:
    """An answer is a JSON value. The methods take one answer; a question asked per step has a list of them."""

    type: ClassVar[str]
    title: ClassVar[str]  # of the type, in the editor
    settings: ClassVar[tuple[str, ...]] = ()  # what a definition may set, beyond what all types have
    stages: ClassVar[tuple[Stage, ...]] = ("label", "review")
    pers: ClassVar[tuple[Per, ...]] = ("output", "step", "pair")  # the first is the default
    fewest_options: ClassVar[int] = 0
    is_list: ClassVar[bool] = False  # an answer is a list, which is empty where the question was hidden or passed over
    can_be_condition: ClassVar[bool] = True  # in another question's `show_if`
    cell_type: ClassVar[Any] = str  # of its column in an export

    key: str
    stage: Stage = "review"
    text: str = ""
    help: str = ""
    per: Per = "output"
    optional: bool = False
    # An earlier question's key -> the answers to it that show this one.
    show_if: Mapping[str, tuple[Any, ...]] = field(default_factory=dict, hash=False)
    options: tuple[Option, ...] = ()
    hints: Mapping[str, str] = field(default_factory=dict, hash=False)  # an option -> what it means
    captions: tuple[str, ...] = ()  # of a scale's two ends
    cites: bool = False  # marks can point at the evidence
    harmless: tuple[Option, ...] = ()  # the kinds of mark that are no fault
    fine: Any = None  # the answer that finds no fault, if the definition names one

    @property
    def asks_item(self) -> bool:
        """Whether it is the item's own question, with the item's options and gold."""
        return False

    @property
    def field(self) -> str:
        """Its name in forms and in the API. A label's choice among the item's options is `value`, as a model's is."""
        return "value" if self.asks_item and self.stage == "label" else self.key

    @property
    def blank(self) -> Any:
        """What is stored where the question was hidden or passed over."""
        return [] if self.is_list else None

    @property
    def fine_answer(self) -> Any:
        """The answer that finds no fault; None where no answer means that."""
        return [] if self.is_list else self.fine

    def finds_fault(self, answer: Any) -> bool | None:
        """None where there is no answer, or the question is not about faults."""
        return None if answer is None or self.fine_answer is None else answer != self.fine_answer

    def choices(self, subject: Subject) -> list[tuple[Any, str]]:
        """What can be chosen, each with its name on the page."""
        return [(option, str(option)) for option in self.options]

    def from_form(self, values: Sequence[str]) -> Any:
        """What `clean` takes, from the values of the question's inputs that are not empty."""
        return values[0] if values else None

    def clean(self, value: Any, subject: Subject) -> Any:
        """The answer as it is stored, from a form, JSON or a file's cell. Raises ValueError with the cause."""
        return option_named(value, [option for option, _ in self.choices(subject)])

    def condition(self, value: Any) -> Any:
        """One option, as another question's `show_if` names it."""
        return self.clean(value, Subject())

    def meets(self, answer: Any, wanted: Sequence[Any]) -> bool:
        """Whether the answer is one that a `show_if` asks for."""
        return answer in wanted

    def matches(self, answer: Any, expected: Any) -> bool:
        """Whether the answer to a practice item or an attention check is right."""
        return answer == expected

    def in_words(self, answer: Any, subject: Subject) -> str:
        return next((name for value, name in self.choices(subject) if value == answer), str(answer))

    def ratings(self, answer: Any) -> Ratings:
        """The answer as numbers to average: 1 or 0 for each option, or a scale's value under None."""
        return {str(option): float(option == answer) for option in self.options}

    @property
    def score_range(self) -> tuple[float, float] | None:
        """The numbers that a judge's file may give in place of an answer; None if it may give none."""
        return None

    def of_score(self, score: float) -> Any:
        """The answer that a number in `score_range` stands for."""
        raise NotImplementedError

    def json_schema(self, subject: Subject) -> dict[str, Any]:
        """What a judge may reply."""
        return {"type": "string", "enum": [str(value) for value, _ in self.choices(subject)]}

    def from_judge(self, value: Any, subject: Subject) -> Any:
        """The answer as it is stored, from a reply in the shape of `json_schema`."""
        return self.clean(value, subject)


def option_named(value: Any, options: Sequence[Any]) -> Any:
    """The option that a value means: itself, or else the only one that differs just in case, or as 1.0 does from 1."""
    if not isinstance(value, list | dict):
        for spelling in (str, loosely):
            wanted = spelling(str(value))
            if len(found := [option for option in options if spelling(str(option)) == wanted]) == 1:
                return found[0]
    raise ValueError(f"{quoted(value)} is not one of {listed(options)}.")


def as_list(value: Any, example: str) -> list[Any]:
    """A list as it is, or from JSON text."""
    with suppress(orjson.JSONDecodeError):
        value = orjson.loads(value) if isinstance(value, str) else value
    if not isinstance(value, list):
        raise ValueError(f"{quoted(value)} is not a list such as {example}.")
    return value
