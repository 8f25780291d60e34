"""A user's evidence record, checked against what typology/record.py declares.

This is all that loading knows of typology. The rest of it calls the functions whose names have no underscore.
"""

from collections.abc import Iterator, Sequence
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints, is_typeddict

from annolect.text import quoted
from annotation.tables.cells import text
from annotation.tables.messages import Message, message_of
from annotation.tables.schema import parsers
from typology.record import BLOCKS, CONFIGURATIONS, NEIGHBOUR_BLOCKS, Evidence, Neighbour, votes

MOST_ENTRIES = 200  # in any list of the record; a page shows them all
UNKNOWN = ("?", "")
MOST = 10**9
LEAST: dict[type, int] = {int: 0, float: -MOST, bool: 0}


parse_configuration = parsers.one_of(*CONFIGURATIONS)


class Misshapen(ValueError):
    def __init__(self, cause: str, path: tuple[str, ...] = ()) -> None:
        self.cause, self.path = cause, path
        super().__init__(f"{' > '.join(path)} {cause}".strip())


def parse_evidence(value: Any) -> Evidence | str:
    """The record; or the text, where the evidence is a passage to read."""
    value = parsers.structure(value)
    if isinstance(value, list) and all(isinstance(passage, str) for passage in value):
        return text("\n\n".join(value))
    if not isinstance(value, dict | list):
        if text(value).startswith('{"'):
            raise ValueError("starts like a JSON object, but is not valid JSON.")
        return text(value)
    record = _EVIDENCE(value)
    if record and not any(key in record for key in (*BLOCKS, "language", "feature")):
        raise ValueError("has none of family, area and anchors, so there is nothing to show. Give it as text instead.")
    return record


def evidence_values(evidence: Evidence) -> set[str]:
    """The values in the record that must be among the item's options."""
    return {value for neighbour in _neighbours(evidence) if (value := neighbour["value"]) and value not in UNKNOWN}


def evidence_votes(evidence: Evidence, options: Sequence[str]) -> dict[str, str | None]:
    """What is stored beside the record, so that reports need not read it."""
    return votes(evidence, options)


def _neighbours(evidence: Evidence) -> Iterator[Neighbour]:
    for block in NEIGHBOUR_BLOCKS:
        yield from evidence.get(block, ())
    for nearest in evidence.get("nearest", {}).values():
        yield from nearest


def match_evidence(evidence: Evidence, options: Sequence[str]) -> None:
    """Spell each value in the record as the item's option is spelled."""
    for neighbour in _neighbours(evidence):
        if (value := neighbour["value"]) is not None and value not in options:
            try:
                neighbour["value"] = None if value in UNKNOWN else parsers.option(value, options)
            except ValueError as error:
                raise ValueError(
                    Message(f"for the neighbour {quoted(neighbour['name'])}, ", message_of(error))
                ) from None
    for anchor in evidence.get("anchors", ()):
        if "counts" in anchor:
            anchor["counts"] = {parsers.option(value, options): count for value, count in anchor["counts"].items()}


def _parser(kind: Any) -> parsers.Parser:
    """A parser for one of the record's declared types."""
    origin, inner = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        return _record(kind)
    if origin is UnionType:
        return _parser(inner[0])
    if origin is list:
        return _list(_parser(inner[0]))
    if origin is dict:
        return _mapping(_parser(inner[1]), inner[1])
    return {str: parsers.scalar, int: parsers.count, float: _real, bool: parsers.truth}[kind]


def _record(kind: Any) -> parsers.Parser:
    hints = get_type_hints(kind)
    inner_parsers = {key: _parser(hint) for key, hint in hints.items()}
    nullable = {key for key, hint in hints.items() if type(None) in get_args(hint)}
    kinds = {key: get_args(hint)[0] if key in nullable else hint for key, hint in hints.items()}
    texts = {key for key, plain in kinds.items() if plain is str}
    required = sorted(kind.__required_keys__)

    def parse(value: Any) -> dict[str, Any]:
        if isinstance(value, str) and "name" in hints and "value" not in hints:
            value = {"name": value}
        result = _object(value).copy()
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
                result[key] = _within(key, inner_parsers[key], inner)
        for key in required:
            if key not in result:
                raise Misshapen(f"has no {key}.")
        return result

    return parse


def _list(parser: parsers.Parser) -> parsers.Parser:
    def parse(value: Any) -> list[Any]:
        if not isinstance(value, list) or len(value) > MOST_ENTRIES:
            raise Misshapen(f"must be a list of at most {MOST_ENTRIES} entries, not {quoted(text(value))}.")
        return [_within(place, parser, inner) for place, inner in enumerate(value, 1)]

    return parse


def _mapping(parser: parsers.Parser, kind: Any) -> parsers.Parser:
    def plain(v: Any) -> bool:
        return v.isalnum() if kind is str else 0 <= v <= MOST

    return lambda value: {
        key: v if type(v) is kind and plain(v) else _within(key, parser, v)
        for key, v in _object(value).items()
        if v is not None
    }


def _object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Misshapen(f"must be a JSON object, not {quoted(text(value))}.")
    return value


def _within(key: str | int, parser: parsers.Parser, value: Any) -> Any:
    try:
        return parser(value)
    except Misshapen as error:
        raise Misshapen(error.cause, (str(key), *error.path)) from None
    except ValueError as error:
        raise Misshapen(str(error), (str(key),)) from None


def _real(value: Any) -> float:
    if type(value) in (float, int) and abs(value) <= MOST:
        return value
    written = text(value)
    return -parsers.number(written[1:]) if written.startswith("-") else parsers.number(written)


_EVIDENCE = _parser(Evidence)
