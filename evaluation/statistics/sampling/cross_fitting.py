"""What people would answer on each rationale, as predicted from the judges' answers, its run and its meta."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evaluation.statistics.intervals import SEED, Bools, Floats, Ints, renumber

FOLDS = 10
FEWEST_TO_LEARN = 15  # reviewed rationales
MOST_TO_LEARN = 2000  # more would sharpen the predictions by a few percent at most, and take longer
FEWEST_TO_SHARE_A_PENALTY = 300  # from here on, one item hardly moves the choice of penalty, so it is chosen once
FEWEST_PER_GROUP = 4  # reviewed rationales of a run or meta value, before it gets a term of its own
MOST_GROUPS = 40  # terms for runs, for meta values, and for their combinations
PENALTIES = np.logspace(0, 5, 11)
RUN_SCALE = 4  # runs nearly always differ, so their terms are held back less than the others


class CrossFitting:
    """Ridge regressions that predict each rationale from the reviewed rationales of the other folds.

    No prediction has seen people's answers on its own item, so their errors are those of rationales nobody reviewed.
    One serves every question and option that was answered on the same sample.
    """

    def __init__(self, reviewed: Bools, item: Ints, run: Ints, meta: Sequence[Ints] = ()) -> None:
        unit, items = renumber(item)
        place = np.random.default_rng(SEED).permutation(items)[unit]
        self.fold = place % FOLDS  # the rationales of one item share a fold, as their answers are alike
        self._reviewed, self._run, self._meta = reviewed, run, meta
        last = np.sort(place[reviewed])[:MOST_TO_LEARN].max(initial=0)
        self._training = np.flatnonzero(reviewed & (place <= last))

    def predict(self, human: Floats, judges: Floats) -> Floats:
        """With too few reviews to learn from, every prediction is 0."""
        own_fold = self.fold[self._training]
        if len(own_fold) - np.bincount(own_fold, minlength=1).max() < FEWEST_TO_LEARN:
            return np.zeros(len(human))
        judged, (kind, groups) = _judge_terms(judges), self._groups
        terms, answers = np.hstack([judged[self._training], groups[kind[self._training]]]), human[self._training]
        if not terms.shape[1] or not np.ptp(answers):
            return np.zeros(len(human))
        slopes, intercepts = _fits(terms, answers, own_fold)
        of_judges, of_groups = np.split(slopes, [judged.shape[1]], axis=1)
        predicted = (groups @ of_groups.T + intercepts)[kind, self.fold]
        return predicted + np.einsum("ij,ij->i", judged, of_judges[self.fold])

    @cached_property
    def _groups(self) -> tuple[Ints, Floats]:
        """Each rationale's combination of run and meta values, and each combination's terms."""
        kind, kinds = renumber(self._run)
        for codes in self._meta:
            kind, kinds = renumber(codes * kinds + kind)
        example = np.zeros(kinds, dtype=np.int64)
        example[kind] = np.arange(len(kind))
        run, meta, sample = self._run[example], [codes[example] for codes in self._meta], kind[self._reviewed]
        terms = [
            _group_terms([run], sample, kinds) * RUN_SCALE,
            _group_terms(meta, sample, kinds),
            _group_terms([codes * (run.max() + 1) + run for codes in meta], sample, kinds),
        ]
        return kind, np.hstack(terms)


def _fits(terms: Floats, answers: Floats, fold: Ints) -> tuple[Floats, Floats]:
    """Per fold, the slopes and the intercept that the other folds give."""
    from sklearn.linear_model import RidgeCV, ridge_regression

    penalty = RidgeCV(PENALTIES).fit(terms, answers).alpha_ if len(answers) >= FEWEST_TO_SHARE_A_PENALTY else None
    slopes, intercepts = np.empty((FOLDS, terms.shape[1])), np.empty(FOLDS)
    for number in range(FOLDS):
        x, y = terms[fold != number], answers[fold != number]
        centre = x.mean(0)
        if penalty is None:
            slopes[number] = RidgeCV(PENALTIES).fit(x, y).coef_
        else:
            slopes[number] = ridge_regression(x - centre, y - y.mean(), penalty, check_input=False)
        intercepts[number] = y.mean() - centre @ slopes[number]
    return slopes, intercepts


def _judge_terms(judges: Floats) -> Floats:
    """Each judge's answers in standard units, 0 where it gave none, and a term that marks those gaps."""
    missing = ~np.isfinite(judges)
    answered = np.maximum((~missing).sum(0), 1)
    centred = np.where(missing, 0, judges - np.where(missing, 0, judges).sum(0) / answered)
    deviation = np.sqrt((centred**2).sum(0) / answered)
    varies = deviation > 1e-9
    return np.hstack([centred[:, varies] / deviation[varies], missing[:, missing.any(0) & ~missing.all(0)]])


def _group_terms(fields: Sequence[Ints], sample: Ints, size: int) -> Floats:
    """A column of 0 and 1 for each of the values, of any of the fields, that most rows of the sample have."""
    groups = []
    for field, codes in enumerate(fields):
        values, counts = np.unique(codes[sample], return_counts=True)
        useful = (counts >= FEWEST_PER_GROUP) & (counts < counts.sum())
        groups += [(-count, field, value) for value, count in zip(values[useful], counts[useful], strict=True)]
    columns = [fields[field] == value for _, field, value in sorted(groups)[:MOST_GROUPS]]
    return np.array(columns, dtype=float).reshape(len(columns), size).T
