"""The live dashboard."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.access import study_view
from annotation.models import Member, Role
from annotation.services.planning.wording import amount
from annotation.services.studies.checklist import checklist_of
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
    is_new = progress and not progress.labels and not progress.reviews
    context = {
        "member": member,
        "progress": progress,
        "people": people[:PEOPLE_SHOWN],
        "names": dict(member.study.members.exclude(name="").values_list("pk", "name")),
        "tests": {key: title for key, title in TESTS.items() if any(getattr(person, key).of for person in people)},
        "checklist": checklist_of(member.study) if is_new and member.may(Role.ADMIN) else [],
        "wording": wording,
        "outlook": outlook(progress) if progress else "",
        "duration": duration,
        "amount": amount,
        "catch_trial_warning": "" if polled else catch_trial_warning(member.study),
    }
    return render(request, "studies/progress.html" if polled else "studies/dashboard.html", context)
