"""The live dashboard."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.access import study_view
from annotation.models import Member, Role, Study
from annotation.services.studies.browsing import batches_with_items
from annotation.services.studies.progress import duration, outlook, progress_recent
from annotation.services.work.catch_trials import catch_trial_warning
from evaluation import wording

PEOPLE_SHOWN = 200
TESTS = {"practice": "Practice", "checks": "Checks", "catches": "Catch trials"}


@study_view(Role.RESEARCHER)
def dashboard(request: HttpRequest, member: Member) -> HttpResponse:
    polled = bool(request.headers.get("HX-Request"))
    progress = progress_recent(member.study, wait=polled)
    people = sorted(progress.people if progress else [], key=lambda person: (person.excluded, not person.flags))
    context = {
        "member": member,
        "progress": progress,
        "people": people[:PEOPLE_SHOWN],
        "names": dict(member.study.members.exclude(name="").values_list("pk", "name")),
        "tests": {key: title for key, title in TESTS.items() if any(getattr(person, key).of for person in people)},
        "steps": _steps(member.study) if member.may(Role.ADMIN) and progress and not progress.labels else [],
        "wording": wording,
        "outlook": outlook(progress) if progress else "",
        "duration": duration,
        "catch_trial_warning": "" if polled else catch_trial_warning(member.study),
    }
    return render(request, "studies/progress.html" if polled else "studies/dashboard.html", context)


def _steps(study: Study) -> list[tuple[str, str, str, bool]]:
    """What a new study needs: the page, the step, why, and whether it is done."""
    has_items, has_text = batches_with_items(study).exists(), bool(study.guidelines or study.consent)
    has_run = study.runs.filter(for_review=True).exists()
    return [
        ("batches", "Add items", "Upload a file, or sample from a knowledge base.", has_items),
        ("settings", "Set the protocol", "Labels per item, guidelines and consent.", has_text),
        ("runs", "Choose a run for review", "Optional: people judge its rationales after labelling.", has_run),
        ("people", "Invite people", "With personal links, a shared link or Prolific.", study.invites.exists()),
    ]
