"""Drawing an annotator's screen: alone for htmx, and inside the whole page for a browser."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django_htmx.http import HttpResponseClientRedirect

from annotation.models import Label, Member, Review, State
from annotation.services.work.endings import ending_code
from annotation.services.work.pool import paused_work
from annotation.services.work.rounds import Pause, Step, own_reviews, reviews_follow, round_tally
from annotation.services.work.screens import label_context, review_context


def show_step(request: HttpRequest, member: Member, step: Step, **notes: Any) -> HttpResponse:
    if isinstance(step, Label):
        return show_screen(request, member, "label", label_context(member, step) | notes)
    if isinstance(step, Review):
        return show_screen(request, member, "review", review_context(member, step) | notes)
    if step == Pause.CONSENT:
        url = f"{member.study.url}consent/"
        return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)
    if step == Pause.LOCK:
        tally = round_tally(member)
        notes.update(labelled=tally[State.DONE], skipped=tally[State.SKIPPED])
        notes.update(paused=paused_work(member), reviews_follow=reviews_follow(member))
        return show_screen(request, member, "lock", notes)
    # Reviews that went to others, or with their batch, leave gaps and perhaps nothing to go back to.
    notes["has_reviews"] = own_reviews(member).exists() if member.gaps else member.reviews_given > 0
    return show_screen(request, member, "ending", {"pause": step, "code": ending_code(member, step), **notes})


def show_screen(request: HttpRequest, member: Member, name: str, context: dict[str, Any]) -> HttpResponse:
    context.update(member=member, base=f"{member.study.url}work/", screen=f"work/{name}.html")
    context["fragment"] = "HX-Request" in request.headers
    html = render_to_string(context["screen"] if context["fragment"] else "work/page.html", context, request)
    return HttpResponse(html, status=409 if "conflict" in context else 200)
