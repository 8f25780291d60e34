"""The export page and its downloads."""

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET

from annolect.errors import UserError
from annotation.access import study_view
from annotation.forms.data.exports import ExportForm
from annotation.models import Member, Role, Study
from annotation.services.data.exports import export_bytes, export_counts
from annotation.services.reports.replication import package_file, package_name
from annotation.tables import FORMATS


@study_view(Role.RESEARCHER)
@require_GET
def export(request: HttpRequest, member: Member) -> HttpResponse:
    context = {"member": member, "form": ExportForm(), "counts": export_counts(member.study)}
    return render(request, "data/export.html", context)


@study_view(Role.RESEARCHER, reveals=True)
@require_GET
def download(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = ExportForm(request.GET)
    if not form.is_valid():
        raise UserError(f"Choose the {' and '.join(form.errors)} on the export page.")
    return export_response(member, **{name: value for name, value in form.cleaned_data.items() if value})


@study_view(Role.RESEARCHER, reveals=True)
@require_GET
def replication(request: HttpRequest, member: Member) -> HttpResponseBase:
    return package_response(member.study)


def package_response(study: Study) -> FileResponse:
    file, name = package_file(study), package_name(study)
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip")


def export_response(
    member: Member, table: str, format: str = "csv", shape: str = "long", names: bool = False
) -> StreamingHttpResponse:
    stream = export_bytes(member, table, format, shape=shape, names=names)
    name = f"{member.study.name}-{table}{'-wide' if shape == 'wide' else ''}.{format}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(stream, content_type=FORMATS[format], headers=headers)
