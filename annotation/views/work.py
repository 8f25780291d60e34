"""The annotator's screens. Each view answers htmx with the screen alone, and a browser with the whole page."""

from typing import Any, TypeVar

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect

from annolect.errors import UserError
from annotation.access import study_view
from annotation.models import Kind, Label, Member, Review, Role, State
from annotation.services.work.facts import facts_of
from annotation.services.work.labelling import label_save
from annotation.services.work.pool import label_at, paused_work
from annotation.services.work.reviewing import prompt_sent, review_at, review_save
from annotation.services.work.rounds import (
    Pause,
    open_labels,
    own_reviews,
    reviews_follow,
    round_lock,
    round_tally,
    step_after_review,
    step_current,
)
from annotation.services.work.saving import Conflict
from annotation.services.work.screens import barred, label_context, review_context
from inference.prompts import prompt_text

A = TypeVar("A", Label, Review)
OVERVIEW_PAGE = 200


@study_view(Role.ANNOTATOR)
@require_GET
def work(request: HttpRequest, member: Member) -> HttpResponse:
    return _show(request, member, step_current(member))


@study_view(Role.ANNOTATOR)
@require_http_methods(["GET", "POST"])
def label(request: HttpRequest, member: Member, position: int) -> HttpResponse:
    if request.method == "GET":
        return _show(request, member, _revisit(member, position, back="back" in request.GET))
    post = request.POST
    try:
        saved, following = label_save(
            member, position, value=post.get("value"), confidence=post.get("confidence", ""), **_common(post, member)
        )
    except Conflict as conflict:
        shown = open_labels(member).filter(position=position, state=State.DONE).first()
        return _show(
            request, member, shown or step_current(member), conflict=str(conflict), unsaved=post.get("comment")
        )
    if saved.item.kind == Kind.PRACTICE:
        return _show(request, member, saved)
    return _show(request, member, following or _revisit(member, position + 1), saved=True)


@study_view(Role.ANNOTATOR)
@require_http_methods(["GET", "POST"])
def review(request: HttpRequest, member: Member, position: int) -> HttpResponse:
    if request.method == "GET":
        return _show(request, member, _review_near(member, position, back="back" in request.GET))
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
        return _show(
            request, member, _review_near(member, position), conflict=str(conflict), unsaved=post.get("comment")
        )
    return _show(request, member, step_after_review(member), saved=True)


@study_view(Role.ANNOTATOR)
@require_POST
def lock(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    try:
        _check_sender(request.POST, member)
        round_lock(member, number)
    except Conflict as conflict:
        return _show(request, member, step_current(member), conflict=str(conflict))
    return _show(request, member, step_current(member))


@study_view(Role.ANNOTATOR)
@require_GET
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    """The open round's labels, to go back to any."""
    page = Paginator(open_labels(member).select_related("item"), OVERVIEW_PAGE).get_page(request.GET.get("page"))
    return _screen(request, member, "overview", {"page": page, "rows": [(row, facts_of(row.item)) for row in page]})


@study_view(Role.ANNOTATOR)
@require_GET
def prompt(request: HttpRequest, member: Member, stage: str, position: int) -> HttpResponse:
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


def _revisit(member: Member, position: int, *, back: bool = False) -> Label | Review | Pause:
    """The open round's label at that position, or the next beyond it if a batch was removed; else the current step."""
    if position > member.position and not back:
        return step_current(member)
    found = _nearest(open_labels(member).select_related("item"), position, back)
    if found is None or barred(member) or (found.position == member.position and not found.version):
        return step_current(member)
    return found


def _review_near(member: Member, position: int, *, back: bool = False) -> Label | Review | Pause:
    found = _nearest(own_reviews(member), position, back)
    return step_current(member) if found is None or barred(member) else found


def _nearest(answers: QuerySet[A], position: int, back: bool) -> A | None:
    return answers.filter(position__lte=position).last() if back else answers.filter(position__gte=position).first()


def _show(request: HttpRequest, member: Member, step: Label | Review | Pause, **notes: Any) -> HttpResponse:
    if isinstance(step, Label):
        return _screen(request, member, "label", label_context(member, step) | notes)
    if isinstance(step, Review):
        return _screen(request, member, "review", review_context(member, step) | notes)
    if step == Pause.CONSENT:
        url = f"{member.study.url}consent/"
        return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)
    if step == Pause.LOCK:
        tally = round_tally(member)
        notes.update(labelled=tally[State.DONE], skipped=tally[State.SKIPPED])
        notes.update(paused=paused_work(member), reviews_follow=reviews_follow(member))
    return _screen(request, member, "pause", {"pause": step, **notes})


def _screen(request: HttpRequest, member: Member, name: str, context: dict[str, Any]) -> HttpResponse:
    context.update(member=member, base=f"{member.study.url}work/", screen=f"work/{name}.html")
    context["fragment"] = "HX-Request" in request.headers
    html = render_to_string(context["screen"] if context["fragment"] else "work/page.html", context, request)
    return HttpResponse(html, status=409 if "conflict" in context else 200)
