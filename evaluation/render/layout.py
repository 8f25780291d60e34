"""What the formats share in laying out a table."""

from collections.abc import Sequence

from evaluation.model import Report, Table
from evaluation.statistics.estimate import Estimate

MOST_OPEN, MOST_OPEN_ROWS = 6, 16


def open_tables(report: Report) -> list[str]:
    """The keys of the tables that a page shows unfolded: the short ones behind the headlines."""
    tables = report.tables
    keys = dict.fromkeys(one.table for one in report.headlines if one.table)
    return [key for key in keys if len(tables[key].rows) <= MOST_OPEN_ROWS][:MOST_OPEN]


def continued(table: Table) -> list[bool]:
    """Per row, whether it starts with the same name as the row above, and so belongs to its group."""
    names = [row[0] for row in table.rows]
    return [bool(at) and isinstance(name, str) and name == names[at - 1] for at, name in enumerate(names)]


def intervals_fit_inline(table: Table) -> bool:
    """Whether intervals can sit beside their values, and not under them."""
    return len(table.columns) <= 6 and all(sum(isinstance(cell, Estimate) for cell in row) < 2 for row in table.rows)


def split_columns(table: Table, widths: Sequence[float], limit: float, most_named: int = 2) -> list[list[int]]:
    """Groups of columns that each fit the limit. Every group repeats the leading text columns, which name the rows."""
    named = next((index for index, column in enumerate(table.columns) if column.style != "text"), 1)
    lead = list(range(min(max(named, 1), most_named)))
    groups = [lead.copy()]
    for index in range(len(lead), len(widths)):
        if len(groups[-1]) > len(lead) and sum(widths[one] for one in groups[-1]) + widths[index] > limit:
            groups.append(lead.copy())
        groups[-1].append(index)
    return groups
