"""Simulated knowledge bases in which it is known what each feature follows."""

import numpy as np

from typology.knowledge_base import MISSING, Feature, KnowledgeBase, Language

ORDERS = ("SOV", "SVO", "VSO")
FEATURES = (
    Feature("inherited", "Inherited trait", "S"),
    Feature("areal", "Areal trait", "S"),
    Feature("order", "Word order", "S", ORDERS),
    Feature("verb_last", "Verb last", "S"),
    Feature("coin", "Coin toss", "P"),
    Feature("not_coin", "Opposite toss", "P"),
    Feature("clan", "Inherited class", "P", ("a", "b", "c", "d")),
    Feature("rare", "Rare trait", "P"),
)


def world(size=150, seed=0, missing=0.1):
    """Twelve families, scattered so that descent says nothing about place."""
    rng = np.random.default_rng(seed)
    family, lat, lon = rng.integers(12, size=size), rng.uniform(-9, 9, size), rng.uniform(-9, 9, size)
    order, coin = rng.integers(3, size=size), rng.integers(2, size=size)
    columns = [family % 2, lon > 0, order, order == 0, coin, 1 - coin, family % 4, rng.random(size) < 0.1]
    matrix = np.column_stack(columns).astype(np.int8)
    matrix[rng.random(matrix.shape) < missing] = MISSING
    languages = tuple(
        Language(f"l{n}", f"Lect{n}", lineage=(f"Stock{family[n]}", f"Branch{n % 2}"), lat=lat.item(n), lon=lon.item(n))
        for n in range(size)
    )
    return KnowledgeBase("World", "1", languages, FEATURES, matrix)


def known_cells(kb, feature, count=30, given=None):
    """Known cells of the feature, in languages that also have the feature `given`."""
    column = kb.feature_index[feature]
    rows = np.flatnonzero((kb.matrix[:, [column, kb.feature_index[given or feature]]] != MISSING).all(axis=1))[:count]
    return np.column_stack([rows, np.full(len(rows), column)])


def part_of(kb, languages, features):
    return KnowledgeBase(
        kb.name,
        kb.version,
        tuple(kb.languages[row] for row in languages),
        tuple(kb.features[column] for column in features),
        kb.matrix[np.ix_(languages, features)],
    )
