"""The small map of a language and its neighbours."""

import math
from dataclasses import dataclass

from typology.record import NEIGHBOUR_BLOCKS, Evidence

MAP_WIDTH, MAP_HEIGHT = 400, 200
MIN_MAP_DEGREES = 8
# The inset of the whole world stands at the left edge, where markers never come.
INSET_WIDTH = 112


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


def map_of(evidence: Evidence) -> Map | None:
    """A view that holds the language and its neighbours; None where the language has no coordinates."""
    language = evidence.get("language", {})
    lat, lon = language.get("lat"), language.get("lon")
    if lat is None or lon is None:
        return None
    places: list[tuple[str, str, float, float]] = [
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
    room = MAP_WIDTH - INSET_WIDTH
    degrees = max((max(lons) - min(lons)) * squeeze, (max(lats) - min(lats)) * room / MAP_HEIGHT)
    scale_y = room / max(degrees * 1.2, MIN_MAP_DEGREES)
    scale_x = scale_y * squeeze
    left, top = INSET_WIDTH + room / 2 - middle_lon * scale_x, MAP_HEIGHT / 2 + middle_lat * scale_y
    reach = 195 + (INSET_WIDTH + room / 2) / scale_x  # the outline runs a little past the date line
    return Map(
        [
            Marker(block, name, round(left + x * scale_x, 1), round(top - y * scale_y, 1))
            for block, name, x, y in places
        ],
        [
            f"matrix({scale_x:.4f} 0 0 {scale_y:.4f} {left + shift * scale_x:.1f} {top:.1f})"
            for shift in (-360, 0, 360)
            if abs(shift - middle_lon) < reach
        ],
    )
