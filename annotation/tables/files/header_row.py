"""Which line of a grid is its header. Titles and notes may stand above it, and some tables have none."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from annolect.text import NUMERAL
from annotation.tables.cells import GAPS
from annotation.tables.schema.columns import fold
from annotation.tables.schema.standard import STANDARD

Line = tuple[int, list[str]]  # its number, and its cells without stray spaces. Blank lines are left out
SAMPLE = 40  # lines
TITLE_LINES = 10  # how far below a supposed header the true one may stand
ANSWER_LETTERS = frozenset("ABCDE")
TOOLS_HEADERS = frozenset({"timestamp", "startdate", "responseid", "hitid"})


class Guess(NamedTuple):
    row: int  # 0 if the table has no header
    rival: int | None = None  # another row, or 0, that is about as likely


def extent(cells: Sequence[str]) -> int:
    """How many columns a line reaches."""
    return next((len(cells) - skipped for skipped, cell in enumerate(reversed(cells)) if cell), 0)


def count_known(cells: Sequence[str]) -> int:
    """How many cells are usual headers. "Annotator:" is a caption in a title."""
    names = [cell for cell in cells if len(cell) < 40 and not cell.endswith(":")]
    return STANDARD.count_known(names) + len(TOOLS_HEADERS.intersection(map(fold, names)))


def find_header(lines: Sequence[Line]) -> Guess:
    grid = [cells for _, cells in lines]
    if _is_bare_quiz(grid):
        return Guess(0)
    extents = list(map(extent, grid))
    width = max(sorted(extents)[len(extents) // 2], min(2, max(extents)))
    wide_enough = [at for at, cells in enumerate(grid) if extents[at] >= width or count_known(cells) >= 2]
    at, *later = wide_enough or [0]
    for other in later[:TITLE_LINES]:
        if _is_title(lines, at, other):
            at = other
    number, below = lines[at][0], [cells for cells in grid[at + 1 :] if cells != grid[at]]
    if count_known(grid[at]) or not below:
        return Guess(number)
    if _reads_as_data(grid[at], below):
        return Guess(number, 0)
    if extents[at] > 1 and _reads_as_header(below[0], below[1:]):
        return Guess(number, lines[at + 1][0])
    return Guess(number)


def _is_title(lines: Sequence[Line], at: int, other: int) -> bool:
    """Whether the line `at` is only a title, and the later line `other` the header."""
    (number, title), (other_number, header) = lines[at], lines[other]
    known, other_known = count_known(title), count_known(header)
    if other_known < known or title == header:
        return False
    if other_known >= 2 and not known and other - at <= 3:
        return True
    holes = sum(bool(name and not cell) for cell, name in zip_longest(title[1:], header[1:]))
    if holes >= max(2, sum(map(bool, header)) / 2) and not any(map(NUMERAL.fullmatch, header)):
        return True
    has_captions = any(cell.endswith(":") for cell in title) and not any(cell.endswith(":") for cell in header)
    stands_apart = other_number - number > other - at and (other_known > known or not known)  # by a blank line
    below = [cells for _, cells in lines[other + 1 :]]
    return (holes > 0 or has_captions or stands_apart) and (
        other_known >= 2
        or (bool(other_known) and other_known > known and other - at == 1)
        or _reads_as_header(header, below)
    )


def _reads_as_header(cells: list[str], below: Sequence[list[str]]) -> bool:
    names = list(filter(None, cells))
    if len(set(names)) < len(names) or any(NUMERAL.match(name) or name.lower() in GAPS for name in names):
        return False
    likeness = _likeness(cells, below)
    return True not in likeness and 2 * likeness.count(False) >= len(names)


def _reads_as_data(cells: list[str], below: Sequence[list[str]]) -> bool:
    likeness = _likeness(cells, below)
    return True in likeness and False not in likeness and not _counts_up(cells[: extent(cells)])


def _likeness(cells: list[str], below: Sequence[list[str]]) -> list[bool | None]:
    """For each cell: True if it is like those in its column, False if it stands out, None if that cannot be told."""
    columns = ([line[place] for line in below if place < len(line) and line[place]] for place in range(len(cells)))
    return [_is_like(cell, column) for cell, column in zip(cells, columns, strict=True) if cell and column]


def _is_like(cell: str, column: list[str]) -> bool | None:
    if cell in column or ANSWER_LETTERS.issuperset([cell, *column]):
        return True
    numbers = [float(value.replace(",", ".")) for value in column if NUMERAL.fullmatch(value)]
    if 2 * len(numbers) > len(column):
        if not NUMERAL.fullmatch(cell):
            return False
        return True if min(numbers) <= float(cell.replace(",", ".")) <= max(numbers) else None
    if 2 * sum(map(_is_sentence, column)) > len(column):
        return _is_sentence(cell)
    return False if len(column) > 2 and 3 * len(set(column)) <= 2 * len(column) else None


def _is_sentence(cell: str) -> bool:
    return cell.count(" ") >= 3 or len(cell) >= 30


def _counts_up(cells: list[str]) -> bool:
    """As in A, B, C or in "Essay", 1, 2, 3."""
    for names in (cells, cells[1:]):
        places = [
            int(name) if name.isdecimal() and len(name) < 9 else ord(name) if len(name) == 1 else 0 for name in names
        ]
        if len(places) > 1 and all(second == first + 1 for first, second in pairwise(places)):
            return True
    return False


def _is_bare_quiz(grid: Sequence[list[str]]) -> bool:
    """As MMLU was published: on every line a question, its options, and the letter of the right one."""
    width = extent(grid[0])
    letters = set("ABCDEFGHIJ"[: width - 2])
    return (
        width >= 4
        and grid[0][0].count(" ") >= 2
        and not letters.issuperset(grid[0][1:width])
        and all(extent(cells) == width and cells[width - 1] in letters for cells in grid)
    )
