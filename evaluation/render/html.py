"""The report as HTML: a body that the page embeds, and one file that needs nothing else."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape

from annolect import paths
from annolect.text import joined, plural
from evaluation.charts import COLOURS
from evaluation.model import Cell, Column, Figure, ItemLink, Query, Report, Table
from evaluation.render.layout import continued, intervals_fit_inline, open_tables, split_columns
from evaluation.statistics.estimate import Estimate
from evaluation.wording import EXAMPLES, footnote, interval, main_text, precision, precision_text

TABLE_PIXELS = 1160  # what a page of 1,280 has room for
# A figure's addresses: `screen` to show it, and any others to download it, by format.
FigureUrls = Callable[[Figure], Mapping[str, str]]


@dataclass(frozen=True)
class Links:
    """Where a page's cells lead. A file has no links."""

    items: Mapping[str, str] = field(default_factory=dict)  # by id
    outputs: Callable[[Query], str] | None = None
    plan: str | None = None


def render_body(report: Report, figure_urls: FigureUrls, links: Links | None = None) -> Markup:
    template = _environment().get_template("reports/body.html")
    return Markup(template.render(report=report.for_readers(), figure_urls=figure_urls, links=links or Links()))


def render_html(report: Report) -> str:
    css = "\n".join((paths.STATIC / "css" / name).read_text("utf-8") for name in ("base.css", "report.css"))
    body = render_body(report, _embedded)
    return _environment().get_template("reports/file.html").render(report=report, css=Markup(css), body=body)


def _embedded(figure: Figure) -> dict[str, str]:
    from evaluation.render.figures import render_screen_chart

    return {"screen": "data:image/svg+xml;base64," + b64encode(render_screen_chart(figure.chart)).decode()}


@cache
def _environment() -> Environment:
    env = Environment(loader=FileSystemLoader(paths.TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    env.globals.update(rows=_rows, intervals_fit_inline=intervals_fit_inline, footnote=footnote)
    env.globals.update(precision=precision, precision_text=precision_text, open_tables=open_tables)
    env.globals.update(examples_title=EXAMPLES, colours=len(COLOURS), contents=_contents, parts=_parts)
    env.tests["table"] = lambda block: isinstance(block, Table)
    return env


def _contents(blocks: Sequence[Table | Figure], *, more: bool) -> str:
    """What a fold holds: 3 more tables and 1 figure."""
    tables = sum(isinstance(block, Table) for block in blocks)
    counts = {"more table" if more else "table": tables, "figure": len(blocks) - tables}
    return joined([plural(count, noun) for noun, count in counts.items() if count])


def _parts(table: Table) -> list[Table]:
    """A table too wide for a laptop's screen continues below, with the rows that have anything in those columns."""
    widths = [_pixels(column, [row[at] for row in table.rows]) for at, column in enumerate(table.columns)]
    if len(groups := split_columns(table, widths, TABLE_PIXELS, most_named=3)) == 1:
        return [table]
    shared = set(groups[0]) & set(groups[1])
    return [
        table.part(
            [n for n, row in enumerate(table.rows) if any(row[at] is not None for at in set(group) - shared)], group
        )
        for group in groups
    ]


def _pixels(column: Column, cells: Sequence[Cell]) -> float:
    """About how wide the style sheet makes a column, erring on the wide side."""
    sample = cells[:: max(len(cells) // 40, 1)]
    heading = 7.2 * max(map(len, column.title.split()), default=0)
    if column.style == "text":
        return 24 + max(heading, min(7.6 * max(len(main_text(cell, "text")) for cell in cells), 200))
    ends = (
        interval(one, column.style) + (f" n={one.n:,}" if column.own_n else "")
        for one in sample
        if isinstance(one, Estimate)
    )
    return 18 + max(
        heading, 5.8 * max(map(len, ends), default=0), 8 * max(len(main_text(one, column.style)) for one in sample)
    )


def _rows(table: Table, links: Links) -> Markup:
    """In Python, as a report has thousands of cells and a macro call for each would take most of the page's time."""
    parts = []
    for down, (cells, repeats) in enumerate(zip(table.rows, continued(table), strict=True)):
        first, *rest = (
            _content(cell, column, _address(cell, table.links.get((down, column.key)), links))
            for cell, column in zip(cells, table.columns, strict=True)
        )
        head = f'<tr class="more"><th scope="row">{first}</th>' if repeats else f'<tr><th scope="row">{first}</th>'
        tags = ("<td>" if column.style == "text" else '<td class="num">' for column in table.columns[1:])
        parts.append(head + "".join(f"{tag}{text}</td>" for tag, text in zip(tags, rest, strict=True)) + "</tr>")
    return Markup("\n".join(parts))


def _address(cell: Cell, query: Query | None, links: Links) -> str | None:
    if isinstance(cell, ItemLink):
        return links.items.get(cell.id)
    return links.outputs(query) if query and links.outputs else None


def _content(cell: Cell, column: Column, address: str | None) -> str:
    text = str(escape(main_text(cell, column.style)))
    if isinstance(cell, Estimate) and cell.value is None:
        return f'<span class="muted" title="{escape(cell.reason)}">{text}</span>'
    if address:
        text = f'<a href="{escape(address)}">{text}</a>'
    if isinstance(cell, Estimate):
        count = f" n={cell.n:,}" if column.own_n else ""
        return f"{text} <small>{escape(interval(cell, column.style))}{count}</small>"
    if column.prose:
        return f'<bdi class="prose">{text}</bdi>'
    return f"<bdi>{text}</bdi>" if isinstance(cell, str | ItemLink) else text
