"""The report as plain data. The page, the terminal, the API and every file format are rendered from this."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Protocol, Self

from evaluation.statistics.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, slots=True)
class ItemLink:
    """An item's id at the start of a row, which the page turns into a link."""

    id: str


class Name(str):
    """Text for readers, such as a run's title or a question's wording. JSON and `Table.records` give its `key`."""

    key: str | None

    def __new__(cls, text: str, key: str | None = None) -> Self:
        name = super().__new__(cls, text)
        name.key = key
        return name


class RunName(Name):
    """`number` picks the run's colour, which is the same in every figure. `kind` says what sort of thing it is."""

    number: int = 0
    kind: str = ""


Cell = Estimate | ItemLink | str | int | float | None
Style = Literal["text", "count", "number", "percent", "signed", "points", "seconds", "p"]
# Which outputs a figure is about: any of question, option, run, judge, people, machine, show and where.
Query = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Column:
    """`key` names the column in JSON and `title` everywhere else.

    `own_n` prints each estimate's n beside it; set it unless the row has a column that holds the n of all its cells.
    A `prose` column holds whole sentences, and is given the room for them.
    """

    key: str
    title: str
    style: Style = "number"
    own_n: bool = False
    prose: bool = False


@dataclass(frozen=True)
class Table:
    """Rows of cells, one for each column. `key` is unique in the report.

    A `folded` table is detail, and starts closed on a page. `links` has the outputs behind a cell, by its row's number
    and its column's key. The `silent` columns tell a reader nothing here, and are only for programs.
    """

    key: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    folded: bool = False
    links: Mapping[tuple[int, str], Query] = field(default_factory=dict)
    silent: Collection[Column] = ()

    def for_readers(self) -> Table:
        """Without the silent columns, and without the rows that say nothing unless all are such."""
        across = [at for at, column in enumerate(self.columns) if column not in self.silent]
        return self.part(
            [at for at, row in enumerate(self.rows) if not _is_empty(row)] or range(len(self.rows)), across
        )

    def part(self, down: Sequence[int], across: Sequence[int]) -> Table:
        """Those rows and columns."""
        places = {old: new for new, old in enumerate(down)}
        return replace(
            self,
            columns=[self.columns[at] for at in across],
            rows=[[self.rows[row][at] for at in across] for row in down],
            links={(places[row], key): query for (row, key), query in self.links.items() if row in places},
            silent=(),
        )

    def records(self) -> list[dict[str, Cell]]:
        return [{key: _keyed(cell) for key, cell in row.items()} for row in self.cells()]

    def cells(self) -> list[dict[str, Cell]]:
        """As `records`, but with names as readers see them."""
        keys = [column.key for column in self.columns]
        return [dict(zip(keys, row, strict=True)) for row in self.rows]

    def names(self) -> list[str]:
        """The texts that the rows start with."""
        return [row[0] for row in self.rows if isinstance(row[0], str)]

    def row(self, name: str | None) -> dict[str, Cell]:
        """The first row that starts with `name`, by column key."""
        return self.records()[[_keyed(row[0]) for row in self.rows].index(name)]


def _is_empty(row: Sequence[Cell]) -> bool:
    """Whether its estimates rest on nothing, or begin with the share of something that it counts as never happening."""
    estimates = [cell for cell in row if isinstance(cell, Estimate)]
    counts = [cell for cell in row if isinstance(cell, int)]
    if not estimates or any(counts):
        return False
    return not estimates[0].value if counts else not any(one.n for one in estimates)


def _keyed(cell: Cell) -> Cell:
    return cell.key if isinstance(cell, Name) else cell


@dataclass(frozen=True, slots=True)
class Linked:
    """A cell for `table_of`, with the outputs behind it."""

    cell: Cell
    query: Query | None


Row = dict[Column, Cell | Linked]


def table_of(
    key: str, title: str, rows: Iterable[Row], note: str = "", *, folded: bool = False, silent: Collection[Column] = ()
) -> Table:
    """A table of the columns that any row fills, in the order in which the rows name them."""
    rows = list(rows)
    filled = {column for row in rows for column, cell in row.items() if cell is not None}
    columns = [column for column in dict.fromkeys(column for row in rows for column in row) if column in filled]
    given = [[row.get(column) for column in columns] for row in rows]
    links = {
        (down, column.key): cell.query
        for down, row in enumerate(given)
        for column, cell in zip(columns, row, strict=True)
        if isinstance(cell, Linked) and cell.query
    }
    cells = [[cell.cell if isinstance(cell, Linked) else cell for cell in row] for row in given]
    return Table(key, title, columns, cells, note.strip(), folded, links, silent)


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
    """`findings` and then `text` open the section, and `methods` are its paragraph of Methods."""

    key: str
    title: str
    blocks: Sequence[Table | Figure] = ()
    text: Sequence[str] = ()
    findings: Sequence[str] = ()
    methods: Sequence[str] = ()

    @property
    def finding(self) -> str | None:
        return next(iter(self.findings), None)


