"""The report as a workbook: a summary sheet, then a sheet per table with a number in every cell of its own."""

import io
from collections.abc import Iterator, Sequence

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from evaluation.model import Cell, Column, Report, Table
from evaluation.statistics.estimate import Estimate
from evaluation.wording import footnote, main_text, style_of, trust

NUMBER_FORMATS = {
    "text": "General",
    "count": "#,##0",
    "number": "0.000",
    "percent": "0.0%",
    "signed": "+0.000;-0.000;0.000",
    "points": "+0.0%;-0.0%;0.0%",
    "seconds": "0.0",
    "p": "[<0.001]0.0E+00;0.000",
}
Formats = dict[str, Format]


def render_xlsx(report: Report) -> bytes:
    out = io.BytesIO()
    with Workbook(out, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        formats = {style: book.add_format({"num_format": code}) for style, code in NUMBER_FORMATS.items()}
        formats["title"] = book.add_format({"bold": True, "font_size": 13})
        formats["head"] = book.add_format({"bold": True, "bottom": 1, "text_wrap": True})
        formats["prose"] = book.add_format({"text_wrap": True, "valign": "top"})
        sheets = {_sheet_name(key, at): table for at, (key, table) in enumerate(report.tables.items(), 1)}
        _summary(book.add_worksheet("summary"), report, sheets, formats)
        for name, table in sheets.items():
            _table(book.add_worksheet(name), table, formats)
    return out.getvalue()


def _sheet_name(key: str, number: int) -> str:
    """Excel allows 31 characters. No key has a tilde, so a name that is cut is like no other."""
    return key if len(key) <= 31 else f"{key[:26]}~{number}"


def _summary(sheet: Worksheet, report: Report, sheets: dict[str, Table], formats: Formats) -> None:
    sheet.set_column(0, 0, 130)
    sheet.write_string(0, 0, report.title, formats["title"])
    lines = [" ".join([one.question, one.answer, trust(one), *one.warnings]) for one in report.headlines]
    lines += [*report.summary, *report.cautions, "", *(f"{one.title}. {one.text}" for one in report.paragraphs), ""]
    for row, line in enumerate(lines, 1):
        sheet.write_string(row, 0, line, formats["prose"])
    for row, (name, table) in enumerate(sheets.items(), len(lines) + 1):
        sheet.write_url(row, 0, f"internal:'{name}'!A1", string=table.title)


def _table(sheet: Worksheet, table: Table, formats: Formats) -> None:
    sheet.write_string(0, 0, table.title, formats["title"])
    sheet.write_string(1, 0, footnote(table))
    sheet.freeze_panes(3, 1)
    columns = (part for at, one in enumerate(table.columns) for part in _spread(one, [row[at] for row in table.rows]))
    for at, (column, cells, styles) in enumerate(columns):
        sheet.set_column(at, at, 80 if column.prose else 26 if column.style == "text" else 13)
        sheet.write_string(2, at, column.title, formats["head"])
        for row, (cell, style) in enumerate(zip(cells, styles, strict=True), 3):
            if isinstance(cell, int | float):
                sheet.write_number(row, at, cell, formats[style])
            elif cell is not None:
                # Never `write`, which would take a name that starts with = for a formula.
                sheet.write_string(row, at, main_text(cell, column.style))


def _spread(column: Column, cells: list[Cell]) -> Iterator[tuple[Column, list[Cell], Sequence[str]]]:
    """A column of estimates becomes four: the value, both ends of the interval, and n. Each cell has its style."""
    styles = [style_of(cell, column.style) for cell in cells]
    values = [cell.value if isinstance(cell, Estimate) and cell.value is not None else cell for cell in cells]
    yield column, values, styles
    if any(isinstance(cell, Estimate) for cell in cells):
        for part in ("low", "high", "n"):
            parts = [getattr(cell, part, None) for cell in cells]
            yield Column(part, f"{column.title}: {part}"), parts, ["count"] * len(cells) if part == "n" else styles
