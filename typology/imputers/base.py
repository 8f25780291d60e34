"""What every method is given, what it returns, and the result that callers read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annolect.errors import UserError
from typology.knowledge_base import BINARY, MISSING, Cells, KnowledgeBase

Indexes = NDArray[np.integer]
Floats = NDArray[np.floating]
Progress = Callable[[int, int], None]

# The least probability for each confidence level above "low".
MEDIUM, HIGH = 0.7, 0.9


@dataclass(frozen=True)
class Task:
    """A knowledge base from which `cells` are already gone. A method never gets the original."""

    kb: KnowledgeBase
    cells: Cells
    seed: int
    progress: Progress

    @classmethod
    def prepare(cls, kb: KnowledgeBase, cells: Cells | None, seed: int, progress: Progress | None) -> "Task":
        if cells is None:
            cells = gaps(kb, range(len(kb.languages)))
        else:
            cells = np.asarray(cells, dtype=np.intp).reshape(-1, 2)
            kb = kb.hide(cells)
        for feature in np.unique(cells[:, 1]):
            if not kb.features[feature].values:
                raise UserError(f"Feature {kb.features[feature].id} has no values to choose from.")
        return cls(kb, cells, seed, progress or (lambda done, total: None))

    def blank(self) -> Floats:
        """Room for a probability per cell and value."""
        return np.zeros((len(self.cells), value_counts(self.kb).max(initial=1)), np.float32)

    def by_feature(self) -> Iterator[tuple[int, Indexes]]:
        """Each feature asked about with its rows of `cells`, reporting progress as they are consumed."""
        groups = group_rows(self.cells[:, 1])
        for done, group in enumerate(groups.items(), 1):
            yield group
            self.progress(done, len(groups))


class Estimate(NamedTuple):
    probabilities: Floats  # cells x values; zero beyond a feature's last value
    explain: Callable[[int, int], str]  # (row of cells, chosen value) -> rationale
    choice: Indexes | None = None  # given only by a method that does not take the likeliest value


class Prediction(NamedTuple):
    value: str
    probability: float
    confidence: str
    rationale: str


class Imputation:
    """A `Prediction` per cell, in the order asked. The arrays serve callers that need no rationales."""

    def __init__(self, task: Task, estimate: Estimate) -> None:
        self.kb, self.cells = task.kb, task.cells
        self.probabilities, self._explain, choice = estimate
        self.choice = likeliest(task, self.probabilities) if choice is None else choice

    @cached_property
    def probability(self) -> Floats:
        """The probability of each chosen value."""
        return self.probabilities[np.arange(len(self)), self.choice]

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, row: int) -> Prediction:
        choice, probability = int(self.choice[row]), float(self.probability[row])
        value = self.kb.features[self.cells[row, 1]].values[choice]
        return Prediction(value, probability, confidence(probability), self._explain(row, choice))

    def __iter__(self) -> Iterator[Prediction]:
        return map(self.__getitem__, range(len(self)))


def gaps(kb: KnowledgeBase, languages: Sequence[int]) -> Cells:
    """The languages' empty cells, but for features without a single value to choose from."""
    cells = np.argwhere((kb.matrix[languages] == MISSING) & (value_counts(kb) > 0))
    cells[:, 0] = np.asarray(languages)[cells[:, 0]]
    return cells


def confidence(probability: float) -> str:
    return "high" if probability >= HIGH else "medium" if probability >= MEDIUM else "low"


def likeliest(task: Task, probabilities: Floats) -> Indexes:
    """The most probable value of each cell. A tie goes to "1" as in the paper, else to the first value."""
    choice = probabilities.argmax(axis=1)
    binary = np.array([feature.values == BINARY for feature in task.kb.features], bool)[task.cells[:, 1]]
    if binary.any():
        choice[binary & (probabilities[:, 0] == probabilities[:, 1])] = 1
    return choice


def value_counts(kb: KnowledgeBase) -> Indexes:
    """How many values each feature can take."""
    return np.array([len(feature.values) for feature in kb.features], np.intp)


def count_values(kb: KnowledgeBase, feature: int, languages: Indexes | slice = slice(None)) -> Indexes:
    """How many of the languages have each value of the feature."""
    column = kb.matrix[languages, feature]
    return np.bincount(column[column != MISSING], minlength=len(kb.features[feature].values))


def rates(kb: KnowledgeBase, feature: int) -> Floats:
    """The share of each value; equal shares where no language has one."""
    counts = count_values(kb, feature)
    return counts / counts.sum() if counts.any() else np.full(len(counts), 1 / len(counts))


def group_rows(keys: Indexes) -> dict[int, Indexes]:
    """For each distinct key, the positions that hold it."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))
