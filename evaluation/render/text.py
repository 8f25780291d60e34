"""The report for a terminal."""

import textwrap
import unicodedata
from collections.abc import Iterable

from annolect.text import one_line, plural, shorten
from evaluation.model import Cell, Column, Headline, Report, Table
from evaluation.render.layout import split_columns
from evaluation.statistics.estimate import Estimate
from evaluation.wording import EXAMPLES, example_text, footnote, interval, main_text, runs_by_kind, trust

WIDTH = 118


def render_text(report: Report, *, folded: bool = False) -> str:
    """With `folded`, also the tables of detail that a page keeps closed."""
    parts = [_heading(report.title, "="), _list([*report.opening, *runs_by_kind(report.runs)], "- ")]
    parts += [_list(report.general_cautions, "! "), *map(_headline, report.headlines)]
    if report.examples:
        parts += [_heading(EXAMPLES, "-"), _wrap(report.example_rule), _list(map(example_text, report.examples), "- ")]
    for section in report.for_readers().sections:
        tables = [one for one in section.blocks if isinstance(one, Table) and (folded or not one.folded)]
        if tables or report.lead(section):
            parts += [_heading(section.title, "-"), *map(_wrap, report.lead(section)), *map(table_text, tables)]
    parts += [_heading("Methods", "-"), *(_wrap(f"{one.title}. {one.text}") for one in report.paragraphs)]
    if hidden := sum(table.folded and not folded for table in report.tables.values()):
        parts.append(f"Not shown: {plural(hidden, 'table')} of detail. Add --details.")
    return "\n\n".join(filter(None, parts)) + "\n"


def _headline(headline: Headline) -> str:
    lines = [one_line(headline.question), _list([headline.answer, trust(headline)], "  ")]
    return "\n".join(filter(None, [*lines, _list(headline.warnings, "  ! ")]))


def _list(lines: Iterable[str], mark: str) -> str:
    return "\n".join(_wrap(line, mark) for line in lines)


def table_text(table: Table) -> str:
    """A table too wide for the terminal continues below."""
    columns = [_column(column, [row[index] for row in table.rows]) for index, column in enumerate(table.columns)]
    parts = [
        "\n".join(f"  {'  '.join(row)}".rstrip() for row in zip(*(columns[index] for index in group), strict=True))
        for group in split_columns(table, [_width(column[0]) + 2 for column in columns], WIDTH)
    ]
    return "\n".join(filter(None, [one_line(table.title), "\n\n".join(parts), _wrap(footnote(table), "  ")]))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _heading(title: str, rule: str) -> str:
    return f"{one_line(title)}\n{rule * _width(title)}"


def _wrap(text: str, mark: str = "") -> str:
    return textwrap.fill(one_line(text), WIDTH, initial_indent=mark, subsequent_indent=" " * len(mark))


def _cell(cell: Cell, column: Column) -> str:
    text = one_line(main_text(cell, column.style))
    if column.prose:
        return shorten(text, WIDTH // 2)
    if isinstance(cell, Estimate) and cell.value is not None:
        return f"{text} {interval(cell, column.style)}".strip() + (f" n={cell.n:,}" if column.own_n else "")
    return text


def _column(column: Column, cells: list[Cell]) -> list[str]:
    texts = [one_line(column.title), *(_cell(cell, column) for cell in cells)]
    width = max(map(_width, texts))
    left = column.style == "text" or any(isinstance(cell, Estimate) for cell in cells)
    pads = (" " * (width - _width(text)) for text in texts)
    return [text + pad if left else pad + text for text, pad in zip(texts, pads, strict=True)]
