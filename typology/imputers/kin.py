"""First stage of `best`: what relatives and neighbours alone say about every cell, known or not."""

from collections.abc import Callable, Iterator

import numpy as np

from typology.imputers.base import Floats, Indexes
from typology.imputers.columns import Columns
from typology.imputers.kernels import AREA, CORE, FAMILY, Geometry, learn_weights
from typology.imputers.solvers import GaussianProcess
from typology.knowledge_base import KnowledgeBase

SAMPLES = 20  # blocks per feature type from which its kernel is learned
EXPLAINING = 60  # the closest languages, from which one cell's estimate is split into family and area


def submatrix(matrix: Floats, rows: Indexes, columns: Indexes) -> Floats:
    return matrix.ravel().take(rows[:, None] * matrix.shape[1] + columns)


class Kin:
    """A Gaussian process per feature, over languages."""

    def __init__(self, kb: KnowledgeBase, columns: Columns, rng: np.random.Generator) -> None:
        self.geometry, self._columns, self._centred = Geometry(kb.languages), columns, columns.centred()
        self.types = np.unique([feature.type for feature in kb.features], return_inverse=True)[1]
        self.weights = [self._learn(self.types[columns.feature] == kind, rng) for kind in range(self.types.max() + 1)]

    def _learn(self, of_type: np.ndarray, rng: np.random.Generator) -> Floats:
        columns, samples = self._columns, []
        information = of_type * columns.known.sum(axis=0) * columns.spread.astype(float) ** 2
        for column in rng.choice(len(of_type), SAMPLES, p=information / information.sum()) if information.any() else ():
            blocks = list(self.geometry.blocks(columns.known[:, column]))
            rows = blocks[rng.integers(len(blocks))].known[:CORE]
            samples.append((rows, self._centred[rows, column] / columns.spread[column]))
        return learn_weights(self.geometry, samples)

    def kernels(self) -> Iterator[tuple[int, Floats]]:
        """Each feature that some language has, with its type's kernel. One kernel is in memory at a time."""
        for kind, weights in enumerate(self.weights):
            kernel = self.geometry.kernel(weights)
            for feature in np.flatnonzero((self.types == kind) & (self._columns.documented > 0)).tolist():
                yield feature, kernel

    def estimates(self, tick: Callable[[], None]) -> Floats:
        """Languages x columns, roughly probabilities. No estimate has seen its own cell."""
        result = np.zeros_like(self._centred)
        for feature, kernel in self.kernels():
            own, noise = self._columns.of(feature), self.weights[self.types[feature]][-1]
            known = self._columns.known[:, own.start]
            for members, sources in self.geometry.blocks(known):
                process = GaussianProcess(submatrix(kernel, sources, sources), noise, self._centred[sources, own])
                gaps = members[~known[members]]
                inside = len(members) - len(gaps)
                result[sources[:inside], own] = process.left_out()[:inside]
                result[gaps, own] = submatrix(kernel, sources, gaps).T @ process.weights
            tick()
        return np.clip(result + self._columns.rate, 0, 1)

    def pulls(self, language: int, column: int) -> tuple[float, float]:
        """How far relatives, and how far languages nearby, move a cell's estimate from the column's rate."""
        weights = self.weights[self.types[self._columns.feature[column]]]
        known = np.flatnonzero(self._columns.known[:, column])
        parts = weights[:-1, None] * self.geometry.components(np.array([language]), known)[:, 0]
        closest = np.argsort(-parts.sum(axis=0), kind="stable")[:EXPLAINING]
        sources = known[closest]
        kernel = np.tensordot(weights[:-1], self.geometry.components(sources, sources), 1)
        pulls = parts[:, closest] @ GaussianProcess(kernel, weights[-1], self._centred[sources, column]).weights
        return pulls[FAMILY].sum(), pulls[AREA].sum()
