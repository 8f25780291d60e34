"""An evidence record as the tables that people are shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from annolect.evidence.facts import options_are_brief
from typology.block.maps import Map, map_of
from typology.record import NEIGHBOUR_BLOCKS, Block, Evidence, Neighbour, NeighbourBlock, neighbour_anchors, tally


class NeighbourRow(NamedTuple):
    rank: int | None
    name: str
    shared: str
    distance: str
    value: str | None
    anchors: list[str]


class NeighbourTable(NamedTuple):
    anchors: list[tuple[str, str]]  # the short and full name of each anchor column
    rows: list[NeighbourRow]
    nearest: list[NeighbourRow]


class AnchorRow(NamedTuple):
    name: str
    strength: str
    value: str
    counts: list[tuple[str, str]]


@dataclass
class Tables:
    evidence: Evidence
    options: Sequence[str]
    names: dict[str, str]

    def name(self, option: str | None) -> str:
        return "unknown" if option is None else self.names.get(option, option)

    @property
    def binary(self) -> bool:
        return len(self.options) == 2

    @property
    def brief(self) -> bool:
        return options_are_brief([self.name(option) for option in self.options])

    @property
    def map(self) -> Map | None:
        return map_of(self.evidence)

    def tally(self, block: Block) -> list[tuple[str, int]]:
        counts = tally(self.evidence, [block])
        rows = [(self.name(option), count) for option, count in self._in_order(counts)]
        if silent := len(self.evidence[block]) - counts.total():
            rows.append(("tied" if block == "anchors" else "unknown", silent))
        return rows

    def _in_order(self, counts: dict[str, int]) -> list[tuple[str, int]]:
        """In the options' own order, so that the layout favours none. Of many options, only those that occur."""
        return [(option, counts.get(option, 0)) for option in self.options if self.binary or counts.get(option)]

    def anchors(self) -> list[AnchorRow]:
        return [
            AnchorRow(
                anchor.get("name") or anchor.get("feature", ""),
                f"{anchor['strength']:.2f}" if "strength" in anchor else "",
                self.name(anchor.get("value")),
                [(option, f"{count:,}") for option, count in self._in_order(anchor.get("counts", {}))],
            )
            for anchor in self.evidence["anchors"]
        ]

    def neighbours(self, block: NeighbourBlock) -> NeighbourTable:
        titles = {
            anchor.get("feature"): (f"A{number}", anchor.get("name", ""))
            for number, anchor in enumerate(self.evidence.get("anchors", ()), 1)
        }
        shown = dict.fromkeys(key for neighbour in self.evidence[block] for key in neighbour.get("anchors", ()))
        columns = dict(sorted(((key, titles.get(key, (key, key))) for key in shown), key=itemgetter(1)))

        def row(neighbour: Neighbour) -> NeighbourRow:
            distance, anchors = neighbour.get("distance"), neighbour_anchors(self.evidence, neighbour)
            unit = "km" if block == "area" else "step" if distance == 1 else "steps"
            return NeighbourRow(
                neighbour.get("rank"),
                neighbour["name"],
                neighbour.get("shared", ""),
                "" if distance is None else f"{distance:,g} {unit}",
                neighbour["value"],
                [self.name(anchors[key]) if key in anchors else "" for key in columns],
            )

        nearest = self.evidence.get("nearest", {}).get(block, ())
        return NeighbourTable(list(columns.values()), list(map(row, self.evidence[block])), list(map(row, nearest)))

    def lines(self) -> Iterator[tuple[str, str]]:
        """The path and the plain text of each thing that can be pointed at, in the order of the page."""
        if language := self.evidence.get("language"):
            names = [language.get("name") or language.get("id"), " > ".join(language.get("lineage") or ())]
            yield "language", f"Language: {', '.join(filter(None, names))}"
        if feature := self.evidence.get("feature"):
            yield "feature", f"Feature: {feature.get('name') or feature.get('id', '')}"
        for block in filter(self.evidence.get, NEIGHBOUR_BLOCKS):
            table = self.neighbours(block)
            for index, row in enumerate(table.rows):
                yield f"{block}/{index}", f"{block.capitalize()} neighbour {self._neighbour_text(row)}"
            for index, row in enumerate(table.nearest):
                yield f"nearest/{block}/{index}", f"Nearest by {block} with its value, {self._neighbour_text(row)}"
        for index, anchor in enumerate(self.anchors() if self.evidence.get("anchors") else ()):
            counts = ", ".join(f"{self.name(option)} in {count}" for option, count in anchor.counts)
            yield f"anchors/{index}", f"Anchor A{index + 1} {anchor.name}: {anchor.value}{counts and f' ({counts})'}"

    def _neighbour_text(self, row: NeighbourRow) -> str:
        where = " via ".join(filter(None, [row.distance, row.shared]))
        return f"{row.name}{where and f' ({where})'}: {self.name(row.value)}"
