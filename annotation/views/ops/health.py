"""The page that monitors and load balancers ask."""

from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from annotation.access import public
from annotation.services.ops.health import OK, health_checks


@public
@never_cache
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    checks = health_checks()
    well = set(checks.values()) == {OK}
    return JsonResponse({"status": OK if well else "failing", **checks}, status=200 if well else 503)
