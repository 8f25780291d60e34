"""The annotator's screens as staff preview them: on real items, holding nothing and storing nothing."""

from typing import Any

from annotation.models import Batch, Kind, Label, Member, Review, Role
from annotation.services.work.capacity import NOTHING_TO_SHOW
from annotation.services.work.review_needs import REVIEWABLE
from annotation.services.work.screens import label_screen, review_screen

MOST_PREVIEWED = 100


def takes_part(member: Member) -> bool:
    """Staff are given no work on the pages until they ask for some."""
    return member.role == Role.ANNOTATOR or member.position > 0


def label_preview(member: Member, number: int) -> dict[str, Any] | None:
    """The screen of that item, counting from 1; None where the study has none."""
    items = member.study.items.filter(~NOTHING_TO_SHOW, kind=Kind.REGULAR).exclude(batch__state__in=Batch.HIDDEN)
    ids = list(items.order_by("pk").values_list("pk", flat=True)[:MOST_PREVIEWED])
    if not ids:
        return None
    number = (number - 1) % len(ids) + 1
    label = Label(item=items.get(pk=ids[number - 1]), position=number)
    return label_screen(member, label) | {"number": number, "total": len(ids)}


def review_preview(member: Member, number: int) -> dict[str, Any] | None:
    predictions = REVIEWABLE.filter(run__study=member.study).exclude(item__batch__state__in=Batch.HIDDEN)
    ids = list(predictions.order_by("run", "item").values_list("pk", flat=True)[:MOST_PREVIEWED])
    if not ids:
        return None
    number = (number - 1) % len(ids) + 1
    review = Review(prediction=predictions.get(pk=ids[number - 1]), position=number)
    return review_screen(member, review) | {"number": number, "total": len(ids)}
