"""CSV and TSV, with commas, semicolons, tabs or bars."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TextIO

from annotation.tables import limits
from annotation.tables.cells import unguard
from annotation.tables.files.grid import SAMPLE, Line, extent, find_header, grid_rows
from annotation.tables.rows import HAS_NUL, TOO_LONG, Row, TableError
from annotation.tables.schema.standard import STANDARD

SEPARATORS = ",\t;|"
DECLARED = re.compile(r'"?sep=([,\t;|])"?\s*', re.IGNORECASE)  # Excel's first line
BAD_QUOTES = 'a quoted field does not end where it should. Close it with ", and double each " inside it.'


def read_delimited(file: TextIO) -> Iterator[Row]:
    csv.field_size_limit(limits.FIELD_CHARS)
    lines = _text_lines(file)
    sample = list(islice(lines, 200))
    if declared := DECLARED.fullmatch(sample[0] if sample else ""):
        separator, sample[0] = declared[1], "\n"
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(sample, candidate))
    return grid_rows(_split(chain(sample, lines), separator))


def _text_lines(file: TextIO) -> Iterator[str]:
    number = 0
    while line := file.readline(limits.RECORD_CHARS):
        number += 1
        if "\0" in line:
            raise TableError(f"Line {number} {HAS_NUL}")
        if len(line) == limits.RECORD_CHARS:
            raise TableError(f"Line {number} is longer than the limit of {limits.RECORD_CHARS:,} characters.")
        yield line


def _split(lines: Iterable[str], separator: str) -> Iterator[Line]:
    number = 0
    try:
        # Without `strict`, a quote left open would swallow the rows below it without a word.
        for number, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1):
            cells = [unguard(cell.strip()) if "'" in cell else cell.strip() for cell in cells]
            if any(cells):
                yield number, cells
    except csv.Error as error:
        raise TableError(TOO_LONG if "field limit" in str(error) else BAD_QUOTES, number + 1) from None


def _fit(sample: list[str], separator: str) -> tuple[int, float, int]:
    """How well a separator explains the first lines: by names in the header, rows of its width, then that width."""
    lines: list[list[str]] = []
    with suppress(TableError):  # the sample may end inside a quoted field
        lines.extend(cells for _, cells in islice(_split(sample, separator), SAMPLE))
    if not lines:
        return 0, 0, 0
    header, *rows = lines[find_header(lines) :]
    if extent(header) < 2:
        return STANDARD.count_known(header), 0, 0
    matching = sum(extent(cells) <= extent(header) <= len(cells) for cells in rows)
    return STANDARD.count_known(header), matching / max(len(rows), 1), extent(header)
