"""A question's means and rates: people's own on what they reviewed, and the assisted estimate for everything."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from annolect.questions.preference import Preference
from annolect.questions.scale import Scale
from evaluation.frames import STRATUM
from evaluation.report.answers.asked import Asked, Judged
from evaluation.report.answers.measures import Measure
from evaluation.report.answers.stages import Stages
from evaluation.report.study import Study
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools, Floats, Ints
from evaluation.statistics.means import RunDifference, clustered_mean, paired_differences
from evaluation.statistics.sampling.assisted import Assisted, AssistedEstimate
from evaluation.statistics.sampling.cross_fitting import CrossFitting
from evaluation.statistics.sampling.uneven import uneven_chances
from evaluation.statistics.significance import holm

ALL_PAIRS_UP_TO = 12  # runs
MOST_META_FIELDS = 8  # that the model takes: those with the fewest values
MOST_PREDICTING_RUNS = 12  # whose answers predict people's labels: those that answered most items
NO_SAMPLE = "people reviewed no random sample"


def meta_codes(study: Study) -> list[Ints]:
    """Each item's value of the meta fields that could tell something of its answers."""
    fields = sorted((len(values), name) for name, values in study.slices.items() if len(values) > 1)
    return [study.groups(name)[0] for _, name in fields[:MOST_META_FIELDS]]


def known_answers(study: Study) -> list[Ints]:
    """Answers per item that may foretell people's: gold, the evidence's votes and the runs'."""
    runs = sorted(study.runs, key=lambda run: -np.count_nonzero(run.answer >= 0))[:MOST_PREDICTING_RUNS]
    return [one for one in (study.gold, *study.votes.values(), *(run.answer for run in runs)) if (one >= 0).any()]


class Population:
    """All that a question's estimates are for: every subject of the runs that people sampled.

    A pair is in it twice, once for each of its runs.
    """

    def __init__(self, asked: Asked) -> None:
        self.asked, subjects = asked, asked.subjects
        reviewers = asked.raters(asked.sample)
        self.subject = np.flatnonzero(np.isin(subjects.run, subjects.run[reviewers > 0]) | subjects.are_pairs)
        self.run, self.is_second = subjects.run[self.subject], np.zeros(len(self.subject), bool)
        if subjects.are_pairs:
            self.subject, self.is_second = np.tile(self.subject, 2), np.repeat([False, True], len(subjects))
            self.run = np.concatenate([subjects.run, subjects.other])
        self.item, self.reviewers = subjects.item[self.subject], reviewers[self.subject]
        self.answered = self.reviewers > 0
        self.drawn = self.answered | self._drawn_without_answer()

    def _drawn_without_answer(self) -> Bools:
        """Where a question is optional or a follow-up, a review without an answer was still part of the sample."""
        question, sheet = self.asked.question, self.asked.sheet
        if question.is_list or not (question.optional or question.show_if):
            return np.zeros_like(self.answered)
        subject = self.asked.subjects.of_rows[sheet.name]
        return np.isin(self.subject, subject[sheet.random & ~sheet.catch])

    def rows(self, run: int | None = None, items: Bools | None = None) -> Bools:
        """Those of a run or of all runs, on some items or on all."""
        rows = ~self.is_second if run is None else self.run == run
        return rows if items is None else rows & items[self.item]

    @cached_property
    def meta(self) -> list[Ints]:
        """None are of use once every subject is drawn."""
        return [] if self.drawn.all() else self.all_meta()

    def all_meta(self) -> list[Ints]:
        """The meta fields that the model takes, and for a pair the other run."""
        question, subjects = self.asked.question, self.asked.subjects
        if question.stage == "label" and not question.asks_item:
            return []
        meta = [codes[self.item] for codes in meta_codes(self.asked.study)]
        return [*meta, np.concatenate([subjects.other, subjects.run])] if subjects.are_pairs else meta

    @cached_property
    def chance(self) -> Floats | None:
        """Of being drawn, where the sample has strata and those were not answered evenly."""
        items = self.asked.study.items
        if STRATUM not in items:
            return None
        stratum = pd.factorize(items[STRATUM], use_na_sentinel=False)[0]
        return uneven_chances(self.drawn, self.item, self.run + 1, stratum[self.item])

    @cached_property
    def fitting(self) -> CrossFitting:
        return CrossFitting(self.drawn, self.item, self.run + 1, self.meta)


