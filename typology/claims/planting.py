"""Plants one false statement in a rationale, for the catch trials that measure how closely a reviewer reads.

One of the rationale's own claims is falsified in place if that can be done (`altering`). Otherwise a statement is made
from the evidence, in the rationale's vocabulary and in favour of its answer, and put at a random place.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse

from typology.claims.altering import edits
from typology.claims.checking import check
from typology.claims.lexicon import NUMBERS
from typology.claims.lookup import EvidenceLookup
from typology.claims.results import Claim
from typology.record import BLOCKS, Block, Evidence

_GROUPS = {  # singular nouns, keyed by the word whose use in the rationale selects them
    "family": {"phylo": "phylogenetic neighbour", "genealog": "genealogical neighbour", "relative": "relative",
               "related": "related language", "family": "family neighbour"},
    "area": {"geograph": "geographic neighbour", "areal": "areal neighbour", "nearby": "nearby language",
             "area ": "area neighbour"},
    "anchors": {"correlated": "correlated feature", "anchor": "anchor"},
}  # fmt: skip
_SENTENCE_END = re.compile(r"(?<=[^\W_)%]|[)%])[.!?](?=\s+[A-Z]|\s*\Z)")
_TRIES = 12
_SINGLE = {"nearest", "language"}

Placed = tuple[str, int, int]  # a rationale, and the span of its false statement
Matter = tuple[Block | None, bool]  # a block, and whether one of its languages is meant or its tally


@dataclass(frozen=True, slots=True)
class Planted:
    text: str  # the whole rationale, with the false statement at text[start:end]
    start: int
    end: int
    fact: str


class _Voice:
    """Wording that follows the rationale where it gives a lead, and chance where it does not."""

    def __init__(self, rationale: str, lookup: EvidenceLookup, rng: random.Random) -> None:
        self.text, self.lookup, self.rng = rationale.lower(), lookup, rng
        self.labelled = any(re.search(rf"\b{re.escape(label)}\b", rationale) for label in lookup.labels.values())
        self.digits = bool(re.search(r"\b[2-9] (of|out|[a-z]+s)\b|\d/\d", self.text))

    def noun(self, block: Block) -> str:
        nouns = _GROUPS[block]
        noun = self.rng.choice([nouns[cue] for cue in nouns if cue in self.text] or list(nouns.values()))
        return noun if "neighbour" in self.text else noun.replace("neighbour", "neighbor")

    def number(self, count: int) -> str:
        return str(count) if self.digits or count >= len(NUMBERS) else NUMBERS[count]

    def says(self, block: Block, value: str, plural: bool) -> str:
        """For example "have value 1", "lacks the feature" or "point to SOV"."""
        s, label = "" if plural else "s", self.lookup.label(value)
        if value.isdigit() and re.search(r"\b[01]\b", self.text) and label.lower() not in re.findall(r"\w+", self.text):
            label = f"value {value}" if "value" in self.text else value
        elif self.lookup.polar and block != "anchors" and not self.labelled:
            verb = ("have" if plural else "has") if value == self.lookup.polar[True] else f"lack{s}"
            return f"{verb} {self.rng.choice(['the', 'this'])} feature"
        elif "the value" in self.text and block != "anchors":
            return f"{'have' if plural else 'has'} the value {label if self.lookup.polar else f'“{label}”'}"
        verbs = [
            f"support{s}",
            f"point{s} to",
            f"lean{s} towards" if block == "anchors" else "have" if plural else "has",
        ]
        return f"{self.rng.choice(verbs)} {label}"


def _false_of_tally(block: Block, value: str, lookup: EvidenceLookup, voice: _Voice) -> Iterator[str]:
    counts, nouns, says = lookup.tally([block]), voice.noun(block) + "s", voice.says(block, value, plural=True)
    hits, known = counts[value], counts.total()
    if known > 1 and hits < known:
        yield voice.rng.choice([f"all {nouns} {says}", f"all {voice.number(known)} {nouns} {says}",
                                f"the {nouns} unanimously {says}"])  # fmt: skip
    if known > 1 and hits < max(counts.values()):
        yield voice.rng.choice(
            [f"most {nouns} {says}", f"the majority of the {nouns} {says}", f"the {nouns} mostly {says}"]
        )
    wrong = [count for count in range(2, known) if count != hits and 2 * count > known]
    if wrong:
        yield f"{voice.number(voice.rng.choice(wrong))} of the {voice.number(known)} {nouns} {says}"


def _false_of_language(block: Block, value: str, lookup: EvidenceLookup, voice: _Voice) -> Iterator[str]:
    rows, noun, says = lookup.shown(block), voice.noun(block), voice.says(block, value, plural=False)
    nearest = f"the {voice.rng.choice(['closest', 'nearest'])} {noun}"
    if others := [row["name"] for row in rows if row.get("value") not in (None, value)]:
        yield voice.rng.choice([f"the {noun} {{}} {says}", f"{{}} {says}"]).replace("{}", voice.rng.choice(others), 1)
    if rows and rows[0].get("value") not in (None, value):
        yield voice.rng.choice([f"{nearest} {says}", f"{nearest}, {rows[0]['name']}, {says}"])
    distance = rows[0].get("distance") if rows else None
    farther = [row for row in rows[1:] if row.get("value") == value and row.get("distance") != distance]
    if farther:
        yield f"{nearest}, {voice.rng.choice(farther)['name']}, {says}"


def _falsehoods(value: str, lookup: EvidenceLookup, voice: _Voice) -> list[tuple[Matter, str]]:
    found: list[tuple[Matter, str]] = []
    for block in filter(lookup.shown, BLOCKS):
        found += (((block, False), text) for text in _false_of_tally(block, value, lookup, voice))
        if block != "anchors":
            found += (((block, True), text) for text in _false_of_language(block, value, lookup, voice))
    for block in [] if found else filterfalse(lookup.shown, BLOCKS):
        found.append(((block, False), f"most {voice.noun(block)}s {voice.says(block, value, plural=True)}"))
    voice.rng.shuffle(found)
    return found


def _insert(rationale: str, statement: str, rng: random.Random) -> Placed:
    """As a sentence of its own at any sentence break, or as a further clause of any sentence."""
    text = rationale.strip()
    ends = [match.start() for match in _SENTENCE_END.finditer(text)]
    places = [(at, False) for at in [0, *(end + 1 for end in ends)]] + [(at, True) for at in ends]
    if text and text[-1] not in ".!?":
        places.append((len(text), True))
    at, joined = rng.choice(places)
    if joined:
        before, after = text[:at] + rng.choice([", and ", "; "]), text[at:]
    else:
        statement = statement[0].upper() + statement[1:]
        before, after = (text[:at] + " ", "." + text[at:]) if at else ("", f". {text}".rstrip())
    return before + statement + after, len(before), len(before) + len(statement)


def plant(
    rationale: str, evidence: Evidence | None, answer: str | None, options: Sequence[str], seed: int | str
) -> Planted | None:
    """The rationale with one false statement in it; None if the evidence offers nothing to misstate."""
    if not evidence:
        return None
    lookup, rng = EvidenceLookup(evidence, options), random.Random(seed)
    claims = check(rationale, evidence, answer, options).claims
    for placed in chain(_altered(rationale, claims, lookup, rng), _added(rationale, claims, answer, lookup, rng)):
        if fact := _only_falsehood(placed, check(placed[0], evidence, answer, options).claims, claims):
            return Planted(*placed, fact)
    return None


def _altered(rationale: str, claims: Sequence[Claim], lookup: EvidenceLookup, rng: random.Random) -> Iterator[Placed]:
    """A changed count, name or distance comes before a changed value, which may clash with the answer."""
    lone = (
        sum(claim.kind != "conclusion" for claim in claims) < 2
    )  # flipping the only reason would argue against the answer
    found = [edit for edit in edits(rationale, claims, lookup) if not (edit.flips and lone)]
    rng.shuffle(found)
    for flips in (False, True):
        yield from (edit.applied(rationale) for edit in [edit for edit in found if edit.flips == flips][:_TRIES])


def _added(
    rationale: str, claims: Sequence[Claim], answer: str | None, lookup: EvidenceLookup, rng: random.Random
) -> Iterator[Placed]:
    """A statement on a matter that the rationale already speaks of is the last resort, as the two would clash."""
    voice, made = _Voice(rationale, lookup, rng), {(claim.block, claim.kind in _SINGLE) for claim in claims}
    values = sorted(lookup.options, key=lambda option: (option != answer, -lookup.tally(BLOCKS)[option]))[:3]
    candidates = [candidate for value in values for candidate in _falsehoods(value, lookup, voice)][:_TRIES]
    for _, statement in sorted(candidates, key=lambda candidate: candidate[0] in made):
        yield _insert(rationale, statement, rng)


def _only_falsehood(placed: Placed, after: Sequence[Claim], before: Sequence[Claim]) -> str | None:
    """The true fact, if the checker finds the statement false and nothing else has become so.

    A statement that is false by construction may have an innocent reading, as when two relatives are equally close.
    """
    _, start, end = placed
    false = [claim for claim in after if claim.status == "contradicted"]
    inside = [claim for claim in false if claim.start < end and claim.end > start]
    unharmed = len(false) - len(inside) <= sum(claim.status == "contradicted" for claim in before)
    return inside[0].fact if inside and unharmed else None
