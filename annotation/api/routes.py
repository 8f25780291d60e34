"""The API's routes, and the operation behind each method. Django REST framework is imported on the first request."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt

View = Callable[..., HttpResponseBase]

_IN_A_STUDY = {
    "": {"GET": "studies.protocol.show_study", "DELETE": "studies.protocol.delete_study"},
    "settings/": {"GET": "studies.protocol.show_settings", "PATCH": "studies.protocol.change_settings"},
    "dashboard/": {"GET": "studies.protocol.show_dashboard"},
    "aid-sheets/": {"POST": "studies.protocol.attach_aid_sheet"},
    "aid-sheets/<int:id>/": {
        "GET": "studies.protocol.download_aid_sheet",
        "DELETE": "studies.protocol.remove_aid_sheet",
    },
    "batches/": {"GET": "data.list_batches", "POST": "data.load_items"},
    "batches/<int:id>/": {
        "GET": "data.show_batch",
        "PATCH": "data.change_batch",
        "DELETE": "data.remove_batch",
    },
    "batches/sample/": {"POST": "typology.sample"},
    "batches/benchmark/": {"POST": "typology.benchmark"},
    "uploads/": {"POST": "data.upload_file"},
    "uploads/<int:id>/": {"DELETE": "data.discard_upload"},
    "uploads/<int:id>/preview/": {"POST": "data.preview_upload"},
    "uploads/<int:id>/load/": {"POST": "data.load_upload"},
    "knowledge-bases/": {"GET": "typology.list_knowledge_bases", "POST": "typology.upload_knowledge_base"},
    "jobs/": {"GET": "ops.list_jobs"},
    "jobs/<int:id>/": {"GET": "ops.show_job"},
    "items/": {"GET": "studies.items.list_items"},
    "items/<int:number>/": {"GET": "studies.items.show_item"},
    "items/<int:number>/adjudication/": {
        "PUT": "studies.items.adjudicate",
        "DELETE": "studies.items.clear_adjudication",
    },
    "invites/": {"GET": "people.members.list_invites", "POST": "people.members.make_personal_links"},
    "invites/shared/": {"POST": "people.members.make_shared_link"},
    "invites/<int:id>/revoke/": {"POST": "people.members.revoke_invite"},
    "people/": {"GET": "people.members.list_people"},
    "people/<int:id>/": {
        "GET": "people.members.show_person",
        "PATCH": "people.members.set_role",
        "DELETE": "people.members.erase_person",
    },
    "people/<int:id>/exclusion/": {"PUT": "people.members.exclude_person", "DELETE": "people.members.include_person"},
    "people/<int:id>/access/": {"POST": "people.members.give_access", "DELETE": "people.members.revoke_access"},
    "consent/": {"GET": "work.show_consent", "PUT": "work.answer_consent"},
    "work/": {"GET": "work.next_step"},
    "work/labels/": {"GET": "work.list_labels"},
    "work/labels/<int:position>/": {"GET": "work.show_label", "PUT": "work.save_label"},
    "work/lock/": {"POST": "work.lock_round"},
    "work/reviews/": {"GET": "work.list_reviews"},
    "work/reviews/<int:position>/": {"GET": "work.show_review", "PUT": "work.save_review"},
    "work/reviews/<int:position>/aids/": {"GET": "work.list_reading_aids"},
    "runs/": {"GET": "runs.runs.list_runs", "POST": "runs.runs.start_run"},
    "runs/sources/": {"GET": "runs.runs.list_sources"},
    "runs/estimate/": {"POST": "runs.runs.estimate_run"},
    "runs/<int:id>/": {
        "GET": "runs.runs.show_run",
        "PATCH": "runs.runs.choose_for_review",
        "DELETE": "runs.runs.delete_run",
    },
    "runs/<int:id>/record/": {"GET": "runs.runs.show_record"},
    "runs/<int:id>/predictions/": {"GET": "runs.runs.list_predictions"},
    "runs/<int:id>/rename/": {"POST": "runs.runs.rename_run"},
    "runs/<int:id>/correct/": {"POST": "runs.runs.correct_run"},
    "runs/<int:id>/pause/": {"POST": "runs.runs.pause_run"},
    "runs/<int:id>/cancel/": {"POST": "runs.runs.cancel_run"},
    "runs/<int:id>/resume/": {"POST": "runs.runs.resume_run"},
    "runs/<int:id>/verify/": {"POST": "runs.runs.verify_run"},
    "runs/<int:id>/judge/": {"POST": "runs.runs.start_judge"},
    "runs/<int:id>/judge/estimate/": {"POST": "runs.runs.estimate_judge"},
    "outputs/": {"GET": "runs.outputs.list_outputs"},
    "judges/": {"GET": "runs.judges.list_judges", "POST": "runs.judges.start_new_judge"},
    "judges/estimate/": {"POST": "runs.judges.estimate_new_judge"},
    "judges/<int:id>/": {
        "GET": "runs.judges.show_judge",
        "PATCH": "runs.judges.rename_judge",
        "DELETE": "runs.judges.delete_judge",
    },
    "judges/<int:id>/record/": {"GET": "runs.judges.show_judge_record"},
    "judges/<int:id>/judgements/": {"GET": "runs.judges.list_judgements"},
    "judges/<int:id>/pause/": {"POST": "runs.judges.pause_judge"},
    "judges/<int:id>/resume/": {"POST": "runs.judges.resume_judge"},
    "plan/": {"GET": "planning.plan"},
    "design/": {"GET": "planning.show_design", "PUT": "planning.apply_plan", "DELETE": "planning.remove_plan"},
    "report/": {"GET": "reports.report"},
    "replication/": {"GET": "reports.replication"},
    "export/": {"GET": "data.export"},
    "tables/": {"GET": "typology.list_tables"},
    "tables/<slug:kind>/": {"PUT": "typology.save_table", "DELETE": "typology.remove_table"},
}
ROUTES = {
    "studies/": {"GET": "studies.protocol.list_studies", "POST": "studies.protocol.create_study"},
    **{f"studies/<slug:study>/{route}": methods for route, methods in _IN_A_STUDY.items()},
    "me/": {"GET": "people.account.me"},
    "me/tokens/<int:id>/": {"DELETE": "people.account.revoke_token"},
}


@cache
def view_of(route: str) -> View:
    from annotation.api.framework.operations import Call

    operations = {method: import_string(f"annotation.api.{name}") for method, name in ROUTES[route].items()}
    return Call.as_view(operations=operations, http_method_names=[method.lower() for method in operations])


def lazy_view(route: str) -> View:
    """Most servers never get an API request, and the framework would add a third to each web process's memory."""

    @csrf_exempt  # the API takes no cookies
    def view(request: HttpRequest, **parts: Any) -> HttpResponseBase:
        return view_of(route)(request, **parts)

    return view
