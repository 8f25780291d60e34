"""Catch trials: a rationale with one number or name changed from the evidence's to one that the item has nowhere.

The wording stays the model's, so only the evidence gives the change away. Whatever would show without it is left alone:
a number or name that the rationale or question repeats, one that is hedged, and a change that the reading aids would
treat differently.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from annolect.evidence.aids import PartIndex, sentences_around
from annolect.evidence.base import Part, Planted
from annolect.evidence.facts import Facts
from annolect.evidence.names import GIVEN_NAMES, OTHER_NAMES
from annolect.evidence.terms import NUMBER, NUMBER_WORDS, terms_of
from annolect.sentences import sentence_ranges
from annolect.text import shorten

_MOST_TRIED = 60  # numbers and names, so that a very long rationale costs no more
_CHANGEABLE = re.compile(
    # Not a piece of a code, a time, a score or a date, in which few other values would be possible.
    rf"(?<![\w.,:/+#^])(?<![\w°][-–])(?P<number>{NUMBER})(?!(?:st|nd|rd|th|['’])?[.,:/+–-]?\d)"
    r"(?P<ordinal>(?:st|nd|rd|th)\b)?"
    rf"|(?<![\w-])(?P<word>{'|'.join(NUMBER_WORDS[3:13])})\b"
    r"|(?<![\w-])(?P<name>[A-Z][a-z]+)(?![\w-])"
)
_HEDGE = re.compile(
    r"(?:\b(?:about|above|almost|approximately|around|below|between|e\.g\.,?|exceed\w*|least|most|near\w*|over|roughly"
    r"|some|than|under|up to|within)|[<>≈~≤≥])\W{0,4}\Z",
    re.IGNORECASE,
)
_NUMBERING = re.compile(
    r"(?:^[\s#*>(-]*|\b(?:step|option|part|point|sentence|passage) )\Z", re.IGNORECASE | re.MULTILINE
)
_ARTICLE = re.compile(r"\ban? \Z", re.IGNORECASE)
_CAPITALISED = re.compile(r" [A-Z][^\W\d_]+")
_AFTER_NAME = re.compile(r"(?:(?<=[^\s.!?] )[A-Z]\w*|[A-Z]\w*(?:,| of)) \Z")
_NEXT_IN_SERIES = re.compile(r", -?\d{1,3}\b")
_SAID_WITH_AN = re.compile(r"[AEIOUe]|8|1[18](?:\d{3})*(?!\d)")
# A changed number stays within these where the true one is: months, hours, days, minutes, a match, per cent.
_BOUNDS = (12, 24, 28, 31, 60, 90, 100)
_CHANGES = (-0.25, -0.2, -0.15, -0.1, 0.1, 0.15, 0.2, 0.25)


class _Change(NamedTuple):
    start: int
    end: int
    source: list[str]  # the terms that the evidence must have in a row, for the words to have come from it
    others: list[str]  # what could stand in their place


def plant(facts: Facts, rationale: str, answer: str | None, seed: int) -> Planted | None:
    """The rationale with one false statement; None if nothing can be planted. The same seed gives the same one."""
    if facts.structured and (planted := facts.structured.plant(rationale, answer, seed)):
        return planted
    rng, index, sentences = random.Random(seed), PartIndex(facts.parts()), sentence_ranges(rationale)
    said = Counter(terms_of(" ".join([rationale, facts.question, answer or ""])))
    known = _known_terms(" ".join([facts.system, facts.prompt, facts.evidence_text(), *facts.options])) | said.keys()
    changes = [change for change in _changes(rationale) if said[change.source[0]] == 1]
    for start, end, source, others in rng.sample(changes, min(len(changes), _MOST_TRIED)):
        first, last = sentences_around(sentences, start, end)
        lit = index.ranked(rationale[first:last])
        origin = next((part for part in lit if _is_origin(part, source, rationale[first:last])), None)
        new = [other for other in others if known.isdisjoint(terms_of(other)[:1])]
        if not origin or not new:
            continue
        other = rng.choice(new)
        sentence = rationale[first:start] + other + rationale[end:last]
        # For the sentence, and for a mark on the change, the aid must light as many parts, with the truth among them.
        if all(
            len(now) == len(lit) and origin in now for now in (index.ranked(sentence), index.ranked(other, sentence))
        ):
            fact = f"The evidence has “{rationale[start:end]}”: {shorten(origin.text, 300)}"
            return Planted(rationale[:start] + other + rationale[end:], start, start + len(other), fact)
    return None


def _is_origin(part: Part, source: list[str], sentence: str) -> bool:
    """Whether the part has those terms in a row, and shares more than them with the sentence."""
    terms = terms_of(part.text)
    return f" {' '.join(source)} " in f" {' '.join(terms)} " and not (set(terms) - {*source}).isdisjoint(
        terms_of(sentence)
    )


def _known_terms(text: str) -> set[str]:
    """With each number also rounded, since 5.2 in the evidence supports a 5 in the rationale."""
    terms = set(terms_of(text))
    fractions = [Decimal(term) for term in terms if "." in term and len(term) < 20]
    rounded = (number.quantize(Decimal(unit), ROUND_HALF_UP) for number in fractions for unit in ("1", "0.1", "0.01"))
    return terms | set(terms_of(" ".join([*map(str, rounded), *(str(int(number)) for number in fractions)])))


def _changes(rationale: str) -> Iterator[_Change]:
    names = set(re.findall(r"[A-Z][a-z]+", rationale))
    for match in _CHANGEABLE.finditer(rationale):
        start, end = match.span()
        before, source = rationale[max(start - 20, 0) : start], terms_of(match["number"] or match[0])
        next_name = _CAPITALISED.match(rationale, end)
        if name := match["name"]:
            others = GIVEN_NAMES.get(name, []) if next_name else OTHER_NAMES.get(name, [])
            # Days and months go in an order, and "Osaka, Iraq" or "Sea of Nepal" is wrong on its face.
            if not next_name and (_AFTER_NAME.search(before) or len(names.intersection(others)) > 1):
                continue
            source += terms_of(next_name[0]) if next_name else []
        elif _HEDGE.search(before) or _NUMBERING.search(before) or _is_in_series(match, before):
            continue
        elif match["word"]:
            others = [word for word in NUMBER_WORDS[3:13] if abs(NUMBER_WORDS.index(word) - int(source[0])) <= 2]
        else:
            others = _other_numbers(match["number"], bool(match["ordinal"]))
        if _ARTICLE.search(before):
            others = [one for one in others if bool(_SAID_WITH_AN.match(one)) == bool(_SAID_WITH_AN.match(match[0]))]
        if others and source:
            yield _Change(start, end, source, others)


def _is_in_series(match: re.Match[str], before: str) -> bool:
    """As in "4, 5, 6", but not in "May 4, 2021"."""
    is_last = len(match[0]) < 4 and re.search(r"\d, -?\Z", before)
    return bool(is_last or _NEXT_IN_SERIES.match(match.string, match.end()))


def _other_numbers(written: str, is_ordinal: bool) -> list[str]:
    """Numbers of about that size, written in the same way: as round, and with as many digits."""
    if len(written) > 15 or not written.isascii() or re.match(r"0\d", written):
        return []
    number, decimals = Decimal(written.replace(",", "")), len(written.partition(".")[2])
    if not decimals and number < 2:
        return []  # "0" and "1" are often no amounts, and a noun after them would have to change too
    if re.fullmatch(r"1[5-9]\d\d|20\d\d", written) and number % 100:
        others = {number - years for years in (2, 3, 4, 5)}  # earlier, so that a past year stays past
    else:
        zeros = 0 if decimals else min(len(written.replace(",", "")) - len(str(number).rstrip("0")), number.adjusted())
        unit = Decimal(10) ** (zeros - decimals)
        steps = {round(number / unit * Decimal(change)) or (1 if change > 0 else -1) for change in _CHANGES}
        others = {number + unit * step for step in steps}
    most = next((bound for bound in _BOUNDS if number <= bound), None)
    least = 0 if decimals else 1
    fitting = sorted(one for one in others if least < one <= (most or one) and (one < 1) == (number < 1))
    texts = [f"{one:{',' if ',' in written else ''}.{decimals}f}" for one in fitting]
    return [text + (_ordinal_ending(text) if is_ordinal else "") for text in texts if len(text) == len(written)]


def _ordinal_ending(digits: str) -> str:
    return "th" if digits[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(digits[-1], "th")
