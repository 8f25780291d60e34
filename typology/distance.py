"""How far languages are from each other, in the family tree and on the globe. Infinity means unrelated or unknown."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from typology.knowledge_base import Language

EARTH_RADIUS_KM = 6371.0088
# Glottolog and WALS file these beside the real families, but their members are not related by descent.
NOT_FAMILIES = frozenset(
    {"Artificial Language", "Bookkeeping", "Mixed Language", "Pidgin", "Sign Language", "Speech Register"}
    | {"Unattested", "Unclassifiable", "other"}
)


def path(language: Language) -> tuple[str, ...]:
    """From the root down to the language itself, so that a dialect hangs below its language.

    Empty where the genealogy is unknown.
    """
    known = language.lineage[0] not in NOT_FAMILIES if language.lineage else language.isolate
    return (*language.lineage, language.name) if known else ()


class Tree:
    """The genealogy of some languages."""

    def __init__(self, languages: Sequence[Language]) -> None:
        paths = [path(language) for language in languages]
        self.depth = np.array([len(steps) for steps in paths], dtype=np.int16)
        # A node is known by its parent and its name, as names such as "Western" recur all over the tree.
        self.nodes = np.full((len(paths), max(1, self.depth.max(initial=0))), -1, dtype=np.int32)
        numbers: dict[tuple[int, str], int] = {}
        for row, steps in enumerate(paths):
            node = -1
            self.nodes[row, : len(steps)] = [node := numbers.setdefault((node, step), len(numbers)) for step in steps]

    def relatives(self, row: int) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
        """The members of a language's family, itself included: their rows, the levels shared, and the steps to them."""
        own = self.nodes[row, : self.depth[row]]
        members = np.flatnonzero(self.nodes[:, 0] == own[0]) if own.size else np.array([row])
        shared = (self.nodes[members, : own.size] == own).sum(axis=1)
        return members, shared, self.depth[members] + own.size - 2 * shared


def tree_distances(languages: Sequence[Language], rows: Sequence[int] | None = None) -> NDArray[np.float32]:
    """Steps through the tree from each of `rows` (default: all) to every language."""
    tree = Tree(languages)
    rows = range(len(languages)) if rows is None else rows
    distances = np.full((len(rows), len(languages)), np.inf, dtype=np.float32)
    for position, row in enumerate(rows):
        members, _, steps = tree.relatives(row)
        distances[position, members] = steps
    return distances


def unit_vectors(languages: Sequence[Language]) -> NDArray[np.float64]:
    """Each language's place on the unit sphere; NaN without coordinates."""
    lat, lon = np.radians(np.array([(one.lat, one.lon) for one in languages], dtype=float).reshape(-1, 2)).T
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    points[np.isnan(points).any(axis=1)] = np.nan
    return points


def kilometres(cosines: NDArray[np.float64]) -> NDArray[np.float64]:
    """The haversine distance, from products of unit vectors."""
    distances = 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.clip((1 - cosines) / 2, 0, 1)))
    distances[np.isnan(distances)] = np.inf
    return distances


def haversine_distances(languages: Sequence[Language], rows: Sequence[int] | None = None) -> NDArray[np.float32]:
    """Kilometres from each of `rows` (default: all) to every language."""
    points = unit_vectors(languages)
    origins = points if rows is None else points[np.asarray(rows, dtype=np.intp)]
    distances = np.empty((len(origins), len(points)), dtype=np.float32)
    for start in range(0, len(origins), 256):  # in slices, to keep the float64 temporaries small
        distances[start : start + 256] = kilometres(origins[start : start + 256] @ points.T)
    return distances
