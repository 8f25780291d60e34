"""What a layout is, and the plain one into which all others are turned."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from annolect.text import listed, plural
from annotation.tables.cells import NUMBER, plain_number, text
from annotation.tables.messages import Message, option
from annotation.tables.reading import Reading
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.columns import find_column, fold, recognise
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.parsers import probability, structure
from annotation.tables.sources import Account

HEAD_ROWS = 1000
TEXTS = frozenset({"prompt", "messages", "question", "evidence"})
# A column that holds a row's answers as a list of objects -> their table.
NESTED = {"labels": "labels", "ratings": "labels", "annotations": "labels", "reviews": "reviews"}
NESTED |= {"predictions": "predictions", "prediction": "predictions", "machine_judgements": "judgements"}
# In a table of items with no usual name for their text, a column with one of these names is the prompt.
KINDS_OF_TEXT = ("statement", "tweet", "review", "claim", "post", "utterance", "headline", "content", "document")
Values = dict[str, Any]


@dataclass
class Head:
    """A file's first rows, from which its layout is told."""

    rows: Sequence[Row]
    reading: Reading
    schema: Schema
    account: Account
    path: Path | None = None
    _cells: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def all_columns(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(row.values for row in self.rows)))

    @cached_property
    def columns(self) -> list[str]:
        """Without those that the user leaves out."""
        ignored = {find_column(self.all_columns, name) for name in self.reading.ignore}
        return [column for column in self.all_columns if column not in ignored]

    @cached_property
    def fields(self) -> dict[str, str]:
        """Field -> column, going by the columns' names and the user's mapping. It may map to a list of columns."""
        return self.recognise(self.columns) | {
            name: column
            for name, column in self.reading.mapping.items()
            if column and not find_column(self.columns, column)
        }

    def recognise(self, columns: Sequence[str]) -> dict[str, str]:
        given = self.reading.mapping.items()
        mapping = {name: column if column and find_column(columns, column) else "" for name, column in given}
        return recognise(columns, self.own_schema.names, mapping)

    @cached_property
    def own_schema(self) -> Schema:
        """That of the file's own rows."""
        return self.schema.for_columns(self.columns, self.reading)

    def has(self, *names: str) -> bool:
        """Whether there are all these columns, in any spelling."""
        return self._folded.issuperset(map(fold, names))

    @cached_property
    def _folded(self) -> set[str]:
        return set(map(fold, self.all_columns))

    def column(self, name: str) -> str:
        """As the file spells it; "" if there is none."""
        return find_column(self.all_columns, name) or ""

    def cells(self, column: str) -> list[str]:
        if column not in self._cells:
            values = (row.values.get(column) for row in self.rows)
            self._cells[column] = ["" if value == "" else plain_number(text(value)) for value in values]
        return self._cells[column]

    def distinct(self, column: str) -> set[str]:
        return set(self.cells(column)) - {"", *self.reading.missing}


class Layout:
    """Turns rows into plain ones: each has fields as columns, and may nest lists of labels, predictions and reviews."""

    name = ""  # as `--layout` takes it
    title = ""
    needs: tuple[str, ...] = ()  # the columns by which it is known
    rows_are_answers = False  # so their other columns need not be true of the item
    keeps_names = False  # it moves the file's own columns up from inside an object, and keeps their names
    answers_are_replies = False  # they may be anything that a model wrote, so they tell nothing of the options

    def __init__(self, head: Head) -> None:
        self.head = head
        self.reading = head.reading  # for the plain rows
        self.roles: dict[str, str] = {}  # the file's own columns -> what the layout itself read them as
        self.unused: list[str] = []
        self.left_out: Counter[tuple[str, str]] = Counter()  # (noun, reason) -> how many

    @classmethod
    def fits(cls, head: Head) -> bool:
        return head.has(*cls.needs)

    @classmethod
    def columns(cls, values: Values) -> Values:
        """What a mapping can name in such a row."""
        return dict(_paths(values, "", 2))

    def convert(self, row: Row) -> Iterable[Values]:
        """Raises TableError for a row that it cannot read."""
        raise NotImplementedError

    def notices(self) -> list[str]:
        """Once all rows are converted."""
        return [f"Left out {plural(count, noun)} {reason}." for (noun, reason), count in self.left_out.items() if count]

    def map_by_default(self, **mapping: str) -> None:
        """The user's own mapping comes first."""
        taken = {
            find_column(self.head.all_columns, name) for name in [*self.reading.mapping.values(), *self.reading.ignore]
        }
        free = {name: column for name, column in mapping.items() if not column or column not in taken}
        self.reading = replace(self.reading, mapping={**free, **self.reading.mapping})

    def find_prompt(self, data: Values) -> None:
        """If none of an item's fields has a usual name for text, and only one can be text, it is the prompt."""
        found = self.head.recognise(list(data))
        taken = (*found.values(), *self.reading.ignore)
        texts = [name for name, value in data.items() if isinstance(value, str) and name not in taken]
        if len(texts) > 1:
            texts = [name for name in texts if data[name].count(" ") > 1]
        if len(texts) == 1 and not found.keys() & TEXTS:
            self.map_by_default(prompt=texts[0])

    def take_mapping(self, name: str) -> str:
        """The user's mapping of a field that the layout fills itself."""
        mapping = dict(self.reading.mapping)
        column = mapping.pop(name, "")
        self.reading = replace(self.reading, mapping=mapping)
        return column

    def choose_question(self, questions: Sequence[str], others: Sequence[str] = ()) -> str:
        """Which of another tool's questions is the label; "" if there is none. The user may name `others` too."""
        questions = [name for name in questions if name not in self.reading.ignore]
        if named := self.take_mapping("label"):
            if not (found := find_column([*questions, *others], named)):
                raise TableError(
                    Message(
                        f"No question is named {listed([named])}. Name one of {listed(questions)} ",
                        option("mapping", "label=NAME"),
                    )
                )
        elif len(questions) > 1:
            cause = f"There are several choices or ratings: {listed(questions)}. Name the one that is the label "
            raise TableError(Message(cause, option("mapping", "label=NAME")))
        else:
            found = questions[0] if questions else ""
        self.unused += [name for name in questions if name != found]
        self.roles |= {found: "label"} if found else {}
        return found


