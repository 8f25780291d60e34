"""Counts, lists and users' own text as they appear in messages, pages and reports."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# Control characters, line separators, overrides of the writing direction, and code points that are not text.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MOST_QUOTED = 60
NUMERAL = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,15}|,[0-9]{1,2})?(?:e[-+]?[0-9]{1,2})?")


def plural(count: int, noun: str, many: str = "") -> str:
    """A count with its noun: "1 item", "1,200 items". `many` is the plural where adding an s does not make it."""
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def loosely(value: str) -> str:
    """One spelling for values that differ only in letter case, Unicode form or how a number is written."""
    value = unicodedata.normalize("NFKC", value).strip().casefold()
    return repr(float(value.replace(",", "."))) if NUMERAL.fullmatch(value) else value


def one_line(text: str) -> str:
    """Users' text without line breaks, or the control characters that would steer a terminal or break a file."""
    return _UNSAFE.sub(" ", text)


def shorten(text: str, length: int = 30) -> str:
    """One line of at most `length` characters. The middle goes, as names tend to differ at their ends."""
    text = one_line(text)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def quoted(value: object) -> str:
    """A user's value in quotation marks, short enough for a message and on one line."""
    text = one_line(str(value)[: _MOST_QUOTED + 1])
    return f'"{text[:_MOST_QUOTED]}…"' if len(text) > _MOST_QUOTED else f'"{text}"'


def listed(values: Iterable[object], most: int = 12) -> str:
    """Users' values for a message, each quoted: `"id", "prompt" and 3 more`."""
    values = list(values)
    shown = ", ".join(map(quoted, values[:most]))
    return f"{shown} and {len(values) - most:,} more" if len(values) > most else shown


def joined(phrases: Sequence[str], most: int = 8) -> str:
    """Phrases as they read in a sentence: "a, b and c". Past `most`, the rest are counted."""
    shown = [*phrases[: most - 1], f"{len(phrases) - most + 1:,} others"] if len(phrases) > most else list(phrases)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
