"""The stratified draw of Wang, Ng, Khan and Lee: equally many known cells per feature type and resource group.

Everything here looks only at which cells are known, never at what they hold.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annolect.errors import UserError
from typology.knowledge_base import MISSING, Cells, KnowledgeBase

RESOURCE_GROUPS = ("low", "medium", "high")


@dataclass(frozen=True)
class Draw:
    cells: Cells
    notes: list[str]  # one per stratum that was short


def generator(seed: int) -> np.random.Generator:
    if seed < 0:
        raise UserError("The seed must be 0 or more.")
    return np.random.default_rng(seed)


def resource_groups(kb: KnowledgeBase) -> NDArray[np.intp]:
    """Per language, an index into RESOURCE_GROUPS: the lowest 33%, middle 34% and top 33% by known cells."""
    known = (kb.matrix != MISSING).sum(axis=1)
    if not known.any():
        return np.zeros(len(known), dtype=np.intp)
    return np.searchsorted(np.quantile(known[known > 0], [0.33, 0.67]), known)


def draw(kb: KnowledgeBase, per_stratum: int, seed: int = 0, exclude: Cells | None = None) -> Draw:
    """Draws known cells, none of them in `exclude`. A short stratum is topped up from other groups of its type."""
    if per_stratum < 1:
        raise UserError("Ask for at least 1 cell per stratum.")
    rng = generator(seed)
    groups = resource_groups(kb)
    candidates = np.argwhere((kb if exclude is None else kb.hide(exclude)).matrix != MISSING)
    types = list(dict.fromkeys(feature.type for feature in kb.features))
    stratum = np.array([types.index(feature.type) for feature in kb.features])[candidates[:, 1]] * 3
    stratum += groups[candidates[:, 0]]
    chosen, notes = [], []
    for number, kind in enumerate(types):
        pools = [np.flatnonzero(stratum == number * 3 + group) for group in range(3)]
        sizes = [len(pool) for pool in pools]
        quotas = _quotas(sizes, per_stratum)
        chosen += [rng.choice(pool, quota, replace=False) for pool, quota in zip(pools, quotas, strict=True)]
        if min(sizes) < per_stratum:
            notes.append(_shortfall(kind, sizes, quotas, per_stratum))
    return Draw(candidates[np.concatenate(chosen)], notes)


def _quotas(sizes: list[int], wanted: int) -> list[int]:
    """What to take from each group. The middle group is next to both others, so it is the first to make up a lack."""
    quotas = [min(size, wanted) for size in sizes]
    for group in (1, 2, 0):
        quotas[group] += min(sizes[group] - quotas[group], 3 * wanted - sum(quotas))
    return quotas


def _shortfall(kind: str, sizes: list[int], quotas: list[int], wanted: int) -> str:
    short = " and ".join(
        f"{size:,} in the {group}" for group, size in zip(RESOURCE_GROUPS, sizes, strict=True) if size < wanted
    )
    taken = ", ".join(f"{quota:,} {group}" for group, quota in zip(RESOURCE_GROUPS, quotas, strict=True))
    return f"Too few {kind} cells for {wanted:,} per stratum: {short} resource group. Drew {taken}."
