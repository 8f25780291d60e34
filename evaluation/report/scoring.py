"""Everyone who answered a study's items, and what they are scored against. The sections of a report share one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from annolect.errors import UserError
from evaluation.frames import BASELINE
from evaluation.model import RunName
from evaluation.options import CONSENSUS, Options
from evaluation.report.names import MEAN_PERSON, MEAN_RATING
from evaluation.report.study import Study
from evaluation.statistics.consensus import dawid_skene, majority
from evaluation.statistics.intervals import Bools, Floats, Ints
from evaluation.statistics.ratings import NONE, Choices
from evaluation.statistics.scale_scores import ScaleScored
from evaluation.statistics.scores import ACCURACY, Metric, Scored, metrics_for

# A run's score is set against others' only once it has reached this share of the items.
NEARLY_ALL = 0.95
MOST_PEOPLE = 200
MOST_PEOPLE_THOROUGH = 2000
NEEDS = {
    "f1": "F1 of one class needs a yes/no task. Choose another metric, such as macro_f1.",
    "spearman": "Spearman's rho needs labels on a scale of three points or more. Set their level to ordinal or above.",
}


@dataclass(frozen=True, eq=False)
class Answerer:
    """`answers` has an entry per item. The mean person has none, and is scored from the labels."""

    name: str
    kind: Literal["people", "run", "vote"]
    answers: Ints | None

    @property
    def is_baseline(self) -> bool:
        return self.kind == "vote" or (isinstance(self.name, RunName) and self.name.kind == BASELINE)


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
        # A run without one usable answer did not fit the task or could not be reached, which says nothing of its skill.
        self.answering = [run for run in study.runs if (run.answer >= 0).any()]
        self.runs = [Answerer(run.name, "run", run.answer) for run in self.answering]
        titles = vote_names or {}
        self.votes = [
            Answerer(name, "vote", study.votes[block]) for block, name in titles.items() if block in study.votes
        ]
        self.on_scale = options.level != "nominal" and bool(study.choices.sizes.max(initial=0) > 2)
        self.metrics = metrics_for(study.choices, scale=self.on_scale, names=study.option_names)
        if options.metric and options.metric not in self.metrics:
            raise UserError(NEEDS[options.metric])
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

    @cached_property
    def known(self) -> Bools:
        """The items on which an answer can be scored. On a scale, people's mean rating needs no majority."""
        if self.on_scale:
            return ~np.isnan(self._true_points(self.truth, np.arange(self.study.n_items)))
        return self.truth >= 0

    @cached_property
    def _mean_rating(self) -> Floats:
        assert self.points is not None
        labels = self.study.labels
        total = np.bincount(labels.item, self.points[labels.value], labels.n_items)
        # Rounded, so that equal means stay tied in whatever order their ratings were added.
        return np.round(total / np.where(self.labelled, labels.tally.per_item, np.nan), 12)

    def _as_points(self, answers: Ints) -> Floats:
        """Answers as numbers, NaN where there is none."""
        assert self.points is not None
        return np.where(answers >= 0, self.points[np.maximum(answers, 0)], np.nan)

    def _true_points(self, truth: Ints, item: Ints) -> Floats:
        """The truth about these items as numbers. On a scale, the people's mean rating replaces their majority."""
        return self._mean_rating[item] if truth is self.majority else self._as_points(truth[item])

    def reference(self, metric: Metric) -> str:
        """What that score is measured against."""
        return MEAN_RATING if self.truth is self.majority and not metric.formula else self.truth_name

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
        known, machines = self.known, self.runs + self.votes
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
            item = np.flatnonzero(items)
            return self.scored_rows(truth, item, answerer.answers[item])
        labels = self.study.labels.take(items[self.study.labels.item])
        return self.scored_rows(truth, labels.item, labels.value, labels.rater)

    def scored_rows(self, truth: Ints, item: Ints, answer: Ints, group: Ints | None = None) -> Scored:
        """`truth` has an entry per item of the study, and the other arrays one per answer."""
        scored = Scored(self.study.choices, item, truth[item], answer, group)
        if self.on_scale and self.points is not None:
            true, said = self._true_points(truth, item), self._as_points(answer)
            scored.scale = ScaleScored(item, true, said, np.ptp(self.points), group)
        return scored

    def reached(self, run: Answerer, items: Bools) -> int:
        """How many of these items a run's main score rests on. A failure is a wrong answer, but no point on a scale."""
        scored = self.scored(run, items)
        return scored.n if self.metric.formula else scored.items_used(self.metric)

    def complete(self, run: Answerer, items: Bools) -> bool:
        return self.reached(run, items) >= NEARLY_ALL * self.scorable(items)

    def scorable(self, items: Bools) -> int:
        """How many of these items the main score could rest on."""
        return int(np.count_nonzero(items & (self.truth >= 0 if self.metric.formula else self.known)))

    def ranked(self, items: Bools, metric: Metric) -> list[Answerer]:
        """The complete runs, best first and undefined last; then the others, furthest first."""

        def rank(run: Answerer) -> tuple[bool, float]:
            if not self.complete(run, items):
                return True, -self.reached(run, items)
            return False, np.inf if (value := self.scored(run, items).score(metric).value) is None else -value

        return sorted(self.runs, key=rank)

    @property
    def most_people(self) -> int:
        """How many people, those with most answers, get rows in a table of detail."""
        return MOST_PEOPLE_THOROUGH if self.options.thorough else MOST_PEOPLE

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
