"""Ratings as a grid: a column per rater, a row per rater, or a column per label that counts who chose it."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import pvariance

from annolect.text import listed, quoted
from annotation.tables import limits
from annotation.tables.cells import plain_number, text
from annotation.tables.layouts.base import HEAD_ROWS, NESTED, TEXTS, Head, Layout, Values, item_column
from annotation.tables.layouts.likeness import is_derived, share_values, stray_columns
from annotation.tables.messages import Message, option
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.columns import fold, require_column, several_columns

SPREAD = re.compile(r"([a-z_][a-z0-9_]*):(\S.*)", re.DOTALL)  # a wide export's column: label:ana, confidence:ana
COUNT = re.compile(r"[0-9]{0,6}")
# These match names as `fold` gives them.
RATER_NAME = re.compile(r"(?:rater|annotator|coder|judge|worker|labell?er|observer|reviewer)(?:[0-9]+|[a-z])")
ITEM_NAME = re.compile(r"(?:item|unit|question|case|subject|text|sentence|doc|essay|patient|example|task|[qui])[0-9]+")
ANONYMOUS = (
    "The file counts labels and does not say who gave them. Each item's were dealt at random to numbered raters, so "
    "only figures on all raters together mean anything."
)


class Grid(Layout):
    """What the three have in common: a column that names the rows, and columns of cells beside it."""

    rows_are_answers = True

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self._known = set(head.all_columns)

    def set_aside(self, columns: Iterable[str], reason: str) -> None:
        if columns := list(columns):
            self.head.account.notices.append(f"Left out {listed(columns)}, {reason}.")

    def find_items(self, cell_columns: Sequence[str]) -> str | None:
        """The column of ids. With none, and no text to make one from, an item is named after its row."""
        key = self.head.fields.get("item")
        has_text = bool(self.head.fields.keys() & TEXTS)
        if not key and not has_text and (key := item_column(self.head, cell_columns)):
            self.map_by_default(item=key)
        self.is_numbered = not key and not has_text
        if self.is_numbered:
            self.take_mapping("item")
        return key

    def cell_columns(self, field: str, key: str | None) -> list[str]:
        """The columns of ratings, as the user lists them under `field`, or else all that have no other meaning."""
        if named := _named_columns(self.head, field):
            self.take_mapping(field)
            return named
        columns = _free_columns(self.head, key)
        self.set_aside(filter(is_derived, columns), "as computed from the ratings")
        return [column for column in columns if not is_derived(column)]

    def refuse_strays(self, columns: list[str], field: str, whose: str, head: Head | None = None) -> None:
        if strays := stray_columns({column: (head or self.head).distinct(column) for column in columns}):
            if all(value.count(" ") > 2 for value in (head or self.head).distinct(strays[0])) and field == "rater":
                doubt = (
                    f"Column {quoted(strays[0])} holds sentences, so it is not {whose}. If it is the prompt, say so "
                )
                raise TableError(
                    Message(
                        doubt,
                        option("mapping", f"prompt={strays[0]}"),
                        ", or leave it out ",
                        option("ignore", strays[0]),
                    )
                )
            rest = ",".join(column for column in columns if column not in strays)
            raise TableError(
                Message(
                    f"Column {quoted(strays[0])} shares no label, or too few, with the other columns, so it "
                    f"may not be {whose}. Leave it out ",
                    option("ignore", strays[0]),
                    ", or name all the columns of ratings ",
                    option("mapping", f"{field}={rest if len(rest) < 200 else 'A,B,C'}"),
                )
            )

    def refuse_new_columns(self, row: Row) -> None:
        """The columns were told from the first rows. In JSON, a later row may bring another."""
        if not self._known.issuperset(row.values):
            cause = f"is in none of the first {HEAD_ROWS:,} rows, which tell what the columns are. Add it to the first "
            raise TableError(f"{cause}row, as null if it is empty there.", column=min(row.values.keys() - self._known))


class Wide(Grid):
    name, title = "wide", "a row per item, a column per rater"

    @classmethod
    def fits(cls, head: Head) -> bool:
        return bool(_spread(head) or _named_columns(head, "rater") or _numbered_raters(head) or _may_be_grid(head))

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self.is_named = bool(_named_columns(head, "rater"))
        self.spread = {} if self.is_named else _spread(head)
        key = self.find_items(_named_columns(head, "rater"))
        if not self.spread:
            self.spread = {("labels", column): {"label": column} for column in self._raters(key)}
            self.roles = dict.fromkeys((who for _, who in self.spread), "raters")
        else:
            self.roles = {column: name for columns in self.spread.values() for name, column in columns.items()}
        self.run = head.fields.get("run") if any(table == "reviews" for table, _ in self.spread) else None
        if self.run:
            self.roles[self.run] = "run"

    def _raters(self, key: str | None) -> list[str]:
        if not self.is_named and (numbered := _numbered_raters(self.head)):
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
                entry["run" if table == "predictions" else "rater"] = who
                if table == "reviews" and self.run:
                    entry["run"] = values.get(self.run)
                answers.setdefault(table, []).append(entry)
        if self.is_numbered:
            plain["item"] = f"row {row.number}"
        if (
            answers or sum(bool(text(value)) for value in values.values()) > 1
        ):  # a lone cell is a remark below the table
            yield plain | answers


class RatersInRows(Grid):
    name, title = "raters-in-rows", "a row per rater, a column per item"

    @classmethod
    def fits(cls, head: Head) -> bool:
        if _named_columns(head, "rater") or head.reading.table not in ("", "labels"):
            return False
        key = _row_names(head)
        columns = _free_columns(head, key)
        if _named_columns(head, "item"):
            return True
        if (
            len(columns) < 2
            or head.fields.keys() & {*TEXTS, "label", "value", "contradicts", "options"}
            or _spread(head)
        ):
            return False
        names = head.cells(key) if key else []
        if "rater" in head.fields:
            is_one_each = len(set(names)) == len(names) and "item" not in head.fields
            return is_one_each and share_values({column: head.distinct(column) for column in columns})
        if "item" in head.fields and not head.account.is_keyed:
            return False
        if _mostly(ITEM_NAME, names) or _mostly(RATER_NAME, columns) or _is_long(head):
            return False
        if _mostly(RATER_NAME, names) or (_mostly(ITEM_NAME, columns) and head.account.is_keyed):
            return True
        if not _may_be_grid(head):
            return False
        if _mostly(ITEM_NAME, columns):
            return True
        is_unheaded = head.account.is_keyed or not key or key == "column 1" or fold(key) in ("name", "who", "person")
        if is_unheaded and len(columns) > len(head.rows) > 1 and not all(map(str.isdecimal, names or ["a"])):
            cause = f"The raters could be the {len(columns):,} columns, such as {listed(columns, 3)}, "
            cause += f"or the {len(head.rows):,} rows. Say which "
            raise TableError(Message(cause, option("layout", "wide", "raters-in-rows")))
        return False

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self.key = _row_names(head)
        is_named = bool(_named_columns(head, "item"))
        self.items = self.cell_columns("item", self.key)
        if not is_named:
            self.refuse_strays(self.items, "item", "an item's")
        self.take_mapping("rater")
        self.roles = ({self.key: "rater"} if self.key else {}) | dict.fromkeys(self.items, "items")
        self.unused = [column for column in head.all_columns if column not in self.roles]

    def convert(self, row: Row) -> Iterator[Values]:
        self.refuse_new_columns(row)
        rater = row.values.get(self.key) if self.key else f"row {row.number}"
        for item in self.items:
            if text(label := row.values.get(item)):
                yield {"item": item, "rater": rater, "label": label}


class Counts(Grid):
    name, title = "counts", "a row per item, a column per label with the number of raters who chose it"

    @classmethod
    def fits(cls, head: Head) -> bool:
        """An item's counts add up to its raters, so a high one makes the others low. Ratings rise together."""
        if _named_columns(head, "rater") or _numbered_raters(head) or len(head.rows) < 3 or not _may_be_grid(head):
            return False
        key = head.fields.get("item") or item_column(head)
        columns = [head.cells(column) for column in _free_columns(head, key) if not is_derived(column)]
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
        key = self.find_items(_named_columns(head, "options"))
        self.labels = self.cell_columns("options", key)
        self.roles = dict.fromkeys(self.labels, "counts")
        head.account.is_anonymous = True
        head.account.notices.append(ANONYMOUS)

    def convert(self, row: Row) -> Iterator[Values]:
        self.refuse_new_columns(row)
        plain = {column: value for column, value in row.values.items() if column not in self.roles}
        if labels := anonymous_labels({label: row.values.get(label) for label in self.labels}, row.number):
            yield plain | {"labels": labels} | ({"item": f"row {row.number}"} if self.is_numbered else {})


