"""Which column holds which field: the usual names in any letter case, or the user's own mapping."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from annolect.text import listed, quoted
from annotation.tables.rows import TableError

Names = Mapping[str, Sequence[str]]  # field -> the headers that mean it, the likeliest first


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column name without letter case, spaces or punctuation: `Item ID`, `item_id` and `itemId` are one."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_column(columns: Sequence[str], name: str) -> str | None:
    """The column with exactly that name, or else with that name in another spelling."""
    if name in columns:
        return name
    return next((column for column in columns if fold(column) == fold(name) != ""), None)


def require_column(columns: Sequence[str], name: str) -> str:
    column = find_column(columns, name)
    if column is None:
        raise TableError(f"There is no column {quoted(name)}. The columns are {listed(columns)}.")
    return column


def several_columns(columns: Sequence[str], named: str) -> list[str]:
    """The names in a mapping such as prompt=title,body; none if it names one column. A column's own commas stay."""
    if "," not in named or named in columns:
        return []
    names, pieces = [], named.split(",")
    most = 1 + max((column.count(",") for column in columns), default=0)
    while pieces:
        size = next((size for size in range(most, 1, -1) if ",".join(pieces[:size]).strip() in columns), 1)
        names.append(",".join(pieces[:size]).strip())
        del pieces[:size]
    return list(filter(None, names))


def recognise(columns: Sequence[str], names: Names, mapping: Mapping[str, str] | None = None) -> dict[str, str]:
    """Field -> column. `mapping` comes first; a field that it maps to "" is left out."""
    mapping = mapping or {}
    found = {field: require_column(columns, column) for field, column in mapping.items() if column}
    for field, (own, *_) in names.items():  # first, since the keys q1 and q_1 fold alike
        if field not in mapping and own in columns and own not in found.values():
            found[field] = own
    free = {fold(column): column for column in reversed(columns) if column not in found.values()}
    for field, usual in names.items():
        if (
            field not in mapping
            and field not in found
            and (name := next((n for n in map(fold, usual) if n in free), None))
        ):
            found[field] = free.pop(name)
    return {field: found[field] for field in (*mapping, *names) if field in found}
