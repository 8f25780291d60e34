"""From a grid of text, which is a CSV file or a worksheet, to rows of named cells."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, dropwhile, islice

from annolect.text import NUMERAL, quoted
from annotation.tables import limits
from annotation.tables.files.header_row import SAMPLE, Line, extent, find_header
from annotation.tables.messages import Message, option
from annotation.tables.reading import Opening
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.columns import fold
from annotation.tables.sources import Account

TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "mean", "average"})


def grid_rows(lines: Iterator[Line], opening: Opening, account: Account) -> Iterator[Row]:
    """The rows below the header. A column with no name is called "column 3"."""
    if header_row := opening.header_row:
        lines = dropwhile(lambda line: line[0] < (header_row or 0), lines)
    sample = list(islice(lines, SAMPLE))
    if header_row and (not sample or sample[0][0] != header_row):
        raise TableError(
            Message("is blank, so it is not the header. Name another ", option("header_row", "N")), header_row
        )
    if not sample:
        return
    account.header_row = _header_row(sample, opening) if header_row is None else header_row
    sample = [line for line in sample if line[0] >= account.header_row]
    header = sample.pop(0)[1] if account.header_row else []
    names = _name_columns(header, extent(header) or max(extent(cells) for _, cells in sample), account.header_row)
    yield from _named_rows(header, names, sample, lines)


def _header_row(sample: list[Line], opening: Opening) -> int:
    row, rival = find_header(sample)
    if rival is None or not opening.stops_in_doubt:
        return row
    doubt = f"Row {row} or row {rival} could be the header. Say which "
    if not rival:
        doubt = (
            f"Row {row} reads like the rows below it, so the table may have no header. Name its row, or 0 for none, "
        )
    raise TableError(Message(doubt, option("header_row", str(row), str(rival))))


def _name_columns(header: list[str], width: int, number: int) -> list[str]:
    if width > limits.COLUMNS:
        raise TableError(f"has more than the limit of {limits.COLUMNS:,} columns.", number or 1)
    names = [cell or f"column {place}" for place, cell in enumerate(header[:width] or [""] * width, 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        cause = f"two columns are named {quoted(twice[0])}. Give each its own name; or name another row as the header "
        raise TableError(Message(cause, option("header_row", "N")), number)
    return names


def _named_rows(header: list[str], names: list[str], sample: list[Line], rest: Iterator[Line]) -> Iterator[Row]:
    width, first_lines = len(names), [header, *(cells for _, cells in sample)]
    margin = next(place for place in range(width) if any(any(cells[place : place + 1]) for cells in first_lines))
    # Raters A and B may give the labels A and B. Otherwise the header recurs where files were joined end to end.
    may_be_data = set().union(*(cells for cells in first_lines if cells != header)).issuperset(header)
    number, cells = 0, header
    for number, cells in chain(sample, rest):
        if cells == header and not may_be_data:
            continue
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif len(cells) > width and any(cells[width:]):
            cause = f"has {extent(cells)} cells, but the header names {width} columns. "
            yield Row(number, {}, cause + "Name every column, and put quotes round text that holds the separator.")
            continue
        values = dict(zip(names, cells, strict=False))
        for name in names[:margin]:
            if not values[name]:
                del values[name]
        yield Row(number, values)
    # The last item of a wide export may well be called "mean".
    if number and not any(name.startswith(("label:", "value:")) for name in names):
        _refuse_total(cells, number)


def _refuse_total(last: list[str], number: int) -> None:
    name, *rest = filter(None, last)
    if fold(name) in TOTALS and rest and all(map(NUMERAL.fullmatch, rest)):
        cause = f"{quoted(name)} seems to sum up the rows above it. Delete that row; or, if it is data, move it up."
        raise TableError(cause, number)
