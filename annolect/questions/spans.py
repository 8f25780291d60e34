"""Marked stretches of the rationale, in code points.

A mark is stored as `{"start", "end", "kind", "cites"}`, without the keys that it does not have. One that has neither
a kind nor citations is the pair `[start, end]`.
"""

import re
from typing import Any, NamedTuple

from annolect.questions.base import Question, Ratings, Subject, as_list, option_named
from annolect.text import quoted, shorten

MOST_MARKS, MOST_CITATIONS = 100, 20
_EXAMPLE = '[{"start": 0, "end": 4, "kind": "..."}]'
_CITATION = re.compile(r"(?:prompt|\d{1,3}):[^\0]{0,1000}")


class Mark(NamedTuple):
    start: int
    end: int
    kind: str = ""
    cites: tuple[str, ...] = ()  # parts of the evidence, as BLOCK:LOCATOR

    def stored(self) -> list[int] | dict[str, Any]:
        more = {name: value for name, value in (("kind", self.kind), ("cites", list(self.cites))) if value}
        return {"start": self.start, "end": self.end, **more} if more else [self.start, self.end]


def marks_of(answer: Any) -> list[Mark]:
    """From a stored answer."""
    return [
        Mark(*mark)
        if isinstance(mark, list)
        else Mark(mark["start"], mark["end"], mark.get("kind", ""), tuple(mark.get("cites", ())))
        for mark in answer or ()
    ]


class Spans(Question):
    type, title, cell_type = "spans", "Marked words", list
    settings = ("options", "hints", "harmless", "cites")
    stages, pers = ("review",), ("output",)
    is_list, can_be_condition = True, False

    def finds_fault(self, answer: Any) -> bool | None:
        return None if answer is None else any(mark.kind not in self.harmless for mark in marks_of(answer))

    def clean(self, value: Any, subject: Subject) -> list[Any]:
        if len(given := as_list(value, _EXAMPLE)) > MOST_MARKS:
            raise ValueError(f"has {len(given):,} marks, and the limit is {MOST_MARKS}.")
        return [mark.stored() for mark in sorted({self._mark(one, subject) for one in given})]

    def _mark(self, given: Any, subject: Subject) -> Mark:
        if isinstance(given, list) and len(given) == 2:
            given = {"start": given[0], "end": given[1]}
        if not isinstance(given, dict) or not all(_is_offset(given.get(end)) for end in ("start", "end")):
            raise ValueError(f"each mark needs a start and an end, as whole numbers from 0. One is {quoted(given)}.")
        start, end = int(given["start"]), int(given["end"])
        if start >= end:
            raise ValueError(f"the span [{start}, {end}] must start before it ends.")
        if end > len(subject.rationale):
            length = len(subject.rationale)
            raise ValueError(f"the span [{start}, {end}] ends beyond the rationale, which has {length:,} characters.")
        if isinstance(words := given.get("text"), str) and words.split() != subject.rationale[start:end].split():
            found = quoted(subject.rationale[start:end])
            raise ValueError(f"the span [{start}, {end}] is {found} in the rationale, not {quoted(words)}.")
        return Mark(start, end, self._kind(given.get("kind")), _citations(given.get("cites"), subject))

    def _kind(self, kind: Any) -> str:
        if self.options and kind in (None, ""):
            raise ValueError(f"each mark needs a kind, as in {_EXAMPLE}.")
        if not self.options and kind not in (None, ""):
            raise ValueError(f"a mark has the kind {quoted(kind)}, but the question has no options.")
        return option_named(kind, self.options) if self.options else ""

    def matches(self, answer: Any, expected: Any) -> bool:
        """Each expected mark is touched by one of its kind. Where none is expected, none was made."""
        made, wanted = marks_of(answer), marks_of(expected)
        found = (any(m.kind == w.kind and m.start < w.end and w.start < m.end for m in made) for w in wanted)
        return all(found) if wanted else not made

    def in_words(self, answer: Any, subject: Subject) -> str:
        def one(mark: Mark) -> str:
            words = f"“{shorten(subject.rationale[mark.start : mark.end], 80)}”"
            return f"{words} ({mark.kind})" if mark.kind else words

        return "; ".join(map(one, marks_of(answer))) or "Nothing marked"

    def ratings(self, answer: Any) -> Ratings:
        """Whether there is a mark of each kind; without kinds, whether there is any."""
        kinds = {mark.kind for mark in marks_of(answer)}
        return {str(kind): float(kind in kinds) for kind in self.options} or {"yes": float(bool(kinds))}

    def json_schema(self, subject: Subject) -> dict[str, Any]:
        """A model cannot count characters, so it quotes."""
        mark = {"quote": {"type": "string"}} | ({"kind": super().json_schema(subject)} if self.options else {})
        entry = {"type": "object", "properties": mark, "required": list(mark), "additionalProperties": False}
        return {"type": "array", "items": entry}

    def from_judge(self, value: Any, subject: Subject) -> list[Any]:
        marks: list[dict[str, Any]] = []
        for given in as_list(value, '[{"quote": "..."}]'):
            given = given if isinstance(given, dict) else {"quote": given}
            places = [
                {"start": a, "end": b, "kind": given.get("kind")} for a, b in _places(given.get("quote"), subject)
            ]
            # Words that are quoted twice mean their next occurrence.
            marks.append(next((place for place in places if place not in marks), places[0]))
        return self.clean(marks, subject)


def _is_offset(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 2**31 and value == int(value)


def _citations(given: Any, subject: Subject) -> tuple[str, ...]:
    """A stretch of a text block may also be given as `{"block", "start", "end"}`, where `block` is 0 if left out."""
    citations = []
    for one in given if isinstance(given, list) else [] if given is None else [given]:
        if isinstance(one, dict) and _is_offset(one.get("start")) and _is_offset(one.get("end")):
            one = f"{one.get('block', 0)}:{int(one['start'])}-{int(one['end'])}"
        if not isinstance(one, str) or not _CITATION.fullmatch(one):
            raise ValueError(f'{quoted(one)} is not a citation such as "0:120-180".')
        if subject.can_cite and not subject.can_cite(one):
            raise ValueError(f"the evidence has no part {quoted(one)}.")
        citations.append(one)
    if len(citations) > MOST_CITATIONS:
        raise ValueError(f"a mark points at {len(citations)} parts, and the limit is {MOST_CITATIONS}.")
    return tuple(dict.fromkeys(citations))


def _places(quote: Any, subject: Subject) -> list[tuple[int, int]]:
    """Where the words stand: as whole words if they ever do, and in another letter case only if not as quoted."""
    if isinstance(quote, str) and (words := r"\s+".join(map(re.escape, quote.split()))):
        for pattern in (rf"(?<!\w){words}(?!\w)", words, f"(?i){words}"):
            if found := [match.span() for match in re.finditer(pattern, subject.rationale)]:
                return found
    raise ValueError(f"the quotation {quoted(quote)} is not in the text.")
