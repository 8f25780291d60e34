"""Labelling, locking and reviewing."""

from typing import TypeVar

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annolect.evidence import facts_of
from annotation.access import study_view
from annotation.forms.work import check_sender, sent_in
from annotation.models import Kind, Label, Member, Review, Role, State
from annotation.services.work.labelling import label_save
from annotation.services.work.pool import label_at
from annotation.services.work.preview import takes_part
from annotation.services.work.reviewing import prompt_sent, review_at
from annotation.services.work.rounds import (
    Step,
    member_revisits,
    open_labels,
    own_reviews,
    review_save,
    round_lock,
    step_current,
)
from annotation.services.work.saving import Conflict
from annotation.services.work.screens import barred
from annotation.services.work.subjects import answers_in_words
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
        saved, following = label_save(member, position, sent_in(post, member, "label"))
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
        saved, following = review_save(member, position, sent_in(post, member, "review"))
    except Conflict as conflict:
        return show_step(
            request, member, _review_near(member, position), conflict=str(conflict), unsaved=post.get("comment")
        )
    if saved.prediction.item.kind == Kind.PRACTICE:
        return show_step(request, member, saved)
    return show_step(request, member, following or step_current(member), saved=True)


@study_view(Role.ANNOTATOR)
@require_POST
def lock(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    try:
        check_sender(request.POST, member)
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
    return show_screen(request, member, "overview", {"page": page, "rows": [_summary(member, row) for row in page]})


def _summary(member: Member, label: Label) -> tuple[Label, str, list[str]]:
    """The label, a line of its item, and its answers in words."""
    facts = facts_of(label.item)
    answers = answers_in_words(member.study.questionnaire, label, facts)
    return label, facts.prompt or facts.question or "Item", list(answers.values())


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
