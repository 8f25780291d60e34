"""Ratings as counts: a row per item, and a column per label with the number of raters who chose it."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import pvariance

from annolect.text import quoted
from annotation.tables import limits
from annotation.tables.cells import plain_number, text
from annotation.tables.layouts.base import Head, Values, item_column
from annotation.tables.layouts.grids import (
    Grid,
    free_columns,
    may_be_grid,
    named_columns,
    numbered_raters,
)
from annotation.tables.layouts.likeness import is_derived
from annotation.tables.messages import Message, option
from annotation.tables.rows import Row, TableError

COUNT = re.compile(r"[0-9]{0,6}")
ANONYMOUS = (
    "The file counts labels and does not say who gave them. Each item's were dealt at random to numbered raters, so "
    "only figures on all raters together mean anything."
)


class Counts(Grid):
    name, title = "counts", "a row per item, a column per label with the number of raters who chose it"

    @classmethod
    def fits(cls, head: Head) -> bool:
        """An item's counts add up to its raters, so a high one makes the others low. Ratings rise together."""
        if named_columns(head, "rater") or numbered_raters(head) or len(head.rows) < 3 or not may_be_grid(head):
            return False
        key = head.fields.get("item") or item_column(head)
        columns = [head.cells(column) for column in free_columns(head, key) if not is_derived(column)]
        rows = [cells for cells in zip(*columns, strict=True) if any(cells)]
        counts = [[int(cell or 0) for cell in cells] for cells in rows if all(map(COUNT.fullmatch, cells))]
        if len(columns) < 2 or len(counts) < max(3, 0.7 * len(rows)):
            return False
        sums, spread = list(map(sum, counts)), sum(pvariance(column) for column in zip(*counts, strict=True))
        usual, alike = Counter(sums).most_common(1)[0]
        has_zero = any("0" in cells for cells in rows)
        if usual < 2 or max(map(max, counts)) < 2 or not spread:
            return False
        if alike == len(rows) > 5 and has_zero:
            return True
        is_nearly_even = len(sums) > 4 and has_zero and (pvariance(sums) < spread / 3 or alike > 0.8 * len(sums))
        if alike < len(sums) and not is_nearly_even:
            return False
        cause = "The rows add up to about the same, so the cells could be counts of raters, or else ratings. Say which "
        raise TableError(Message(cause, option("layout", "counts", "wide")))

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        key = self.find_items(named_columns(head, "options"))
        self.labels = self.cell_columns("options", key)
        self.roles = dict.fromkeys(self.labels, "counts")
        head.account.is_anonymous = True
        head.account.notices.append(ANONYMOUS)

    def convert(self, row: Row) -> Iterator[Values]:
        self.refuse_new_columns(row)
        plain = {column: value for column, value in row.values.items() if column not in self.roles}
        if labels := anonymous_labels({label: row.values.get(label) for label in self.labels}, row.number):
            yield plain | {"labels": labels} | ({"item": f"row {row.number}"} if self.is_numbered else {})


def anonymous_labels(counts: Mapping[str, object], seed: int) -> list[Values]:
    """Shuffled, or else the first rater would always give the first label."""
    labels: list[str] = []
    for label, given in counts.items():
        count = plain_number(text(given)) or "0"
        if not count.isdecimal() or len(count) > 9 or len(labels) + int(count) > limits.ROWS_PER_ITEM:
            cause = f"{quoted(count)} is not a number of raters. An item may have up to {limits.ROWS_PER_ITEM:,}."
            raise TableError(cause, column=label)
        labels += [label] * int(count)
    random.Random(seed).shuffle(labels)
    return [{"rater": f"anonymous-{number}", "label": label} for number, label in enumerate(labels, 1)]
