"""An item's evidence as it is stored: checking it on its way in, and reading its blocks."""

from collections.abc import Sequence
from typing import Any

import orjson

from annolect.evidence import limits
from annolect.evidence.base import (
    Block,
    Content,
    EvidenceError,
    Readers,
    Spelling,
    StructuredBlock,
    check_count,
    within,
)
from annolect.evidence.registry import MODULES, STRUCTURED, block_type, structured_type
from annolect.text import joined, listed, quoted

Evidence = list[Content] | Content  # blocks, or a structured block's record alone
_TYPES = joined(sorted(MODULES))


def blocks_of(evidence: Evidence | None, options: Sequence[str] = ()) -> list[Block]:
    """All of them, shown or not."""
    if not evidence:
        return []
    if isinstance(evidence, dict):
        # In a bare record, these two keys are the user's own, and mean nothing.
        if "shown" in evidence or "title" in evidence:
            evidence = {key: value for key, value in evidence.items() if key not in ("shown", "title")}
        return [structured_type()(evidence, "0", options)]
    return [block_type(one["type"])(one, str(index), options) for index, one in enumerate(evidence) if "type" in one]


def structured_block(evidence: Evidence | None, options: Sequence[str] = ()) -> StructuredBlock | None:
    return next((block for block in blocks_of(evidence, options) if isinstance(block, StructuredBlock)), None)


def evidence_values(evidence: Evidence) -> set[str]:
    """The values in the evidence that must be among the item's options."""
    block = structured_block(evidence)
    return block.values() if block else set()


def evidence_fit(evidence: Evidence, options: Sequence[str], spell: Spelling) -> None:
    """Respell those values in place, as the item's options are spelled. Raises EvidenceError."""
    if options and (block := structured_block(evidence, options)):
        block.fit(spell)


def evidence_votes(evidence: Evidence | None, options: Sequence[str]) -> dict[str, str | None] | None:
    """What is stored beside the evidence, so that reports need not read it. None without a structured block."""
    block = structured_block(evidence, options)
    return block.votes() if block else None


def evidence_checked(given: list[Any] | Content, read: Readers) -> Evidence:
    """A user's evidence as it is to be stored. Raises EvidenceError, which names the block, counted from 0."""
    if isinstance(given, dict):
        if not _names_a_type(given) and given.get("shown") is None:
            return structured_type().checked(given, read)
        given = [given]
    check_count(len(given), limits.BLOCKS, "blocks")
    check_count(len(orjson.dumps(given)), limits.BYTES, "bytes as JSON")
    checked = []
    for index, block in enumerate(given):
        try:
            checked.append(_block_checked(block, read))
        except EvidenceError as error:
            title = f" ({quoted(block['title'])})" if isinstance(block, dict) and block.get("title") else ""
            raise EvidenceError(error.cause, f"block {index}{title}", *error.path) from None
    if sum(block["type"] == STRUCTURED for block in checked) > 1:
        raise EvidenceError(f"has more than one {STRUCTURED} block. Votes and the checker can read only one.")
    return checked


def _names_a_type(given: Content) -> bool:
    return str(given.get("type")).strip().lower() in MODULES


def _block_checked(given: Any, read: Readers) -> Content:
    if isinstance(given, str):
        given = {"type": "text", "text": given}
    if not isinstance(given, dict):
        raise EvidenceError('must be a JSON object such as {"type": "text", "text": "..."}.')
    # Parquet gives each block the keys of all the others, as nulls.
    given = {key: value for key, value in given.items() if value is not None}
    kind = _type_of(given)
    keys = ("type", "title", "shown", *kind.keys)
    if unknown := [key for key in given if key not in keys]:
        raise EvidenceError(f"has {listed(unknown)}, but a {kind.type} block takes only {joined(keys, len(keys))}.")
    block: Content = {"type": kind.type}
    if title := within("title", read.scalar, given.get("title")):
        check_count(len(title), limits.TITLE_CHARS, "characters in its title")
        block["title"] = title
    if "shown" in given:
        block["shown"] = within("shown", read.truth, given["shown"])
    return block | kind.checked({key: value for key, value in given.items() if key in kind.keys}, read)


def _type_of(given: Content) -> type[Block]:
    if _names_a_type(given):
        return block_type(given["type"].strip().lower())
    if "type" in given:
        raise EvidenceError(f"has the type {quoted(given['type'])}. The types are {_TYPES}.")
    if given.keys().isdisjoint(structured_type().keys):
        raise EvidenceError(f'has no "type". The types are {_TYPES}.')
    return structured_type()
