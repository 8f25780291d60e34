"""The report as HTML: a body that the page embeds, and one file that needs nothing else."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from functools import cache

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape

from annolect import paths
from evaluation.model import Cell, Column, Estimate, Figure, ItemLink, Report, Table
from evaluation.wording import footnote, interval, main_text

# A figure's addresses: `screen` to show it, and any others to download it, by format.
FigureUrls = Callable[[Figure], Mapping[str, str]]


def render_body(report: Report, figure_urls: FigureUrls, item_urls: Mapping[str, str] | None = None) -> Markup:
    template = _environment().get_template("report/body.html")
    return Markup(template.render(report=report, figure_urls=figure_urls, item_urls=item_urls or {}))


def render_html(report: Report) -> str:
    css = "\n".join((paths.STATIC / "css" / name).read_text("utf-8") for name in ("base.css", "report.css"))
    body = render_body(report, _embedded)
    return _environment().get_template("report/file.html").render(report=report, css=Markup(css), body=body)


def _embedded(figure: Figure) -> dict[str, str]:
    from evaluation.render.figures import render_screen_chart

    return {"screen": "data:image/svg+xml;base64," + b64encode(render_screen_chart(figure.chart)).decode()}


@cache
def _environment() -> Environment:
    env = Environment(loader=FileSystemLoader(paths.TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    env.globals.update(row=_row, footnote=footnote)
    env.tests["table"] = lambda block: isinstance(block, Table)
    return env


def _row(table: Table, cells: list[Cell], item_urls: Mapping[str, str]) -> Markup:
    """In Python, as a report has thousands of cells and a macro call for each would take most of the page's time."""
    parts = []
    for index, (cell, column) in enumerate(zip(cells, table.columns, strict=True)):
        tag, scope = ("td", "") if index else ("th", ' scope="row"')
        numeric = "" if column.style == "text" else ' class="num"'
        parts.append(f"<{tag}{scope}{numeric}>{_content(cell, column, item_urls)}</{tag}>")
    return Markup("".join(parts))


def _content(cell: Cell, column: Column, item_urls: Mapping[str, str]) -> str:
    text = main_text(cell, column.style)
    if isinstance(cell, Estimate):
        if cell.value is None:
            return f'<span class="muted" title="{escape(cell.reason)}">{text}</span>'
        count = f"<small>n = {cell.n:,}</small>" if column.own_n else ""
        return f"{text} <small>{escape(interval(cell, column.style))}</small> {count}"
    if isinstance(cell, ItemLink) and cell.id in item_urls:
        return f'<a href="{escape(item_urls[cell.id])}" dir="auto">{escape(text)}</a>'
    return f"<bdi>{escape(text)}</bdi>" if isinstance(cell, str | ItemLink) else str(escape(text))
