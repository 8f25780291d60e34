"""What the checker returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from typology.record import Block

Status = Literal["supported", "contradicted", "unchecked"]
VERDICTS: tuple[Status, ...] = ("supported", "contradicted", "unchecked")
Truth = bool | None  # None: the evidence, or our reading of the words, does not settle it


@dataclass(frozen=True, slots=True)
class Claim:
    start: int  # the claim is rationale[start:end]
    end: int
    status: Status
    fact: str  # what the evidence says on the matter
    block: Block | None  # None for a conclusion, or a claim about several blocks together
    rows: tuple[int, ...]  # indexes into that block
    kind: str  # majority, unanimity, count, nearest, language, anchor, citation, conclusion or unread


@dataclass(frozen=True, slots=True)
class Check:
    verdict: Status
    claims: tuple[Claim, ...]


class Finding(NamedTuple):
    """A claim before it is placed in the text."""

    truth: Truth
    kind: str
    fact: str
    block: Block | None = None
    rows: tuple[int, ...] = ()


def every(truths: Iterable[Truth]) -> Truth:
    """False if any is false, else undecided if any is."""
    seen = set(truths)
    return False if False in seen else None if None in seen else True


def some(truths: Iterable[Truth]) -> Truth:
    """True if any is true; false only if all are. An ambiguous claim gets its most favourable reading."""
    seen = set(truths)
    return True if True in seen else False if seen == {False} else None