def no_raters(columns: Sequence[str]) -> TableError:
    cause = f"Cannot tell who gave the ratings from the columns {listed(columns)}. "
    advice = "Give the columns item, rater and label, or one column per rater; or name the column "
    return TableError(Message(cause, advice, option("mapping", "rater=COLUMN")))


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


def _named_columns(head: Head, field: str) -> list[str]:
    """As in rater=ana,ben."""
    return [
        require_column(head.all_columns, name)
        for name in several_columns(head.all_columns, head.reading.mapping.get(field, ""))
    ]


def _free_columns(head: Head, key: str | None) -> list[str]:
    """The columns that are no field, and no second id."""
    taken = {
        key,
        *head.fields.values(),
        *(name for named in head.reading.mapping.values() for name in several_columns(head.columns, named)),
    }
    ids = set(map(fold, head.schema.names["item"]))
    unnamed = "column 1" if head.account.header_row != 0 else None
    return [
        c
        for c in head.columns
        if c not in taken and fold(c) not in ids and c != unnamed and not c.startswith(("meta:", "meta."))
    ]


def _row_names(head: Head) -> str | None:
    return head.fields.get("rater") or head.fields.get("item") or item_column(head)


def _mostly(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(fold(name))) for name in names) > len(names)


def _is_long(head: Head) -> bool:
    """Whether the rows hold answers in some other way, or the user wants no labels of them."""
    roles = {head.schema.fields[name].role for name in head.fields}
    is_nested = any(isinstance(row.values.get(column), list | dict) for row in head.rows[:20] for column in NESTED)
    is_unwanted = head.reading.table not in ("", "labels") or head.reading.mapping.get("rater") == ""
    return "rater" in head.fields or "answer" in roles or is_nested or is_unwanted


