"""The shapes that runs and LLM judges share."""

from typing import Any

from rest_framework import serializers

from annotation.api.framework.shapes import shape, via
from annotation.models.runs import Execution

PURPOSES = ("predict", "judge")
SOURCE: dict[str, Any] = {
    "required": True,
    "allow_blank": False,
    "help_text": "One of the run sources, such as `baseline:vote`.",
}
RETRY = serializers.BooleanField(default=False, help_text="Also ask again where the reply was a failure.")

Standing = shape(
    "Standing",
    job=serializers.ChoiceField(PURPOSES, source="execution.purpose", allow_null=True),
    status=serializers.ChoiceField(
        [*Execution.State.values, "interrupted"], help_text="`cancelled` is paused. A judge that is no LLM is `done`."
    ),
    message=via("execution.message", str | None),
    waiting_for=str,
    total=int,
    done=int,
    failed=int,
    input_tokens=via("execution.input_tokens", int | None),
    output_tokens=via("execution.output_tokens", int | None),
    cost=via("execution.cost", float | None),
    seconds_left=via("execution.seconds_left", float | None),
)
Estimate = shape(
    "RunEstimate",
    items=serializers.IntegerField(source="estimate.items", help_text="Of a judge, its calls."),
    input_tokens=via("estimate.input_tokens", int),
    output_tokens=via("estimate.output_tokens", int),
    cost=via("estimate.cost", float | None),
    prompt=str,
    cautions=list[str],
)
