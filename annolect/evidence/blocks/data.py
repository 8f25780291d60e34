"""Any JSON, drawn as a folding tree in which a list of like objects is a table.

Its parts are the rows of those tables and the values outside them. Any place in it can be cited by its path, such as
teams/home/name. As in a JSON Pointer, a key's "~" is written "~0" and its "/" is written "~1".
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import escape
from itertools import chain, groupby
from typing import Any

from markupsafe import Markup

from annolect.evidence import limits
from annolect.evidence.base import Block, Content, EvidenceError, Part, Readers, check_count, index_in, required, within
from annolect.evidence.values import rows_html, value_text
from annolect.text import quoted

Keys = tuple[str, ...]
Row = dict[Keys, str]  # an object's values as text, by the keys that lead to each

MOST_COLUMNS = 24
LONGEST_LIST_IN_ROW = 2  # of objects; a longer one makes its row a branch of the tree
UNFOLDED = 2_000  # values; what comes after them starts folded, so that the page is painted quickly


class DataBlock(Block):
    type = "data"
    keys = ("data",)

    @classmethod
    def checked(cls, given: Content, read: Readers) -> Content:
        given = {key: within(key, read.structure, value) for key, value in given.items()}
        data = required(given, "data", (dict, list), "a JSON object or list")
        check_count(_values_counted(data, "", 0), limits.VALUES, "values")
        return {"data": data}

    def prompt_text(self) -> str:
        return value_text(self.content["data"])

    def parts(self) -> Iterator[Part]:
        for path, keys, value in _parts(self.content["data"], "", ()):
            yield Part(self.cite(path), plain_text(keys, value))

    def text_of(self, locator: str) -> str | None:
        return text_at(self.content["data"], locator)

    def html(self) -> Markup:
        tree = _Tree()
        tree.add_contents(self.content["data"], self.cite())
        return Markup("".join(tree.html))


def text_at(data: Any, path: str) -> str | None:
    """The plain text of what the path leads to; None if it leads nowhere."""
    keys = []
    for step in path.split("/"):
        key = step.replace("~1", "/").replace("~0", "~")
        if isinstance(data, dict) and key in data and _step(key) == step:
            data = data[key]
            keys.append(key)
        elif isinstance(data, list) and (index := index_in(data, step)) is not None:
            data = data[index]
        else:
            return None
    return plain_text(tuple(keys), data)


def plain_text(keys: Keys, value: Any) -> str:
    """Such as "teams home name: Brusque", or for a row "events: time elapsed: 8; type: Goal"."""
    if _is_branch(value):
        text = "; ".join(plain_text((key,) if type(key) is str else (), inner) for key, inner in _entries(value))
    else:
        text = value_text(value)
    return f"{' '.join(keys)}: {text}" if keys else text


def _is_branch(value: Any) -> bool:
    return type(value) in (dict, list) and bool(value)


def _entries(branch: Any) -> Iterable[tuple[Any, Any]]:
    return branch.items() if type(branch) is dict else enumerate(branch)


def _step(key: str | int) -> str:
    return str(key).replace("~", "~0").replace("/", "~1")


def _values_counted(value: Any, path: str, depth: int) -> int:
    if len(path) > limits.PATH_CHARS:
        raise EvidenceError(f"has keys that add up to over {limits.PATH_CHARS} characters, at {quoted(path)}.")
    if not _is_branch(value):
        return 1
    if depth == limits.NESTING:
        raise EvidenceError(f"is nested deeper than the limit of {limits.NESTING} levels, at {quoted(path)}.")
    before = f"{path}/" if depth else ""
    return sum(_values_counted(inner, f"{before}{key}", depth + 1) for key, inner in _entries(value))


def _parts(branch: Any, prefix: str, keys: Keys) -> Iterator[tuple[str, Keys, Any]]:
    is_table = _table_of(branch) is not None
    for key, value in _entries(branch):
        path, inner_keys = prefix + _step(key), (*keys, key) if type(key) is str else keys
        if _is_branch(value) and not is_table:
            yield from _parts(value, f"{path}/", inner_keys)
        else:
            yield path, inner_keys, value


def _table_of(branch: Any) -> tuple[list[Keys], list[Row]] | None:
    """The columns and rows of a list of objects, if it reads well as a table: few columns, mostly filled."""
    if type(branch) is not list or len(branch) < 2:
        return None
    rows: list[Row] = []
    for entry in branch:
        rows.append({})
        if not (_is_branch(entry) and _flatten(entry, (), rows[-1])):
            return None
    columns = list(dict.fromkeys(chain.from_iterable(rows)))
    if len(columns) > MOST_COLUMNS or 2 * sum(map(len, rows)) <= len(rows) * len(columns):
        return None
    # The columns under one key stand together, wherever each was first met.
    groups = list(dict.fromkeys(keys[0] for keys in columns))
    return sorted(columns, key=lambda keys: groups.index(keys[0])), rows


def _flatten(branch: Any, keys: Keys, row: Row) -> bool:
    """Adds the branch's values to the row. False if it holds a list that is too long for one."""
    for key, value in branch.items() if type(branch) is dict else _numbered(branch):
        kind = type(value)
        if kind is str:
            row[*keys, key] = value
        elif kind is int:
            row[*keys, key] = str(value)
        elif (kind is dict and value) or (kind is list and any(map(_is_branch, value))):
            if kind is list and len(value) > LONGEST_LIST_IN_ROW:
                return False
            if not _flatten(value, (*keys, key), row):
                return False
        else:
            row[*keys, key] = value_text(value)
    return True


