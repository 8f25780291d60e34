"""Numbers as text, the same in sentences and in the cells of every format."""

from collections.abc import Sequence
from math import isclose

from evaluation.model import Cell, ItemLink, Style, Table
from evaluation.statistics.estimate import Estimate, Rate

UNDEFINED = "undefined"
FEWEST_FOR_A_FINDING = 10  # items of unfinished work, before its figure may open the report


def number(value: float, style: Style = "number") -> str:
    if style == "count":
        return f"{value:,.0f}"
    if style == "p":
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    if style == "seconds":
        return f"{value:,.1f}"
    digits, scale, unit = (1, 100, "%") if style in ("percent", "points") else (3, 1, "")
    sign = "+" if style in ("signed", "points") else ""
    return f"{value * scale:{sign}z.{digits}f}{unit}".replace("-", "−")


def style_of(cell: Cell, style: Style) -> Style:
    """The column's style, or for a rate its like in percent."""
    if not isinstance(cell, Rate):
        return style
    return "points" if style in ("signed", "points") else "percent"


def interval(found: Estimate, style: Style = "number") -> str:
    if found.low is None or found.high is None:
        return ""
    style = style_of(found, style)
    return f"[{number(found.low, style).rstrip('%')}, {number(found.high, style).rstrip('%')}]"


def main_text(cell: Cell, style: Style) -> str:
    """A cell without its interval."""
    if isinstance(cell, Estimate):
        return UNDEFINED if cell.value is None else number(cell.value, style_of(cell, style))
    if isinstance(cell, ItemLink):
        return cell.id
    return "" if cell is None else cell if isinstance(cell, str) else number(cell, style)


def phrase(found: Estimate, style: Style = "number") -> str:
    """An estimate for a sentence: 0.888 (0.850 to 0.921, n = 180)."""
    if found.value is None:
        return f"{UNDEFINED} ({found.reason})"
    style = style_of(found, style)
    ends = (
        ""
        if found.low is None or found.high is None
        else f"{number(found.low, style)} to {number(found.high, style)}, "
    )
    return f"{number(found.value, style)} ({ends}n = {found.n:,})"


def best_of(ranked: Sequence[float | None]) -> str:
    """How the first of two or more scores stands."""
    first, second = ranked[:2]
    tied = first is not None and second is not None and isclose(first, second)
    return f"{'tied for the best' if tied else 'the best'} of {len(ranked)}"


def busiest_note(shown: int, people: int) -> str:
    """The note under a table that has no room for everyone."""
    return f"The {shown:,} of {people:,} people with most answers." if people > shown else ""


def footnote(table: Table) -> str:
    """The table's note, and why any of its cells are undefined."""
    cells = (cell for row in table.rows for cell in row if isinstance(cell, Estimate))
    reasons = "; or ".join(dict.fromkeys(cell.reason for cell in cells if cell.value is None and cell.reason))
    return f"{table.note} Undefined where {reasons}.".strip() if reasons else table.note
