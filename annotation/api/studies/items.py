"""Items as staff see them, with all that was said about them; and adjudication."""

from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.api.framework.inputs import inputs, text
from annotation.api.framework.operations import Call, operation
from annotation.api.framework.paging import page_fields, page_of, page_until
from annotation.api.framework.shapes import shape, shape_with_answers, via
from annotation.forms.studies.browsing import FiltersForm
from annotation.models import Item, Kind, Role, State
from annotation.models.judges import with_verdicts
from annotation.models.people import Adjudication
from annotation.services.runs.opinions import item_reviewed
from annotation.services.studies import browsing
from annotation.services.studies.adjudication import adjudication_clear, item_adjudicate

_ANSWER = {"state": State, "comment": str, "seconds": float | None, "saved": datetime | None, "version": int}

Listed = shape(
    "Item",
    number=via("pk", int),
    id=via("key", str),
    batch=via("batch_id", int),
    kind=Kind,
    question=str,
    system=str,
    prompt=str,
    evidence=serializers.JSONField(help_text="A list of blocks, one typology record, or null."),
    options=list[str],
    gold=str | None,
    adjudicated=via("adjudication.value", str | None),
    meta=dict,
    extra=dict,
)
Label = shape_with_answers("Label", rater=via("member.pseudonym", str), blind=bool, **_ANSWER)
Review = shape_with_answers(
    "Review",
    run=via("prediction.run.name", str),
    other=via("other.run.name", str | None),
    rater=via("member.pseudonym", str),
    planted=str,
    **_ANSWER,
)
Judgement = shape(
    "Judgement",
    item=via("prediction.item.key", str),
    run=via("prediction.run.name", str),
    other=via("other.run.name", str | None),
    judge=via("judge.name", str),
    status=str,
    answers=serializers.DictField(help_text="By key. In a preference, `run` is `left` and `other` is `right`."),
    scores=dict[str, float],
    flipped=list[str],
    reason=str,
    error=str,
)
Prediction = shape(
    "Prediction",
    item=via("item.key", str),
    run=via("run.name", str),
    value=str | None,
    confidence=str,
    probability=float | None,
    rationale=str,
    steps=list[str] | None,
    status=str,
    error=str,
    verdict=str,
    claims=list[dict] | None,
    judge_contradicts=bool | None,
)
Settled = shape("Adjudication", value=str, comment=str, saved=datetime)
Whole = shape(
    "ItemAnswers",
    item=Listed,
    labels=Label(many=True),
    predictions=Prediction(many=True),
    reviews=Review(many=True),
    judgements=Judgement(many=True),
)

Filters = inputs(
    "Filters",
    FiltersForm,
    id=text(help_text="Your own id for one item. No other filter applies with it."),
    batch=serializers.IntegerField(required=False, min_value=1),
    field=text(max_length=255, help_text="A field of `meta`, which must have `value`."),
    value=text(max_length=255),
    after=serializers.RegexField(r"^[0-9]{1,18}-[0-9]{1,18}$", default="0-0", help_text="As `next` gives it."),
    limit=page_fields()["limit"],
)


def _item(call: Call, number: int) -> Item:
    return get_object_or_404(call.study.items.visible(), pk=number)


@operation(Role.RESEARCHER, page_of(Listed), takes=Filters, reveals=True)
def list_items(call: Call) -> dict[str, Any]:
    """List or search the items

    A search hands back what it has found when its time is up, so a page may be short or empty and still have a `next`.
    """
    given, items = call.given, Item.objects.select_related("adjudication").order_by("batch", "pk")
    if "id" in given:
        return page_until(call, list(items.visible().filter(study=call.study, key=given["id"])), None)
    after, limit = browsing.Cursor.parse(given.pop("after")), given.pop("limit")
    found = browsing.items_find(call.study, browsing.Filters(**given), after, limit=limit)
    return page_until(call, list(items.filter(pk__in=[row.pk for row in found.rows])), found.cursor)


@operation(Role.RESEARCHER, Whole, reveals=True)
def show_item(call: Call, number: int) -> dict[str, Any]:
    """Show an item with its labels, predictions, reviews and judgements"""
    item = _item(call, number)
    said = item_reviewed(call.study, item)
    return {
        "item": item,
        "labels": browsing.item_labels(item),
        "predictions": with_verdicts(item.predictions.visible()).select_related("run").order_by("run"),
        "reviews": [review for one in said for review in one.reviews],
        "judgements": [judgement for one in said for judgement in one.judgements],
    }


@operation(Role.ADMIN, Settled, takes=inputs("Adjudication", value=text(required=True), comment=text()), reveals=True)
def adjudicate(call: Call, number: int) -> Adjudication:
    """Settle an item on one of its options

    The labels stay as they were given. List the items with `show=unsettled` to find those that need it.
    """
    return item_adjudicate(_item(call, number), member=call.member, **call.given)


@operation(Role.ADMIN)
def clear_adjudication(call: Call, number: int) -> None:
    """Take an adjudication back"""
    adjudication_clear(_item(call, number))
