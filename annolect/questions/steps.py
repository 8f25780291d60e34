"""A rationale's steps: those that its prediction brings, or else its lines or sentences."""

from collections.abc import Sequence
from typing import NamedTuple

from annolect.sentences import line_ranges, sentence_ranges

MOST_STEPS = 100
SPLITS = ("lines", "sentences")


class Step(NamedTuple):
    text: str
    start: int | None  # in the rationale; None if the prediction's steps are not part of it


def steps_of(rationale: str, given: Sequence[str] | None = None, split: str = "") -> list[Step]:
    """Without `split`, a rationale of several lines has a step per line, and any other a step per sentence.

    Past the limit, the last step holds all the rest.
    """
    if given:
        return _located(rationale, given)
    ranges = line_ranges(rationale)
    if split == "sentences" or (not split and len(ranges) < 2):
        ranges = sentence_ranges(rationale)
    if len(ranges) > MOST_STEPS:
        ranges[MOST_STEPS - 1 :] = [(ranges[MOST_STEPS - 1][0], ranges[-1][1])]
    return [Step(rationale[start:end], start) for start, end in ranges]


def _located(rationale: str, texts: Sequence[str]) -> list[Step]:
    steps, after = [], 0
    for text in texts:
        if (start := rationale.find(text, after)) < 0:
            return [Step(text, None) for text in texts]
        steps.append(Step(text, start))
        after = start + len(text)
    return steps


def are_whole(rationale: str, steps: Sequence[Step]) -> bool:
    """Whether the steps hold all the words of the rationale, so that a page need show only them."""
    located = all(step.start is not None for step in steps)
    return located and "".join(rationale.split()) == "".join("".join(step.text.split()) for step in steps)
