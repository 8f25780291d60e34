"""A user's evidence record, checked against what typology/record.py declares."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints, is_typeddict

from annolect.evidence.base import Content, EvidenceError, Readers, Spelling, within
from annolect.text import listed, quoted
from typology.record import BLOCKS, NEIGHBOUR_BLOCKS, Evidence, Neighbour

Parser = Callable[[Any], Any]

MOST_ENTRIES = 200  # in any list of the record; a page shows them all
UNKNOWN = ("?", "")
MOST = 10**9
LEAST: dict[type, int] = {int: 0, float: -MOST, bool: 0}
_hints = cache(get_type_hints)


def record_checked(given: Content, read: Readers) -> Content:
    record = _parser(Evidence, read)(given)
    if record and not any(key in record for key in (*BLOCKS, "language", "feature")):
        raise EvidenceError(
            "has none of family, area and anchors, so there is nothing to show. "
            'To show any JSON, give it as {"type": "data", "data": ...}.'
        )
    return record


def declared_only(value: Any, kind: Any = Evidence) -> Any:
    """The record, or a part of it of that type, without the keys that are not declared."""
    if is_typeddict(kind):
        hints = _hints(kind)
        return {key: inner and declared_only(inner, hints[key]) for key, inner in value.items() if key in hints}
    if type(value) is list:
        return [declared_only(inner, get_args(kind)[0]) for inner in value]
    if type(value) is dict:
        return {key: declared_only(inner, get_args(kind)[1]) for key, inner in value.items()}
    return value


def neighbour_values(evidence: Evidence) -> set[str]:
    return {value for neighbour in _neighbours(evidence) if (value := neighbour["value"]) and value not in UNKNOWN}


def _neighbours(evidence: Evidence) -> Iterator[Neighbour]:
    for block in NEIGHBOUR_BLOCKS:
        yield from evidence.get(block, ())
    for nearest in evidence.get("nearest", {}).values():
        yield from nearest


def record_fit(evidence: Evidence, options: Sequence[str], spell: Spelling) -> None:
    """Spell each value in the record as the item's option is spelled."""

    def spelled(value: str, whose: str, name: str) -> str:
        try:
            return spell(value, options)
        except ValueError:
            cause = f"{quoted(value)} is not one of the item's options: {listed(options)}."
            raise EvidenceError(f"for the {whose} {quoted(name)}, {cause}") from None

    for neighbour in _neighbours(evidence):
        if (value := neighbour["value"]) is not None and value not in options:
            neighbour["value"] = None if value in UNKNOWN else spelled(value, "neighbour", neighbour["name"])
    for anchor in evidence.get("anchors", ()):
        if "counts" in anchor:
            name = anchor.get("name", "")
            anchor["counts"] = {spelled(value, "anchor", name): count for value, count in anchor["counts"].items()}


@cache
def _parser(kind: Any, read: Readers) -> Parser:
    """A parser for one of the record's declared types."""
    origin, inner = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        return _record(kind, read)
    if origin is UnionType:
        return _parser(inner[0], read)
    if origin is list:
        return _list(_parser(inner[0], read), read)
    if origin is dict:
        return _mapping(_parser(inner[1], read), inner[1], read)
    plain: dict[type, Parser] = {str: read.scalar, int: read.count, float: partial(_real, read=read), bool: read.truth}
    return plain[kind]


def _record(kind: Any, read: Readers) -> Parser:
    hints = get_type_hints(kind)
    inner_parsers = {key: _parser(hint, read) for key, hint in hints.items()}
    nullable = {key for key, hint in hints.items() if type(None) in get_args(hint)}
    kinds = {key: get_args(hint)[0] if key in nullable else hint for key, hint in hints.items()}
    texts = {key for key, plain in kinds.items() if plain is str}
    required = sorted(kind.__required_keys__)

    def parse(value: Any) -> dict[str, Any]:
        if isinstance(value, str) and "name" in hints and "value" not in hints:
            value = {"name": value}
        result = _object(value, read).copy()
        for key, inner in value.items():
            # Nearly all values are fine as they are, and seeing that is far quicker than their parsers.
            if (plain := type(inner)) is str:
                if inner and key in texts:
                    continue
            elif plain is kinds.get(key) and LEAST[plain] <= inner <= MOST:
                continue
            if inner is None or inner == "":
                result[key] = None
                if key not in nullable:
                    del result[key]
            elif key in inner_parsers:
                result[key] = within(key, inner_parsers[key], inner)
        for key in required:
            if key not in result:
                raise EvidenceError(f"has no {key}.")
        return result

    return parse


def _list(parser: Parser, read: Readers) -> Parser:
    def parse(value: Any) -> list[Any]:
        if not isinstance(value, list) or len(value) > MOST_ENTRIES:
            raise EvidenceError(f"must be a list of at most {MOST_ENTRIES} entries, not {quoted(read.text(value))}.")
        return [within(place, parser, inner) for place, inner in enumerate(value, 1)]

    return parse


def _mapping(parser: Parser, kind: Any, read: Readers) -> Parser:
    def plain(v: Any) -> bool:
        return v.isalnum() if kind is str else 0 <= v <= MOST

    return lambda value: {
        key: v if type(v) is kind and plain(v) else within(key, parser, v)
        for key, v in _object(value, read).items()
        if v is not None
    }


def _object(value: Any, read: Readers) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise EvidenceError(f"must be a JSON object, not {quoted(read.text(value))}.")
    return value


def _real(value: Any, read: Readers) -> float:
    if type(value) in (float, int) and abs(value) <= MOST:
        return value
    written = read.text(value)
    return -read.number(written[1:]) if written.startswith("-") else read.number(written)
