"""The interface of a block type."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

Content = dict[str, Any]  # a block as it is stored
Spelling = Callable[[str, Sequence[str]], str]  # the option that a value means; raises ValueError if there is none
ALL = "all"  # the configuration that leaves nothing out


class EvidenceError(ValueError):
    """Evidence that cannot be stored: the cause, and the keys that lead to it."""

    def __init__(self, cause: str, *path: object) -> None:
        self.cause, self.path = cause, path
        super().__init__(f"{' > '.join(map(str, path))} {cause}".strip())


def within(key: object, read: Callable[[Any], Any], value: Any) -> Any:
    """`read(value)`, with the key put before the place of any fault."""
    try:
        return read(value)
    except EvidenceError as error:
        raise EvidenceError(error.cause, key, *error.path) from None
    except ValueError as error:
        raise EvidenceError(str(error), key) from None


@dataclass(frozen=True)
class Readers:
    """The loader's parsers, so that a value is read in a block as it is in a column. Each raises ValueError."""

    text: Callable[[Any], str]
    scalar: Callable[[Any], str]
    count: Callable[[Any], int]
    number: Callable[[Any], float]
    truth: Callable[[Any], bool]
    structure: Callable[[Any], Any]  # a list or object, also from its JSON text
    turn: Callable[[dict[str, Any]], tuple[str, str]]  # a chat message's role and text


class Part(NamedTuple):
    """A sentence, row or value that a mark can point at."""

    citation: str
    text: str


class Planted(NamedTuple):
    """A rationale with a false statement at `text[start:end]`, and what the evidence says instead."""

    text: str
    start: int
    end: int
    fact: str


class Block:
    """One piece of evidence.

    A type is a module in `blocks/` whose `BLOCK` is a subclass of this, and a template of the same name in
    templates/work/blocks/, which gets the instance as `block`.
    """

    type: ClassVar[str]
    keys: ClassVar[tuple[str, ...]]  # that a block may have beside `type`, `title` and `shown`

    def __init__(self, content: Content, key: str = "0", options: Sequence[str] = ()) -> None:
        self.content = content
        self.key = key  # what citations call it
        self.options = options  # the item's

    @classmethod
    def checked(cls, given: Content, read: Readers) -> Content:
        """The type's own keys as they are to be stored. Raises EvidenceError."""
        raise NotImplementedError

    def prompt_text(self) -> str:
        """The facts that the template draws, as a model gets them. The title is put before it."""
        raise NotImplementedError

    def parts(self) -> Iterator[Part]:
        """In the order of the page."""
        raise NotImplementedError

    def text_of(self, locator: str) -> str | None:
        """The plain text at the part of a citation that follows the colon; None if there is no such place."""
        raise NotImplementedError

    def limited(self, configuration: str) -> Self | None:
        """As a run with that configuration has it; None if it does not."""
        return self if configuration == ALL else None

    def conversation(self) -> list[dict[str, str]]:
        """Its messages, each with `role` and `content`, if it is something that a model could continue."""
        return []

    def sent(self) -> Content:
        """The content, less anything that is stored with it but is no fact."""
        return self.content

    @property
    def title(self) -> str:
        return self.content.get("title", "")

    @property
    def shown(self) -> bool:
        return self.content.get("shown", True)

    def cite(self, locator: object = "") -> str:
        return f"{self.key}:{locator}"


class StructuredBlock(Block):
    """A block whose meaning the program knows, so that it can vote on the answer and claims can be tested against it.

    An item has at most one. Evidence that is a bare object, and no list, is one.
    """

    configurations: ClassVar[Mapping[str, tuple[str, ...]]]  # a run's configuration -> the sections that it shows
    placeholders: ClassVar[Mapping[str, str]]  # that templates may use -> what they stand for
    instruction: ClassVar[str]  # opens the default prompt
    fault_kinds: ClassVar[tuple[str, ...]]  # offered to reviewers by default

    def placeholder(self, name: str) -> str:
        raise NotImplementedError

    def option_names(self) -> dict[str, str]:
        """What it calls the options, such as "Yes" for "1"."""
        raise NotImplementedError

    def values(self) -> set[str]:
        """Those that must be among the item's options."""
        raise NotImplementedError

    def fit(self, spell: Spelling) -> None:
        """Respell those values in place, as the options are spelled. Raises EvidenceError."""
        raise NotImplementedError

    def votes(self) -> dict[str, str | None]:
        """The option that each section favours."""
        raise NotImplementedError

    def cite_rows(self, section: str | None, rows: Sequence[int]) -> list[str]:
        """The citations of the rows that one of the checker's claims names; with none, that of their section."""
        raise NotImplementedError

    def claims_about(self, rationale: str, answer: str | None) -> list[tuple[tuple[int, int], list[str]]]:
        """Where the rationale makes claims about it, each with its citations. True and false ones must look alike."""
        raise NotImplementedError

    def plant(self, rationale: str, answer: str | None, seed: int) -> Planted | None:
        raise NotImplementedError


def required(given: Content, key: str, kind: type | tuple[type, ...], what: str) -> Any:
    if key not in given:
        raise EvidenceError(f'has no "{key}".')
    if not isinstance(given[key], kind):
        raise EvidenceError(f"must be {what}.", key)
    return given[key]


def check_count(count: int, most: int, things: str) -> None:
    if count > most:
        raise EvidenceError(f"has {count:,} {things}, and the limit is {most:,}.")


def index_in(entries: Sequence[Any], written: str) -> int | None:
    """The index that a locator spells, if the entries have it. Each index has one spelling."""
    if written.isdecimal() and len(written) < 10 and str(index := int(written)) == written and index < len(entries):
        return index
    return None
