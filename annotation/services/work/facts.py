"""An item as people see it: its facts and nothing else. Gold, id and meta never enter."""

from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

from annotation.models import Item
from annotation.services.typology.maps import Map, map_of
from inference.prompts import text_shown
from typology.record import Block, Evidence, Neighbour, NeighbourBlock, neighbour_anchors, restrict, tally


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
class Facts:
    question: str
    system: str
    prompt: str
    options: list[str]
    evidence: Evidence
    names: dict[str, str]

    def name(self, option: str | None) -> str:
        return "unknown" if option is None else self.names.get(option, option)

    @property
    def binary(self) -> bool:
        return len(self.options) == 2

    @property
    def brief(self) -> bool:
        """Whether the options fit side by side."""
        return len(self.options) <= 3 and sum(len(self.name(option)) for option in self.options) <= 16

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

    def as_line(self) -> dict[str, Any]:
        """In the shape of a batch file's line, from which prompts are made."""
        return {key: getattr(self, key) for key in ("question", "system", "prompt", "options", "evidence")}


def facts_of(item: Item, configuration: str = "all") -> Facts:
    evidence = restrict(item.evidence or Evidence(), configuration)
    names = evidence.get("feature", {}).get("values", {})
    prompt = text_shown(item.prompt, item.question, configuration)
    return Facts(item.question, item.system, prompt, item.options, evidence, names)
