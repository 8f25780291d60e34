"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import IO, Any, BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from annolect.text import listed, quoted
from annotation.tables import limits
from annotation.tables.cells import text
from annotation.tables.files.grid import SAMPLE, Line, extent, find_header, grid_rows
from annotation.tables.messages import Message, option
from annotation.tables.rows import Progress, Row, TableError, check_value
from annotation.tables.schema.standard import STANDARD

COLUMN = re.compile(rb' r="([A-Z]+)[0-9]')
ROW = re.compile(rb'<(?:\w+:)?row r="([0-9]{1,12})"[^<>/]*>')
SHARED = re.compile(r"sharedStrings\.xml$", re.IGNORECASE)
SHARED_ENTRY = re.compile(rb"<(?:\w+:)?si[\s/>]")
SHARED_CELL = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>\s*([0-9]{1,12})""")
DAMAGED = "The file is not an xlsx workbook that can be read. Open it in Excel and save it again, as .xlsx or CSV."


def read_workbook(file: BinaryIO, sheet: str | None, progress: Progress) -> Iterator[Row]:
    try:
        _check_size(file)
        file.seek(0)
        chosen = _choose(CalamineWorkbook.from_filelike(file), sheet)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise TableError(DAMAGED) from None
    for row in grid_rows(_lines(chosen)) if chosen else ():
        if not row.number % 1000 and chosen:
            progress(row.number, chosen.total_height + 1)
        yield row


def _check_size(file: BinaryIO) -> None:
    with zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.XLSX_UNPACKED_BYTES:
            size = limits.XLSX_UNPACKED_BYTES // 2**20
            raise TableError(f"The workbook unpacks to more than the limit of {size:,} MB. Save it as CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            raise TableError(DAMAGED)
        lengths = [n for name in archive.namelist() if SHARED.search(name) for n in _text_lengths(archive.read(name))]
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                with archive.open(name) as part:
                    _check_rectangle(part)
                with archive.open(name) as part:
                    _check_shared_text(part, lengths)


def _text_lengths(shared_strings: bytes) -> list[int]:
    return [len(entry) for entry in SHARED_ENTRY.split(shared_strings)[1:]]


def _check_shared_text(part: IO[bytes], lengths: list[int]) -> None:
    """A workbook stores a repeated text once, and the reader makes a copy for each cell."""
    total = 0
    while max(lengths, default=0) * limits.XLSX_CELLS > limits.XLSX_UNPACKED_BYTES and (chunk := part.read(2**20)):
        total += sum(lengths[index] for index in map(int, SHARED_CELL.findall(chunk)) if index < len(lengths))
        if total > limits.XLSX_UNPACKED_BYTES:
            size = limits.XLSX_UNPACKED_BYTES // 2**20
            raise TableError(f"A sheet's cells hold more text than the limit of {size:,} MB. Save it as CSV.")


def _check_rectangle(part: IO[bytes]) -> None:
    """One stray cell far from the table would have the reader allocate everything in between."""
    height, letters, tail = 0, {b"A"}, b""
    while chunk := part.read(2**20):
        letters.update(COLUMN.findall(tail + chunk))
        height = max(height, *map(int, ROW.findall(tail + chunk)), 0)
        tail = chunk[-300:]
    last = max(letters, key=lambda name: (len(name), name))[:7]
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
    if width * height > limits.XLSX_CELLS:
        raise TableError(
            f"A sheet reaches column {last.decode()} and row {height:,}, past the limit of {limits.XLSX_CELLS:,} "
            "cells. Delete stray cells outside the table, or save it as CSV."
        )


def _choose(book: CalamineWorkbook, name: str | None) -> CalamineSheet | None:
    """The named sheet, or the only one that holds a table."""
    if name:
        if name not in book.sheet_names:
            raise TableError(f"There is no sheet {quoted(name)}. The sheets are {listed(book.sheet_names)}.")
        return book.get_sheet_by_name(name, load_merged_cells=False)
    best: list[CalamineSheet] = []
    best_rank = 0
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            if (rank := _rank(sheet)) > best_rank:
                best, best_rank = [sheet], rank
            elif rank == best_rank > 0:
                best.append(sheet)
    if len(best) > 1:
        names = listed(sheet.name for sheet in best)
        raise TableError(
            Message(f"Several sheets hold a table: {names}. Name the one to read ", option("sheet", "NAME"))
        )
    return best[0] if best else None


def _rank(sheet: CalamineSheet) -> int:
    """0 for an empty sheet, 1 for notes, 2 for a table, 3 for a table with usual column names."""
    lines = [cells for _, cells in islice(_lines(sheet), SAMPLE)]
    if not lines:
        return 0
    header = lines[find_header(lines)]
    return 1 if extent(header) < 2 or len(lines) < 2 else 2 + bool(STANDARD.count_known(header))


def _lines(sheet: CalamineSheet) -> Iterator[Line]:
    for number, values in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        cells = [_cell(value, number) for value in values]
        if any(cells):
            yield number, cells


def _cell(value: Any, number: int) -> str:
    """A cell as Excel shows it."""
    if isinstance(value, str):
        check_value(value, number)
    elif isinstance(value, bool):
        return str(value).upper()
    elif isinstance(value, float) and not value.is_integer():
        return f"{value:.15g}"
    elif isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return text(value)
