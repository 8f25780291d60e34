"""A row per item, with a column per rater or per run's output, and wide exports."""

import re
from collections import Counter
from collections.abc import Iterator

from annolect.text import quoted
from annotation.tables.cells import text
from annotation.tables.layouts.base import Head, Values
from annotation.tables.layouts.grids import Grid, may_be_grid, named_columns, no_raters, numbered_raters, spread_columns
from annotation.tables.messages import Message, option
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.columns import find_column

WHO = {"labels": "rater", "reviews": "rater", "predictions": "run", "judgements": "judge"}
OF_OUTPUTS = ("reviews", "judgements")


class Wide(Grid):
    name, title = "wide", "a row per item, a column per rater"

    @classmethod
    def fits(cls, head: Head) -> bool:
        named = named_columns(head, "rater") or _output_columns(head)
        return bool(named or spread_columns(head) or numbered_raters(head) or may_be_grid(head))

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self.is_named = bool(named_columns(head, "rater"))
        self.spread = {} if self.is_named else spread_columns(head)
        if outputs := _output_columns(head):
            self.spread, self.is_named = self._outputs(outputs), True
        key = self.find_items(named_columns(head, "rater"))
        if not self.spread:
            self.spread = {("labels", column): {"label": column} for column in self._raters(key)}
            self.roles = dict.fromkeys((who for _, who in self.spread), "raters")
        else:
            self.roles = {column: name for columns in self.spread.values() for name, column in columns.items()}
        has_reviews = any(table in OF_OUTPUTS for table, _ in self.spread)
        self.runs = {name: head.fields[name] for name in ("run", "other") if has_reviews and name in head.fields}
        self.roles |= {column: name for name, column in self.runs.items()}

    def _outputs(self, columns: list[str]) -> dict[tuple[str, str], dict[str, str]]:
        """Each column is a run, unless another names its run row by row, as `model_a` does beside `response_a`."""
        if self.reading.run:
            cause = "Each column of outputs is a run of its own, so give no name "
            raise TableError(Message(cause, option("run", "NAME")))
        self.take_mapping("rationale")
        self.head.account.layout_title = "a row per item, a column per output"
        found = {}
        for column in columns:
            ending = re.split(r"[\W_]+", column)[-1]
            model = find_column([other for other in self.head.columns if other not in columns], f"model {ending}")
            found["predictions", column] = {"rationale": column} | ({"run": model} if model else {})
        return found

    def _raters(self, key: str | None) -> list[str]:
        if not self.is_named and (numbered := numbered_raters(self.head)):
            return numbered
        raters = self.cell_columns("rater", key)
        if not self.is_named:
            if len(raters) < 2:
                raise no_raters(self.head.columns)
            self.refuse_strays(raters, "rater", "a rater's")
            if _follows_majority(self.head, raters):
                doubt = f"{quoted(raters[-1])} always agrees with most of the others. If it is no rater, leave it out "
                self.head.account.notices.append(Message(doubt, option("ignore", raters[-1])))
        return raters

    def convert(self, row: Row) -> Iterator[Values]:
        if not self.is_named:
            self.refuse_new_columns(row)
        values = row.values
        plain = {column: value for column, value in values.items() if column not in self.roles}
        answers: dict[str, list[Values]] = {}
        for (table, who), columns in self.spread.items():
            entry, is_empty = {}, True
            for name, column in columns.items():
                value = entry[name] = values.get(column)
                is_empty = is_empty and (value is None or value == "")
            if not is_empty:  # an empty cell is no answer at all
                entry[WHO[table]] = entry.get(WHO[table]) or who
                if table in OF_OUTPUTS:
                    entry |= {name: values.get(column) for name, column in self.runs.items()}
                answers.setdefault("machine_judgements" if table == "judgements" else table, []).append(entry)
        if self.is_numbered:
            plain["item"] = f"row {row.number}"
        # A lone cell is a remark below the table.
        if answers or sum(bool(text(value)) for value in values.values()) > 1:
            yield plain | answers


def _output_columns(head: Head) -> list[str]:
    """As in rationale=response_a,response_b, where items need no options."""
    return [] if head.schema.needs_options else named_columns(head, "rationale")


def _follows_majority(head: Head, raters: list[str]) -> bool:
    """Whether the last column sides with most of the others on every item, of several on which they are split."""
    split = 0
    for *others, last in zip(*map(head.cells, raters), strict=True) if len(raters) > 3 else ():
        votes = Counter(filter(None, others))
        if votes and votes[last] < max(votes.values()):
            return False
        split += len(votes) > 1
    return split >= 2
