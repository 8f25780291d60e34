"""Single values: as text, and kept from running as a spreadsheet formula."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import orjson

from annolect.text import loosely

WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
SCIENTIFIC = re.compile(r"-?[0-9](?:\.[0-9]{1,14})?E\+0[0-9]")
NUMBER = re.compile(r"[-+]?(?:[0-9]*[.,])?[0-9]+")
SET_MARK = "#"  # between the members of a label that came as a list, as Label Studio writes them
# What Excel shows in a cell that it cannot calculate -> what to do about it.
EXCEL_ERRORS = dict.fromkeys(["#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NUM!", "#NULL!", "#SPILL!"], "Mend its formula.")
EXCEL_ERRORS["#NAME?"] = "Excel takes text that starts with -, + or = for a formula: type an apostrophe before it."
# How programs and people write a missing value.
GAPS = frozenset({"na", "n/a", "nan", "null", "none", "-", *map(str.lower, EXCEL_ERRORS)})
HARMLESS = re.compile(r"[-+]|[-+](?:[0-9]*\.)?[0-9]+(?:[eE][-+]?[0-9]+)?")
RISKY = re.compile(r"[\s']*[-=+@]")
RISKY_STARTS = frozenset("-=+@' \t\r\n")
# Text with apostrophes of its own is guarded by "' ", so that a linguist's '-ing' is never taken for a guarded -ing'.
GUARD = re.compile(r"'(?=[-=+@][^']*\Z)|' (?=[\s']*[-=+@])")


class Trimmed(str):
    """A grid's cell as `text` gives it, where that differs from the cell as it was written."""

    whole: str


def trimmed(cell: str) -> str:
    if (plain := text(cell)) == cell or not plain:
        return plain
    result = Trimmed(plain)
    result.whole = cell
    return result


def verbatim(value: Any) -> str:
    """Text with its spaces and line ends as they came, since marks count its characters. Spaces alone are blank."""
    if isinstance(value, Trimmed):
        return value.whole
    return value if isinstance(value, str) and not value.isspace() else text(value)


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


def lookalikes(values: Iterable[str]) -> list[str]:
    """Those of the distinct values that may be one value, typed in several ways."""
    groups = defaultdict(list)
    for value in sorted(values):
        groups[loosely(value.removesuffix("."))].append(value)
    return [value for group in groups.values() if len(group) > 1 for value in group]


def guard(value: str) -> str:
    """Text that a spreadsheet shows and does not run. `unguard` reverses it."""
    if not RISKY.match(value) or HARMLESS.fullmatch(value):
        return value
    return ("' " if "'" in value or value[0].isspace() else "'") + value


def unguard(value: str) -> str:
    match = GUARD.match(value)
    return value[match.end() :] if match else value
