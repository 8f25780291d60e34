"""Numbers as text, the same in sentences and in the cells of every format."""

from collections.abc import Sequence
from itertools import groupby
from math import isclose

from annolect.text import joined
from evaluation.model import Cell, Example, Headline, ItemLink, KeyFigure, RunName, Style, Table
from evaluation.statistics.estimate import Estimate, Rate

UNDEFINED = "undefined"
EXAMPLES = "Flagged rationales"
PRECISE, APPROXIMATE = 0.05, 0.1  # the widest margins that get those words, as shares of the scale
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


def brief(found: Estimate, value: float | None = None) -> str:
    """An estimate's value, or another on its scale, for the first screen: 21%, 4.5% or 0.83."""
    if (value := found.value if value is None else value) is None:
        return UNDEFINED
    if not isinstance(found, Rate):
        return f"{value:z.2f}".replace("-", "−")
    is_near_an_end = 0 < abs(value) < 0.0995 or 0.99 < value < 1
    return f"{value * 100:z.{1 if is_near_an_end else 0}f}%".replace("-", "−")


def ranged(found: Estimate) -> str:
    """The same with its interval: 21% (17% to 25%)."""
    if found.low is None or found.high is None:
        return brief(found)
    return f"{brief(found)} ({brief(found, found.low)} to {brief(found, found.high)})"


def margin(figure: KeyFigure) -> float | None:
    """Half the width of its interval, as a share of its scale. None where it rests on too little to say."""
    found = figure.estimate
    if found.n < FEWEST_FOR_A_FINDING or found.low is None or found.high is None:
        return None
    return (found.high - found.low) / 2 / figure.span


def margin_text(figure: KeyFigure) -> str:
    """In its own units: ±4.1 points, or ±0.07."""
    if (share := margin(figure)) is None:
        return ""
    if isinstance(figure.estimate, Rate):
        return f"±{share * 100:.{1 if share < 0.0995 else 0}f} points"
    return f"±{share * figure.span:.{3 if share * figure.span < 0.01 else 2}f}"


def precision(figure: KeyFigure) -> str:
    if (share := margin(figure)) is None:
        return "too little data"
    return "precise" if share <= PRECISE else "approximate" if share <= APPROXIMATE else "rough"


def precision_text(figure: KeyFigure) -> str:
    """Precise: ±4.1 points."""
    return ": ".join(filter(None, [precision(figure).capitalize(), margin_text(figure)]))


def trust(headline: Headline) -> str:
    """How far to trust its answer, warnings aside."""
    return f"{precision_text(headline.key_figure)}. {headline.basis}" if headline.key_figure else headline.basis


def example_text(example: Example) -> str:
    """On one line, with the marked words in square brackets and their kinds after them."""
    parts = []
    for is_marked, group in groupby(example.passages, lambda one: one.is_marked):
        passages = list(group)
        text = "".join(one.text for one in passages)
        kinds = ", ".join(dict.fromkeys(kind for one in passages for kind in one.kinds))
        parts.append((f"[{text}]" if is_marked else text) + (f" ({kinds})" if kinds else ""))
    return f"{example.run} on {example.item}. {example.verdict} “{''.join(parts)}”"


def runs_by_kind(runs: Sequence[RunName]) -> list[str]:
    """A line that says what kind of thing each run is, if that is known."""
    kinds = {run.kind: [one for one in runs if one.kind == run.kind] for run in runs if run.kind}
    return [f"Runs: {'; '.join(f'{joined(some, 12)} ({kind})' for kind, some in kinds.items())}."] if kinds else []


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
