"""The annotator's screens as staff preview them: on real items, holding nothing and storing nothing."""

from collections.abc import Container
from typing import Any

from annotation.models import Batch, Item, Kind, Label, Member, Prediction, Review, Role, Run, Study
from annotation.services.work.capacity import NOTHING_TO_SHOW
from annotation.services.work.review_needs import REVIEWABLE, review_needs
from annotation.services.work.screens import label_screen, review_screen

MOST_PREVIEWED = 100
_EXAMPLE_TEXT = "A made-up example. The ferry leaves at 9:30 and takes 50 minutes. The museum opens at 10:00."
_EXAMPLE_OUTPUTS = [
    ("yes", "The ferry leaves at 9:30.\nIt takes 50 minutes, so it arrives at 10:20.\nThe museum has opened by then."),
    ("no", "The ferry leaves at 9:30.\nIt takes 15 minutes, so it arrives at 9:45.\nThe museum is still closed."),
]


def takes_part(member: Member) -> bool:
    """Staff are given no work on the pages until they ask for some."""
    return member.role == Role.ANNOTATOR or member.position > 0


def label_preview(member: Member, number: int) -> dict[str, Any] | None:
    """The screen of that item, counting from 1; None where the study has none."""
    items = member.study.items.filter(~NOTHING_TO_SHOW, kind=Kind.REGULAR).exclude(batch__state__in=Batch.HIDDEN)
    ids = list(items.order_by("pk").values_list("pk", flat=True)[:MOST_PREVIEWED])
    if not ids or not member.study.questionnaire.label:
        return None
    number = (number - 1) % len(ids) + 1
    label = Label(item=items.get(pk=ids[number - 1]), position=number)
    return label_screen(member, label) | {"number": number, "total": len(ids)}


def review_preview(member: Member, number: int, sizes: Container[int] = (1, 2)) -> dict[str, Any] | None:
    """`sizes` allows reviews of one output, of a pair, or both."""
    if not (previewed := previewed_review(member.study, number, sizes)):
        return None
    review, total = previewed
    return review_screen(member, review) | {"number": review.position, "total": total}


def previewed_review(study: Study, number: int, sizes: Container[int] = (1, 2)) -> tuple[Review, int] | None:
    """That review, which is not stored, and how many can be previewed."""
    reviewable = REVIEWABLE.filter(run__study=study, run__for_review=True)
    items = sorted(set(reviewable.order_by("run", "item").values_list("item", flat=True)[:MOST_PREVIEWED]))
    chosen = [
        outputs
        for _, need in sorted(review_needs(study, items).items())
        for outputs in need.chosen
        if len(outputs) in sizes
    ]
    if not (chosen := chosen[:MOST_PREVIEWED]):
        return None
    number = (number - 1) % len(chosen) + 1
    left, *right = Prediction.objects.filter(pk__in=chosen[number - 1]).order_by("pk")
    return Review(prediction=left, other=right[0] if right else None, position=number), len(chosen)


def draft_preview(member: Member, screen: str) -> dict[str, Any]:
    """The `label`, `review` or `pair` screen, for questions that are being edited.

    It shows the study's own first item where it can. It never shows a real output to someone who is still blind.
    """
    question = "Is the museum open when the ferry arrives?"
    item = Item(prompt=_EXAMPLE_TEXT, question=question, options=["no", "yes"])
    if screen == "label":
        return label_preview(member, 1) or label_screen(member, Label(item=item, position=1))
    size = 2 if screen == "pair" else 1
    if not member.blind and (real := review_preview(member, 1, [size])):
        return real
    left, right = (
        Prediction(
            pk=number, item=item, run=Run(), value=value if member.study.questionnaire.main else None, rationale=text
        )
        for number, (value, text) in enumerate(_EXAMPLE_OUTPUTS, 1)
    )
    return review_screen(member, Review(prediction=left, other=right if size == 2 else None, position=1))
