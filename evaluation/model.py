"""The report as plain data. The page, the terminal, the API and every file format are rendered from this."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from evaluation.statistics.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, slots=True)
class ItemLink:
    """An item's id at the start of a row, which the page turns into a link."""

    id: str


Cell = Estimate | ItemLink | str | int | float | None
Style = Literal["text", "count", "number", "percent", "signed", "seconds", "p"]


@dataclass(frozen=True, slots=True)
class Column:
    """`key` names the column in JSON and `title` everywhere else.

    `own_n` prints each estimate's n beside it; set it unless the row has a column that holds the n of all its cells.
    """

    key: str
    title: str
    style: Style = "number"
    own_n: bool = False


@dataclass(frozen=True)
class Table:
    """Rows of cells, one for each column. `key` is unique in the report. A `folded` table starts closed on a page."""

    key: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    folded: bool = False

    def records(self) -> list[dict[str, Cell]]:
        keys = [column.key for column in self.columns]
        return [dict(zip(keys, row, strict=True)) for row in self.rows]

    def row(self, name: str) -> dict[str, Cell]:
        """The first row that starts with `name`, by column key."""
        return self.records()[[row[0] for row in self.rows].index(name)]


class Chart(Protocol):
    """A picklable dataclass of plain data that can draw itself, so that a figure costs nothing until it is shown."""

    @property
    def size(self) -> tuple[float, float]:
        """Width and height in inches."""

    def draw(self, axes: Axes) -> None: ...


@dataclass(frozen=True)
class Figure:
    """`key` is unique in the report and safe as a file name: lower-case letters, digits and underscores."""

    key: str
    title: str
    chart: Chart
    note: str = ""


@dataclass(frozen=True)
class Section:
    """`findings` open the report as its summary; `text` opens the section; `methods` join the methods paragraph."""

    key: str
    title: str
    blocks: Sequence[Table | Figure] = ()
    text: Sequence[str] = ()
    findings: Sequence[str] = ()
    methods: Sequence[str] = ()


@dataclass(frozen=True)
class Report:
    """`cautions` are what a reader must know before trusting a number, such as who was left out."""

    title: str
    summary: Sequence[str]
    cautions: Sequence[str]
    sections: Sequence[Section]
    methods: str
    counts: Mapping[str, int] = field(default_factory=dict)
    slices: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the meta fields, with their values if few

    def blocks(self) -> Iterator[Table | Figure]:
        return (block for section in self.sections for block in section.blocks)

    @property
    def tables(self) -> dict[str, Table]:
        return {block.key: block for block in self.blocks() if isinstance(block, Table)}

    def item_ids(self) -> set[str]:
        """The items that tables link to."""
        return {row[0].id for table in self.tables.values() for row in table.rows if isinstance(row[0], ItemLink)}

    @property
    def figures(self) -> dict[str, Figure]:
        return {block.key: block for block in self.blocks() if isinstance(block, Figure)}
