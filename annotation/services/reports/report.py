"""A study's report, for the page, the command and the API. Light to import: pandas loads with the first report."""

import pickle
import threading
from dataclasses import replace
from hashlib import blake2b
from typing import Literal

from django.core.cache import cache

from annotation.models import Study
from annotation.services.reports.low_priority import at_low_priority
from evaluation.model import Chart, Report
from evaluation.options import CONFIDENCE, Options
from evaluation.render.files import FORMATS

CHART_SECONDS = 3600
# A page asks for all its figures at once; if they are gone, the first request rebuilds them for the rest.
_REBUILDING = threading.Lock()


def study_report(study: Study, options: Options | None = None) -> Report:
    """The report as things stand. Where the options leave the confidence map alone, the study's own applies."""
    return at_low_priority(_build, study, options or Options())


def report_file(study: Study, options: Options, format: str) -> bytes:
    """The whole report in one of `evaluation.render.files.FORMATS`."""
    return at_low_priority(_file, study, replace(options, thorough=True), format)


def chart_file(chart: Chart, kind: Literal["screen", "svg", "pdf"]) -> bytes:
    return at_low_priority(_draw, chart, kind)


def _file(study: Study, options: Options, format: str) -> bytes:
    return FORMATS[format].render(_build(study, options))


def _draw(chart: Chart, kind: Literal["screen", "svg", "pdf"]) -> bytes:
    from evaluation.render.figures import render_chart, render_screen_chart

    return render_screen_chart(chart) if kind == "screen" else render_chart(chart, kind)


def _build(study: Study, options: Options) -> Report:
    from threadpoolctl import threadpool_limits

    from annotation.services.reports.frames import study_frames
    from annotation.services.typology.analyses import tables_of
    from evaluation.report import build_report

    options = replace(options, tables=tables_of(study))
    if study.confidence_map and options.confidence_map is None:
        options = replace(options, confidence_map=tuple(study.confidence_map[level] for level in CONFIDENCE))
    # The matrices are small, and BLAS threads that wait for a busy core make a report several times slower.
    with threadpool_limits(1, user_api="blas"):
        return build_report(study_frames(study), options)


def charts_keep(study: Study, report: Report, version: str = "") -> str:
    """Keep a report's charts for the requests that will draw them, and say under which version."""
    charts = {key: figure.chart for key, figure in report.figures.items()}
    version = version or blake2b(pickle.dumps(charts), digest_size=8).hexdigest()
    cache.set(_cache_key(study, version), charts, CHART_SECONDS)
    return version


def chart_find(study: Study, options: Options, version: str, key: str) -> Chart | None:
    """A chart that `charts_keep` kept. Another process, or this one much later, computes the report again."""
    if (charts := cache.get(_cache_key(study, version))) is None:
        with _REBUILDING:
            if cache.get(_cache_key(study, version)) is None:
                charts_keep(study, study_report(study, options), version)
        charts = cache.get(_cache_key(study, version), {})
    return charts.get(key)


def _cache_key(study: Study, version: str) -> str:
    return f"charts:{study.pk}:{version}"
