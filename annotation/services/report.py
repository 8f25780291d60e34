"""A study's report, for the page, the command and the API. Light to import: pandas loads with the first report."""

import pickle
import threading
from dataclasses import replace
from hashlib import blake2b

from django.core.cache import cache

from annotation.models import Study
from evaluation.model import Chart, Report
from evaluation.options import CONFIDENCE, Options

CHART_SECONDS = 3600
# A page asks for all its figures at once; if they are gone, the first request rebuilds them for the rest.
_REBUILDING = threading.Lock()


def study_report(study: Study, options: Options | None = None) -> Report:
    """The report as things stand. Where the options leave the confidence map alone, the study's own applies."""
    from annotation.services.analyses import tables_of
    from annotation.services.report_frames import study_frames
    from evaluation.report import build_report

    options = replace(options or Options(), tables=tables_of(study))
    if study.confidence_map and options.confidence_map is None:
        options = replace(options, confidence_map=tuple(study.confidence_map[level] for level in CONFIDENCE))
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
