"""Everyone who answered a study's items, and what they are scored against. The sections of a report share one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from annolect.errors import UserError
from evaluation.options import CONSENSUS, Options
from evaluation.report.names import MEAN_PERSON
from evaluation.report.study import Study
from evaluation.statistics.consensus import dawid_skene, majority
from evaluation.statistics.intervals import Bools, Floats, Ints
from evaluation.statistics.ratings import NONE, Choices
from evaluation.statistics.scores import ACCURACY, Metric, Scored, metrics_for

# A run's score is set against others' only once it has reached this share of the items.
NEARLY_ALL = 0.95


@dataclass(frozen=True, eq=False)
class Answerer:
    """`answers` has an entry per item. The mean person has none, and is scored from the labels."""

    name: str
    kind: Literal["people", "run", "vote"]
    answers: Ints | None


@dataclass(frozen=True, eq=False)
class Scope:
    """Items on which answerers can fairly be set side by side. `suffix` ends the keys of the scope's tables."""

    suffix: str
    title: str
    items: Bools
    answerers: list[Answerer]


class Scoring:
    """`vote_names` titles the study's `vote.BLOCK` columns that are to be scored beside the runs."""

    def __init__(self, study: Study, options: Options, vote_names: Mapping[str, str] | None = None) -> None:
        self.study, self.options = study, options
        self.has_gold = bool((study.gold >= 0).any())
        self.labelled: Bools = study.labels.tally.per_item > 0
        self.runs = [Answerer(run.name, "run", run.answer) for run in study.runs]
        titles = vote_names or {}
        self.votes = [
            Answerer(name, "vote", study.votes[block]) for block, name in titles.items() if block in study.votes
        ]
        self.metrics = metrics_for(study.choices)
        if options.metric and options.metric not in self.metrics:
            raise UserError("F1 of one class needs a yes/no task. Choose another metric, such as macro_f1.")
        self.metric: Metric = self.metrics[options.metric or next(iter(self.metrics))]
        self._scored: dict[tuple[Answerer, bytes], Scored] = {}

    @cached_property
    def points(self) -> Floats | None:
        """The options as numbers, where the level of measurement calls for them."""
        if self.options.level == "nominal":
            return None
        return _scale_points(self.study.choices, self.options.level)

    @cached_property
    def majority(self) -> Ints:
        return majority(self.study.labels)

    def _combined(self, method: str) -> Ints:
        """The people's one answer per item."""
        if method == "dawid-skene" and len(self.study.labels):
            return dawid_skene(self.study.labels).answers
        decided = self.study.adjudicated
        return np.where(decided >= 0, decided, self.majority) if method == "adjudicated" else self.majority

    @cached_property
    def consensus(self) -> Ints:
        return self._combined(self.options.consensus)

    @property
    def consensus_name(self) -> str:
        return {"majority": "the human majority", "adjudicated": "the adjudicated answers"}.get(
            self.options.consensus, "the Dawid–Skene answers"
        )

    @cached_property
    def truth(self) -> Ints:
        return self.study.gold if self.has_gold else self.consensus

    @property
    def truth_name(self) -> str:
        return "gold" if self.has_gold else self.consensus_name

    @cached_property
    def people(self) -> list[Answerer]:
        """The chosen consensus first. Without gold, people are the truth and are not scored."""
        if not (self.has_gold and self.labelled.any()):
            return []
        # With two raters Dawid-Skene cannot tell who is right.
        useful = {
            "majority": True,
            "adjudicated": (self.study.adjudicated >= 0).any(),
            "dawid-skene": len(self.study.labels.raters) > 2,
        }
        others = [method for method in CONSENSUS if useful[method] and method != self.options.consensus]
        return [
            Answerer(CONSENSUS[self.options.consensus], "people", self.consensus),
            Answerer(MEAN_PERSON, "people", None),
            *(Answerer(CONSENSUS[method], "people", self._combined(method)) for method in others),
        ]

    @cached_property
    def scopes(self) -> list[Scope]:
        """The items that people labelled; then all items, if machines answered more."""
        known, machines = self.truth >= 0, self.runs + self.votes
        shared, scopes = known & self.labelled, []
        if shared.any() and (self.people or machines):
            scopes.append(Scope("", "items that people labelled", shared, self.people + machines))
        if any(one.answers is not None and (one.answers[known & ~shared] != NONE).any() for one in machines):
            scopes.append(Scope("_all" if scopes else "", "all items", known, machines))
        return scopes

    def scored(self, answerer: Answerer, items: Bools) -> Scored:
        """An answerer beside the truth on these items. Sections ask for the same ones, so the draws are kept."""
        key = answerer, np.packbits(items).tobytes()
        if key not in self._scored:
            self._scored[key] = self.scored_against(self.truth, answerer, items)
        return self._scored[key]

    def scored_against(self, truth: Ints, answerer: Answerer, items: Bools) -> Scored:
        if answerer.answers is not None:
            return Scored.of(self.study.choices, truth, answerer.answers, np.flatnonzero(items))
        labels = self.study.labels.take(items[self.study.labels.item])
        return Scored(self.study.choices, labels.item, truth[labels.item], labels.value, labels.rater)

    def complete(self, run: Answerer, items: Bools) -> bool:
        return self.scored(run, items).n >= NEARLY_ALL * int(np.count_nonzero(items))

    def ranked(self, items: Bools, metric: Metric) -> list[Answerer]:
        """The complete runs, best first and undefined last; then the others, furthest first."""

        def rank(run: Answerer) -> tuple[bool, float]:
            scored = self.scored(run, items)
            if not self.complete(run, items):
                return True, -scored.n
            return False, np.inf if (value := scored.score(metric).value) is None else -value

        return sorted(self.runs, key=rank)

    @property
    def main_metrics(self) -> list[Metric]:
        return [self.metric] if self.metric is ACCURACY else [self.metric, ACCURACY]


def as_numbers(options: Sequence[str]) -> Floats | None:
    try:
        values = np.array([float(option) for option in options])
    except ValueError:
        return None
    return values if (np.abs(values) < 1e100).all() else None


def _scale_points(choices: Choices, level: str) -> Floats:
    """Ordinal options are ranked as listed. Interval and ratio ones are their own values, if they are numbers."""
    values = None if level == "ordinal" else as_numbers(choices.sets[0])
    if choices.mixed or (values is None and choices.shuffled):
        raise UserError(f"The {level} level needs all items to list the same options, in the same order.")
    if values is None:
        return np.arange(1.0, choices.sizes[0] + 1)
    if level == "ratio" and (values < 0).any():
        raise UserError("A ratio scale has no negative values. Use the interval level.")
    return values