class Means:
    """One measure of one question. `helpers` are all the judges, each with a question that it answered."""

    def __init__(self, population: Population, measure: Measure, helpers: Sequence[tuple[Asked, Judged]]) -> None:
        self.population, self.asked, self.measure, self._helpers = population, population.asked, measure, helpers
        sample = self.asked.sample
        self.values = self._spread(self.asked.means(sample, sample.values(measure.of)))
        self._people: dict[int | None, Estimate] = {}
        self._assisted: dict[int | None, AssistedEstimate] = {}

    def _spread(self, values: Floats) -> Floats:
        """From a value per subject to one per member of the population. A win for one run is a loss for the other."""
        values = values[self.population.subject]
        is_preference = isinstance(self.asked.question, Preference)
        return np.where(self.population.is_second, 1 - values, values) if is_preference else values

    def people(self, run: int | None = None, items: Bools | None = None) -> Estimate:
        """The mean over the reviewed subjects of the mean over their reviewers."""
        if items is None and run in self._people:
            return self._people[run]
        rows = np.flatnonzero(self.population.rows(run, items) & self.population.answered)
        found = clustered_mean(self.values[rows], self.population.item[rows], bounds=self.measure.bounds)
        found = self.measure.shown(found if len(rows) else Estimate.undefined(NO_SAMPLE))
        return found if items is not None else self._people.setdefault(run, found)

    def assisted(self, run: int | None = None, items: Bools | None = None) -> AssistedEstimate:
        """The same for all subjects. Where people reviewed them all, it is the people's own."""
        if items is None and run in self._assisted:
            return self._assisted[run]
        rows = self.population.rows(run, items)
        if self.population.drawn[rows].all():
            reviews = int(self.population.reviewers[rows].sum())
            found = AssistedEstimate(self.people(run, items), reviews=reviews, worth=reviews)
        else:
            found = self._shown(self._model.mean(rows))
        return found if items is not None else self._assisted.setdefault(run, found)

    def best(self, run: int | None = None) -> Estimate:
        """The assisted estimate where it has anything to go on, and otherwise people's own."""
        found = self.assisted(run).estimate if self.is_helped else None
        return found if found and found.value is not None else self.people(run)

    @property
    def has_few_runs(self) -> bool:
        """Whether every pair of runs can be compared."""
        return len(self.asked.runs) <= ALL_PAIRS_UP_TO

    @cached_property
    def all_differences(self) -> list[RunDifference] | None:
        is_paired = self.has_few_runs and not self.asked.subjects.are_pairs
        return self.differences(list(combinations(self.asked.runs, 2))) if is_paired else None

    def differences(self, pairs: Sequence[tuple[int, int]]) -> list[RunDifference]:
        """People's own, on the items where they reviewed both runs."""
        at = self.population
        found = paired_differences(self.values, at.item, at.run, bounds=self.measure.bounds, pairs=pairs)
        return [replace(one, estimate=self.measure.shown(one.estimate)) for one in found]

    def assisted_difference(self, plain: RunDifference) -> AssistedEstimate:
        """The same two runs on all their rationales. If those are the ones that people compared, it is their own."""
        first, second = self.population.rows(plain.first), self.population.rows(plain.second)
        if first.sum() == second.sum() == plain.estimate.n:
            return AssistedEstimate(plain.estimate, p=plain.p)
        return self._shown(self._model.difference(first, second))

    @cached_property
    def clear_leads(self) -> list[tuple[int, int]] | None:
        """The better run and the worse, where they differ at 5% with Holm's correction. None if nothing was tested.

        In a sample, two runs may share few reviewed items, so the assisted difference is tested where there is one.
        """
        pairs = [(one, self.assisted_difference(one) if self.is_helped else one) for one in self.all_differences or ()]
        if not (tested := [(one, found) for one, found in pairs if found.p is not None]):
            return None
        corrected, better = holm(np.array([found.p for _, found in tested])), self.measure.better or 1
        return [
            (one.first, one.second) if (found.estimate.value or 0) * better > 0 else (one.second, one.first)
            for (one, found), p in zip(tested, corrected, strict=True)
            if p < 0.05
        ]

    @property
    def has_judges(self) -> bool:
        """Whether there are judges, or at the label stage models, and anything left for them to tell."""
        return not self.population.drawn.all() and self._predictors is not None

    @property
    def is_helped(self) -> bool:
        """Whether the assisted estimate has anything to go on: judges, several runs, meta or a plan's sample."""
        at = self.population
        return self.has_judges or (
            not at.drawn.all() and (len(self.asked.runs) > 1 or bool(at.meta) or STRATUM in self.asked.study.items)
        )

    def without_judges(self, run: int | None = None) -> AssistedEstimate:
        """What the runs and the meta gain by themselves, which is no credit to the judges."""
        return self._model_without_judges.mean(self.population.rows(run)) if self.has_judges else self.assisted(run)

    def if_sampled(self, run: int | None = None) -> AssistedEstimate:
        """For its gain and clustering. Where people answered everything, those that a sample of items would have."""
        at = self.population
        if not at.drawn.all() or not at.drawn.size:
            return self.assisted(run)
        fitting = CrossFitting(at.drawn, at.item, at.run + 1, at.all_meta())
        any_share = np.full(len(at.item), 0.5)  # both are ratios, from which the share that is drawn cancels
        return self._fit(self._predictors, any_share, fitting).mean(at.rows(run))

    def _shown(self, found: AssistedEstimate) -> AssistedEstimate:
        return replace(found, estimate=self.measure.shown(found.estimate))

    @cached_property
    def _model(self) -> Assisted:
        at = self.population
        return self._fit(None if at.drawn.all() else self._predictors, at.chance, at.fitting)

    @cached_property
    def _model_without_judges(self) -> Assisted:
        return self._fit(None, self.population.chance, self.population.fitting)

    def _fit(self, predictors: Floats | None, chance: Floats | None, fitting: CrossFitting) -> Assisted:
        at, bounds = self.population, self.measure.bounds
        return Assisted(
            np.where(at.drawn & ~at.answered, bounds[0], self.values),
            predictors,
            item=at.item,
            run=at.run + 1,
            bounds=bounds,
            chance=chance,
            reviewers=at.reviewers,
            weight=at.answered.astype(float) if (at.drawn & ~at.answered).any() else None,
            fitting=fitting,
        )

    @cached_property
    def _predictors(self) -> Floats | None:
        """A column for each judge: its own number for this measure, or else for another question."""
        asked, columns = self.asked, []
        if asked.question.stage == "label" and asked.question.asks_item:
            position = asked.study.choices.positions[0][str(self.measure.option)]
            columns = [np.where(one >= 0, one == position, np.nan) for one in known_answers(asked.study)]
        own = {judge.name for judge in asked.judges}
        columns += [self._spread(judge_means(asked, judge, self.measure)) for judge in asked.judges]
        for other, judge in self._helpers:
            if other.main and other.subjects is asked.subjects and judge.name not in own:
                own.add(judge.name)
                columns.append(judge_means(other, judge, other.main)[self.population.subject])
        return np.array(columns).T if columns else None


