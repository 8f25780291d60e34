"""JSON values as text and as the cells of a drawn table, for the block types that hold them."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

import orjson

_CELL_CLASSES = {
    "long": re.compile(r"\0(?!https?://[^\s\0<]+[\0<])(?=[^\0<]{21})"),  # may be wrapped
    "address": re.compile(r"\0(?=https?://)"),  # starts cut short
    "muted": re.compile(r"\0(?=null[\0<])"),
}


def value_text(value: Any) -> str:
    """Text as it is, and any other value as JSON spells it."""
    return value if type(value) is str else orjson.dumps(value).decode()


def rows_html(rows: Iterable[Iterable[str]], prefix: str) -> str:
    """A table's rows, cited by the prefix and their index.

    Until the end, a NUL starts each cell. No stored text has one, and a row is so escaped at once, not cell by cell.
    """
    texts = enumerate(escape("\0".join(row), False) for row in rows)
    html = "".join([f'<tr data-part="{prefix}{index}">\0{text}</tr>' for index, text in texts])
    for name, pattern in _CELL_CLASSES.items():
        html = pattern.sub(f'<td class="{name}">', html)
    return html.replace("\0", "<td>")
