"""The API's routes, and the operation behind each method. Django REST framework is imported on the first request."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt

View = Callable[..., HttpResponseBase]

_IN_A_STUDY = {
    "": {"GET": "studies.show_study", "DELETE": "studies.delete_study"},
    "settings/": {"GET": "studies.show_settings", "PATCH": "studies.change_settings"},
    "dashboard/": {"GET": "studies.show_dashboard"},
    "aid-sheets/": {"POST": "studies.attach_aid_sheet"},
    "aid-sheets/<int:id>/": {"GET": "studies.download_aid_sheet", "DELETE": "studies.remove_aid_sheet"},
    "batches/": {"GET": "batches.list_batches", "POST": "batches.load_items"},
    "batches/<int:id>/": {
        "GET": "batches.show_batch",
        "PATCH": "batches.pause_batch",
        "DELETE": "batches.remove_batch",
    },
    "batches/sample/": {"POST": "batches.sample"},
    "batches/benchmark/": {"POST": "batches.benchmark"},
    "uploads/": {"POST": "batches.upload_file"},
    "uploads/<int:id>/": {"DELETE": "batches.discard_upload"},
    "uploads/<int:id>/preview/": {"POST": "batches.preview_upload"},
    "uploads/<int:id>/load/": {"POST": "batches.load_upload"},
    "knowledge-bases/": {"GET": "batches.list_knowledge_bases", "POST": "batches.upload_knowledge_base"},
    "jobs/": {"GET": "batches.list_jobs"},
    "jobs/<int:id>/": {"GET": "batches.show_job"},
    "items/": {"GET": "items.list_items"},
    "items/<int:number>/": {"GET": "items.show_item"},
    "items/<int:number>/adjudication/": {"PUT": "items.adjudicate", "DELETE": "items.clear_adjudication"},
    "invites/": {"GET": "people.list_invites", "POST": "people.make_personal_links"},
    "invites/shared/": {"POST": "people.make_shared_link"},
    "invites/<int:id>/revoke/": {"POST": "people.revoke_invite"},
    "people/": {"GET": "people.list_people"},
    "people/<int:id>/": {"GET": "people.show_person", "PATCH": "people.set_role", "DELETE": "people.erase_person"},
    "people/<int:id>/exclusion/": {"PUT": "people.exclude_person", "DELETE": "people.include_person"},
    "people/<int:id>/access/": {"POST": "people.give_access", "DELETE": "people.revoke_access"},
    "consent/": {"GET": "work.show_consent", "PUT": "work.answer_consent"},
    "work/": {"GET": "work.next_step"},
    "work/labels/": {"GET": "work.list_labels"},
    "work/labels/<int:position>/": {"GET": "work.show_label", "PUT": "work.save_label"},
    "work/lock/": {"POST": "work.lock_round"},
    "work/reviews/": {"GET": "work.list_reviews"},
    "work/reviews/<int:position>/": {"GET": "work.show_review", "PUT": "work.save_review"},
    "runs/": {"GET": "runs.list_runs", "POST": "runs.start_run"},
    "runs/sources/": {"GET": "runs.list_sources"},
    "runs/estimate/": {"POST": "runs.estimate_run"},
    "runs/<int:id>/": {"GET": "runs.show_run", "PATCH": "runs.choose_for_review", "DELETE": "runs.delete_run"},
    "runs/<int:id>/record/": {"GET": "runs.show_record"},
    "runs/<int:id>/predictions/": {"GET": "runs.list_predictions"},
    "runs/<int:id>/cancel/": {"POST": "runs.cancel_run"},
    "runs/<int:id>/resume/": {"POST": "runs.resume_run"},
    "runs/<int:id>/verify/": {"POST": "runs.verify_run"},
    "runs/<int:id>/judge/": {"POST": "runs.start_judge"},
    "runs/<int:id>/judge/estimate/": {"POST": "runs.estimate_judge"},
    "report/": {"GET": "results.report"},
    "export/": {"GET": "results.export"},
    "tables/": {"GET": "results.list_tables"},
    "tables/<slug:kind>/": {"PUT": "results.save_table", "DELETE": "results.remove_table"},
}
ROUTES = {
    "studies/": {"GET": "studies.list_studies", "POST": "studies.create_study"},
    **{f"studies/<slug:study>/{route}": methods for route, methods in _IN_A_STUDY.items()},
    "me/": {"GET": "account.me"},
    "me/tokens/<int:id>/": {"DELETE": "account.revoke_token"},
}


@cache
def view_of(route: str) -> View:
    from annotation.api.operations import Call

    operations = {method: import_string(f"annotation.api.{name}") for method, name in ROUTES[route].items()}
    return Call.as_view(operations=operations, http_method_names=[method.lower() for method in operations])


def lazy_view(route: str) -> View:
    """Most servers never get an API request, and the framework would add a third to each web process's memory."""

    @csrf_exempt  # the API takes no cookies
    def view(request: HttpRequest, **parts: Any) -> HttpResponseBase:
        return view_of(route)(request, **parts)

    return view
