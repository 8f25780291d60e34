"""What an annotator is shown, on a page or by the API.

It is the facts and the person's own answer, never the item, so that gold cannot reach them by a slip.
"""

from typing import Any

from annolect.evidence import Facts, facts_of
from annolect.questions.base import Stage
from annolect.questions.steps import are_whole
from annotation.models import Item, Kind, Label, Member, Prediction, Review, State
from annotation.services.work.controls import controls_of
from annotation.services.work.numbering import label_progress, review_progress, review_within_item
from annotation.services.work.practice import practice_scored, right_needed
from annotation.services.work.subjects import (
    answers_in_words,
    expected_answers,
    rationale_shown,
    review_facts,
    review_steps,
    subject_of,
)
from inference.judge import Case, Output, checker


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
    return _screen(member, label, label.item, facts_of(label.item))


def review_screen(member: Member, review: Review) -> dict[str, Any]:
    prediction, study = review.prediction, member.study
    facts, rationale, verdict = review_facts(review), rationale_shown(review), None
    if study.show_verdicts and facts.record and not review.other:
        # Checked here, so that the verdict is of the text shown, whether or not `verify` has run.
        verdict = checker().judge(Case(facts, Output(rationale, prediction.value)), study.questionnaire).details
    steps = review_steps(study.questionnaire, review)
    return _screen(member, review, prediction.item, facts) | {
        "said": _said(prediction, rationale) | {"steps": [step.text for step in steps]},
        "other": _said(review.other, review.other.rationale) | {"steps": []} if review.other else None,
        "steps": steps,
        "steps_are_whole": bool(steps) and are_whole(rationale, steps),
        "verdict": verdict,
        "counts_items": review.labelled is False,
    }


def own_answer(member: Member, answer: Label | Review) -> dict[str, Any]:
    """The person's own label or review, with each question's answer under its field."""
    asked = member.study.questionnaire.of(_stage(answer))
    given = {question.field: answer.answers.get(question.key, question.blank) for question in asked}
    return {name: getattr(answer, name) for name in ("position", "state", "version", "comment")} | {"answers": given}


def _stage(answer: Label | Review) -> Stage:
    return "label" if isinstance(answer, Label) else "review"


def _said(prediction: Prediction, rationale: str) -> dict[str, Any]:
    return {"value": prediction.value, "confidence": prediction.confidence, "rationale": rationale}


def _screen(member: Member, answer: Label | Review, item: Item, facts: Facts) -> dict[str, Any]:
    study, questions = member.study, member.study.questionnaire
    subject = subject_of(questions, answer)
    asked = questions.asked(_stage(answer), subject)
    practice = item.kind == Kind.PRACTICE
    scored = practice_scored(study) if practice and study.pass_mark else 0
    return {
        "answer": own_answer(member, answer),
        "facts": facts,
        "questions": asked,
        "questions_version": questions.digest,
        "controls": controls_of(
            questions, asked, subject, {} if answer.state == State.SKIPPED else answer.answers, facts.name
        ),
        "practice": practice,
        "pass_mark": (right_needed(study, scored), scored) if scored else None,
        "second_try": practice and answer.state == State.OPEN and answer.version > 0,
        "feedback": _feedback(member, answer, item, facts) if practice and answer.state == State.DONE else None,
    }


def _feedback(member: Member, answer: Label | Review, item: Item, facts: Facts) -> dict[str, Any]:
    """Practice items alone show their answer."""
    questions = member.study.questionnaire
    expected = expected_answers(questions, answer)
    right_words, own_words = (answers_in_words(questions, answer, facts, some) for some in (expected, answer.answers))
    marked = [
        {
            "text": questions.by_key[key].text,
            "right": questions.matches(key, answer.answers.get(key), wanted),
            "expected": right_words.get(key, "nothing"),
            "given": own_words.get(key, "nothing"),
        }
        for key, wanted in expected.items()
    ]
    own = answer.prediction.extra.get("explanation") if isinstance(answer, Review) else None
    gold = item.gold if isinstance(answer, Label) else None
    return {"gold": gold, "expected": expected, "marked": marked, "explanation": own or item.extra.get("explanation")}
