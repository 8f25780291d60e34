"""Pages of a list. Each starts from the last row of the one before, so the last costs what the first does."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.utils.urls import replace_query_param

from annotation.api.framework.inputs import inputs
from annotation.api.framework.operations import Call
from annotation.api.framework.shapes import Shape, shape
from annotation.views.people.links import own_origin


def page_fields() -> dict[str, Any]:
    return {
        "after": serializers.IntegerField(default=0, min_value=0, max_value=2**53, help_text="As `next` gives it."),
        "limit": serializers.IntegerField(default=100, min_value=1, max_value=1000),
    }


PAGE = inputs("Page", **page_fields())


def page_of(row: Shape) -> Shape:
    return shape(f"{row.__name__}Page", next=str | None, results=row(many=True))


def page(call: Call, rows: QuerySet[Any], key: str = "pk") -> dict[str, Any]:
    limit = call.given["limit"]
    found = list(rows.filter(**{f"{key}__gt": call.given["after"]}).order_by(key)[: limit + 1])
    return page_until(call, found[:limit], getattr(found[limit - 1], key) if len(found) > limit else None)


def page_until(call: Call, rows: Sequence[Any], cursor: object) -> dict[str, Any]:
    url = own_origin(call.request) + call.request.get_full_path()
    return {"next": None if cursor is None else replace_query_param(url, "after", str(cursor)), "results": rows}
