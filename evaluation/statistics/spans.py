"""How far raters mark the same characters: precision, recall and F1.

A character is marked by a review or it is not, however many of the review's spans cover it. The work is a sweep over
the spans' ends, so it depends neither on the length of the texts nor on the number of pairs of raters.
"""

from dataclasses import dataclass, replace

import numpy as np

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bootstrap, Floats, Ints, estimate, prior_weights, renumber


@dataclass(frozen=True)
class Marks:
    """Some reviews and their spans. A review that marks nothing is among them, as it says that nothing is wrong."""

    rationale: Ints  # per review
    review: Ints  # per span, like the rest
    start: Ints
    end: Ints  # the first character after the span
    kind: Ints

    def of_kind(self, kind: int) -> "Marks":
        """The same reviews, with only their spans of one kind."""
        rows = self.kind == kind
        return Marks(self.rationale, self.review[rows], self.start[rows], self.end[rows], self.kind[rows])

    def without_kinds(self) -> "Marks":
        return replace(self, kind=np.zeros_like(self.kind))


@dataclass(frozen=True)
class SpanScores:
    """Each n is the number of rationales that were compared."""

    precision: Estimate
    recall: Estimate
    f1: Estimate


def span_scores(reference: Marks, other: Marks, item: Ints, *, kinds: bool = True) -> SpanScores:
    """`other` against `reference`, on the rationales that both reviewed. `item` has an entry per rationale.

    Characters are summed over rationales. Where a side has several reviews of one, the mean over its pairs counts. With
    `kinds`, a character matches only if both gave it the same kind.
    """
    sides = [reference, other] if kinds else [reference.without_kinds(), other.without_kinds()]
    theirs, ours = (np.bincount(side.rationale, minlength=len(item)) for side in sides)
    rationale, length, (a, b) = _coverage(sides)
    rows = (theirs > 0) & (ours > 0)
    if not rows.any():
        return SpanScores(*[Estimate.undefined("no rationale in common")] * 3)
    shared, true, said = (
        np.bincount(rationale, length * times, len(item))[rows] / reviews[rows]
        for times, reviews in ((a * b, theirs * ours), (a, theirs), (b, ours))
    )
    item = item[rows]
    return SpanScores(
        _ratio(shared, said, item, "the rater marked nothing"),
        _ratio(shared, true, item, "the reference marks nothing"),
        _ratio(shared, (true + said) / 2, item, "nobody marked anything"),
    )


def span_agreement(marks: Marks, item: Ints, *, kinds: bool = True) -> Estimate:
    """The F1 between two reviews of the same rationale, which is also their precision and their recall."""
    reviews = np.bincount(marks.rationale, minlength=len(item))
    rationale, length, (depth,) = _coverage([marks if kinds else marks.without_kinds()])
    rows = reviews > 1
    if not rows.any():
        return Estimate.undefined("no rationale has two reviews")
    shared, marked = (np.bincount(rationale, length * times, len(item))[rows] for times in (depth * (depth - 1), depth))
    pairs = (reviews * (reviews - 1))[rows]
    return _ratio(shared / pairs, marked / reviews[rows], item[rows], "nobody marked anything")


def _sweep(text: Ints, start: Ints, end: Ints, weights: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Cuts texts at the spans' ends. Per piece: its text, start and end, and each row of `weights` summed over it."""
    texts, at = np.concatenate([text, text]), np.concatenate([start, end])
    order = np.argsort(texts * (at.max(initial=0) + 1) + at, kind="stable")
    depth = np.cumsum(np.hstack([weights, -weights])[:, order], axis=1)[:, :-1]
    texts, at = texts[order], at[order]
    keep = depth.any(axis=0) & (at[1:] > at[:-1])
    return texts[:-1][keep], at[:-1][keep], at[1:][keep], depth[:, keep]


def _coverage(sides: list[Marks]) -> tuple[Ints, Ints, Ints]:
    """Per marked piece of a rationale and kind: the rationale, its length, and each side's reviews that mark it."""
    kinds, pieces = 1 + max(int(side.kind.max(initial=0)) for side in sides), []
    for number, side in enumerate(sides):
        # A first sweep within each review and kind merges the spans that overlap.
        own, start, end, _ = _sweep(side.review * kinds + side.kind, side.start, side.end, np.ones_like(side.end)[None])
        pieces.append([side.rationale[own // kinds] * kinds + own % kinds, start, end, np.full(len(own), number)])
    text, start, end, side_of = np.hstack(pieces)
    text, start, end, depth = _sweep(text, start, end, (side_of == np.arange(len(sides))[:, None]).astype(np.int64))
    return text // kinds, end - start, depth


def _ratio(shared: Floats, marked: Floats, item: Ints, empty: str) -> Estimate:
    if not marked.any():
        return Estimate.undefined(empty, len(item))
    unit, items = renumber(item)
    top, bottom = Bootstrap(items).sums(shared, marked, item=unit)
    # The prior's two half items are as long as the marks of an average item that has any.
    good, bad = (weight * bottom[0] / np.count_nonzero(np.bincount(unit, marked)) for weight in prior_weights())
    return estimate((top + good) / (bottom + good + bad), len(item))
