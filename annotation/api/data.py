"""Batches from a file or from JSON, and exports."""

from datetime import datetime
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation import tables
from annotation.api.framework.inputs import inputs, text, valid
from annotation.api.framework.operations import Call, operation
from annotation.api.framework.paging import PAGE, page, page_of
from annotation.api.framework.shapes import shape, shape_of, via
from annotation.api.ops import Started
from annotation.db import to_json
from annotation.forms.data.batches import ReadingForm, UploadForm
from annotation.forms.data.exports import ExportForm
from annotation.middleware import FILE_BYTES
from annotation.models import Batch, Kind, Role
from annotation.models.jobs import Job, Upload
from annotation.services.data import batches, preview, uploads
from annotation.services.data.loading import items_load
from annotation.services.data.schemas import study_schema
from annotation.tables import reading
from annotation.tables.messages import errors_worded, names_option
from annotation.tables.reading import TABLES
from annotation.tables.rows import check_value
from annotation.views.data.exports import export_response

JSON_BYTES = 16 * 2**20  # parsed whole and loaded within the request; a file is streamed, by a worker

# How the API's messages refer to its inputs.
WORDING = {name: f'with "{name}": "{{}}"' for name in ReadingForm.base_fields}
WORDING |= {
    "mapping": 'with "map": ["{}"]',
    "ignore": 'with "ignore": ["{}"]',
    "header_row": 'with "header_row": {}',
    "options": 'with "options"',
    "preset": 'in the study\'s setting "questions"',
    "invalid_as_failed": 'with "invalid_as_failed"',
}

Counts = dict[str, dict[str, int]]
Listed = shape("Batch", id=int, name=str, kind=Kind, state=Batch.State, size=int, source=dict, created=datetime)
Read = shape(
    "FileRead",
    **dict.fromkeys(("file", "format", "encoding", "separator", "sheet", "layout"), str),
    **dict.fromkeys(("sheets", "unused", "raters", "lines"), list[str]),
    header_row=int | None,
    fields=dict[str, str],
)
Loaded = shape("Loaded", counts=Counts, lines=list[str], notices=list[str], batches=list[int], read=list[Read])  # type: ignore[valid-type]
Uploaded = shape("Upload", id=via("upload.pk", int), name=via("upload.name", str), columns=dict[str, list[str]])
Preview = shape(
    "LoadPreview", fields=dict[str, str], problems=list[str], notices=list[str], counts=Counts | None, read=Read
)

Reading = inputs(
    "Reading",
    ReadingForm,
    options=serializers.ListField(child=text(), required=False, help_text="For items with none of their own."),
    map=serializers.ListField(child=text(), required=False, help_text="FIELD=COLUMN pairs, as `load --map` takes."),
    ignore=serializers.ListField(child=text(), required=False, help_text="Columns to read as no field."),
)
NewItems = inputs(
    "NewItems",
    ReadingForm,
    without=("table", "options", "run", "invalid_as_failed", "sets", "sheet", "header_row", "separator", "encoding"),
    items=serializers.ListField(child=serializers.DictField(), min_length=1, help_text="The lines of a batch file."),
)
BatchChange = inputs("BatchChange", name=text(), paused=serializers.BooleanField(required=False))
NewUpload = inputs(
    "Upload", UploadForm, sheet=text(max_length=255, help_text="The sheet that later calls read by default.")
)
Export = inputs("Export", ExportForm, table=serializers.ChoiceField(TABLES))


def _batch(call: Call, id: int) -> Batch:
    return get_object_or_404(batches.batches_of(call.study), pk=id)


def _upload(call: Call, id: int) -> Upload:
    return get_object_or_404(uploads.uploads_of(call.study), pk=id)


def _choices(call: Call) -> dict[str, Any]:
    """The page's choices, with the options and the mapping given as lists."""
    given = call.given
    form = valid(ReadingForm(given | {"options": given.get("options") and to_json(given["options"])}))
    mapping = study_schema(call.study).parse_mapping(given.get("map", ()))
    return form.choices | {"mapping": mapping, "ignore": given.get("ignore", []), "wording": WORDING}


