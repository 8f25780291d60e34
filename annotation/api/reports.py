"""A study's report."""

from io import BytesIO

from django.http import FileResponse, HttpResponseBase
from rest_framework import serializers

from annotation.api.framework.inputs import inputs, text, valid
from annotation.api.framework.operations import Call, operation
from annotation.forms.reports import ReportForm
from annotation.models import Role
from annotation.services.reports.report import report_file
from annotation.views.data.exports import package_response
from evaluation.render.files import FORMATS

ReportOptions = inputs(
    "ReportOptions",
    ReportForm,
    without=["thorough"],
    format=serializers.ChoiceField(
        list(FORMATS), default="json", help_text="`figures` is a zip of SVG, PDF and LaTeX."
    ),
    where=text(help_text="Only items whose meta has FIELD=VALUE."),
)


@operation(
    Role.RESEARCHER, takes=ReportOptions, files=[file.media_type for file in FORMATS.values()], reveals=True, heavy=True
)
def report(call: Call) -> HttpResponseBase:
    """Download the report"""
    file, options = FORMATS[call.given["format"]], valid(ReportForm(call.given)).options()
    content = report_file(call.study, options, call.given["format"])
    name = f"{call.study.name}-report{file.suffix}"
    return FileResponse(BytesIO(content), as_attachment=True, filename=name, content_type=file.media_type)


@operation(Role.RESEARCHER, files=["application/zip"], reveals=True, heavy=True)
def replication(call: Call) -> HttpResponseBase:
    """Download the replication package

    It holds the questions, the guidelines, pseudonymous data and the commands that rebuild the report.
    """
    return package_response(call.study)
