"""Decoding JSON within the limits, in a file or in one cell."""

import json
from typing import Any

from annotation.tables import limits
from annotation.tables.rows import TableError, check_value

# NaN is how Python writes a gap. An integer too long for a database is an identifier, so it stays text.
DECODER = json.JSONDecoder(
    parse_constant=lambda _: None, parse_int=lambda digits: int(digits) if len(digits) < 19 else digits
)
TOO_DEEP = f"is nested deeper than the limit of {limits.NESTING} levels."


def parse_json(source: str) -> Any:
    """JSON that was written into one cell. Raises ValueError if it is not JSON."""
    try:
        value = DECODER.decode(source)
    except RecursionError:
        raise TableError(TOO_DEEP) from None
    if needs_check(source):
        check_value(value)
    return value


def needs_check(source: str) -> bool:
    """False for nearly every record, which spares a walk through its values."""
    return (
        len(source) > limits.FIELD_CHARS
        or source.count("[") + source.count("{") > limits.NESTING
        or ("\\u" in source and ("\\u0000" in source or "\\ud" in source or "\\uD" in source))
    )
