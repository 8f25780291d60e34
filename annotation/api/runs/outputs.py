"""Outputs, found by what people and a judge answered."""

from typing import Any

from rest_framework import serializers

from annotation.api.framework.inputs import inputs, text
from annotation.api.framework.operations import Call, operation
from annotation.api.framework.paging import page_fields, page_of, page_until
from annotation.api.framework.shapes import shape, via
from annotation.api.studies.items import Judgement, Review
from annotation.forms.outputs import OutputsForm
from annotation.models import Role
from annotation.services.runs.cases import CaseId
from annotation.services.runs.opinions import outputs_reviewed
from annotation.services.runs.outputs import Filters, Search
from evaluation.options import parse_where

Output = shape(
    "Output",
    item=via("prediction.item.key", str),
    run=via("prediction.run.name", str),
    rationale=via("prediction.rationale", str),
    other=via("other.run.name", str | None),
    other_rationale=via("other.rationale", str | None),
    reviews=Review(many=True),
    judgements=Judgement(many=True),
)
OutputFilters = inputs(
    "OutputFilters",
    OutputsForm,
    where=text(help_text="A field of the items' `meta` and its value, as FIELD=VALUE. It may be repeated."),
    after=serializers.RegexField(r"^[0-9]{1,18}(-[0-9]{1,18}){2}$", default="0-0-0", help_text="As `next` gives it."),
    limit=page_fields()["limit"],
)


@operation(Role.RESEARCHER, page_of(Output), takes=OutputFilters, reveals=True)
def list_outputs(call: Call) -> dict[str, Any]:
    """List outputs and pairs, with people's answers and the judges'

    `?judge=NAME&show=disagree` gives those on which a judge differs from people.
    """
    given: dict[str, Any] = dict(call.given, where=parse_where(filter(None, call.request.GET.getlist("where"))))
    after, limit = CaseId.parse(given.pop("after")), given.pop("limit")
    search = Search(call.study, Filters(**given))
    cases, cursor = search.after(after, limit)
    return page_until(call, outputs_reviewed(call.study, cases, search.judge), cursor)
