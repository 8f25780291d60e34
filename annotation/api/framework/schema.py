"""The OpenAPI schema, read from the operations themselves."""

from functools import cache
from inspect import getdoc
from typing import Any, cast

import orjson
from django.urls import path
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse

from annotation.api.framework.operations import ANYONE, NOTHING, Call, Operation
from annotation.api.framework.plumbing import BearerToken
from annotation.api.framework.shapes import field, shape
from annotation.api.routes import ROUTES, view_of

Problem = shape("Problem", detail=str, errors=field(dict[str, str], required=False))
# For bodies where the page's own example, with every field filled in, would be refused or mislead.
EXAMPLES = {
    "Settings": {"labels_per_item": 3, "round_size": 20},
    "Applying": {"question": "contradicts", "margin": 0.05, "stop": True},
    "NewItems": {"items": [{"id": "q1", "prompt": "Is 7 prime?", "options": ["no", "yes"], "gold": "yes"}]},
    "Reading": {"map": ["prompt=text"], "options": ["no", "yes"]},
    "Sample": {"per_stratum": 15},
    "Benchmark": {"wals_100": True, "per_feature": 2},
    "PersonalLinks": {"names": ["Ana", "Bo"]},
    "LabelAnswer": {"value": "yes", "confidence": "high"},
    "ReviewAnswer": {"contradicts": False},
    "NewRun": {"source": "baseline:vote", "for_review": True},
    "NewJudge": {"source": "endpoint:lab", "model": "qwen3"},
    "Correction": {"model": "qwen3"},
    "RunNames": {"display_name": "Qwen 3"},
    "Resume": {"retry_failed": True},
}


class BearerScheme(OpenApiAuthenticationExtension):
    target_class, name = BearerToken, "token"
    priority = 1

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class OperationSchema(AutoSchema):
    @property
    def operation(self) -> Operation:
        return cast(Call, self.view).operations[self.method]

    def get_operation_id(self) -> str:
        return self.operation.function.__name__

    def get_tags(self) -> list[str]:
        return [self.operation.function.__module__.split(".")[2]]  # the subject

    def get_summary(self) -> str:
        return (getdoc(self.operation.function) or "").partition("\n")[0]

    def get_description(self) -> str:  # type: ignore[override]
        asked = self.operation
        more = " ".join((getdoc(asked.function) or "").splitlines()[2:])
        role = "Any token may call it." if asked.rule == ANYONE else f"Least role: **{asked.rule}**."
        reveals = "Whoever calls it is **no longer blind**." if asked.reveals else ""
        return f"{more} {role} {reveals}".strip()

    def get_override_parameters(self) -> list[Any]:
        return [self.operation.takes] if self.method == "GET" and self.operation.takes is not NOTHING else []

    def get_request_serializer(self) -> Any:
        return None if self.operation.takes is NOTHING else self.operation.takes

    def map_parsers(self) -> list[str]:
        return ["multipart/form-data" if self.operation.multipart else "application/json"]

    def _get_request_for_media_type(self, serializer: Any, direction: Any = "request") -> Any:
        # The library takes every field of a PATCH for optional.
        method, self.method = self.method, "POST"
        try:
            return super()._get_request_for_media_type(serializer, direction)
        finally:
            self.method = method

    def get_response_serializers(self) -> Any:
        asked = self.operation
        files: dict[Any, Any]
        files = {(asked.status, kind): OpenApiResponse(OpenApiTypes.BINARY, "The file.") for kind in asked.files}
        if (json := (asked.status, "application/json")) in files:
            files[json] = OpenApiResponse(OpenApiTypes.OBJECT, "The file.")
        done = files or {asked.status: OpenApiResponse(asked.returns, "Accepted." if asked.status == 202 else "Done.")}
        return done | {"4XX": OpenApiResponse(Problem, "Refused. `detail` says why.")}


@cache
def schema_json() -> bytes:
    patterns = [path(f"api/{route}", view_of(route)) for route in ROUTES]
    schema = SchemaGenerator(patterns=patterns).get_schema(public=True)
    for name, component in schema["components"]["schemas"].items():
        if name.endswith("Request"):
            component["additionalProperties"] = name in ("LabelAnswerRequest", "ReviewAnswerRequest")
    for name, example in EXAMPLES.items():
        schema["components"]["schemas"][f"{name}Request"]["examples"] = [example]
    return orjson.dumps(schema, default=str)
