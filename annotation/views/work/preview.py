"""Staff's preview of the annotator's screens."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from annotation.access import study_view
from annotation.models import Member, Role
from annotation.services.studies.checklist import preview_note
from annotation.services.work.preview import label_preview, review_preview
from annotation.views.work.screens import show_screen


@study_view(Role.RESEARCHER)
@require_GET
def label(request: HttpRequest, member: Member, number: int = 1) -> HttpResponse:
    if not member.study.questionnaire.label:
        return redirect(f"{member.study.url}work/preview/review/{number}/")
    if context := label_preview(member, number):
        preview_note(member, "label")
    return show_screen(request, member, "label" if context else "no_preview", {**(context or {}), "preview": "label"})


@study_view(Role.RESEARCHER, reveals=True)
@require_GET
def review(request: HttpRequest, member: Member, number: int = 1) -> HttpResponse:
    if context := review_preview(member, number):
        preview_note(member, "review")
    return show_screen(request, member, "review" if context else "no_preview", {**(context or {}), "preview": "review"})
