"""One-word changes to a rationale's own true claims. They keep its wording, so only the evidence gives them away."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from typology.claims.lexicon import NUMBERS
from typology.claims.lookup import EvidenceLookup
from typology.claims.results import Claim
from typology.claims.tokens import Token, tokenize

_MOST_CLAIMS = 10
_DISTANCE_FACTORS = (0.3, 0.5, 2, 3)
_OTHER_WORD = {"most": "all", "mostly": "all", "has": "lacks", "have": "lack", "lacks": "has", "lack": "have"}
_OTHER_WORD |= {"present": "absent", "absent": "present", "presence": "absence", "absence": "presence"}


class Edit(NamedTuple):
    claim: Claim
    start: int
    end: int
    text: str
    flips: bool = False  # it changes which value the claim supports

    def applied(self, rationale: str) -> tuple[str, int, int]:
        """The new rationale, and where the claim is in it."""
        text = self.text[0].upper() + self.text[1:] if rationale[self.start].isupper() else self.text
        grown = len(text) - (self.end - self.start)
        return rationale[: self.start] + text + rationale[self.end :], self.claim.start, self.claim.end + grown


def _figures(claim: Claim, token: Token, written: str) -> Iterator[Edit]:
    """Other counts and distances. A count of one is left alone, as the verb would have to change with it."""
    number = re.match(r"[\d,]+|\w+", written)
    unit, distance = token.tags.get("measure", ("", 0))
    count = token.tags["count"] if "count" in token.tags else token.tags.get("number", 1)
    if number and unit == "km":
        texts = [f"{round(distance * factor) or 1:,}" for factor in _DISTANCE_FACTORS]
    else:
        least = 3 if claim.kind == "unanimity" else 2  # nobody writes "all two"
        most = min(len(claim.rows) or int(count), len(NUMBERS) - 1)  # a claim on several blocks has no rows
        others = [other for other in range(least, most + 1) if count not in (1, other)]
        texts = [str(other) if written[0].isdigit() else NUMBERS[other] for other in others]
    yield from (Edit(claim, token.start, token.start + number.end(), text) for text in texts if number)


def _words(claim: Claim, token: Token, written: str, lookup: EvidenceLookup) -> Iterator[Edit]:
    place = claim, token.start, token.end
    if "name" in token.tags and claim.block:
        names = (row["name"] for row in lookup.shown(claim.block))
        yield from (Edit(*place, name) for name in names if name != token.tags["name"])
    elif "value" in token.tags:
        others = (option for option in lookup.options if option != token.tags["value"])
        texts = (option if written.isdigit() else lookup.label(option) for option in others)
        yield from (Edit(*place, text.lower() if written.islower() else text, flips=True) for text in texts)
    elif token.word in _OTHER_WORD:
        yield Edit(*place, _OTHER_WORD[token.word], flips="amount" not in token.tags)


def edits(rationale: str, claims: Sequence[Claim], lookup: EvidenceLookup) -> Iterator[Edit]:
    """Changes that may make a claim false; the caller confirms that one does."""
    true = [claim for claim in claims if claim.status == "supported" and claim.kind != "conclusion"][:_MOST_CLAIMS]
    tokens = tokenize(rationale, lookup)
    for claim in true:
        inside = [token for token in tokens if claim.start <= token.start and token.end <= claim.end]
        valued = any("value" in token.tags for token in inside)
        for token in [token for token in inside if token.tags.keys() & {"number", "count", "measure"}][:1]:
            yield from _figures(claim, token, rationale[token.start : token.end])
        for token in inside:
            if not (valued and "verb" in token.tags):  # nobody writes "lacks the value 1"
                yield from _words(claim, token, rationale[token.start : token.end], lookup)
