"""Labelling, locking and reviewing."""

from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annolect.errors import UserError
from annolect.evidence import facts_of
from annotation.access import study_view
from annotation.models import Kind, Label, Member, Review, Role, State
from annotation.services.work.labelling import label_save
from annotation.services.work.pool import label_at
from annotation.services.work.preview import takes_part
from annotation.services.work.reviewing import prompt_sent, review_at, review_save
from annotation.services.work.rounds import (
    Step,
    member_revisits,
    open_labels,
    own_reviews,
    round_lock,
    step_after_review,
    step_current,
)
from annotation.services.work.saving import Conflict
from annotation.services.work.screens import barred
from annotation.views.work.screens import show_screen, show_step
from inference.prompts import prompt_text

A = TypeVar("A", Label, Review)
OVERVIEW_PAGE = 200


@study_view(Role.ANNOTATOR)
@require_http_methods(["GET", "POST"])
def work(request: HttpRequest, member: Member) -> HttpResponse:
    """The next step. Staff get the preview instead, until they ask by a POST to take part."""
    if request.method == "POST":
        step = step_current(member)
        return redirect("work", member.study.name) if takes_part(member) else show_step(request, member, step)
    if not takes_part(member):
        return redirect("preview", member.study.name)
    return show_step(request, member, step_current(member))


@study_view(Role.ANNOTATOR)
@require_http_methods(["GET", "POST"])
def label(request: HttpRequest, member: Member, position: int) -> HttpResponse:
    if request.method == "GET":
        return show_step(request, member, _revisit(member, position, back="back" in request.GET))
    post = request.POST
    try:
        saved, following = label_save(
            member, position, value=post.get("value"), confidence=post.get("confidence", ""), **_common(post, member)
        )
    except Conflict as conflict:
        shown = None if barred(member) else open_labels(member).filter(position=position, version__gt=0).first()
        return show_step(
            request, member, shown or step_current(member), conflict=str(conflict), unsaved=post.get("comment")
        )
    if saved.item.kind == Kind.PRACTICE:
        return show_step(request, member, saved)
    return show_step(request, member, following or _revisit(member, position + 1), saved=True)


@study_view(Role.ANNOTATOR)
@require_http_methods(["GET", "POST"])
def review(request: HttpRequest, member: Member, position: int) -> HttpResponse:
    if request.method == "GET":
        return show_step(request, member, _review_near(member, position, back="back" in request.GET))
    post = request.POST
    try:
        spans = [[int(end) for end in span.split("-")] for span in post.get("spans", "").split()]
    except ValueError:
        raise UserError("The marked words could not be read.") from None
    contradicts = {"yes": True, "no": False}.get(post.get("contradicts", ""))
    try:
        review_save(
            member, position, contradicts=contradicts, kinds=post.getlist("kinds"), spans=spans, **_common(post, member)
        )
    except Conflict as conflict:
        return show_step(
            request, member, _review_near(member, position), conflict=str(conflict), unsaved=post.get("comment")
        )
    return show_step(request, member, step_after_review(member), saved=True)


@study_view(Role.ANNOTATOR)
@require_POST
def lock(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    try:
        _check_sender(request.POST, member)
        round_lock(member, number)
    except Conflict as conflict:
        return show_step(request, member, step_current(member), conflict=str(conflict))
    return show_step(request, member, step_current(member))


@study_view(Role.ANNOTATOR)
@require_GET
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    """The open round's labels, to go back to any."""
    if barred(member):
        return show_step(request, member, step_current(member))
    member_revisits(member)
    page = Paginator(open_labels(member).select_related("item"), OVERVIEW_PAGE).get_page(request.GET.get("page"))
    return show_screen(request, member, "overview", {"page": page, "rows": [(row, facts_of(row.item)) for row in page]})


@study_view(Role.ANNOTATOR)
@require_GET
def prompt(request: HttpRequest, member: Member, stage: str, position: int) -> HttpResponse:
    if barred(member):
        raise PermissionDenied("Your part in this study is stopped, so its items are not shown.")
    if stage == "label":
        text = prompt_text(facts_of(label_at(member, position).item).as_line())
    elif stage == "review":
        text = prompt_sent(review_at(member, position).prediction)
    else:
        raise Http404
    return render(request, "work/prompt.html", {"text": text})


def _check_sender(post: QueryDict, member: Member) -> None:
    """Each person has their own item at a position, so another's page would put its answer on the wrong one."""
    if post.get("member", str(member.pk)) != str(member.pk):
        raise Conflict("This browser is now signed in as someone else, so that was not saved. This is their work.")


def _common(post: QueryDict, member: Member) -> dict[str, Any]:
    _check_sender(post, member)
    try:
        seconds = float(post.get("seconds", "")) if post.get("seconds") else None
        version = int(post.get("version", "")) if post.get("version") else None
    except ValueError:
        raise UserError("The form could not be read. Reload the page.") from None
    return {"comment": post.get("comment", ""), "skip": "skip" in post, "seconds": seconds, "version": version}


def _revisit(member: Member, position: int, *, back: bool = False) -> Step:
    """The open round's label at that position, or the next beyond it if a batch was removed; else the current step."""
    if barred(member) or (position > member.position and not back):
        return step_current(member)
    member_revisits(member)
    found = _nearest(open_labels(member).select_related("item"), position, back)
    if found is None or found.state == State.OPEN:
        return step_current(member)
    return found


def _review_near(member: Member, position: int, *, back: bool = False) -> Step:
    if barred(member):
        return step_current(member)
    member_revisits(member)
    return _nearest(own_reviews(member), position, back) or step_current(member)


def _nearest(answers: QuerySet[A], position: int, back: bool) -> A | None:
    return answers.filter(position__lte=position).last() if back else answers.filter(position__gte=position).first()
