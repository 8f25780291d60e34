"""A cross-validated random forest that tells high, middle and low accuracy apart from facts about languages."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import SEED, Bootstrap, Floats, Ints, estimate
from evaluation.statistics.ratings import Choices
from evaluation.statistics.scores import MCC, Scored, mcc

GROUPS = ("low", "middle", "high")
FOLDS = 10
TREES = 100
LEAF = 3  # languages; with a hundred in all, smaller leaves fit noise
SHUFFLES = 10
RARE = 3  # a category of fewer languages cannot be both learnt and tested


@dataclass(frozen=True)
class Forest:
    mcc: Estimate
    permutation: dict[str, Estimate]  # the fall in MCC when the predictor is shuffled
    impurity: dict[str, Estimate]


def accuracy_groups(accuracy: Floats) -> Ints:
    """Thirds, as near as ties allow: equal accuracies share a group."""
    return ((pd.Series(accuracy).rank().to_numpy() - 0.5) * len(GROUPS) // len(accuracy)).astype(np.int64)


def _columns(values: pd.Series) -> Floats:
    """A number as it is, gaps and all, which the trees handle; a category as a column per common value."""
    if pd.api.types.is_float_dtype(values):
        return values.rank().to_numpy()[:, None]  # trees see only the order, and ranks fit their 32-bit floats
    counts = values.value_counts()
    common = counts.index[counts >= RARE]
    return (
        (values.to_numpy()[:, None] == common.to_numpy()).astype(float) if len(common) else np.zeros((len(values), 1))
    )


def fit_forest(predictors: pd.DataFrame, groups: Ints) -> Forest:
    """Every figure comes from held-out languages, except impurity. The columns of a category are shuffled as one."""
    parts = [_columns(predictors[name]) for name in predictors]
    table, owner = np.hstack(parts), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    rng = np.random.default_rng(SEED)
    donors = np.array([rng.permutation(len(groups)) for _ in range(SHUFFLES)])
    said, shuffled = np.zeros_like(groups), np.zeros((len(parts), SHUFFLES, len(groups)), dtype=np.int64)
    impurities = []
    for fold, (train, test) in enumerate(StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(table, groups)):
        model = RandomForestClassifier(TREES, min_samples_leaf=LEAF, random_state=SEED + fold).fit(
            table[train], groups[train]
        )
        spoilt = [np.where(owner == at, table[donors[:, test]], table[test]) for at in range(len(parts))]
        answers = model.predict(np.vstack([table[test], np.reshape(spoilt, (-1, table.shape[1]))]))
        said[test], shuffled[:, :, test] = answers[: len(test)], answers[len(test) :].reshape(len(parts), SHUFFLES, -1)
        impurities.append(np.bincount(owner, model.feature_importances_))
    score = Scored.of(Choices.shared(GROUPS, len(groups)), groups, said).score(MCC)
    return Forest(
        score,
        {name: _fall(groups, said, spoilt) for name, spoilt in zip(predictors, shuffled, strict=True)},
        {
            name: _jackknife(folds, len(groups))
            for name, folds in zip(predictors, np.transpose(impurities), strict=True)
        },
    )


def _mcc_draws(groups: Ints, said: Ints) -> Floats:
    """`said` has a row per shuffle, and the rows are pooled."""
    said, bootstrap = np.atleast_2d(said), Bootstrap(len(groups))
    item, true = np.tile(np.arange(len(groups)), len(said)), np.tile(groups, len(said))
    parts = [(true, true == said.ravel()), (true, None), (said.ravel(), None)]
    return mcc(*(bootstrap.counts(codes, len(GROUPS), item=item, weights=weights) for codes, weights in parts))


def _fall(groups: Ints, said: Ints, shuffled: Ints) -> Estimate:
    draws = _mcc_draws(groups, said) - _mcc_draws(groups, shuffled)
    if np.isnan(draws[0]):
        return Estimate.undefined(MCC.undefined, len(groups))
    return estimate(draws, len(groups), bounds=(-2, 2))


def _jackknife(folds: Floats, n: int) -> Estimate:
    """Each forest left one fold out, so their spread gives the delete-a-group jackknife's standard error."""
    value, half = float(folds.mean()), float(stdtrit(FOLDS - 1, 0.975) * folds.std() * np.sqrt(FOLDS - 1))
    return Estimate(value, max(value - half, 0), min(value + half, 1), n)
