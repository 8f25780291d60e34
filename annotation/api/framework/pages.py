"""The OpenAPI page and its schema. They hold no data, so they are open to anyone."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from annotation.access import public


@public
@csrf_exempt  # the check would read a large POST before it is refused
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "ops/api_reference.html")


@public
@csrf_exempt
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    from annotation.api.framework.schema import schema_json

    return HttpResponse(schema_json(), content_type="application/json")
