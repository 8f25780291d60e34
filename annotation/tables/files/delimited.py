"""CSV and TSV, with commas, semicolons, tabs or bars."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple, TextIO

from annotation.tables import limits
from annotation.tables.cells import trimmed, unguard, verbatim
from annotation.tables.files.grid import grid_rows
from annotation.tables.files.header_row import SAMPLE, Line, count_known, extent, find_header
from annotation.tables.messages import Message
from annotation.tables.reading import SEPARATORS, Opening, parse_separator
from annotation.tables.rows import HAS_NUL, NAME_ENCODING, TOO_LONG, Row, TableError
from annotation.tables.sources import Account

CANDIDATES = ("comma", "tab", "semicolon", "bar")
DECLARED = re.compile(r'"?sep=([,\t;|])"?\s*', re.IGNORECASE)  # Excel's first line
TIGHT_SEPARATOR = re.compile(r"[,;]\S|[\t|]")  # in a sentence, a space follows
BAD_QUOTES = 'a quoted field does not end where it should. Close it with ", and double each " inside it.'


class Fit(NamedTuple):
    """How well a separator explains the first lines. A greater one is better."""

    known: int = 0  # usual names in the header
    even: float = 0  # the share of rows that are as wide as the header
    rows: int = 0  # those above the header are not explained
    width: int = 0
    is_sure: bool = False  # of which row is the header


def read_delimited(file: TextIO, opening: Opening, account: Account) -> Iterator[Row]:
    csv.field_size_limit(limits.FIELD_CHARS)
    lines = _text_lines(file)
    sample, declared = list(islice(lines, 200)), ""
    if sample:
        sample[0] = sample[0].removeprefix("\ufeff")
        if match := DECLARED.fullmatch(sample[0]):
            declared, sample[0] = parse_separator(match[1]), "\n"
    account.separator = opening.separator or declared or _find_separator(sample, opening.header_row)
    is_spaced = _is_spaced(sample, account.separator)
    return grid_rows(_split(chain(sample, lines), account.separator, is_spaced), opening, account)


def _is_spaced(sample: list[str], separator: str) -> bool:
    """Whether it was typed with a space after each separator. If not, a space that starts a cell is the cell's own."""
    if separator == "space":
        return True
    if not any(f"{SEPARATORS.get(separator, separator)} " in line for line in sample):
        return False
    spaced: list[Line] = []
    tight: list[Line] = []
    for lines, is_spaced in ((spaced, True), (tight, False)):
        with suppress(TableError):
            lines.extend(_split(sample, separator, is_spaced))
    header = max((cells for _, cells in tight[:SAMPLE]), key=count_known, default=[])
    return spaced != tight or any(verbatim(cell).startswith(" ") for cell in header[1:])


def _text_lines(file: TextIO) -> Iterator[str]:
    number = 0
    while line := file.readline(limits.RECORD_CHARS):
        number += 1
        if "\0" in line:
            raise TableError(Message(f"Line {number} {HAS_NUL} It may be UTF-16. ", NAME_ENCODING))
        if len(line) == limits.RECORD_CHARS:
            raise TableError(f"Line {number} is longer than the limit of {limits.RECORD_CHARS:,} characters.")
        yield line


def _split(lines: Iterable[str], separator: str, is_spaced: bool = True) -> Iterator[Line]:
    number, delimiter = 0, SEPARATORS.get(separator, separator)
    try:
        # Without `strict`, a quote left open would swallow the rows below it without a word.
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
        for number, written in enumerate(reader, 1):
            cells, whole = list(map(str.strip, written)), ",".join(["", *written])
            if cells != written or ",'" in whole or "\r" in whole:
                cells = [trimmed(unguard(cell)) for cell in written]
            if any(cells):
                yield number, cells
    except csv.Error as error:
        raise TableError(TOO_LONG if "field limit" in str(error) else BAD_QUOTES, number + 1) from None


def _first_lines(sample: list[str], separator: str, header_row: int | None) -> list[Line]:
    lines: list[Line] = []
    with suppress(TableError):  # the sample may end inside a quoted field
        lines.extend(islice((line for line in _split(sample, separator) if line[0] >= (header_row or 0)), SAMPLE))
    return lines


def _find_separator(sample: list[str], header_row: int | None) -> str:
    present = [name for name in CANDIDATES if any(SEPARATORS[name] in line for line in sample)] or ["comma"]
    lines = {name: _first_lines(sample, name, header_row) for name in present}
    fits = {name: _fit(lines[name], header_row) for name in present}
    best = max(present, key=fits.__getitem__)
    is_split = any(extent(cells) > 1 for _, cells in lines[best])
    return "none" if is_split and _is_one_column(sample, header_row, fits[best]) else best


def _fit(lines: list[Line], header_row: int | None) -> Fit:
    if not lines:
        return Fit()
    row, rival = find_header(lines) if header_row is None else (header_row, None)
    header, *rows = (cells for number, cells in lines if number >= row)
    if extent(header) < 2:
        return Fit(count_known(header))
    matching = sum(extent(cells) <= extent(header) <= len(cells) for cells in rows)
    return Fit(count_known(header), matching / max(len(rows), 1), len(rows), extent(header), rival is None)


def _is_one_column(sample: list[str], header_row: int | None, split: Fit) -> bool:
    """A list of sentences under one heading has commas too, but not evenly, and no header that has them."""
    if not (lines := _first_lines(sample, "none", header_row)):
        return False
    row = header_row or find_header(lines).row
    heading = next(cells for number, cells in lines if number >= row)
    if any(SEPARATORS[name] in heading[0] for name in CANDIDATES) or split.known > count_known(heading):
        return False
    is_prose = not any(TIGHT_SEPARATOR.search(cells[0]) for _, cells in lines)
    return bool(count_known(heading)) or split.even < 0.75 or (is_prose and not split.is_sure)
