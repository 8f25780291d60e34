"""The reading aids that a review screen fetches once it is painted, so that saving an answer never waits for them."""

from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_GET

from annolect.errors import UserError
from annotation.access import study_view
from annotation.forms.work import StretchForm
from annotation.models import Member, Review, Role
from annotation.services.work.preview import previewed_review
from annotation.services.work.reading_aids import review_aids
from annotation.services.work.reviewing import review_at
from annotation.services.work.screens import barred


@study_view(Role.ANNOTATOR)
@require_GET
def of_review(request: HttpRequest, member: Member, position: int) -> HttpResponse:
    if barred(member):
        raise PermissionDenied("Your part in this study is stopped, so its items are not shown.")
    return _aids(request, member, review_at(member, position))


@study_view(Role.RESEARCHER, reveals=True)
@require_GET
def of_preview(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    if not (previewed := previewed_review(member.study, number)):
        raise Http404
    return _aids(request, member, previewed[0])


def _aids(request: HttpRequest, member: Member, review: Review) -> HttpResponse:
    stretch = StretchForm(request.GET)
    if not stretch.is_valid():
        raise BadRequest("start and end must be whole numbers.")
    try:
        return JsonResponse({"aids": review_aids(member.study, review, **stretch.cleaned_data)})
    except UserError as error:
        raise BadRequest(str(error)) from None
