"""`best`: Gaussian processes over languages and regressions over features, stacked and calibrated."""

from itertools import count

import numpy as np
from threadpoolctl import threadpool_limits

from typology.imputers.base import Estimate, Floats, Indexes, Task, group_rows
from typology.imputers.columns import Columns
from typology.imputers.kin import Kin
from typology.imputers.rationale import Explainer
from typology.imputers.signals import Drivers, Signals
from typology.imputers.stacker import Stacker
from typology.knowledge_base import MISSING, Cells, KnowledgeBase
from typology.sampling import RESOURCE_GROUPS, draw

FULL_ROWS, THINNED_ROWS = 100_000, 50_000  # what the stacker learns from, in cells x columns
# The shares of thinned profiles that lose everything, and a whole type. The rest take on another language's gaps.
LOSE_ALL, LOSE_TYPE = 0.2, 0.35
TEACHERS = 0.3  # the share of languages that it learns from


# The solves are small, and numpy and scipy each bring a pool of threads that would spin against the other.
@threadpool_limits.wrap(limits=1, user_api="blas")
def stacked(task: Task) -> Estimate:
    kb, rng, columns = task.kb, np.random.default_rng(task.seed), Columns(task.kb)
    done, steps = count(1), 3 * int(np.count_nonzero(columns.documented)) + 1
    kin = Kin(kb, columns, rng)
    thinned = _thin(kb, kin.types, rng)
    signals = Signals(columns, kin, kin.estimates(lambda: task.progress(next(done), steps)), thinned)
    # Anchors are picked from hundreds of candidates, which flatters them on the languages that picked them. So the
    # stacker learns from teachers, who have no say in their anchors, and the cells asked about get everybody's.
    teachers = rng.random(len(kb.languages)) < TEACHERS
    training = _training_cells(kb, columns, teachers, thinned, task.seed)
    fair_ties, all_ties = columns.ties(np.flatnonzero(~teachers)), columns.ties()

    asked, taught = group_rows(task.cells[:, 1]), group_rows(training[:, 1])
    questions: dict[int, Floats] = {}
    drivers: dict[int, Drivers] = {}
    lessons = []
    for feature, kernel in kin.kernels():
        if feature in asked:
            questions[feature], drivers[feature] = signals.of(feature, task.cells[asked[feature], 0], kernel, all_ties)
        if feature in taught:
            profiles = training[taught[feature], 0]
            outcomes = columns.ones[profiles % len(kb.languages), columns.of(feature)]
            lessons.append((_flat(signals.of(feature, profiles, kernel, fair_ties)[0]), outcomes.ravel()))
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


def _training_cells(kb: KnowledgeBase, columns: Columns, teachers: np.ndarray, thinned: np.ndarray, seed: int) -> Cells:
    """(profile, feature) pairs whose value is known, stratified so that small types and groups are learned too."""
    width = max(1, columns.known.sum() / max(1, columns.documented.sum()))
    strata = len({feature.type for feature in kb.features}) * len(RESOURCE_GROUPS)
    others = ~teachers[:, None] & (kb.matrix != MISSING)
    full, lost = (
        draw(kb, int(rows / width / strata) + 1, seed, exclude=np.argwhere(excluded)).cells
        for rows, excluded in ((FULL_ROWS, others), (THINNED_ROWS, others | thinned))
    )
    return np.vstack([full, lost + np.array([len(kb.languages), 0])])


def _stack(
    task: Task,
    columns: Columns,
    lessons: list[tuple[Floats, np.ndarray]],
    questions: dict[int, Floats],
    asked: dict[int, Indexes],
) -> Floats:
    stacker = Stacker(lessons, task.seed)
    probabilities = task.blank()
    for feature, rows in asked.items():
        size = columns.sizes[feature]
        if feature in questions:
            scores = stacker.predict(_flat(questions.pop(feature))).reshape(len(rows), -1)
            probabilities[rows, :size] = columns.distribution(feature, scores)
        else:
            probabilities[rows, :size] = 1 / size
    return probabilities


def _flat(table: Floats) -> Floats:
    return table.reshape(-1, table.shape[-1])
