"""What the formats share in laying out a table."""

from collections.abc import Sequence

from evaluation.model import Table
from evaluation.statistics.estimate import Estimate


def continued(table: Table) -> list[bool]:
    """Per row, whether it starts with the same name as the row above, and so belongs to its group."""
    names = [row[0] for row in table.rows]
    return [bool(at) and isinstance(name, str) and name == names[at - 1] for at, name in enumerate(names)]


def intervals_fit_inline(table: Table) -> bool:
    """Whether intervals can sit beside their values, and not under them."""
    return len(table.columns) <= 6 and all(sum(isinstance(cell, Estimate) for cell in row) < 2 for row in table.rows)


def split_columns(table: Table, widths: Sequence[float], limit: float) -> list[list[int]]:
    """Groups of columns that each fit the limit. Every group repeats the leading text columns, which name the rows."""
    named = next((index for index, column in enumerate(table.columns) if column.style != "text"), 1)
    lead = list(range(min(max(named, 1), 2)))
    groups = [lead.copy()]
    for index in range(len(lead), len(widths)):
        if len(groups[-1]) > len(lead) and sum(widths[one] for one in groups[-1]) + widths[index] > limit:
            groups.append(lead.copy())
        groups[-1].append(index)
    return groups
