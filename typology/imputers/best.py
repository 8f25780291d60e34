"""`best`: Gaussian processes over languages and regressions over features, stacked and calibrated."""

from itertools import count

import numpy as np

from typology.imputers.base import Estimate, Floats, Indexes, Task, group_rows
from typology.imputers.columns import Columns
from typology.imputers.kin import Kin
from typology.imputers.rationale import Explainer
from typology.imputers.signals import Drivers, Signals
from typology.imputers.stacker import Stacker
from typology.kb import MISSING, Cells, KnowledgeBase
from typology.sampling import RESOURCE_GROUPS, draw

FULL_ROWS, THINNED_ROWS = 170_000, 70_000  # what the stacker learns from, in cells x columns
# The shares of thinned profiles that lose everything, and a whole type. The rest take on another language's gaps.
LOSE_ALL, LOSE_TYPE = 0.2, 0.35
NO_ROWS = np.empty(0, np.intp)


def stacked(task: Task) -> Estimate:
    kb, rng, columns = task.kb, np.random.default_rng(task.seed), Columns(task.kb)
    done, steps = count(1), 3 * np.count_nonzero(columns.documented) + 1
    kin = Kin(kb, columns, rng)
    thinned = _thin(kb, kin.types, rng)
    signals = Signals(columns, kin, kin.estimates(lambda: task.progress(next(done), steps)), thinned)
    training = _training_cells(kb, columns, thinned, task.seed)

    asked, taught = group_rows(task.cells[:, 1]), group_rows(training[:, 1])
    questions: dict[int, Floats] = {}
    drivers: dict[int, Drivers] = {}
    lessons = []
    for feature, kernel in kin.kernels():
        languages, profiles = task.cells[asked.get(feature, NO_ROWS), 0], training[taught.get(feature, NO_ROWS), 0]
        if languages.size or profiles.size:
            table, drivers[feature] = signals.of(feature, np.concatenate([languages, profiles]), kernel)
            questions[feature] = table[: len(languages)]
            outcomes = columns.ones[profiles % len(kb.languages), columns.of(feature)]
            lessons.append((_flat(table[len(languages) :]), outcomes.ravel()))
        next(done)  # this stage takes twice as long as the first
        task.progress(next(done), steps)

    probabilities = _stack(task, columns, lessons, questions, asked)
    task.progress(steps, steps)
    return Estimate(probabilities, Explainer(task, columns, kin, drivers, asked))


def _thin(kb: KnowledgeBase, types: Indexes, rng: np.random.Generator) -> np.ndarray:
    """Which cells each language keeps in its thinned profile. Real gaps come in blocks, not one by one."""
    known = kb.matrix != MISSING
    way = rng.random((len(known), 1))
    has_type = known @ (types[:, None] == np.arange(types.max() + 1))
    lost_type = (has_type * rng.random(has_type.shape)).argmax(axis=1, keepdims=True)
    kept = np.where(way < LOSE_ALL + LOSE_TYPE, types != lost_type, known[rng.permutation(len(known))])
    return known & kept & (way >= LOSE_ALL)


def _training_cells(kb: KnowledgeBase, columns: Columns, thinned: np.ndarray, seed: int) -> Cells:
    """(profile, feature) pairs whose value is known, stratified so that small types and groups are learned too."""
    width = max(1, columns.known.sum() / max(1, columns.documented.sum()))
    strata = len({feature.type for feature in kb.features}) * len(RESOURCE_GROUPS)
    full = draw(kb, int(FULL_ROWS / width / strata) + 1, seed).cells
    lost = draw(kb, int(THINNED_ROWS / width / strata) + 1, seed, exclude=np.argwhere(thinned)).cells
    return np.vstack([full, lost + np.array([len(kb.languages), 0])])


def _stack(
    task: Task,
    columns: Columns,
    lessons: list[tuple[Floats, np.ndarray]],
    questions: dict[int, Floats],
    asked: dict[int, Indexes],
) -> Floats:
    stacker = Stacker(*map(np.concatenate, zip(*lessons, strict=True)), seed=task.seed) if lessons else None
    probabilities = task.blank()
    for feature, rows in asked.items():
        size = columns.sizes[feature]
        if stacker and feature in questions:
            scores = stacker.predict(_flat(questions.pop(feature))).reshape(len(rows), -1)
            probabilities[rows, :size] = columns.distribution(feature, scores)
        else:
            probabilities[rows, :size] = 1 / size
    return probabilities


def _flat(table: Floats) -> Floats:
    return table.reshape(-1, table.shape[-1])
