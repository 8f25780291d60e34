"""From a grid of text (CSV or a worksheet) to rows: find the header below any title, and name the cells."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median_high

from annolect.text import quoted
from annotation.tables import limits
from annotation.tables.cells import NUMERAL
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.columns import fold
from annotation.tables.schema.standard import STANDARD

Line = tuple[int, list[str]]
SAMPLE = 40
TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "mean", "average"})


def extent(cells: Sequence[str]) -> int:
    """How many columns a line reaches."""
    return next((len(cells) - skipped for skipped, cell in enumerate(reversed(cells)) if cell), 0)


def find_header(lines: Sequence[list[str]]) -> int:
    """The first line that has usual column names, or is as wide as the table. Titles and notes are narrower."""
    extents = [extent(cells) for cells in lines]
    known = [STANDARD.count_known(cells) for cells in lines] + [0]
    width = max(median_high(extents), min(2, max(extents)))
    for index, cells in enumerate(lines):
        if known[index] >= 2 or (known[index] and len(lines) > 1 and median_high(extents) == 1 == len(cells)):
            return index
        if extents[index] >= width and (known[index] or max(known[index + 1 : index + 4]) < 2):
            return index
    return 0


def name_columns(cells: list[str], number: int) -> list[str]:
    if extent(cells) > limits.COLUMNS:
        raise TableError(f"has more than the limit of {limits.COLUMNS:,} columns.", number)
    names = [cell or f"column {place}" for place, cell in enumerate(cells[: extent(cells)], 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise TableError(
            f"two columns are named {quoted(twice[0])}. The first row of the table must give each its own name.", number
        )
    return names


def grid_rows(lines: Iterator[Line]) -> Iterator[Row]:
    """Rows below the header. `lines` are numbered, stripped and not blank."""
    sample = list(islice(lines, SAMPLE))
    if not sample:
        return
    start = find_header([cells for _, cells in sample])
    number, header = sample[start]
    names = name_columns(header, number)
    width = len(names)
    margin = next(place for place in range(width) if any(any(cells[place : place + 1]) for _, cells in sample[start:]))
    # Raters A and B may give the labels A and B. Otherwise the header recurs where files were joined end to end.
    may_be_data = set().union(*(cells for _, cells in sample[start:] if cells != header)).issuperset(header)
    cells = header
    for number, cells in chain(sample[start + 1 :], lines):
        if cells == header and not may_be_data:
            continue
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif len(cells) > width and any(cells[width:]):
            raise TableError(
                f"has {extent(cells)} cells, but the header names {width} columns. "
                "Name every column, and put quotes round text that holds the separator.",
                number,
            )
        values = dict(zip(names, cells, strict=False))
        for name in names[:margin]:
            if not values[name]:
                del values[name]
        yield Row(number, values)
    if not any(name.startswith(("label:", "value:")) for name in names):  # a wide export's last item may be "mean"
        _refuse_total(cells, number)


def _refuse_total(last: list[str], number: int) -> None:
    name, *rest = filter(None, last)
    if fold(name) in TOTALS and rest and all(map(NUMERAL.fullmatch, rest)):
        cause = f"{quoted(name)} seems to sum up the rows above it. Delete that row; or, if it is data, move it up."
        raise TableError(cause, number)
