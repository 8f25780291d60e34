"""Excel workbooks, as they look: merged cells are filled in, and numbers have their formats."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from annolect.text import listed, plural, quoted
from annotation.tables import limits
from annotation.tables.cells import text, trimmed
from annotation.tables.files.grid import grid_rows
from annotation.tables.files.header_row import SAMPLE, Line, count_known, extent, find_header
from annotation.tables.files.number_formats import shown
from annotation.tables.files.sheet_xml import Markup, check_size, check_text_size, read_markup
from annotation.tables.messages import Message, option
from annotation.tables.reading import Opening
from annotation.tables.rows import Progress, Row, TableError, check_value
from annotation.tables.sources import Account

DAMAGED = "The file is not an xlsx workbook that can be read. Open it in Excel and save it again, as .xlsx or CSV."
DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, EOFError, RuntimeError, ValueError, OSError)
SIDE_SHEET = re.compile(r"code ?book|read ?me|legend|instructions?|guidelines?|notes?|key|about|info|summary", re.I)


def read_workbook(
    file: BinaryIO, archive: zipfile.ZipFile, opening: Opening, account: Account, progress: Progress
) -> Iterator[Row]:
    try:
        check_size(archive)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        account.sheets = book.sheet_names
        if not (sheet := _choose(book, opening.sheet)):
            return
        markup = read_markup(archive, sheet.name)
    except (*DAMAGE, LookupError, StopIteration):
        raise TableError(DAMAGED) from None
    account.sheet = sheet.name
    account.notices += _notices(markup, account.file)
    for row in grid_rows(_lines(sheet, markup, account), opening, account):
        if not row.number % 1000:
            progress(row.number, sheet.total_height + 1)
        yield row


def _notices(markup: Markup, file: str) -> Iterator[str]:
    if markup.uncalculated:
        formulas = plural(markup.uncalculated, "formula")
        yield f"{file} has {formulas} with no saved value, read as blank. Open it in Excel and save it to have them."
    if markup.hidden_rows:
        yield f"{file} has {plural(markup.hidden_rows, 'hidden row')}, read like the others."


def _choose(book: CalamineWorkbook, name: str) -> CalamineSheet | None:
    """The named sheet, or the only one that holds a table."""
    if name:
        if name not in book.sheet_names:
            cause = f"There is no sheet {quoted(name)}. Name one of {listed(book.sheet_names)} "
            raise TableError(Message(cause, option("sheet", "NAME")))
        return book.get_sheet_by_name(name, load_merged_cells=True)
    best: list[CalamineSheet] = []
    best_rank = 0
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
            if (rank := _rank(sheet)) > best_rank:
                best, best_rank = [sheet], rank
            elif rank == best_rank > 0:
                best.append(sheet)
    if len(best) > 1:
        cause = f"Several sheets hold a table: {listed(sheet.name for sheet in best)}. Name the one to read "
        raise TableError(Message(cause, option("sheet", "NAME")))
    return best[0] if best else None


def _rank(sheet: CalamineSheet) -> int:
    """0 for an empty sheet, 1 for notes or a codebook, 2 for a table, 3 for a table with several usual headers."""
    if not (lines := list(islice(_lines(sheet, Markup(), Account("")), SAMPLE))):
        return 0
    row = find_header(lines).row
    header = next(cells for number, cells in lines if number >= row)
    known = count_known(header)
    if known >= 2 and not SIDE_SHEET.fullmatch(sheet.name):
        return 3
    return 1 if (extent(header) < 2 and not known) or len(lines) < 2 or SIDE_SHEET.fullmatch(sheet.name) else 2


def _lines(sheet: CalamineSheet, markup: Markup, account: Account) -> Iterator[Line]:
    """A merged cell's text stands in each of its rows. It is not spread across, since that is how titles are set."""
    if not sheet.height or not sheet.start:
        return
    margin = sheet.start[1]  # the reader leaves out the empty columns on the left
    merged_from: dict[int, list[tuple[int, int]]] = defaultdict(list)  # first row -> column, last row
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if bottom > top and 0 <= left - margin < sheet.width:
            merged_from[top + 1].append((left - margin, bottom + 1))
    merged: dict[int, tuple[str, int]] = {}  # column -> its text, and its last row
    copied = 0
    rows: Any = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(rows, 1):
        cells = [_cell(value, number, account) for value in values]
        for column, code in markup.formats.get(number, ()):
            if 0 <= column - margin < len(cells):
                cells[column - margin] = shown(values[column - margin], code) or cells[column - margin]
        if not any(cells):
            continue
        for column, (content, last) in list(merged.items()) if merged else ():
            if number > last:
                del merged[column]
            else:
                cells[column] = content
                check_text_size(copied := copied + len(content))
        if number in merged_from:
            merged |= {column: (cells[column], last) for column, last in merged_from[number]}
        yield number, cells


def _cell(value: Any, number: int, account: Account) -> str:
    if isinstance(value, str):
        if "\0" in value or len(value) > limits.FIELD_CHARS:
            check_value(value, number)
        return trimmed(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and not value.is_integer():
        return f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, CellError):
        account.has_error_cells = True
        return value.value
    return text(value)
