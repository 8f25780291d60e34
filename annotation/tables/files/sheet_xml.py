"""What the workbook reader does not tell, taken from the XML: whether it would fit in memory, and cells' formats."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from xml.etree import ElementTree

from annotation.tables import limits
from annotation.tables.files.number_formats import BUILT_IN
from annotation.tables.rows import TableError

COLUMN = re.compile(rb' r="([A-Z]+)[0-9]')
ROW = re.compile(rb'<(?:\w+:)?row r="([0-9]{1,12})"[^<>/]*>')
SHARED_ENTRY = re.compile(rb"<(?:\w+:)?si[\s/>]")
SHARED_CELL = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>\s*([0-9]{1,12})""")
UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
HIDDEN_ROW = re.compile(rb'<row [^<>]{0,300}?hidden="(?:1|true)"')
SMALLEST_CELL = 20  # bytes of XML
CHUNK, SMALL_PART = 2**20, 2**26
MEGABYTES = limits.XLSX_UNPACKED_BYTES // 2**20


@dataclass
class Markup:
    formats: dict[int, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))  # row -> column, code
    uncalculated: int = 0  # formulas with no saved value
    hidden_rows: int = 0


def check_size(archive: zipfile.ZipFile) -> None:
    parts = archive.infolist()
    if sum(part.file_size for part in parts) > limits.XLSX_UNPACKED_BYTES:
        raise TableError(f"The workbook unpacks to more than the limit of {MEGABYTES:,} MB. Save it as CSV.")
    shared = [archive.read(part) for part in parts if part.filename.lower().endswith("sharedstrings.xml")]
    lengths = [len(entry) for content in shared for entry in SHARED_ENTRY.split(content)[1:]]
    for part in parts:
        if "worksheets/" in part.filename and part.filename.endswith(".xml"):
            if max(lengths, default=0) * part.file_size // SMALLEST_CELL > limits.XLSX_UNPACKED_BYTES:
                _check_shared_text(_chunks(archive, part.filename), lengths)
            _check_rectangle(_chunks(archive, part.filename))


def read_markup(archive: zipfile.ZipFile, sheet: str) -> Markup:
    markup, codes = Markup(), _format_codes(archive)
    styled = re.compile(rb'c r="([A-Z]{1,3})([0-9]{1,7})"[^<>]{0,40}? s="(%s)"' % b"|".join(codes))
    for chunk in _chunks(archive, _part_of(archive, sheet)):
        for letters, row, style in styled.findall(chunk) if codes else ():
            markup.formats[int(row)].append((_column_number(letters) - 1, codes[style]))
        for match in UNCALCULATED.finditer(chunk) if b"</f>" in chunk else ():
            cell = chunk[chunk.rfind(b"<c ", 0, match.start()) : match.start()]
            markup.uncalculated += b't="str"' not in cell  # which is a formula that gave an empty text
        markup.hidden_rows += len(HIDDEN_ROW.findall(chunk)) if b"hidden=" in chunk else 0
    return markup


def _chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Each ends with a row, unless one row is longer than a chunk."""
    rest = b""
    with archive.open(name) as part:
        while more := part.read(CHUNK):
            chunk = rest + more
            end = chunk.rfind(b"row>", len(rest)) + 4 if b"row>" in more else len(chunk)
            yield chunk[:end]
            rest = chunk[end:]
    yield rest


def _check_shared_text(chunks: Iterator[bytes], lengths: list[int]) -> None:
    """A workbook stores a repeated text once, and the reader makes a copy for each cell."""
    total = 0
    for chunk in chunks:
        total += sum(lengths[index] for index in map(int, SHARED_CELL.findall(chunk)) if index < len(lengths))
        check_text_size(total)


def check_text_size(size: int) -> None:
    if size > limits.XLSX_UNPACKED_BYTES:
        raise TableError(f"A sheet's cells hold more text than the limit of {MEGABYTES:,} MB. Save it as CSV.")


def _check_rectangle(chunks: Iterator[bytes]) -> None:
    """One stray cell far from the table would have the reader allocate everything in between."""
    height, letters = 0, {b"A"}
    for chunk in chunks:
        letters.update(COLUMN.findall(chunk))
        height = max(height, *map(int, ROW.findall(chunk)), 0)
    last = max(letters, key=lambda name: (len(name), name))[:7]
    if _column_number(last) * height > limits.XLSX_CELLS:
        raise TableError(
            f"A sheet reaches column {last.decode()} and row {height:,}, past the limit of {limits.XLSX_CELLS:,} "
            "cells. Delete stray cells outside the table, or save it as CSV."
        )


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _tree(archive: zipfile.ZipFile, name: str) -> ElementTree.Element:
    with archive.open(name) as part:
        return ElementTree.fromstring(part.read(SMALL_PART))


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    entry = next(e for e in _tree(archive, "xl/workbook.xml").iterfind(".//{*}sheet") if e.get("name") == sheet)
    link = next(value for name, value in entry.attrib.items() if name.endswith("}id"))
    target = next(e.attrib["Target"] for e in _tree(archive, "xl/_rels/workbook.xml.rels") if e.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _format_codes(archive: zipfile.ZipFile) -> dict[bytes, str]:
    """A style's number -> its format code, for the styles that change how a number looks."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = _tree(archive, "xl/styles.xml")
    own = {int(e.attrib["numFmtId"]): e.attrib["formatCode"] for e in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = ((BUILT_IN | own).get(int(e.get("numFmtId", 0)), "@") for e in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % number: code for number, code in enumerate(codes) if code.lower() not in ("general", "@")}
