"""Studies, their settings, their aid sheets and their progress."""

from datetime import datetime
from io import BytesIO
from typing import Any

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.api.framework.inputs import Input, inputs, text
from annotation.api.framework.operations import ANYONE, SERVER_ADMIN, Call, operation
from annotation.api.framework.paging import PAGE, page, page_of
from annotation.api.framework.shapes import shape, shape_of, via
from annotation.forms.studies.protocol import AidSheetForm, NewStudyForm
from annotation.middleware import UPLOAD_BYTES
from annotation.models import Role, Study
from annotation.models.people import AidSheet
from annotation.services.studies import aid_sheets, protocol
from annotation.services.studies.lookup import studies_of
from annotation.services.studies.progress import Progress, progress_recent
from annotation.services.work.catch_trials import catch_trial_warning

BYTES = "application/octet-stream"  # so that no browser runs an uploaded page

Listed = shape("StudyListed", name=str, title=str, created=datetime, role=Role)
Sheet = shape("AidSheet", id=int, name=str, size=int)
Opened = shape(
    "Study",
    name=via("study.name", str),
    title=via("study.title", str),
    guidelines=via("study.guidelines", str),
    aid_sheets=Sheet(many=True),
    rater=via("member.pseudonym", str),
    role=via("member.role", Role),
    blind=via("member.blind", bool),
)


class Settings(Input, serializers.ModelSerializer[Study]):
    fault_kinds = serializers.ListField(child=text(), required=False, help_text="The options of the question `kinds`.")
    questions = serializers.DictField(required=False, help_text="As in a TOML file: lists under `label` and `review`.")
    confidence_map = serializers.DictField(
        child=serializers.FloatField(), required=False, help_text="A probability for each of low, medium and high."
    )
    warnings = serializers.SerializerMethodField(help_text="Where a setting will not do what it asks for.")

    class Meta:
        model = Study
        fields = (*protocol.SETTINGS, "warnings")

    def get_warnings(self, study: Study) -> list[str]:
        return [warning] if (warning := catch_trial_warning(study)) else []


@operation(ANYONE, page_of(Listed), takes=PAGE)
def list_studies(call: Call) -> dict[str, Any]:
    """List your studies"""
    return page(call, studies_of(call.user))


@operation(SERVER_ADMIN, Listed, takes=inputs("NewStudy", NewStudyForm), status=201)
def create_study(call: Call) -> dict[str, Any]:
    """Make a study"""
    return vars(protocol.study_create(**call.given)) | {"role": Role.ADMIN}


@operation(Role.ANNOTATOR, Opened)
def show_study(call: Call) -> dict[str, Any]:
    """Show a study's guidelines, and your place in it"""
    return {"study": call.study, "member": call.member, "aid_sheets": aid_sheets.aid_sheets(call.study)}


@operation(Role.ADMIN, shape("Deletion", finished=bool))
def delete_study(call: Call) -> dict[str, bool]:
    """Delete a study, with all that it holds

    There is no undo. A worker deletes a large study, and `finished` is then false.
    """
    return {"finished": protocol.study_start_deletion(call.study)}


@operation(Role.ADMIN, Settings)
def show_settings(call: Call) -> Study:
    """Show the settings"""
    return call.study


@operation(Role.ADMIN, Settings, takes=Settings)
def change_settings(call: Call) -> Study:
    """Change the settings that you give, all or none

    A new consent text gets a new version, which everyone must agree to.
    """
    return protocol.study_update(call.study, background=True, **call.given)


@operation(Role.RESEARCHER, shape_of(Progress), heavy=True)
def show_dashboard(call: Call) -> Progress | None:
    """Show progress per batch and person, agreement so far, and the time left"""
    return progress_recent(call.study, wait=True)


@operation(Role.ADMIN, Sheet, takes=inputs("AidSheet", AidSheetForm), status=201, most_bytes=UPLOAD_BYTES["aid-sheets"])
def attach_aid_sheet(call: Call) -> AidSheet:
    """Attach an aid sheet, in place of one with the same name"""
    return aid_sheets.aid_sheet_attach(call.study, call.given["file"].name, call.given["file"])


@operation(Role.ANNOTATOR, files=[BYTES])
def download_aid_sheet(call: Call, id: int) -> FileResponse:
    """Download an aid sheet"""
    sheet = get_object_or_404(call.study.aid_sheets, pk=id)
    return FileResponse(BytesIO(sheet.content), as_attachment=True, filename=sheet.name, content_type=BYTES)


@operation(Role.ADMIN)
def remove_aid_sheet(call: Call, id: int) -> None:
    """Remove an aid sheet"""
    aid_sheets.aid_sheet_remove(call.study, get_object_or_404(aid_sheets.aid_sheets(call.study), pk=id).name)