def _may_be_grid(head: Head) -> bool:
    """Beside an item's text, other columns are its meta unless the user asks for labels."""
    if _is_long(head):
        return False
    if head.reading.table:
        return True
    if head.fields.keys() & {*TEXTS, "options"}:
        return False
    return share_values({column: head.distinct(column) for column in _free_columns(head, None)})


def _numbered_raters(head: Head) -> list[str]:
    numbered = [column for column in head.columns if RATER_NAME.fullmatch(fold(column))]
    return numbered if len(numbered) > 1 and not _is_long(head) else []


def _spread(head: Head) -> dict[tuple[str, str], dict[str, str]]:
    """The columns of a wide export: (table, rater or run) -> field -> column."""
    by_whom: dict[str, dict[str, str]] = {}
    for column in head.columns:
        if (match := SPREAD.fullmatch(column)) and match[1] in head.schema.names and match[1] != "meta":
            by_whom.setdefault(match[2], {})[match[1]] = column
    return {
        (f"{part}s", who): columns
        for part in ("label", "prediction", "review")
        for who, columns in by_whom.items()
        if columns.keys() & head.schema.named(part, "answer")
    }


def _follows_majority(head: Head, raters: list[str]) -> bool:
    """Whether the last column sides with most of the others on every item, of several on which they are split."""
    split = 0
    for *others, last in zip(*map(head.cells, raters), strict=True) if len(raters) > 3 else ():
        votes = Counter(filter(None, others))
        if votes and votes[last] < max(votes.values()):
            return False
        split += len(votes) > 1
    return split >= 2
