"""What an annotator is shown, on a page or by the API.

It is the facts and the person's own answer, never the item, so that gold cannot reach them by a slip.
"""

from typing import Any

from annotation.models import Kind, Label, Member, Review
from annotation.services.work.facts import facts_of
from annotation.services.work.keys import option_keys
from annotation.services.work.reviewing import rationale_shown
from annotation.services.work.rounds import label_progress


def barred(member: Member) -> bool:
    return member.excluded or member.needs_consent


def label_context(member: Member, label: Label) -> dict[str, Any]:
    assert label.position is not None
    item = label.item
    facts = facts_of(item)
    names = tuple(map(facts.name, facts.options))
    number, total = label_progress(member, label.position)
    practice = item.kind == Kind.PRACTICE
    feedback = {"gold": item.gold, "explanation": item.extra.get("explanation")} if practice and label.version else None
    return {
        "answer": _own(label, "value", "confidence"),
        "facts": facts,
        "options": list(zip(facts.options, names, option_keys(names, tuple(facts.options)), strict=True)),
        "number": number,
        "total": total,
        "practice": practice,
        "feedback": feedback,
    }


def review_context(member: Member, review: Review) -> dict[str, Any]:
    prediction = review.prediction
    facts = facts_of(prediction.item, prediction.run.configuration)
    rationale, verdict = rationale_shown(review), None
    if member.study.show_verdicts and facts.evidence:
        from typology.claims import check

        # Checked here, so that the verdict is of the text shown, whether or not `verify` has run.
        verdict = check(rationale, facts.evidence, prediction.value, facts.options)
    return {
        "answer": _own(review, "contradicts", "kinds", "spans"),
        "facts": facts,
        "said": {"value": prediction.value, "confidence": prediction.confidence, "rationale": rationale},
        "verdict": verdict,
        "number": review.position,
        "total": member.reviews_given,
    }


def _own(answer: Label | Review, *fields: str) -> dict[str, Any]:
    return {name: getattr(answer, name) for name in ("position", "state", "version", "comment", *fields)}