class Long(Layout):
    name, title = "long", "a row per item or per answer"

    keeps_names = True

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        if not head.own_schema.parts["judgement"] and (user := user_as_rater(head)):
            self.map_by_default(rater=user)
        if (
            not head.fields.keys() & {"item", *TEXTS}
            and len(head.columns) > 1
            and (item := item_column(head))
            and fold(item) not in KINDS_OF_TEXT
        ):
            self.map_by_default(item=item)
        if not head.fields.keys() & {"rater", "value", "run", *TEXTS} and not self.reading.table.endswith(
            ("labels", "predictions")
        ):
            free = [column for column in head.columns if column not in head.fields.values()]
            texts = free if len(head.all_columns) == 1 else [column for column in free if fold(column) in KINDS_OF_TEXT]
            if len(texts) == 1:
                self.map_by_default(prompt=texts[0])

    def convert(self, row: Row) -> Iterable[Values]:
        return (row.values,)


def user_as_rater(head: Head) -> str | None:
    """`user` is a chat prompt's text, unless it stands beside labels and holds short names that recur."""
    user = find_column(head.columns, "user")
    if not user or "label" not in head.fields or "rater" in head.fields or "rater" in head.reading.mapping:
        return None
    names = head.distinct(user)
    return user if len(names) < len(head.rows) and all(name.count(" ") < 3 for name in names) else None


def item_column(head: Head, raters: Sequence[str] = ()) -> str | None:
    """The first column, if it names the items under a heading of its own (Patient, Essay) and is no rater's."""
    first, *others = head.columns
    if first in raters or first in head.fields.values():
        return None
    if first == "column 1" and head.account.header_row != 0:
        return first
    stem = fold(first).rstrip("0123456789")
    if head.account.header_row != 0 and any(fold(column).rstrip("0123456789") == stem for column in others):
        return None
    cells, values = head.cells(first), head.distinct(first)
    labels = set().union(*map(head.distinct, others))
    counts_up = cells == [str(number + 1) for number in range(len(cells))]
    is_names = not values & labels and not all(map(NUMBER.fullmatch, values))
    is_ids = len(values) == len(cells) > len(labels) and all(value.isdigit() for value in values)
    return first if counts_up or is_names or is_ids else None


def objects(value: Any) -> list[Values]:
    """Those entries of a list that are JSON objects."""
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def members(value: Any) -> Values:
    """The value, if it is a JSON object."""
    return value if isinstance(value, dict) else {}


def scored(score: Any, otherwise: str = "tool_score") -> Values:
    """Another tool's score of a prediction may be on any scale. Only one from 0 to 1 can be a probability."""
    try:
        return {"probability": probability(score)}
    except ValueError:
        return {otherwise: score}


def at_path(values: Mapping[str, Any], path: str) -> Any:
    """The value at a dotted path such as doc.choices.0, or None. A name applied to a list applies to each entry."""
    if path in values:
        return values[path]
    column = next((column for column in values if path.startswith(f"{column}.")), None)
    if column is None:
        return None
    inner, rest = structure(values[column]), path[len(column) + 1 :]
    if isinstance(inner, list):
        if rest.partition(".")[0].isdecimal():
            return at_path({str(place): entry for place, entry in enumerate(inner)}, rest)
        found = [at_path(entry, rest) for entry in objects(inner)]
        return found if any(value is not None for value in found) else None
    return at_path(members(inner), rest)


def _paths(values: Values, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        yield prefix + name, value
        if (
            depth > 1
            and isinstance(value, dict)
            and len(value) <= 12
            and name not in ("evidence", "meta", "extra", *NESTED)
        ):
            yield from _paths(value, f"{prefix}{name}.", depth - 1)
