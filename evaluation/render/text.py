"""The report for a terminal."""

import textwrap
import unicodedata

from evaluation.model import Cell, Column, Estimate, Report, Table
from evaluation.wording import footnote, interval, main_text

WIDTH = 110


def render_text(report: Report) -> str:
    parts = [_heading(report.title, "="), "\n".join(_wrap(line, "- ") for line in report.summary)]
    parts += ["\n".join(_wrap(line, "! ") for line in report.cautions)]
    for section in report.sections:
        parts += [_heading(section.title, "-"), *map(_wrap, section.text)]
        parts += [_table(block) for block in section.blocks if isinstance(block, Table)]
    parts += [_heading("Methods", "-"), _wrap(report.methods)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _plain(text: str) -> str:
    """Users' text on one line, and without the control characters that would steer a terminal."""
    return text if text.isprintable() else "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _heading(title: str, rule: str) -> str:
    return f"{_plain(title)}\n{rule * _width(title)}"


def _wrap(text: str, mark: str = "") -> str:
    return textwrap.fill(_plain(text), WIDTH, initial_indent=mark, subsequent_indent=" " * len(mark))


def _cell(cell: Cell, column: Column) -> str:
    text = _plain(main_text(cell, column.style))
    if isinstance(cell, Estimate) and cell.value is not None:
        return f"{text} {interval(cell, column.style)}".strip() + (f" n={cell.n:,}" if column.own_n else "")
    return text


def _table(table: Table) -> str:
    """A table too wide for the terminal continues below, with its leading text columns repeated."""
    columns = [_column(column, [row[index] for row in table.rows]) for index, column in enumerate(table.columns)]
    lead = min(next((n for n, column in enumerate(table.columns) if column.style != "text"), 1), 2)
    parts = [columns[:lead]]
    for column in columns[lead:]:
        if len(parts[-1]) > lead and sum(_width(one[0]) + 2 for one in [*parts[-1], column]) > WIDTH:
            parts.append(columns[:lead])
        parts[-1].append(column)
    body = "\n\n".join("\n".join(f"  {'  '.join(row)}".rstrip() for row in zip(*part, strict=True)) for part in parts)
    return "\n".join(filter(None, [_plain(table.title), body, _wrap(footnote(table), "  ")]))


def _column(column: Column, cells: list[Cell]) -> list[str]:
    texts = [_plain(column.title), *(_cell(cell, column) for cell in cells)]
    width = max(map(_width, texts))
    left = column.style == "text" or any(isinstance(cell, Estimate) for cell in cells)
    pads = (" " * (width - _width(text)) for text in texts)
    return [text + pad if left else pad + text for text, pad in zip(texts, pads, strict=True)]
