"""The reading aids of a review. They are made from the text as it is shown, so they know nothing of catch trials."""

from typing import TypedDict

from annolect.errors import UserError
from annolect.evidence import reading_aids
from annotation.models import Review, Study
from annotation.services.work.subjects import rationale_shown, review_facts


class ReadingAid(TypedDict):
    other: bool  # whether the stretch is in the second output of a pair
    start: int
    end: int
    citations: list[str]  # the likeliest first


def review_aids(study: Study, review: Review, start: int | None = None, end: int | None = None) -> list[ReadingAid]:
    """For that stretch of the rationale, or else for each sentence of the review's outputs. Empty if aids are off."""
    if not study.reading_aids:
        return []
    rationale = rationale_shown(review)
    outputs = [(False, rationale, review.prediction.value)]
    if start is None and end is None:
        stretches = None
        if review.other:
            outputs.append((True, review.other.rationale, review.other.value))
    elif start is not None and end is not None and 0 <= start < end <= len(rationale):
        stretches = [(start, end)]
    else:
        raise UserError(f"Give a start and a later end, within the rationale's {len(rationale):,} characters.")
    facts = review_facts(review)
    return [
        ReadingAid(other=other, start=aid.start, end=aid.end, citations=aid.citations)
        for other, text, value in outputs
        for aid in reading_aids(facts, text, stretches, value)
    ]
