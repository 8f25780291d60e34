"""Messages that point at an option of a load. The command, the page and the API each spell the option their own way."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

from annolect.errors import UserError

# An option's name -> how one interface refers to it: a preposition and the rest, in which {} stands for the value.
Wording = Mapping[str, str]
_COMMAND = {
    "table": "with --as {}",
    "mapping": "with --map {}",
    "preset": "with annolect study NAME --create --preset {}",
}


class Option(NamedTuple):
    """Reads as "with --gold-as from-0" in a command, and as "under Gold is" on the page."""

    name: str  # a field of `Reading`, or `conflicts`, `kind` or `preset`
    values: tuple[str, ...]  # alternatives

    def worded(self, wording: Wording) -> str:
        template = wording.get(self.name) or _COMMAND.get(self.name) or f"with --{self.name.replace('_', '-')} {{}}"
        preposition, _, rest = template.partition(" ")
        *others, last = dict.fromkeys(rest.replace("{}", value).strip() for value in self.values or [""])
        return f"{preposition} {', '.join(others)} or {last}" if others else f"{preposition} {last}"


def option(name: str, *values: str) -> Option:
    return Option(name, values)


class Message(str):
    """Texts and options, one after another. As a string it has the command's wording.

    An f-string would keep only that wording, so a message is extended by making it a part of another.
    """

    parts: list[str | Option]

    def __new__(cls, *parts: str | Option) -> Self:
        flat = [inner for part in parts for inner in (part.parts if isinstance(part, Message) else [part])]
        message = super().__new__(cls, "".join(part.worded({}) if isinstance(part, Option) else part for part in flat))
        message.parts = flat
        return message

    @classmethod
    def lines(cls, lines: Iterable[str]) -> Self:
        return cls(*[part for line in lines for part in ("\n", line)][1:])

    def as_data(self) -> list[Any]:
        return [list(part) if isinstance(part, Option) else part for part in self.parts]

    @classmethod
    def from_data(cls, parts: list[Any]) -> Self:
        return cls(*(part if isinstance(part, str) else option(part[0], *part[1]) for part in parts))


def names_option(message: str) -> bool:
    """Whether the user can settle it without changing the file."""
    return any(isinstance(part, Option) for part in Message(message).parts)


def message_of(error: Exception) -> str:
    """`str(error)` would lose the options."""
    return error.args[0] if error.args and isinstance(error.args[0], Message) else str(error)


def worded(message: str, wording: Wording) -> str:
    """A line that ends in an option has no full stop in a command, where it could be copied as part of the value."""
    if not wording or not isinstance(message, Message):
        return str(message)
    words = []
    for part, following in zip(message.parts, [*message.parts[1:], "\n"], strict=True):
        words.append(part.worded(wording) if isinstance(part, Option) else part)
        if isinstance(part, Option) and following == "\n":
            words.append(".")
    return "".join(words)


@contextmanager
def errors_worded(wording: Wording) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(worded(message_of(error), wording)) from error
