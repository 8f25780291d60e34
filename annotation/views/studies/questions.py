"""The editor of a study's questions, with a live preview of the annotator's screens."""

from collections.abc import Iterator
from contextlib import contextmanager

import orjson
from csp.decorators import csp_replace
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_http_methods

from annolect.questions import DefinitionError, Questionnaire, questionnaire_from
from annolect.questions.toml import PRESETS, lines_named, preset, questionnaire_read, questionnaire_written
from annolect.questions.types import TYPES
from annotation.access import study_view
from annotation.models import Member, Role
from annotation.services.studies.protocol import SettingsConflict, settings_digests, study_update
from annotation.services.studies.questions import check_questions, has_answers
from annotation.services.work.preview import draft_preview

CHANGED_MEANWHILE = (
    "Nothing was saved, as someone else changed the questions while this page was open. "
    "Yours are still here, and theirs are shown below. Saving again replaces theirs."
)


@contextmanager
def _draft(post: QueryDict) -> Iterator[Questionnaire]:
    """The questions as the page sent them: from its cards as JSON, or as TOML, where errors then name their line."""
    if post.get("view") == "toml":
        with lines_named(text := post.get("toml", "")):
            yield questionnaire_read(text)
        return
    try:
        definition = orjson.loads(post.get("definition", ""))
    except orjson.JSONDecodeError:
        raise DefinitionError("The form could not be read. Reload the page.") from None
    yield questionnaire_from(definition)


@study_view(Role.ADMIN)
@require_http_methods(["GET", "POST"])
def editor(request: HttpRequest, member: Member) -> HttpResponse:
    study, problem, theirs = member.study, "", ""
    if request.method == "POST":
        try:
            with _draft(request.POST) as draft:
                shown = {"questions": request.POST.get("shown", "")}
                study_update(study, background=True, shown=shown, questions=draft.definition)
        except DefinitionError as error:
            problem = f"Nothing was saved. {error}"
        except SettingsConflict:
            problem, theirs = CHANGED_MEANWHILE, questionnaire_written(study.questions)
        else:
            messages.success(request, "The questions are saved.")
            return redirect(request.path)
    context = {
        "member": member,
        "problem": problem,
        "theirs": theirs,
        "sent": request.POST,
        "shown": request.POST.get("shown") if problem and not theirs else settings_digests(study)["questions"],
        "toml": questionnaire_written(study.questions),
        "presets": PRESETS,
        "setup": {
            "stored": study.questions,
            "answered": [key for key, one in study.questionnaire.by_key.items() if has_answers(study, one)],
            "presets": {name: preset(name).definition for name in PRESETS},
            "types": [
                {
                    name: getattr(kind, name)
                    for name in ("type", "title", "settings", "stages", "pers", "can_be_condition")
                }
                for kind in TYPES.values()
            ],
        },
    }
    return render(request, "studies/questions.html", context, status=409 if theirs else 400 if problem else 200)


@study_view(Role.ADMIN)
@require_http_methods(["GET", "POST"])
@xframe_options_sameorigin
@csp_replace({"frame-ancestors": ["'self'"]})  # type: ignore[arg-type]
def preview(request: HttpRequest, member: Member) -> HttpResponse:
    """A GET gives the empty page of the editor's frame. A POST checks a draft, and gives a screen to put there."""
    if request.method == "GET":
        return render(request, "work/page.html", {"member": member, "screen": None})
    try:
        with _draft(request.POST) as draft:
            check_questions(member.study, draft)
    except DefinitionError as error:
        return JsonResponse({"problem": str(error), "stage": error.stage, "index": error.index, "line": error.line})
    has = {"label": draft.label, "review": draft.reviews_outputs, "pair": draft.reviews_pairs}
    screens = [name for name in has if has[name]]
    screen = request.POST["screen"] if request.POST.get("screen") in screens else screens[0]
    member.study.questions = draft.definition  # in this request only
    context = draft_preview(member, screen) | {"member": member, "base": "", "fragment": True, "preview": "draft"}
    html = render_to_string("work/label.html" if screen == "label" else "work/review.html", context | {"number": 1})
    written = questionnaire_written(draft.definition)
    return JsonResponse(
        {"definition": draft.definition, "toml": written, "screens": screens, "screen": screen, "html": html}
    )
