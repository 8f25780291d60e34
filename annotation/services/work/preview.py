"""The annotator's screens as staff preview them: on real items, holding nothing and storing nothing."""

from typing import Any

from annotation.models import Batch, Kind, Label, Member, Prediction, Review, Role
from annotation.services.work.capacity import NOTHING_TO_SHOW
from annotation.services.work.review_needs import REVIEWABLE, review_needs
from annotation.services.work.screens import label_screen, review_screen

MOST_PREVIEWED = 100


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


def review_preview(member: Member, number: int) -> dict[str, Any] | None:
    study = member.study
    reviewable = REVIEWABLE.filter(run__study=study, run__for_review=True)
    items = sorted(set(reviewable.order_by("run", "item").values_list("item", flat=True)[:MOST_PREVIEWED]))
    chosen = [outputs for _, need in sorted(review_needs(study, items).items()) for outputs in need.chosen]
    if not (chosen := chosen[:MOST_PREVIEWED]):
        return None
    number = (number - 1) % len(chosen) + 1
    left, *right = Prediction.objects.filter(pk__in=chosen[number - 1]).order_by("pk")
    review = Review(prediction=left, other=right[0] if right else None, position=number)
    return review_screen(member, review) | {"number": number, "total": len(chosen)}
