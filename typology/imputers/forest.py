"""One random forest per feature, on the evidence as numbers: 42 inputs for a binary feature."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from typology.distance import Tree
from typology.imputers import wording
from typology.imputers.base import Estimate, Floats, Indexes, Task, rates
from typology.imputers.columns import Columns, strongest
from typology.imputers.knn import first_true
from typology.knowledge_base import MISSING, KnowledgeBase
from typology.neighbours import POOL, SHOWN, Neighbours
from typology.record import NEIGHBOUR_BLOCKS

FOLDS = 5


def forests(task: Task, trees: int = 100, depth: int = 8) -> Estimate:
    kb, inputs, probabilities = task.kb, Inputs(task.kb), task.blank()
    for feature, rows in task.by_feature():
        known = np.flatnonzero(kb.matrix[:, feature] != MISSING)
        shares = rates(kb, feature)
        probabilities[rows, : len(shares)] = shares
        if len(np.unique(kb.matrix[known, feature])) > 1:
            table = inputs.of(feature, np.concatenate([known, task.cells[rows, 0]]))
            forest = RandomForestClassifier(trees, max_depth=depth, random_state=task.seed)
            forest.fit(table[: len(known)], kb.matrix[known, feature])
            probabilities[np.ix_(rows, forest.classes_)] = forest.predict_proba(table[len(known) :])

    def explain(row: int, value: int) -> str:
        return f"Predicted by this feature's random forest. {wording.overall(kb, task.cells[row, 1], value)}"

    return Estimate(probabilities, explain)


class Inputs:
    """No input of a language counts its own value, so training rows look like the rows to predict."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb, self._columns = kb, Columns(kb)
        self._ties = self._columns.ties()
        areas = np.unique([language.macroarea or "" for language in kb.languages], return_inverse=True)[1]
        self._groupings = Tree(kb.languages).nodes[:, 0] + 1, areas
        neighbours = Neighbours(kb, "nearest")
        self._pools = np.full((len(NEIGHBOUR_BLOCKS), len(kb.languages), POOL), MISSING, np.int32)
        for pools, block in zip(self._pools, NEIGHBOUR_BLOCKS, strict=True):
            for language, pool in enumerate(pools):
                members = neighbours.pool(block, language).rows
                pool[: len(members)] = members

    def of(self, feature: int, languages: Indexes) -> Floats:
        parts = [self._group_rates(feature, groups)[languages] for groups in self._groupings]
        for anchor in strongest(self._ties[self._columns.of(feature)], SHOWN)[0]:
            state = self._columns.known[:, anchor].astype(int) + self._columns.ones[:, anchor]
            parts += [state[languages, None], self._group_rates(feature, state)[languages]]
        for pools in self._pools:
            parts += self._neighbours(feature, pools[languages])
        return np.hstack(parts, dtype=np.float32)

    def _group_rates(self, feature: int, groups: Indexes) -> Floats:
        """Per language, the feature's rates in its group, outside its fold.

        Leaving out only the language would give its value away: within a group, the rate would be lower for every 1.
        """
        own = self._columns.of(feature)
        folds = np.arange(len(groups)) % FOLDS
        totals = np.zeros((groups.max() + 1, FOLDS, own.stop - own.start + 1))
        np.add.at(
            totals, (groups, folds), np.column_stack([self._columns.ones[:, own], self._columns.known[:, own.start]])
        )
        others = totals.sum(axis=1)[groups] - totals[groups, folds]
        return (others[:, :-1] + self._columns.rate[own]) / (others[:, -1:] + 1)

    def _neighbours(self, feature: int, pools: Indexes) -> list[np.ndarray]:
        """The nearest values, their missing flags, their tally, and the rank of the nearest with each value."""
        values = np.append(self._kb.matrix[:, feature], MISSING)[pools]
        codes = range(self._columns.sizes[feature])
        ranks = np.hstack([first_true(values == code, np.arange(POOL), 1) for code in codes])
        shown = first_true(values != MISSING, values, SHOWN)
        tally = (shown[:, :, None] == np.array([MISSING, *codes])).sum(axis=1)
        return [shown, shown == MISSING, tally, np.where(ranks == MISSING, POOL, ranks)]