def _numbered(entries: list[Any]) -> list[tuple[str, Any]]:
    return [(str(number) if len(entries) > 1 else "", entry) for number, entry in enumerate(entries, 1)]


@lru_cache(maxsize=4096, typed=True)
def _drawn_key(key: str | int) -> tuple[str, str]:
    """A key as it stands in a path and on the page, both escaped. People count a list's entries from 1."""
    return escape(_step(key)).replace("\r", "&#13;"), escape(key) if isinstance(key, str) else str(key + 1)


class _Tree:
    """The HTML. It is written here, as a template would take five times as long over a few thousand values."""

    def __init__(self) -> None:
        self.html: list[str] = []
        self.values = 0

    def add_contents(self, branch: Any, prefix: str) -> None:
        if table := _table_of(branch):
            self._add_table(*table, prefix)
            return
        self.values += len(branch)
        for key, value in _entries(branch):
            step, name = _drawn_key(key)
            if type(value) in (dict, list) and value:
                self._add_branch(value, prefix + step, name, is_entry=type(key) is int)
            else:
                text = escape(value, False) if type(value) is str else value_text(value)
                self.html.append(f'<p data-part="{prefix}{step}"><b>{name}</b> <bdi>{text}</bdi></p>')

    def _add_branch(self, branch: Any, citation: str, name: str, *, is_entry: bool) -> None:
        if is_entry and self.values < UNFOLDED:
            opening, closing = f'<div class="twig entry" data-branch="{citation}"><b>{name}</b><div>', "</div></div>"
        elif len(branch) <= 8 and not any(map(_is_branch, branch.values() if type(branch) is dict else branch)):
            opening, closing = f'<div class="twig" data-branch="{citation}"><b>{name}</b><div>', "</div></div>"
        else:
            size = f' data-size="{len(branch):,}"' if type(branch) is list else ""
            unfolded = " open" if self.values < UNFOLDED else ""
            opening = f'<details data-branch="{citation}"{unfolded}><summary{size}>{name}</summary><div>'
            closing = "</div></details>"
        self.html.append(opening)
        self.add_contents(branch, f"{citation}/")
        self.html.append(closing)

    def _add_table(self, columns: list[Keys], rows: list[Row], prefix: str) -> None:
        self.values += len(rows) * len(columns)
        body = rows_html(([row.get(keys, "") for keys in columns] for row in rows), prefix)
        self.html.append(f'<div class="scroll"><table><thead>{_header(columns)}<tbody>{body}</table></div>')


def _header(columns: list[Keys]) -> str:
    """The first key of each column, and below it any further ones."""
    if max(map(len, columns)) == 1:
        return "<tr>" + "".join(f"<th>{escape(keys[0])}" for keys in columns)
    upper, lower = "", ""
    for first, group in groupby(columns, lambda keys: keys[0]):
        names = [" ".join(filter(None, keys[1:])) for keys in group]
        if names == [""]:
            upper += f'<th rowspan="2">{escape(first)}'
        else:
            upper += f'<th colspan="{len(names)}" class="over">{escape(first)}'
            lower += "".join(f"<th>{escape(name)}" for name in names)
    return f"<tr>{upper}<tr>{lower}"


BLOCK = DataBlock
