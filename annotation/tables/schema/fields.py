"""What a field is, and a study's tables as lists of fields."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from annolect.errors import UserError
from annolect.text import quoted
from annotation.tables.cells import text
from annotation.tables.schema.columns import fold

if TYPE_CHECKING:  # the process that samples an upload needs no questions, and must start quickly
    from annolect.questions import Question, Questionnaire
    from annotation.tables.reading import Reading

Role = Literal[
    "id",  # names the row's item
    "who",  # with the item, tells one row from another: the rater, the run
    "answer",  # its column makes a row one of this table's, and a row with every answer blank is left out
    "shown",  # of an item: what an answer was an answer to, so it is fixed once there is one
    "detail",
    "verdict",  # of a prediction: a judge's answer on it, which is stored as a judgement
    "context",  # exported beside an answer, but a field of its item
    "private",  # exported only to admins who ask for names
]


def same_value(new: Any, old: Any) -> bool:
    if isinstance(new, float) and isinstance(old, float):
        return math.isclose(new, old, rel_tol=1e-12)  # a spreadsheet keeps 15 digits
    return new == old or (isinstance(old, str) and isinstance(new, str) and text(new) == text(old))


def same_given_keys(new: dict[str, Any], old: dict[str, Any] | None) -> bool:
    """For objects that a file may give in part. They are compared as text, since CSV has no numbers."""
    return new == old or all(text(value) == text((old or {}).get(key)) for key, value in new.items())


@dataclass(frozen=True)
class Field:
    name: str  # in records and in `--map`
    read: Callable[[Any], Any] = text  # from a cell that is not blank; raises ValueError with the cause
    role: Role = "detail"
    type: "type[Any]" = str  # of the exported column
    aliases: str = ""  # other headers that mean it, with spaces between. Of several in one file, the earliest counts
    column: str = ""  # its header in exports, if that is not its name

    source: str = ""  # where it is stored, as a lookup from its table's model. With none, it is only ever read
    key: str = ""  # its key, if the source is a JSON object that several fields share
    question: "Question | None" = None  # whose answers it holds
    write: Callable[..., Any] | None = None  # from the stored value to a cell
    beside: tuple[str, ...] = ()  # further lookups, whose values `write` takes after the source's
    derived: bool = False  # the source has another meaning, so a load does not copy this field into it
    usual: Any = None  # a wide export has no column that would hold only this, or nothing

    same: Callable[[Any, Any], bool] = same_value  # whether a file's value is the stored one, as `write` gives that
    title: str = ""  # in the preview, whose menus offer the fields that have one
    about: str = ""  # in the manual, whose tables list the fields that have it

    @property
    def header(self) -> str:
        return self.column or self.name

    @property
    def is_own(self) -> bool:
        """Whether a load copies it into its table's row, and not into the row of its rater, run or item."""
        is_plain = not self.derived and not self.question and self.role not in ("id", "verdict")
        return is_plain and bool(self.source) and "__" not in self.source

    def cells(self, stored: Mapping[str, Iterable[Any]]) -> Iterable[Any]:
        """From a column of values for each lookup."""
        values = stored[self.source]
        if self.key:
            values = [shared.get(self.key) if shared else None for shared in values]
        return map(self.write, values, *(stored[lookup] for lookup in self.beside)) if self.write else values


@dataclass(frozen=True)
class Schema:
    """The fields of a study's tables, each in the order of the export's columns."""

    parts: Mapping[str, Sequence[Field]]  # item, prediction, label, review or judgement -> its fields
    questions: "Questionnaire | None" = None
    is_standard: bool = False  # they are the standard questions

    def for_columns(self, columns: Sequence[str], reading: "Reading") -> "Schema":
        """The schema by which rows with these columns are read."""
        return self

    @property
    def needs_options(self) -> bool:
        """Whether people and models answer each item's own question."""
        return self.questions is None or self.questions.main is not None

    @cached_property
    def read(self) -> dict[str, dict[str, Field]]:
        """Part -> name -> a field that a file's row can give for that part."""
        return {
            part: {field.name: field for field in fields if field.role not in ("id", "context")}
            for part, fields in self.parts.items()
        }

    @cached_property
    def fields(self) -> dict[str, Field]:
        """By name. Where tables share a name, the first one's."""
        found: dict[str, Field] = {}
        for fields in self.parts.values():
            for field in fields:
                found.setdefault(field.name, field)
        return found

    @cached_property
    def names(self) -> dict[str, tuple[str, ...]]:
        """Field -> the headers that mean it. A field's own name, or a question's key, is no alias of another."""
        own = {name: field.key if field.question else name for name, field in self.fields.items()}
        taken = set(map(fold, own.values()))
        return {
            name: (own[name], *(alias for alias in (name, *field.aliases.split()) if fold(alias) not in taken))
            for name, field in self.fields.items()
        }

    def name_of(self, part: str, source: str) -> str:
        """Of the field that is stored there. It has another name than usual where a question has taken that."""
        return next(field.name for field in self.parts[part] if field.source == source)

    def named(self, part: str, role: Role) -> list[str]:
        return [field.name for field in self.parts[part] if field.role == role]

    @cached_property
    def common(self) -> list[str]:
        """The fields that people's own files have. The others come from exports."""
        return [name for name, field in self.fields.items() if field.title or field.aliases or field.question]

    @cached_property
    def _common_headers(self) -> set[str]:
        return {fold(header) for name in self.common for header in self.names[name]}

    def count_known(self, cells: Iterable[str]) -> int:
        """How many of the cells are usual headers."""
        return len(self._common_headers.intersection(fold(cell) for cell in cells if len(cell) < 40))

    def parse_mapping(self, pairs: Iterable[str]) -> dict[str, str]:
        """From FIELD=COLUMN pairs."""
        mapping, keys = {}, {field.key: name for name, field in self.fields.items() if field.question}
        for pair in pairs:
            name, equals, column = pair.partition("=")
            name = name.strip().lower()
            name = keys.get(name) or (
                name if name in self.fields else {"id": "item", "rating": "label"}.get(name, name)
            )
            if not equals or name not in self.fields:
                raise UserError(
                    f"A mapping is FIELD=COLUMN, not {quoted(pair)}. The fields are {', '.join(self.common)}."
                )
            mapping[name] = column.strip()
        return mapping
