"""What people would answer on each rationale, as predicted from the judges' answers, its run and its meta."""

from collections.abc import Sequence

import numpy as np

from evaluation.statistics.intervals import SEED, Bools, Floats, Ints, renumber

FOLDS = 10
FEWEST_TO_LEARN = 15  # reviewed rationales
FEWEST_PER_GROUP = 4  # reviewed rationales of a run or meta value, before it gets a term of its own
MOST_GROUPS = 40  # terms for runs, for meta values, and for their combinations
PENALTIES = np.logspace(0, 5, 11)
RUN_SCALE = 4  # runs nearly always differ, so their terms are held back less than the others


def folds_of(item: Ints) -> Ints:
    """Each rationale's fold. Those of one item share a fold, as their answers are alike."""
    unit, items = renumber(item)
    return np.random.default_rng(SEED).permutation(items)[unit] % FOLDS


def cross_fitted(human: Floats, judges: Floats, run: Ints, meta: Sequence[Ints], fold: Ints) -> Floats:
    """A ridge regression's prediction for every rationale, fitted to the reviewed rationales of the other folds.

    No prediction has seen people's answers on its own item, so their errors are those of rationales nobody reviewed.
    With too few reviews to learn from, or nothing left to predict, every prediction is 0.
    """
    from sklearn.linear_model import RidgeCV

    reviewed, predicted = ~np.isnan(human), np.zeros(len(human))
    terms = np.hstack(
        [
            _judge_terms(judges),
            _group_terms([run], reviewed) * RUN_SCALE,
            _group_terms(meta, reviewed),
            _group_terms([codes * (run.max(initial=0) + 1) + run for codes in meta], reviewed),
        ]
    )
    trainings = [reviewed & (fold != number) for number in range(FOLDS)]
    if reviewed.all() or not terms.shape[1] or min(map(np.count_nonzero, trainings)) < FEWEST_TO_LEARN:
        return predicted
    for number, training in enumerate(trainings):
        model = RidgeCV(PENALTIES).fit(terms[training], human[training])
        predicted[fold == number] = terms[fold == number] @ model.coef_ + model.intercept_
    return predicted


def _judge_terms(judges: Floats) -> Floats:
    """Each judge's answers in standard units, 0 where it gave none, and a term that marks those gaps."""
    missing = ~np.isfinite(judges)
    answered = np.maximum((~missing).sum(0), 1)
    centred = np.where(missing, 0, judges - np.where(missing, 0, judges).sum(0) / answered)
    deviation = np.sqrt((centred**2).sum(0) / answered)
    varies = deviation > 1e-9
    return np.hstack([centred[:, varies] / deviation[varies], missing[:, missing.any(0) & ~missing.all(0)]])


def _group_terms(fields: Sequence[Ints], reviewed: Bools) -> Floats:
    """A column of 0 and 1 for each of the values, of any of the fields, that most reviewed rationales have."""
    groups = []
    for field, codes in enumerate(fields):
        values, counts = np.unique(codes[reviewed], return_counts=True)
        useful = (counts >= FEWEST_PER_GROUP) & (counts < counts.sum())
        groups += [(-count, field, value) for value, count in zip(values[useful], counts[useful], strict=True)]
    columns = [fields[field] == value for _, field, value in sorted(groups)[:MOST_GROUPS]]
    return np.array(columns, dtype=float).reshape(len(columns), len(reviewed)).T
