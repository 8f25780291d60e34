"""Scoring practice items and attention checks against their expected answers."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import Q

from annotation.models import Batch, Kind, Label, Member, Review, State, Study
from annotation.services.work.review_needs import review_needs
from annotation.services.work.subjects import expected_answers


def right_needed(study: Study, scored: int) -> int:
    """How many of that many practice answers must be right. Shares count as whole percents, so 2 of 3 meets 0.67."""
    mark = round(study.pass_mark, 2)
    return next(right for right in range(scored + 1) if not scored or round(right / scored, 2) >= mark)


def practice_scored(study: Study) -> int:
    """How many practice labels or reviews a newcomer is scored on."""
    batches = study.batches.filter(kind=Kind.PRACTICE, state=Batch.State.OPEN)
    items = study.items.filter(batch__in=list(batches))
    if study.questionnaire.label:
        return items.filter(gold__isnull=False).count() if study.questionnaire.main else 0
    tested = items.filter(predictions__expected__isnull=False).values_list("pk", flat=True)
    return sum(len(need.chosen) for need in review_needs(study, list(tested)).values())


def tests_marked(study: Study, only: Member | None = None) -> Iterator[tuple[int, str, bool]]:
    """For each answer to a practice item or a check: the person, the item's kind, and whether it was right.

    Skipping a check does not pass it.
    """
    questions, batches = study.questionnaire, list(study.batches.exclude(kind=Kind.REGULAR))
    met = Q(state__in=(State.DONE, State.SKIPPED)) & (Q(member=only) if only else Q())
    labels = Label.objects.filter(met, item__batch__in=batches).select_related("item")
    reviews = Review.objects.filter(met, prediction__item__batch__in=batches).select_related(
        "prediction__item", "other"
    )
    unread = ("evidence", "prompt")
    given: list[Label | Review] = [
        *labels.defer(*(f"item__{name}" for name in unread)),
        *reviews.defer(*(f"prediction__item__{name}" for name in unread)),
    ]
    for answer in given:
        if expected := expected_answers(questions, answer):
            yield answer.member_id, item_kind(answer), questions.all_match(answer.answers, expected)


def item_kind(answer: Label | Review) -> str:
    return (answer.item if isinstance(answer, Label) else answer.prediction.item).kind


def practice_passed(member: Member) -> bool:
    marks = [right for _, kind, right in tests_marked(member.study, member) if kind == Kind.PRACTICE]
    return sum(marks) >= right_needed(member.study, len(marks))


def earns_second_try(member: Member, answer: Label | Review, given: Mapping[str, Any], version: int | None) -> bool:
    """Prolific's rules give a participant two tries at any check of comprehension that can end their part."""
    is_first = (answer.version if version is None else version) == 0
    if not (is_first and member.external and member.study.pass_mark and item_kind(answer) == Kind.PRACTICE):
        return False
    questions = member.study.questionnaire
    return not questions.all_match(given, expected_answers(questions, answer))
