"""Reports, exports, and the user's tables that the benchmark's analyses join to a study."""

from datetime import datetime
from io import BytesIO
from typing import Any

from django.http import FileResponse, Http404, HttpResponseBase
from rest_framework import serializers

from annotation import tables
from annotation.api.inputs import inputs, text, valid
from annotation.api.operations import Call, operation
from annotation.api.shapes import shape
from annotation.forms.exports import ExportForm
from annotation.forms.report import ReportForm
from annotation.middleware import FORM_BYTES
from annotation.models import Role
from annotation.models.analyses import AnalysisTable
from annotation.services.analyses import MOST_BYTES, table_remove, table_upload
from annotation.services.report import report_file
from annotation.tables.layout import TABLES
from annotation.views import analyses
from annotation.views.exports import export_response
from evaluation.render.files import FORMATS

Table = shape("AnalysisTable", kind=AnalysisTable.Kind, name=str, summary=str, saved=datetime)
ReportOptions = inputs(
    "ReportOptions",
    ReportForm,
    without=["thorough"],
    format=serializers.ChoiceField(
        list(FORMATS), default="json", help_text="`figures` is a zip of SVG, PDF and LaTeX."
    ),
    where=text(help_text="Only items whose meta has FIELD=VALUE."),
)
Export = inputs("Export", ExportForm, table=serializers.ChoiceField(TABLES))


def _kind(kind: str) -> str:
    if kind not in AnalysisTable.Kind.values:
        raise Http404
    return kind


@operation(
    Role.RESEARCHER, takes=ReportOptions, files=[file.media_type for file in FORMATS.values()], reveals=True, heavy=True
)
def report(call: Call) -> HttpResponseBase:
    """Download the report"""
    file, options = FORMATS[call.given["format"]], valid(ReportForm(call.given)).options()
    content = report_file(call.study, options, call.given["format"])
    name = f"{call.study.name}-report{file.suffix}"
    return FileResponse(BytesIO(content), as_attachment=True, filename=name, content_type=file.media_type)


@operation(Role.RESEARCHER, takes=Export, files=list(tables.FORMATS.values()), reveals=True, heavy=True)
def export(call: Call) -> HttpResponseBase:
    """Download a table of raw data, streamed

    Only admins may ask for `names`.
    """
    return export_response(call.member, **call.given)


@operation(Role.RESEARCHER, shape("AnalysisTables", tables=Table(many=True)))
def list_tables(call: Call) -> dict[str, Any]:
    """List your own tables for the benchmark's analyses"""
    return {"tables": call.study.analysis_tables.defer("columns").order_by("kind")}


@operation(Role.ADMIN, Table, takes=inputs("AnalysisTable", analyses.TableForm), most_bytes=MOST_BYTES + FORM_BYTES)
def save_table(call: Call, kind: str) -> AnalysisTable:
    """Store a table, in place of the earlier one of its kind

    `kind` is `visibility` or `predictors`.
    """
    return table_upload(call.study, _kind(kind), call.given["file"])


@operation(Role.ADMIN)
def remove_table(call: Call, kind: str) -> None:
    """Remove a table"""
    table_remove(call.study, _kind(kind))