@operation(Role.ADMIN, page_of(Listed), takes=PAGE)
def list_batches(call: Call) -> dict[str, Any]:
    """List the batches"""
    return page(call, batches.batches_of(call.study))


@operation(Role.ADMIN, Loaded, takes=NewItems, reveals=True, most_bytes=JSON_BYTES)
def load_items(call: Call) -> dict[str, Any]:
    """Load items given as JSON, whole or not at all

    Loading is keyed on each item's `id`, so a repeated request changes nothing. For over 16 MB, upload a file.
    """
    items, choices = call.given.pop("items"), _choices(call)
    for number, item in enumerate(items, 1):
        check_value(item, number)
    name, kind, conflicts = choices["name"] or "From the API", choices["kind"], choices["conflicts"]
    how = reading.Reading(
        **{choice: choices[choice] for choice in ("question", "gold_as", "missing", "layout", "judge")}
    )
    with errors_worded(WORDING):
        return items_load(call.study, items, name=name, kind=kind, conflicts=conflicts, reading=how).as_result(WORDING)


@operation(Role.ADMIN, shape("BatchHoldings", batch=Listed, holdings=shape_of(batches.Holdings)))
def show_batch(call: Call, id: int) -> dict[str, Any]:
    """Show a batch, and count what would go if it were removed"""
    batch = _batch(call, id)
    return {"batch": batch, "holdings": batches.batch_holdings(batch)}


@operation(Role.ADMIN, Listed, takes=BatchChange)
def change_batch(call: Call, id: int) -> Batch:
    """Rename, pause or resume a batch"""
    batch = _batch(call, id)
    if "name" in call.given:
        batches.batch_rename(batch, call.given["name"])
    if "paused" in call.given:
        batches.batch_pause(batch, call.given["paused"])
    return batch


@operation(Role.ADMIN, Started, status=202)
def remove_batch(call: Call, id: int) -> Job:
    """Remove a batch, with all that was said about its items"""
    return batches.batch_start_removal(_batch(call, id))


@operation(Role.ADMIN, Uploaded, takes=NewUpload, reveals=True, status=201, most_bytes=FILE_BYTES)
def upload_file(call: Call) -> dict[str, Any]:
    """Upload a file, to preview and then load

    `columns` has a few values of each column. It is empty if the sheet, the header row or the encoding must be named
    first, which the preview will say.
    """
    upload = uploads.upload_store(call.study, **call.given)
    sample = uploads.upload_sample(upload, uploads.upload_reading(upload, {}))
    if sample.error and not sample.rows and not names_option(sample.error.cause):
        uploads.upload_delete(upload)
        raise sample.error
    return {"upload": upload, "columns": preview.upload_columns(upload)}


@operation(Role.ADMIN, Preview, takes=Reading, reveals=True)
def preview_upload(call: Call, id: int) -> dict[str, Any]:
    """Show how an upload would be read

    `fields` says what each column is read as, and `read` gives every other choice that was made. Over 3 MB, only the
    file's start is checked, and `counts` is null.
    """
    found = preview.upload_preview(_upload(call, id), **_choices(call))
    return {
        "fields": dict.fromkeys(found.account.unused, "other") | found.account.fields,
        "problems": found.problems,
        "notices": found.notices,
        "counts": found.outcome and found.outcome.counts,
        "read": found.account.as_result(),
    }


@operation(Role.ADMIN, Started, takes=Reading, reveals=True, status=202)
def load_upload(call: Call, id: int) -> Job:
    """Load an upload, whole or not at all

    If the job fails, the upload is kept for a day, so that other choices can be tried.
    """
    return uploads.upload_load(_upload(call, id), **_choices(call))


@operation(Role.ADMIN)
def discard_upload(call: Call, id: int) -> None:
    """Discard an upload"""
    uploads.upload_delete(_upload(call, id))


@operation(Role.RESEARCHER, takes=Export, files=list(tables.FORMATS.values()), reveals=True, heavy=True)
def export(call: Call) -> HttpResponseBase:
    """Download a table of raw data, streamed

    Only admins may ask for `names`.
    """
    return export_response(call.member, **call.given)
