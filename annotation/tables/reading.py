"""What the user says about a load's files. Whatever is left blank follows from the file."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

from annolect.text import quoted

TABLES = ("items", "predictions", "labels", "reviews", "judgements")
GOLD_AS = ("value", "from-0", "from-1")  # gold is the option itself, or its position
NO_SEPARATOR = "\x1f"  # no text holds it, so each line is one cell
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " ", "none": NO_SEPARATOR}
_ESCAPES = ("utf-7", "unicode-escape", "raw-unicode-escape", "punycode", "idna", "undefined")  # no file's encoding


@dataclass(frozen=True)
class Opening:
    """Step 1: from bytes to rows."""

    sheet: str = ""
    header_row: int | None = None  # 0 if there is no header
    separator: str = ""  # a key of SEPARATORS, or one character
    encoding: str = ""
    stops_in_doubt: ClassVar[bool] = True  # of which row is the header

    @property
    def opening(self) -> dict[str, Any]:
        return {choice.name: getattr(self, choice.name) for choice in fields(Opening)}


@dataclass(frozen=True)
class Reading(Opening):
    # Step 2: the layout.
    layout: str = ""

    # Step 3: the fields.
    table: str = ""  # one of TABLES, to read only that
    mapping: Mapping[str, str] = field(default_factory=dict)  # field -> column; "" leaves a field out
    ignore: Sequence[str] = ()  # columns that are no field, and no rater's
    run: str = ""
    judge: str = ""  # the machine whose answers to the review questions the files hold
    options: Sequence[str] = ()  # for items that have none of their own
    question: str = ""  # for items that have none of their own
    gold_as: str = ""  # one of GOLD_AS
    missing: Sequence[str] = ()  # words such as NA that stand for no label, gold or prediction
    sets: str = ""  # the mark between the members of a label that is a set; "none" takes labels as typed
    invalid_as_failed: bool = False  # record a prediction outside the options as a failure, rather than stop


def parse_separator(given: str) -> str:
    """Its name, if it has one."""
    given = "\t" if given == r"\t" else given
    if given.lower() in ("", *SEPARATORS):
        return given.lower()
    if len(given) > 1 or given in '"\r\n\0':
        raise ValueError(f"A separator is one character or one of {', '.join(SEPARATORS)}, not {quoted(given)}.")
    return next((name for name, character in SEPARATORS.items() if character == given), given)


def parse_encoding(given: str) -> str:
    try:
        if given and codecs.lookup(given).name in _ESCAPES:
            raise LookupError
        "a".encode(given or "ascii")
    except (LookupError, ValueError):
        raise ValueError(f"{quoted(given)} is no known encoding. Try UTF-8, Windows-1252 or UTF-16.") from None
    return given