def judge_means(asked: Asked, judge: Judged, measure: Measure) -> Floats:
    """Per subject, a judge's number. A score tells more than the answer that it stands for."""
    answers = judge.answers
    values = answers.values(measure.of)
    if measure.is_rate and isinstance(asked.question, Scale):
        return asked.means(answers, values)  # the share of one point
    return asked.means(answers, np.where(np.isnan(answers.score), values, answers.score))


class Estimates:
    """The `Means` of any question and measure. Sections ask for the same ones, so each is fitted once."""

    def __init__(self, stages: Stages) -> None:
        self.stages = stages
        self._populations: dict[Asked, Population] = {}
        self._means: dict[Measure, Means] = {}

    def commonest(self, asked: Asked) -> Measure:
        """A kind of mark that is no fault is passed over."""
        measures = [one for one in asked.measures if not asked.is_harmless(one)] or asked.measures
        return max(measures, key=lambda measure: self.of(asked, measure).people().value or 0)

    def of(self, asked: Asked, measure: Measure) -> Means:
        if asked not in self._populations:
            self._populations[asked] = Population(asked)
        if measure not in self._means:
            helpers = [(one, judge) for one in self.stages.judged for judge in one.judges]
            self._means[measure] = Means(self._populations[asked], measure, helpers)
        return self._means[measure]
