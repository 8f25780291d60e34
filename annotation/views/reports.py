"""The report page, its figures and its downloads."""

from typing import Literal
from urllib.parse import parse_qsl, urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from annolect.errors import UserError
from annotation.access import study_view
from annotation.forms.reports import ReportForm
from annotation.models import Member, Role, Study
from annotation.services.reports.report import chart_file, chart_find, charts_keep, report_file, study_report
from annotation.templating import url
from evaluation.model import Figure, Query, Report
from evaluation.options import Options
from evaluation.render.files import FORMATS
from evaluation.render.html import Links, render_body

FIGURE_TYPES = {"screen": "image/svg+xml", "svg": "image/svg+xml", "pdf": "application/pdf"}
# matplotlib styles its SVG inline; under the site's policy a figure opened in its own tab would be black.
SVG_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


@study_view(Role.RESEARCHER, reveals=True)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    form, query = ReportForm(request.GET), request.GET.urlencode()
    report = None
    try:
        report = study_report(member.study, form.options()) if form.is_valid() else None
    except UserError as error:
        form.add_error(None, str(error))
    if not report:
        # The reader keeps a report to read, and the study's fields to choose from.
        report, query = study_report(member.study), ""
    form.offer(report.slices)
    context = {
        "member": member,
        "form": form,
        "query": query,
        "formats": FORMATS,
        "body": _body(member.study, report, query),
        "benchmark": any(section.key == "wals_features" for section in report.sections),
    }
    return render(request, "reports/page.html", context, status=400 if form.errors else 200)


def _body(study: Study, report: Report, query: str) -> str:
    version, outputs_url = charts_keep(study, report), url("outputs", study.name)
    slices = [("where", value) for name, value in parse_qsl(query) if name == "where"]

    def outputs(wanted: Query) -> str:
        """Within the slice that the report is of."""
        return f"{outputs_url}?{urlencode(list(dict.fromkeys([*wanted.items(), *slices])))}"

    def figure_urls(figure: Figure) -> dict[str, str]:
        return {kind: f"{url('report-figure', study.name, version, figure.key, kind)}?{query}" for kind in FIGURE_TYPES}

    linked = study.items.filter(key__in=report.item_ids()).values_list("key", "pk")
    items = {key: url("item", study.name, pk) for key, pk in linked}
    return render_body(report, figure_urls, Links(items, outputs, url("plan", study.name)))


@study_view(Role.RESEARCHER, reveals=True)
def download(request: HttpRequest, member: Member, format: str) -> HttpResponse:
    if format not in FORMATS:
        raise Http404
    file = FORMATS[format]
    content = report_file(member.study, _options(request), format)
    return _attachment(content, file.media_type, f"{member.study.name}-report{file.suffix}")


@study_view(Role.RESEARCHER, reveals=True)
def figure(
    request: HttpRequest, member: Member, version: str, key: str, kind: Literal["screen", "svg", "pdf"]
) -> HttpResponse:
    if kind not in FIGURE_TYPES or len(version) > 32:
        raise Http404
    if (chart := chart_find(member.study, _options(request), version, key)) is None:
        raise Http404
    if kind != "screen":
        return _attachment(chart_file(chart, kind), FIGURE_TYPES[kind], f"{key}.{kind}")
    return HttpResponse(chart_file(chart, kind), FIGURE_TYPES[kind], headers={"Content-Security-Policy": SVG_POLICY})


def _options(request: HttpRequest) -> Options:
    form = ReportForm(request.GET)
    if not form.is_valid():
        raise UserError(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.options()


def _attachment(content: bytes, media_type: str, name: str) -> HttpResponse:
    return HttpResponse(content, media_type, headers={"Content-Disposition": content_disposition_header(True, name)})
