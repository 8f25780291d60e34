"""The vote baseline: no LLM, only a count of the evidence, with a rationale that reads the count out."""

from collections import Counter
from collections.abc import Sequence

from annolect.text import plural
from typology.record import BLOCKS, NEIGHBOUR_BLOCKS, Block, Evidence, leaders, nearest_first, plurality, tally

_SPOKEN_ORDER: tuple[Block, ...] = ("family", "area", "anchors")


def predict(evidence: Evidence, options: Sequence[str]) -> tuple[str, str, str] | None:
    """Value, confidence and rationale, from one vote per neighbour and per anchor. None where nothing votes."""
    counts = Counter({value: count for value, count in tally(evidence, BLOCKS).items() if value in options})
    value = plurality(counts, options)
    if value is None:
        return None
    tied = len(leaders(counts)) > 1
    second = f"The vote is tied, so {_name(evidence, value)} is only the default." if tied else _closest(evidence)
    return value, _confidence(counts), f"{_support(evidence, value)} {second}".strip()


def _confidence(counts: Counter[str]) -> str:
    first, second, *_ = [*sorted(counts.values(), reverse=True), 0]
    lead = (first - second) / (counts.total() + 2)  # the 2 keeps a handful of votes from counting as certainty
    return "high" if lead >= 0.6 else "medium" if lead >= 0.25 else "low"


def _name(evidence: Evidence, value: str) -> str:
    return evidence.get("feature", {}).get("values", {}).get(value) or f"“{value}”"


def _support(evidence: Evidence, value: str) -> str:
    clauses = []
    for block in _SPOKEN_ORDER:
        if shown := len(evidence.get(block, ())):
            count = tally(evidence, [block])[value]
            noun = "anchor" if block == "anchors" else f"{block} neighbour"
            verbs = ("leans towards", "lean towards") if block == "anchors" else ("has the value", "have the value")
            verb = verbs[0] if 1 in (count, shown) else verbs[1]
            clauses.append(f"{count} of {plural(shown, noun)} {verb} {_name(evidence, value)}")
    return _sentence(clauses)


def _closest(evidence: Evidence) -> str:
    """The closest neighbour of each block, whether it agrees with the answer or not, unless a nearer one is named."""
    clauses = []
    for block in NEIGHBOUR_BLOCKS:
        for first in nearest_first(evidence.get(block, ()))[:1]:
            nearer = (one.get("rank", 0) < first.get("rank", 0) for one in evidence.get("nearest", {}).get(block, ()))
            if first["value"] is not None and not any(nearer):
                value = _name(evidence, first["value"])
                clauses.append(f"the closest {block} neighbour shown, {first['name']}, has the value {value}")
    return _sentence(clauses)


def _sentence(clauses: list[str]) -> str:
    text = ", and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))
    return text and f"{text[0].upper()}{text[1:]}."
