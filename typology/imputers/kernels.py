"""How alike two languages are expected to be, from descent and place, with weights learned per feature type."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from typology.distance import Tree, haversine_distances, tree_distances, unit_vectors
from typology.imputers.base import Floats, Indexes
from typology.imputers.solvers import inverse_root
from typology.knowledge_base import Language

BLOCK = 400  # the most languages in one solve; solving by region keeps the cost in proportion to the cells
CORE = 300  # of those, the most that belong to the region itself; the rest are the closest from outside it
FAMILY_STEPS = 4
AREA_KM = (100, 500, 2500)
FAMILY, AREA = slice(0, 3), slice(3, 6)  # the components of each kind; noise comes last


class Geometry:
    """Distances between all languages, and a hierarchy of regions. Nothing here depends on any cell."""

    def __init__(self, languages: tuple[Language, ...]) -> None:
        self.tree = Tree(languages)
        self.steps, self.km = tree_distances(languages), haversine_distances(languages)
        np.fill_diagonal(self.km, 0)
        self._depth = np.maximum(self.tree.depth, 1).astype(np.float32)
        closeness = np.exp(-self.steps / FAMILY_STEPS)
        # Drawing each language towards its relatives keeps families in one region, and places those without a place.
        places = closeness @ np.nan_to_num(unit_vectors(languages)).astype(np.float32)
        places /= np.maximum(np.linalg.norm(places, axis=1, keepdims=True), 1e-6)
        closeness += np.exp(-self.km / AREA_KM[1])
        self._root = _Region(np.arange(len(languages)), places, closeness)

    def components(self, rows: Indexes | slice, columns: Indexes | slice = slice(None)) -> Floats:
        """Same family, shared share of the path from the root, nearness in the tree, and nearness at three scales."""
        steps, km = self.steps[rows][:, columns], self.km[rows][:, columns]
        down, across = self._depth[rows, None], self._depth[columns]
        shared = np.maximum(down + across - steps, 0) / (2 * np.sqrt(down * across))
        return np.array([steps < np.inf, shared, np.exp(-steps / FAMILY_STEPS), *(np.exp(-km / s) for s in AREA_KM)])

    def kernel(self, weights: Floats) -> Floats:
        kernel = np.empty_like(self.km)
        for start in range(0, len(kernel), 64):
            rows = slice(start, start + 64)
            kernel[rows] = np.tensordot(weights[:-1], self.components(rows), 1)
        return kernel

    def blocks(self, known: np.ndarray) -> Iterator["Block"]:
        """For a feature that the `known` languages have, regions that hold each language exactly once."""
        pending = [self._root]
        while pending:
            region = pending.pop()
            if known[region.members].sum() > (BLOCK if region is self._root else CORE):
                pending += region.halves
            else:
                yield Block(region.members, region.order[known[region.order]][:BLOCK])


class Block(NamedTuple):
    members: Indexes  # the languages to predict
    known: Indexes  # the languages to learn from: the members that have the feature, then the closest others


@dataclass(frozen=True)
class _Region:
    members: Indexes
    places: Floats
    closeness: Floats

    @cached_property
    def order(self) -> Indexes:
        """All languages: the members, then the rest by how close they are to any member."""
        reach = self.closeness[self.members].max(axis=0)
        reach[self.members] = np.inf
        return np.argsort(-reach, kind="stable")

    @cached_property
    def halves(self) -> list["_Region"]:
        centred = self.places[self.members] - self.places[self.members].mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        cut = np.clip((along < 0).sum(), len(along) // 4, len(along) * 3 // 4)
        parts = np.split(self.members[np.argsort(along, kind="stable")], [cut])
        return [_Region(np.sort(part), self.places, self.closeness) for part in parts]


def learn_weights(geometry: Geometry, samples: list[tuple[Indexes, Floats]], steps: int = 8) -> Floats:
    """Weights for the components and the noise that make (languages, standardised values) samples likely.

    A fixed-point iteration for variance components; stopping early keeps the weights near a sensible start.
    """
    weights = np.array([0.1, 0.1, 0.1, 0.05, 0.05, 0.1, 0.35], np.float32)
    stacks = [
        np.vstack([geometry.components(rows, rows), [np.eye(len(rows), dtype=np.float32)]]) for rows, _ in samples
    ]
    for _ in range(steps):
        seen, expected = np.full((2, len(weights)), 20, np.float32)  # damps the step where there is little data
        for stack, (_, values) in zip(stacks, samples, strict=True):
            root = inverse_root(np.tensordot(weights, stack, 1))
            precision = root.T @ root
            pull = precision @ values
            seen += (stack @ pull) @ pull
            expected += stack.reshape(len(weights), -1) @ precision.ravel()
        weights *= seen / expected
        weights[-1] = max(weights[-1], 0.05)
    return weights
