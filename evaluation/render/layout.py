"""Fitting a wide table on a narrow medium."""

from collections.abc import Sequence

from evaluation.model import Table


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
