"""Reading aids: the parts of the evidence that a stretch of a rationale is most likely about.

They carry no verdict. A stretch gets its few best parts however well they match, with no score. They know nothing of
catch trials either: give them the rationale as it is shown.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

from annolect.evidence.base import Part
from annolect.evidence.facts import Facts
from annolect.evidence.terms import terms_of
from annolect.sentences import Range, sentence_ranges

MOST = 3
# Okapi BM25 (Robertson and Zaragoza 2009): how soon repeats of a term stop counting, and how much a part's length does.
SATURATION, LENGTH = 0.6, 0.5
CONTEXT = 0.2  # the weight of the rest of a marked stretch's sentence, beside 1 for its own words


class Aid(NamedTuple):
    start: int
    end: int
    citations: list[str]  # the likeliest first


def reading_aids(
    facts: Facts, rationale: str, stretches: Sequence[Range] | None = None, answer: str | None = None
) -> list[Aid]:
    """For each of the stretches, or else for each sentence. `answer` is the prediction's value, if it has one."""
    index, sentences = PartIndex(facts.parts()), sentence_ranges(rationale)
    claims = facts.structured_shown.claims_about(rationale, answer) if facts.structured_shown else []
    aids = []
    for start, end in sentences if stretches is None else stretches:
        first, last = sentences_around(sentences, start, end)
        claimed = _claimed(claims, start, end) or _claimed(claims, first, last)
        ranked = claimed or [part.citation for part in index.ranked(rationale[start:end], rationale[first:last])]
        aids.append(Aid(start, end, ranked))
    return aids


def _claimed(claims: Sequence[tuple[Range, list[str]]], start: int, end: int) -> list[str]:
    overlapping = (citations for (first, last), citations in claims if first < end and start < last)
    return list(dict.fromkeys(citation for citations in overlapping for citation in citations))


def sentences_around(sentences: Sequence[Range], start: int, end: int) -> Range:
    """The stretch, widened to whole sentences."""
    first = bisect_right(sentences, start, key=lambda sentence: sentence[1])
    last = bisect_left(sentences, end, key=lambda sentence: sentence[0]) - 1
    return (min(start, sentences[first][0]), max(end, sentences[last][1])) if first <= last else (start, end)


class PartIndex:
    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = parts
        self.terms = [terms_of(part.text) for part in parts]
        self._holders: defaultdict[str, list[int]] = defaultdict(list)  # a part's index, once for each time it has it
        for index, terms in enumerate(self.terms):
            for term in terms:
                self._holders[term].append(index)
        mean = sum(map(len, self.terms)) / (len(parts) or 1) or 1
        self._damping = [SATURATION * (1 - LENGTH + LENGTH * len(terms) / mean) for terms in self.terms]

    def ranked(self, words: str, context: str = "") -> list[Part]:
        """The parts that best match the words, among those that share any term with them or their context."""
        weights = dict.fromkeys(terms_of(context), CONTEXT) | dict.fromkeys(terms_of(words), 1.0)
        scores: defaultdict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            counts = Counter(self._holders.get(term, ()))
            rarity = math.log(1 + (len(self.parts) - len(counts) + 0.5) / (len(counts) + 0.5))
            for index, count in counts.items():
                scores[index] += weight * rarity * count / (count + self._damping[index])
        return [self.parts[index] for index in nlargest(MOST, sorted(scores), key=scores.__getitem__)]
