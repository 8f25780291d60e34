"""Single values: as text, and kept from running as a spreadsheet formula."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import orjson

WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
SCIENTIFIC = re.compile(r"-?[0-9](?:\.[0-9]{1,14})?E\+0[0-9]")
NUMBER = re.compile(r"[-+]?(?:[0-9]*[.,])?[0-9]+")
NUMERAL = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,15}|,[0-9]{1,2})?(?:e[-+]?[0-9]{1,2})?")
SET_MARK = "#"  # between the members of a label that came as a list, as Label Studio writes them
# What Excel shows in a cell that it cannot calculate -> what to do about it.
EXCEL_ERRORS = dict.fromkeys(["#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NUM!", "#NULL!", "#SPILL!"], "Mend its formula.")
EXCEL_ERRORS["#NAME?"] = "Excel takes text that starts with -, + or = for a formula: type an apostrophe before it."
# How programs and people write a missing value.
GAPS = frozenset({"na", "n/a", "nan", "null", "none", "-", *map(str.lower, EXCEL_ERRORS)})
HARMLESS = re.compile(r"[-+]|[-+](?:[0-9]*\.)?[0-9]+(?:[eE][-+]?[0-9]+)?")
RISKY = re.compile(r"(?:' ?)*[-=+@]")
RISKY_STARTS = frozenset("-=+@' \t\r\n")
# Text with apostrophes of its own is guarded by "' ", so that a linguist's '-ing' is never taken for a guarded -ing'.
GUARD = re.compile(r"'(?=[-=+@][^']*\Z)|' (?=(?:' ?)*[-=+@])")


def text(value: Any) -> str:
    """Any value as text, without stray spaces. Text is otherwise kept as typed: NA, None, nan and 007 stay."""
    if isinstance(value, str):
        value = value.strip()
        return value.replace("\r\n", "\n").replace("\r", "\n") if "\r" in value else value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, bool | dict | list):
        return orjson.dumps(value, default=str).decode()
    return str(value)


def plain_number(label: str) -> str:
    """`1` for `1.0`, which is how pandas saves whole numbers in a column that has gaps; and for `1E+00`."""
    if label[-4:-2] == "E+" and SCIENTIFIC.fullmatch(label):
        return text(float(label))
    match = WHOLE.fullmatch(label) if label[-1:] == "0" else None
    return match[1] if match else label


def loosely(value: str) -> str:
    """One spelling for values that differ only in letter case, Unicode form or how a number is written."""
    value = unicodedata.normalize("NFKC", value).casefold()
    return repr(float(value.replace(",", "."))) if NUMERAL.fullmatch(value) else value


def lookalikes(values: Iterable[str]) -> list[str]:
    """Those of the distinct values that may be one value, typed in several ways."""
    groups = defaultdict(list)
    for value in sorted(values):
        groups[loosely(value.removesuffix("."))].append(value)
    return [value for group in groups.values() if len(group) > 1 for value in group]


def guard(value: str) -> str:
    """Text that a spreadsheet shows and does not run. `unguard` reverses it."""
    value = value.strip()
    if not RISKY.match(value) or HARMLESS.fullmatch(value):
        return value
    return ("' " if "'" in value else "'") + value


def unguard(value: str) -> str:
    match = GUARD.match(value)
    return value[match.end() :] if match else value
