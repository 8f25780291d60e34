"""The main table of Wang, Ng, Khan and Lee: every method on the same held-out cells, with intervals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evaluation.model import Cell, Column, Table
from evaluation.statistics.calibration import Forecasts
from evaluation.statistics.intervals import Ints
from evaluation.statistics.ratings import Choices
from evaluation.statistics.scores import ACCURACY, Metric, Scored, metrics_for
from typology import vote_baseline
from typology.evidence import EvidenceBuilder
from typology.imputers import VOTES, impute
from typology.imputers.base import Floats, Indexes, Progress, rates
from typology.imputers.protocols import Holdout
from typology.knowledge_base import KnowledgeBase
from typology.record import Evidence, votes
from typology.sampling import RESOURCE_GROUPS, resource_groups


class Answers(NamedTuple):
    value: Indexes  # per cell, an index into its feature's values, or evaluation's NONE or FAILED
    probability: Floats | None = None  # of that value


def answer(
    kb: KnowledgeBase, holdouts: Sequence[Holdout], methods: Sequence[str], progress: Progress, as_published: bool
) -> dict[str, Answers]:
    """Each method's answers to the holdouts' cells, one holdout after another."""
    result = {}
    for done, method in enumerate(methods):
        parts: list[Answers] = []
        for holdout in holdouts:
            progress(done * len(holdouts) + len(parts), len(methods) * len(holdouts))
            if method in VOTES:
                parts.append(_voted(kb, holdout, method))
            else:
                found = impute(kb.hide(holdout.hidden), holdout.cells, method=method, as_published=as_published)
                parts.append(Answers(found.choice, found.probability))
        probabilities = [part.probability for part in parts if part.probability is not None]
        values = np.concatenate([part.value for part in parts])
        result[method] = Answers(values, np.concatenate(probabilities) if probabilities else None)
    return result


def _voted(kb: KnowledgeBase, holdout: Holdout, method: str) -> Answers:
    builder, visible, codes = EvidenceBuilder(kb, holdout.hidden), kb.hide(holdout.hidden), []
    for language, feature in holdout.cells.tolist():
        options = kb.features[feature].values
        value = _vote(builder.build(language, feature), options, VOTES[method])
        codes.append(rates(visible, feature).argmax() if value is None else options.index(value))
    return Answers(np.array(codes))


def _vote(evidence: Evidence, options: Sequence[str], block: str | None) -> str | None:
    if block:
        return votes(evidence, options)[block]
    prediction = vote_baseline.predict(evidence, options)
    return prediction[0] if prediction else None


@dataclass
class Comparison:
    kb: KnowledgeBase
    holdouts: Sequence[Holdout]
    answers: Mapping[str, Answers]

    def __post_init__(self) -> None:
        self.cells = np.concatenate([holdout.cells for holdout in self.holdouts])
        self.truth = self.kb.matrix[tuple(self.cells.T)].astype(np.int64)
        options = [self.kb.features[feature].values for feature in self.cells[:, 1]]
        sets = {values: number for number, values in enumerate(dict.fromkeys(options))}
        self.choices = Choices(list(sets), np.array([sets[values] for values in options]))
        self.metrics = list(metrics_for(self.choices).values())

    def scored(self, name: str, rows: Ints | None = None) -> Scored:
        return Scored.of(self.choices, self.truth, self.answers[name].value.astype(np.int64), rows)

    def tables(self, draw_names: Sequence[str] = ()) -> list[Table]:
        """Overall scores, then the headline score by resource group, by feature type, and by draw if there are many."""
        groups = resource_groups(self.kb)[self.cells[:, 0]]
        types = np.array([feature.type for feature in self.kb.features])[self.cells[:, 1]]
        tables = [
            self._overall(),
            self._sliced("resource group", {name: groups == code for code, name in enumerate(RESOURCE_GROUPS)}),
            self._sliced("feature type", {kind: types == kind for kind in dict.fromkeys(types.tolist())}),
        ]
        if len(draw_names) > 1:
            draws = np.repeat(draw_names, [len(holdout.cells) for holdout in self.holdouts])
            tables.append(self._sliced("draw", {name: draws == name for name in draw_names}))
        return tables

    def _overall(self) -> Table:
        metrics: list[Metric] = list(dict.fromkeys([*self.metrics[:2], ACCURACY]))
        columns = [Column("n", "n", "count"), *(Column(m.key, m.title) for m in metrics), Column("ece", "ECE")]

        def row(name: str) -> list[Cell]:
            scored, probability = self.scored(name), self.answers[name].probability
            ece = None if probability is None else Forecasts(probability[scored.item], scored.right, scored.item).ece()
            return [scored.n, *map(scored.score, metrics), ece]

        note = "A vote with no ballots takes the feature's commonest value. An unusable reply counts as wrong."
        return self._table("overall", "All cells", columns, row, note)

    def _sliced(self, by: str, slices: Mapping[str, np.ndarray]) -> Table:
        columns = [Column(name, name, own_n=True) for name in slices]

        def row(name: str) -> list[Cell]:
            return [self.scored(name, np.flatnonzero(rows)).score(self.metrics[0]) for rows in slices.values()]

        return self._table(f"by_{by.replace(' ', '_')}", f"{self.metrics[0].title} by {by}", columns, row)

    def _table(
        self, key: str, title: str, columns: list[Column], row: Callable[[str], list[Cell]], note: str = ""
    ) -> Table:
        rows = [[name, *row(name)] for name in self.answers]
        return Table(key, title, [Column("method", "Method", "text"), *columns], rows, note)
