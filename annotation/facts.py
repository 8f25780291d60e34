"""An item as people see it: its facts and nothing else. Gold, id and meta never enter."""

import math
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from annotation.models import Item
from typology.record import NEIGHBOUR_BLOCKS, Anchor, Block, Evidence, NeighbourBlock, restrict, tally

MAP_WIDTH, MAP_HEIGHT = 400, 200
MIN_MAP_DEGREES = 24


@dataclass
class Marker:
    block: str
    name: str
    x: float
    y: float


@dataclass
class Map:
    """Markers in the map's own units, and the transforms that bring copies of the world outline under them."""

    markers: list[Marker]
    transforms: list[str]


@dataclass
class Facts:
    question: str
    system: str
    prompt: str
    options: list[str]
    evidence: Evidence
    names: dict[str, str] = field(default_factory=dict)

    def name(self, option: str | None) -> str:
        return "unknown" if option is None else self.names.get(option, option)

    def tally(self, block: Block) -> list[tuple[str, int]]:
        """Votes in the options' own order, so that the layout favours none. Of many options, only those with votes."""
        counts = tally(self.evidence, [block])
        rows = [(self.name(option), counts[option]) for option in self.options if counts[option] or self.binary]
        if silent := len(self.evidence[block]) - counts.total():
            rows.append(("tied" if block == "anchors" else "unknown", silent))
        return rows

    def counts(self, anchor: Anchor) -> list[tuple[str, int]]:
        counts = anchor.get("counts", {})
        return [(option, counts.get(option, 0)) for option in self.options if counts.get(option) or self.binary]

    def anchor_columns(self, block: NeighbourBlock) -> list[tuple[str, str, str]]:
        """The id, short name and full name of each anchor that a neighbour of the block shows."""
        shown = dict.fromkeys(feature for row in self.evidence[block] for feature in row.get("anchors", ()))
        columns = {
            anchor.get("feature"): (f"A{number}", anchor.get("name", ""))
            for number, anchor in enumerate(self.evidence.get("anchors", ()), 1)
        }
        return sorted(((feature, *columns.get(feature, (feature, feature))) for feature in shown), key=itemgetter(1))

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

    def as_line(self) -> dict[str, Any]:
        """In the shape of a batch file's line, from which prompts are made."""
        return {key: getattr(self, key) for key in ("question", "system", "prompt", "options", "evidence")}


def facts_of(item: Item, configuration: str = "all") -> Facts:
    evidence = restrict(item.evidence or {}, configuration)
    names = evidence.get("feature", {}).get("values", {})
    return Facts(item.question, item.system, item.prompt, item.options, evidence, names)


def map_of(evidence: Evidence) -> Map | None:
    """A view that holds the language and its neighbours; None where the language has no coordinates."""
    language = evidence.get("language", {})
    lat, lon = language.get("lat"), language.get("lon")
    if lat is None or lon is None:
        return None
    places = [
        # Longitudes are taken on the language's side of the date line.
        (block, row["name"], lon + (east - lon + 180) % 360 - 180, north)
        for block in NEIGHBOUR_BLOCKS
        for row in evidence.get(block, ())
        if (north := row.get("lat")) is not None and (east := row.get("lon")) is not None
    ]
    places.append(("target", language.get("name", ""), lon, lat))
    lons, lats = [place[2] for place in places], [place[3] for place in places]
    middle_lon, middle_lat = (min(lons) + max(lons)) / 2, (min(lats) + max(lats)) / 2
    squeeze = max(math.cos(math.radians(middle_lat)), 0.3)
    degrees = max((max(lons) - min(lons)) * squeeze, (max(lats) - min(lats)) * MAP_WIDTH / MAP_HEIGHT)
    scale_y = MAP_WIDTH / max(degrees * 1.25, MIN_MAP_DEGREES)
    scale_x = scale_y * squeeze
    left, top = MAP_WIDTH / 2 - middle_lon * scale_x, MAP_HEIGHT / 2 + middle_lat * scale_y
    reach = 195 + MAP_WIDTH / scale_x / 2  # the outline runs a little past the date line
    return Map(
        [
            Marker(block, name, round(left + x * scale_x, 1), round(top - y * scale_y, 1))
            for block, name, x, y in places
        ],
        [
            f"matrix({scale_x:.4f} 0 0 {scale_y:.4f} {left + turn * scale_x:.1f} {top:.1f})"
            for turn in (-360, 0, 360)
            if abs(turn - middle_lon) < reach
        ],
    )
