"""Votes of the k nearest languages that have a value, by three measures of nearness."""

from collections.abc import Callable

import numpy as np

from typology.distance import EARTH_RADIUS_KM, haversine_distances, tree_distances
from typology.imputers import wording
from typology.imputers.base import Estimate, Floats, Indexes, Task, group_rows, rates
from typology.imputers.columns import Columns
from typology.knowledge_base import MISSING

Distances = Callable[[list[int]], Floats]  # from some languages to all; infinite where one cannot vote for the other
LANGUAGES_AT_ONCE = 256


def by_cosine(task: Task, k: int = 10) -> Estimate:
    vectors = Columns(task.kb).centred()
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    def distances(rows: list[int]) -> Floats:
        cosines = vectors[rows] @ vectors.T
        return np.where(cosines > 0, 1 - cosines, np.inf)

    return _vote(task, k, distances, "by the cosine of their features")


def by_family(task: Task, k: int = 7) -> Estimate:
    def distances(rows: list[int]) -> Floats:
        # Sisters are all equally far in the tree, so the map decides among them.
        tie_break = np.minimum(haversine_distances(task.kb.languages, rows) / (4 * EARTH_RADIUS_KM), 0.9)
        return tree_distances(task.kb.languages, rows) + tie_break

    return _vote(task, k, distances, "by steps in the tree")


def by_area(task: Task, k: int = 8) -> Estimate:
    return _vote(task, k, lambda rows: haversine_distances(task.kb.languages, rows), "by distance on the map")


def _vote(task: Task, k: int, distances: Distances, measure: str) -> Estimate:
    kb = task.kb
    voters = _voters(task, k, distances)
    ballots = np.where(voters == MISSING, MISSING, kb.matrix[voters, task.cells[:, 1:]])
    probabilities = task.blank()
    for feature, rows in group_rows(task.cells[:, 1]).items():
        fallback = rates(kb, feature)
        counts = (ballots[rows, :, None] == np.arange(len(fallback))).sum(axis=1)
        cast = counts.sum(axis=1, keepdims=True)
        # One more vote, split evenly, keeps a few voters from passing for certainty and leaves ties as they are.
        probabilities[rows, : len(fallback)] = np.where(cast, (counts + 1 / len(fallback)) / (cast + 1), fallback)

    def explain(row: int, value: int) -> str:
        feature, found = task.cells[row, 1], voters[row][voters[row] != MISSING]
        if not found.size:
            return f"No language could be picked to vote {measure}. {wording.overall(kb, feature, value)}"
        return f"{wording.SCOPE}, {wording.share(kb, feature, value, found, '{languages} picked to vote ' + measure)}."

    return Estimate(probabilities, explain)


def _voters(task: Task, k: int, distances: Distances) -> Indexes:
    """Per cell, the k nearest languages that have its feature; MISSING where there are fewer."""
    voters = np.full((len(task.cells), k), MISSING, np.int32)
    known = np.ascontiguousarray(task.kb.matrix.T != MISSING)
    groups = group_rows(task.cells[:, 0])
    languages = list(groups)
    for start in range(0, len(languages), LANGUAGES_AT_ONCE):
        some = languages[start : start + LANGUAGES_AT_ONCE]
        for language, far in zip(some, distances(some), strict=True):
            order = np.argsort(far, kind="stable")[: np.isfinite(far).sum()]
            rows = groups[language]
            voters[rows] = first_true(known[task.cells[rows, 1]].take(order, axis=1), order, k)
        task.progress(start + len(some), len(languages))
    return voters


def first_true(mask: np.ndarray, labels: Indexes, k: int) -> Indexes:
    """Per row of `mask`, which is used up, the labels of its first k true entries; MISSING where there are fewer."""
    found, rows = np.full((len(mask), k), MISSING, np.int32), np.arange(len(mask))
    labels = np.broadcast_to(labels, mask.shape)
    for place in range(min(k, mask.shape[1])):
        first = mask.argmax(axis=1)
        found[:, place] = np.where(mask[rows, first], labels[rows, first], MISSING)
        mask[rows, first] = False
    return found
