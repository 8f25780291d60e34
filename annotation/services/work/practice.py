"""Scoring a person's practice against the study's pass mark."""

from django.db.models import Count, F, Q

from annotation.models import Kind, Member, Study


def right_needed(study: Study, scored: int) -> int:
    """How many of that many practice items must be right. Shares count as whole percents, so 2 of 3 meets 0.67."""
    return next(
        right for right in range(scored + 1) if not scored or round(right / scored, 2) >= round(study.pass_mark, 2)
    )


def practice_scored(study: Study) -> int:
    """How many practice items a newcomer is scored on."""
    return study.items.filter(kind=Kind.PRACTICE, batch__state="open", gold__isnull=False).count()


def practice_passed(member: Member) -> bool:
    scored = member.labels.filter(item__kind=Kind.PRACTICE, item__gold__isnull=False)
    counts = scored.aggregate(scored=Count("pk"), right=Count("pk", filter=Q(value=F("item__gold"))))
    return counts["right"] >= right_needed(member.study, counts["scored"])


def gets_second_try(member: Member) -> bool:
    """Prolific's rules give a participant two tries at any check of comprehension that can end their part."""
    return bool(member.external and member.study.pass_mark)
