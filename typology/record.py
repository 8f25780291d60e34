"""The evidence record: the one stored form from which pages, prompts, votes and checks are all made.

A block that is absent was switched off; an empty one had nothing to show. Evidence from a user's file may hold no more
than `family` and `area` with each neighbour's `name` and `value`, so readers treat every other key as optional.
This module imports nothing heavy, as every annotation page needs it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Literal, Required, TypedDict

Block = Literal["anchors", "family", "area"]
NeighbourBlock = Literal["family", "area"]
BLOCKS: tuple[Block, ...] = ("anchors", "family", "area")
NEIGHBOUR_BLOCKS: tuple[NeighbourBlock, ...] = ("family", "area")
CONFIGURATIONS: dict[str, tuple[Block, ...]] = {
    "base": (),
    "anchors": ("anchors",),
    "anchors-family": ("anchors", "family"),
    "anchors-area": ("anchors", "area"),
    "all": BLOCKS,
}
YES_NO = {"0": "No", "1": "Yes"}  # what the values of a binary feature are called
SELECTIONS = ("coverage", "nearest")  # ways to choose the neighbours shown; the first is the default
URIEL = "URIEL+ 1.3.2"  # the label of the shipped knowledge base
SPLITS = ("train", "validation", "test")  # of a benchmark's features
FOLDS = 10  # of a benchmark's items


class Source(TypedDict, total=False):
    name: str
    version: str


class TargetLanguage(TypedDict, total=False):
    id: str
    name: str
    glottocode: str | None
    iso: str | None
    lineage: list[str]  # top-level family first, parent last; empty for an isolate or where unknown
    isolate: bool
    macroarea: str | None
    lat: float | None
    lon: float | None


class TargetFeature(TypedDict, total=False):
    id: str
    name: str  # in plain language
    type: str
    values: dict[str, str]  # option -> what to call it ({"0": "No", "1": "Yes"}); absent where options name themselves


class Anchor(TypedDict, total=False):
    feature: str
    name: str
    value: str  # the target language's value for this anchor
    strength: float  # phi between two 0/1 features, else Cramér's V
    counts: dict[str, int]  # among languages with that anchor value: target option -> languages


class Neighbour(TypedDict, total=False):
    id: str
    name: Required[str]
    value: Required[str | None]  # one of the item's options; None where unknown
    rank: int  # 1 is the nearest in the pool
    distance: float  # steps in the tree for `family`, km for `area`
    shared: str  # the lowest group shared with the target (`family` only)
    lat: float | None
    lon: float | None
    anchors: dict[str, str]  # anchor feature id -> this neighbour's value


class Evidence(TypedDict, total=False):
    kb: Source
    selection: str
    language: TargetLanguage
    feature: TargetFeature
    anchors: list[Anchor]
    family: list[Neighbour]  # nearest first where sampled; see `nearest_first`
    area: list[Neighbour]
    nearest: dict[str, list[Neighbour]]  # per neighbour block, the pool's nearest language with each value
    notes: dict[str, str]  # per block, why it is short or empty


def restrict(evidence: Evidence, configuration: str) -> Evidence:
    """The record as a run with that configuration saw it."""
    off = set(BLOCKS).difference(CONFIGURATIONS[configuration])
    if not off:
        return evidence
    kept: Evidence = {key: value for key, value in evidence.items() if key not in off}  # type: ignore[assignment]
    if "nearest" in kept:
        kept["nearest"] = {block: rows for block, rows in kept["nearest"].items() if block not in off}
    if "notes" in kept:
        kept["notes"] = {block: note for block, note in kept["notes"].items() if block not in off}
    return kept


def neighbour_anchors(evidence: Evidence, neighbour: Neighbour) -> dict[str, str]:
    """A neighbour's anchor values as pages and prompts give them, by anchor feature id.

    0 and 1 stand. A named value can be a whole sentence, so it becomes "same" as the language's own, or "other".
    """
    own = {anchor.get("feature"): anchor.get("value") for anchor in evidence.get("anchors", ())}
    return {
        key: value if not own.get(key) or {value, own[key]} <= {"0", "1"} else "same" if value == own[key] else "other"
        for key, value in neighbour.get("anchors", {}).items()
    }


def nearest_first(neighbours: Sequence[Neighbour]) -> list[Neighbour]:
    """By rank, or else by distance: a user's file may list them in any order. With neither, the listed order stands."""
    for measure in ("rank", "distance"):
        if all(neighbour.get(measure) is not None for neighbour in neighbours):
            return sorted(neighbours, key=itemgetter(measure))
    return list(neighbours)


def leaning(anchor: Anchor) -> str | None:
    """The target value most common among languages that share the anchor's value; None on a tie."""
    top = leaders(anchor.get("counts", {}))
    return top[0] if len(top) == 1 else None


def leaders(counts: dict[str, int]) -> list[str]:
    """The values with the highest count, if that is above zero."""
    most = max(counts.values(), default=0)
    return [value for value, count in counts.items() if count == most > 0]


def tally(evidence: Evidence, blocks: Iterable[Block]) -> Counter[str]:
    """Votes per value over the blocks: each neighbour's value and each anchor's leaning. Unknowns cast no vote."""
    cast: list[str | None] = []
    for block in blocks:
        if block == "anchors":
            cast += map(leaning, evidence.get("anchors", ()))
        else:
            cast += (neighbour["value"] for neighbour in evidence.get(block, ()))
    return Counter(value for value in cast if value is not None)


def plurality(counts: dict[str, int], options: Sequence[str]) -> str | None:
    """The option with most votes; None without votes. A tie goes to "1" as in the paper, else to the first option."""
    top = leaders({option: counts.get(option, 0) for option in options})
    if not top:
        return None
    return "1" if sorted(top) == ["0", "1"] else top[0]


def votes(evidence: Evidence, options: Sequence[str]) -> dict[str, str | None]:
    """The plurality vote of each block present, and of family and area together as `neighbours`."""
    result: dict[str, str | None] = {
        block: plurality(tally(evidence, [block]), options) for block in BLOCKS if block in evidence
    }
    if "family" in evidence and "area" in evidence:
        result["neighbours"] = plurality(tally(evidence, NEIGHBOUR_BLOCKS), options)
    return result