@dataclass(frozen=True)
class KeyFigure:
    """The number that a headline rests on. `span` is the width of its scale."""

    name: str
    estimate: Estimate
    span: float = 1


@dataclass(frozen=True)
class Headline:
    """One of the reader's questions, answered in a sentence. `basis` and `warnings` say how far to trust the answer.

    `table` is the key of the table behind it, and `query` leads to the rationales that it counts.
    """

    key: str
    question: str
    answer: str
    basis: str
    figure: Figure | None = None
    key_figure: KeyFigure | None = None
    warnings: Sequence[str] = ()
    table: str | None = None
    query: Query | None = None


@dataclass(frozen=True)
class Passage:
    """A stretch of a rationale. `kinds` are those of the marks that end with it."""

    text: str
    is_marked: bool = False
    kinds: Sequence[str] = ()


@dataclass(frozen=True)
class Example:
    """A flagged rationale, or the part of a long one around its first mark, and what its reviewers said."""

    item: str
    run: Name
    passages: Sequence[Passage]
    verdict: str


@dataclass(frozen=True)
class Paragraph:
    """One subject of Methods. `missing` names what a paper should say about it, and nobody has stated."""

    title: str
    sentences: Sequence[str]
    missing: Sequence[str] = ()

    @property
    def stated(self) -> str:
        return " ".join(filter(None, self.sentences))

    @property
    def gap(self) -> str:
        return f"[Not stated: {'; '.join(self.missing)}.]" if self.missing else ""

    @property
    def text(self) -> str:
        return f"{self.stated} {self.gap}".strip()


@dataclass(frozen=True)
class Report:
    """`cautions` are what a reader must know before trusting a number, such as who was left out."""

    title: str
    summary: Sequence[str]
    cautions: Sequence[str]
    sections: Sequence[Section]
    paragraphs: Sequence[Paragraph]  # of Methods
    counts: Mapping[str, int] = field(default_factory=dict)
    slices: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the meta fields, with their values if few
    headlines: Sequence[Headline] = ()
    examples: Sequence[Example] = ()
    example_rule: str = ""  # how they were chosen
    runs: Sequence[RunName] = ()

    @property
    def opening(self) -> list[str]:
        """What stands above the headlines: the summary without the findings, which stand in their sections."""
        findings = {line for section in self.sections for line in section.findings} if self.headlines else ()
        return [line for line in self.summary if line not in findings]

    @property
    def general_cautions(self) -> list[str]:
        """Those that stand beside no headline."""
        placed = {line for headline in self.headlines for line in headline.warnings}
        return [line for line in self.cautions if line not in placed]

    def lead(self, section: Section) -> list[str]:
        """The sentences under a section's title."""
        return [*section.findings, *section.text] if self.headlines else list(section.text)

    def section_of(self, table: str | None) -> Section | None:
        return next((one for one in self.sections if any(block.key == table for block in one.blocks)), None)

    @property
    def methods(self) -> str:
        return "\n\n".join(f"{paragraph.title}. {paragraph.text}" for paragraph in self.paragraphs)

    def for_readers(self) -> Report:
        """Without the rows and columns that are only for programs."""

        def read(section: Section) -> Section:
            return replace(
                section, blocks=[one.for_readers() if isinstance(one, Table) else one for one in section.blocks]
            )

        return replace(self, sections=list(map(read, self.sections)))

    def blocks(self) -> Iterator[Table | Figure]:
        yield from (headline.figure for headline in self.headlines if headline.figure)
        yield from (block for section in self.sections for block in section.blocks)

    @property
    def tables(self) -> dict[str, Table]:
        return {block.key: block for block in self.blocks() if isinstance(block, Table)}

    def item_ids(self) -> set[str]:
        """The items that tables and examples link to."""
        starts = (row[0] for table in self.tables.values() for row in table.rows)
        return {cell.id for cell in starts if isinstance(cell, ItemLink)} | {one.item for one in self.examples}

    @property
    def figures(self) -> dict[str, Figure]:
        return {block.key: block for block in self.blocks() if isinstance(block, Figure)}
