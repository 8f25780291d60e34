"""An item's options: reading them from a cell, and finding the one that a value means."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from string import ascii_lowercase
from typing import Any

from annolect.text import listed, loosely, quoted
from annotation.tables.cells import EXCEL_ERRORS, GAPS, text
from annotation.tables.messages import Message, option
from annotation.tables.schema.parsers import entries, structure

FEWEST, MOST = 2, 30
EARLY_LETTER = re.compile(r"\(?[A-Ja-j][.)]?")
LETTER = re.compile(r"\(?([A-Za-z])(?:[.:)]+(?:\s+(.+))?)?", re.DOTALL)  # B, (B), B. or "B) iron"


class Lettered(list[str]):
    """Options whose letters are not A, B, C in order: the file names them otherwise, or has a blank or a repeat."""

    written: list[str]  # as the file lists them
    letters: dict[str, str]  # in lower case -> the option

    @property
    def has_repeat(self) -> bool:
        return sum(map(bool, self.written)) > len(self)


def read_options(value: Any) -> list[str]:
    if type(value) is str:
        return _cached(value)
    if type(value) is list and all(type(one) is str for one in value):
        return _cached(tuple(value))
    return _read(value)


@lru_cache(maxsize=1024)
def _cached(value: str | tuple[str, ...]) -> list[str]:
    return _read(value if isinstance(value, str) else list(value))


def _read(value: Any) -> list[str]:
    value = structure(value)
    names: Any = []
    if isinstance(value, list) and value and all(isinstance(one, dict) and "text" in one for one in value):
        value = {"text": [one["text"] for one in value], "label": [one.get("label") for one in value]}
    if isinstance(value, dict):
        names = value.get("label") if isinstance(value.get("text"), list) else list(value)
    written = entries(value)
    options = list(dict.fromkeys(filter(None, written)))
    if options and not FEWEST <= len(options) <= MOST:
        raise ValueError(
            f"an item has {FEWEST} to {MOST} options, not {len(options):,} ({listed(options, 3)}). "
            'Write them as yes|no or as ["yes", "no"].'
        )
    if not names and len(options) == len(written):
        return options
    pairs = [
        *zip(ascii_lowercase, written, strict=False),
        *zip(names if isinstance(names, list) else (), written, strict=False),
    ]
    letters = {text(name).lower(): one for name, one in pairs if one and text(name)}
    if letters == dict(zip(ascii_lowercase, options, strict=False)):
        return options
    lettered = Lettered(options)
    lettered.written, lettered.letters = written, letters
    return lettered


def same_option(value: str, options: Sequence[str]) -> str | None:
    """The value itself, or else the only option that differs from it just in case, or as 1.0 does from 1."""
    if value in options:
        return value
    matches = [one for one in options if loosely(one) == loosely(value)]
    return matches[0] if len(matches) == 1 else None


def lettered_option(value: str, options: Sequence[str], letters: Mapping[str, str] | None) -> str | None:
    """The option of which the value is the letter."""
    if letters and value.lower() in letters:
        return letters[value.lower()]
    if not (match := LETTER.fullmatch(value)):
        return None
    if not letters and all(map(EARLY_LETTER.fullmatch, options)) and list(options) == sorted(options):
        return None  # the options are themselves such letters, and C among A, B and D is none of them
    found = (letters or dict(zip(ascii_lowercase, options, strict=False))).get(match[1].lower())
    return found if found and (not match[2] or same_option(match[2], [found])) else None


def require_option(value: str, options: Sequence[str]) -> str:
    if (found := same_option(value, options)) is None:
        raise ValueError(no_option(value, options))
    return found


def no_option(value: str, options: Sequence[str]) -> str:
    cause = f"{quoted(value)} is not one of the item's options: {listed(options)}."
    if value in EXCEL_ERRORS:
        cause += f" It is an error of Excel's. {EXCEL_ERRORS[value]}"
    if value.lower() in GAPS:
        return Message(cause, " If it means no answer, say so ", option("missing", value))
    return cause
