"""What an annotator is shown, on a page or by the API.

It is the facts and the person's own answer, never the item, so that gold cannot reach them by a slip.
"""

from typing import Any

from annolect.evidence import facts_of
from annotation.models import Kind, Label, Member, Review, State
from annotation.services.work.keys import option_keys
from annotation.services.work.numbering import label_progress, review_progress, review_within_item
from annotation.services.work.practice import practice_scored, right_needed
from annotation.services.work.reviewing import rationale_shown


def barred(member: Member) -> bool:
    return member.excluded or member.needs_consent


def label_context(member: Member, label: Label) -> dict[str, Any]:
    """The screen of one of the person's own labels, with their progress."""
    assert label.position is not None
    number, total = label_progress(member, label.position)
    return label_screen(member, label) | {"number": number, "total": total}


def review_context(member: Member, review: Review) -> dict[str, Any]:
    number, total = review_progress(member, review)
    within_item = review_within_item(member, review)
    return review_screen(member, review) | {"number": number, "total": total, "within_item": within_item}


def label_screen(member: Member, label: Label) -> dict[str, Any]:
    item = label.item
    facts = facts_of(item)
    names = tuple(map(facts.name, facts.options))
    practice = item.kind == Kind.PRACTICE
    answered = practice and label.state == State.DONE
    scored = practice_scored(member.study) if practice and member.study.pass_mark else 0
    return {
        "answer": _own(label, "value", "confidence"),
        "facts": facts,
        "options": list(zip(facts.options, names, option_keys(names, tuple(facts.options)), strict=True)),
        "practice": practice,
        "pass_mark": (right_needed(member.study, scored), scored) if scored else None,
        "second_try": practice and not answered and label.version > 0,
        "feedback": {"gold": item.gold, "explanation": item.extra.get("explanation")} if answered else None,
    }


def review_screen(member: Member, review: Review) -> dict[str, Any]:
    prediction = review.prediction
    facts = facts_of(prediction.item, prediction.run.configuration)
    rationale, verdict = rationale_shown(review), None
    if member.study.show_verdicts and facts.record:
        from typology.claims import check

        # Checked here, so that the verdict is of the text shown, whether or not `verify` has run.
        verdict = check(rationale, facts.record, prediction.value, facts.options)
    return {
        "answer": _own(review, "contradicts", "kinds", "spans"),
        "facts": facts,
        "said": {"value": prediction.value, "confidence": prediction.confidence, "rationale": rationale},
        "verdict": verdict,
        "taken_over": review.labelled is False,
    }


def _own(answer: Label | Review, *fields: str) -> dict[str, Any]:
    return {name: getattr(answer, name) for name in ("position", "state", "version", "comment", *fields)}
