"""Every format by name. Light to import: a renderer loads when it is asked for."""

import io
import zipfile
from collections.abc import Callable
from typing import NamedTuple

from evaluation.model import Report


class FileFormat(NamedTuple):
    title: str
    suffix: str
    media_type: str
    render: Callable[[Report], bytes]


def _html(report: Report) -> bytes:
    from evaluation.render.html import render_html

    return render_html(report).encode()


def _json(report: Report) -> bytes:
    from evaluation.render.data import as_data, to_json

    return to_json(as_data(report))


def _xlsx(report: Report) -> bytes:
    from evaluation.render.xlsx import render_xlsx

    return render_xlsx(report)


def _latex(report: Report) -> bytes:
    from evaluation.render.latex import render_latex

    return render_latex(report).encode()


def _figures(report: Report) -> bytes:
    """Every figure as SVG and PDF, with the LaTeX document that takes them in."""
    from evaluation.render.figures import render_chart
    from evaluation.render.latex import render_latex

    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("report.tex", render_latex(report, figures=True))
        for key, figure in report.figures.items():
            archive.writestr(f"figures/{key}.svg", render_chart(figure.chart, "svg"))
            archive.writestr(f"figures/{key}.pdf", render_chart(figure.chart, "pdf"))
    return out.getvalue()


FORMATS = {
    "html": FileFormat("HTML", ".html", "text/html; charset=utf-8", _html),
    "json": FileFormat("JSON", ".json", "application/json", _json),
    "xlsx": FileFormat("Excel", ".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _xlsx),
    "latex": FileFormat("LaTeX", ".tex", "application/x-tex", _latex),
    "figures": FileFormat("Figures", ".zip", "application/zip", _figures),
}
