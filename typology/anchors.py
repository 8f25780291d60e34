"""Anchors: the features that go most closely with the one asked about, and what they suggest for a language."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from typology.knowledge_base import BINARY, MISSING, KnowledgeBase
from typology.record import Anchor

SHOWN = 5
CANDIDATES = 10
WIDENED = 15  # candidates for a language that has fewer than ENOUGH of the first ones
ENOUGH = 3
# Without these floors the top candidates are chance correlations over a few languages, and the language asked about
# seldom has them. A pair needs MIN_LANGUAGES in common, or half of those that have the target if that is fewer.
MIN_LANGUAGES = 100
MIN_MINORITY = 3


@dataclass(frozen=True)
class _Candidate:
    column: int
    strength: float
    counts: list[list[int]]  # [anchor value][target value] -> languages


class Anchors:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        sizes = np.array([len(feature.values) for feature in kb.features])
        self._sizes, self._starts = sizes, np.cumsum(sizes) - sizes
        # One column per value of each feature, so that a sum over rows is a row of every contingency table at once.
        self._has = np.zeros((len(kb.languages), sizes.sum()), dtype=np.uint8)
        rows, columns = np.nonzero(kb.matrix != MISSING)
        self._has[rows, self._starts[columns] + kb.matrix[rows, columns]] = 1
        self._candidates: dict[int, list[_Candidate]] = {}

    def of(self, row: int, column: int) -> list[Anchor]:
        """The strongest candidates for which the language has a value."""
        if column not in self._candidates:
            self._candidates[column] = self._rank(column)
        candidates, codes = self._candidates[column], self._kb.matrix[row]
        usable = [one for one in candidates[:CANDIDATES] if codes[one.column] != MISSING]
        if len(usable) < ENOUGH:
            usable += [one for one in candidates[CANDIDATES:] if codes[one.column] != MISSING]
        shown = sorted(usable[:SHOWN], key=lambda one: -abs(one.strength))
        return [self._anchor(one, codes[one.column], column) for one in shown]

    def _anchor(self, candidate: _Candidate, code: int, column: int) -> Anchor:
        feature, options = self._kb.features[candidate.column], self._kb.features[column].values
        return {
            "feature": feature.id,
            "name": feature.name,
            "value": feature.values[code],
            "strength": candidate.strength,
            "counts": dict(zip(options, candidate.counts[code], strict=True)),
        }

    def _rank(self, column: int) -> list[_Candidate]:
        target = self._kb.matrix[:, column]
        tables = np.array(
            [self._has[target == code].sum(axis=0, dtype=np.int32) for code in range(self._sizes[column])]
        )
        strength, score, overlap = association(tables, self._starts)
        score[overlap < min(MIN_LANGUAGES, overlap[column] / 2)] = 0
        score[column] = 0
        score[least_variety(tables, self._starts) < MIN_MINORITY] = 0
        best = np.argsort(-score, kind="stable")[: min(WIDENED, np.count_nonzero(score))].tolist()
        return [self._candidate(column, other, tables, float(strength[other])) for other in best]

    def _candidate(self, column: int, other: int, tables: NDArray[np.int32], strength: float) -> _Candidate:
        table = tables[:, self._starts[other] : self._starts[other] + self._sizes[other]].T.tolist()
        binary = self._kb.features[column].values == self._kb.features[other].values == BINARY
        negative = binary and table[0][0] * table[1][1] < table[0][1] * table[1][0]
        return _Candidate(other, round(-strength if negative else strength, 2), table)


def association(tables: NDArray[np.int32], starts: NDArray[np.intp]) -> tuple[NDArray, NDArray, NDArray]:
    """For contingency tables laid side by side from the columns `starts`: Cramér's V, a score to rank by, and n.

    V of a 2 x 2 table is the size of phi, and is its own score. In a larger table V is inflated by chance, so the score
    is V with Bergsma's (2013) correction. Both are 0 where either feature does not vary.
    """
    sizes = np.diff(starts, append=tables.shape[1])
    across, down = np.add.reduceat(tables, starts, axis=1), tables.sum(axis=0)
    n, rows, columns = across.sum(axis=0), (across > 0).sum(axis=0), np.add.reduceat(down > 0, starts, dtype=np.intp)
    expected = np.repeat(across, sizes, axis=1) * down
    phi2 = np.add.reduceat((np.square(tables, dtype=float) / np.maximum(expected, 1)).sum(axis=0), starts) - 1
    phi2 = phi2.round(12).clip(0)  # so that independent features score exactly 0
    spare = np.maximum(n - 1, 1)
    corrected = (phi2 - (rows - 1) * (columns - 1) / spare).clip(0)
    corrected_size = np.minimum(rows - (rows - 1) ** 2 / spare, columns - (columns - 1) ** 2 / spare)
    v = _root_of_ratio(phi2, np.minimum(rows, columns) - 1)
    return v, np.where((rows == 2) & (columns == 2), v, _root_of_ratio(corrected, corrected_size - 1)), n


def least_variety(tables: NDArray[np.int32], starts: NDArray[np.intp]) -> NDArray:
    """Per table, the languages that lack the most common value, for whichever of its features varies less."""
    across = np.add.reduceat(tables, starts, axis=1)
    return across.sum(axis=0) - np.maximum(across.max(axis=0), np.maximum.reduceat(tables.sum(axis=0), starts))


def _root_of_ratio(above: NDArray, below: NDArray) -> NDArray:
    return np.sqrt(np.divide(above, below, out=np.zeros(len(above)), where=below > 0))
