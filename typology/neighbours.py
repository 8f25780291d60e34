"""Neighbours: the languages nearest to one language, in the tree or on the map, and which of them to show."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from typology.distance import Tree, kilometres, path, unit_vectors
from typology.knowledge_base import BINARY, MISSING, KnowledgeBase
from typology.record import Neighbour, NeighbourBlock

POOL = 400
SHOWN = 5
ANCHORS_SHOWN = 3


@dataclass(frozen=True)
class Pool:
    """Nearest first, so a position plus one is a rank."""

    rows: NDArray[np.int32]
    distances: NDArray[np.int32]  # steps or km
    shared: NDArray[np.int16] | None = None  # in a family pool, the levels of lineage in common


@dataclass(frozen=True)
class Choice:
    """All that a selection may look at."""

    target: NDArray[np.signedinteger]  # per pool member
    anchors: NDArray[np.signedinteger]  # anchors x pool members
    own_anchors: NDArray[np.signedinteger]
    binary: bool


def nearest_with_a_value(choice: Choice) -> list[int]:
    return np.flatnonzero(choice.target != MISSING)[:SHOWN].tolist()


def coverage(choice: Choice) -> list[int]:
    """The selection of Wang, Ng, Khan and Lee.

    The nearest language with the value 1 (with any value, if the feature is not binary) goes in first. Each next one
    covers most of the target and anchors not yet covered. Ties go to a known target, then to agreement with the
    language on the anchors, then to rank.
    """
    has_target, has_anchor = choice.target != MISSING, choice.anchors != MISSING
    agreement = (choice.anchors == choice.own_anchors[:, None]).sum(axis=0) / np.maximum(has_anchor.sum(axis=0), 1)
    tie_break = (2 * has_target + agreement) / 4  # below 1, so it never outweighs a feature covered
    covers = np.vstack([has_target, has_anchor])
    chosen = np.flatnonzero(choice.target == 1 if choice.binary else has_target)[:1].tolist()
    while len(chosen) < min(SHOWN, len(has_target)):
        score = covers[~covers[:, chosen].any(axis=1)].sum(axis=0) + tie_break
        score[chosen] = -1
        chosen.append(int(score.argmax()))
    return sorted(chosen)


SELECTORS: dict[str, Callable[[Choice], list[int]]] = {"nearest": nearest_with_a_value, "coverage": coverage}


class Neighbours:
    def __init__(self, kb: KnowledgeBase, selection: str) -> None:
        self._kb, self._select = kb, SELECTORS[selection]
        self._by_feature = np.ascontiguousarray(kb.matrix.T)
        self._tree, self._points = Tree(kb.languages), unit_vectors(kb.languages)
        self._pools: dict[int, dict[NeighbourBlock, Pool]] = {}

    def pool(self, block: NeighbourBlock, row: int) -> Pool:
        if row not in self._pools:
            # Whole kilometres, so that rounding noise cannot reorder languages that share a place.
            km = kilometres(self._points @ self._points[row]).round()
            self._pools[row] = {"family": self._family_pool(row, km), "area": self._area_pool(row, km)}
        return self._pools[row][block]

    def _family_pool(self, row: int, km: NDArray[np.float64]) -> Pool:
        members, shared, steps = self._tree.relatives(row)
        order = np.lexsort((km[members], -shared, steps))
        order = order[members[order] != row][:POOL]
        return Pool(members[order].astype(np.int32), steps[order].astype(np.int32), shared[order].astype(np.int16))

    def _area_pool(self, row: int, km: NDArray[np.float64]) -> Pool:
        rows = np.flatnonzero(np.isfinite(km))
        rows = rows[rows != row]
        # Half the globe is 20,015 km, and numpy sorts 16-bit integers in linear time.
        rows = rows[np.argsort(km[rows].astype(np.int16), kind="stable")[:POOL]]
        return Pool(rows.astype(np.int32), km[rows].astype(np.int32))

    def of(self, pool: Pool, row: int, column: int, anchors: list[int]) -> tuple[list[Neighbour], list[Neighbour]]:
        """The neighbours to show, and the pool's nearest language with each value."""
        target = self._by_feature[column, pool.rows]
        columns = self._by_feature[anchors]
        binary = self._kb.features[column].values == BINARY
        choice = Choice(target, columns.take(pool.rows, axis=1), columns[:, row], binary)
        shown = []
        for position in self._select(choice):
            neighbour = self._neighbour(pool, position, row, column)
            neighbour["anchors"] = self._anchor_values(anchors, choice.anchors[:, position].tolist())
            shown.append(neighbour)
        codes, firsts = np.unique(target, return_index=True)
        nearest = sorted(firsts[codes != MISSING].tolist())[:SHOWN]
        return shown, [self._neighbour(pool, position, row, column) for position in nearest]

    def _neighbour(self, pool: Pool, position: int, row: int, column: int) -> Neighbour:
        other = pool.rows.item(position)
        language, code = self._kb.languages[other], self._by_feature.item(column, other)
        neighbour: Neighbour = {
            "id": language.id,
            "name": language.name,
            "value": None if code == MISSING else self._kb.features[column].values[code],
            "rank": position + 1,
            "distance": pool.distances.item(position),
            "lat": language.lat,
            "lon": language.lon,
        }
        if pool.shared is not None:
            neighbour["shared"] = path(self._kb.languages[row])[pool.shared.item(position) - 1]
        return neighbour

    def _anchor_values(self, columns: list[int], codes: list[int]) -> dict[str, str]:
        features = self._kb.features
        known = [(features[column], code) for column, code in zip(columns, codes, strict=True) if code != MISSING]
        return {feature.id: feature.values[code] for feature, code in known[:ANCHORS_SHOWN]}
