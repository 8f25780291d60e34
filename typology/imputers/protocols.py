"""Ways to hold cells out. Real gaps are rarely single cells: a language usually lacks a whole type of feature."""

from typing import NamedTuple

import numpy as np

from annolect.errors import UserError
from typology.imputers import PROTOCOLS
from typology.knowledge_base import MISSING, Cells, KnowledgeBase
from typology.sampling import draw

HIDDEN_SHARE = 0.1  # of languages, or of (language, type) pairs; more would leave the rest short of neighbours


class Holdout(NamedTuple):
    cells: Cells  # to be scored: equally many per feature type and resource group, as far as there are any
    hidden: Cells  # those, and whatever goes with them


def hold_out(kb: KnowledgeBase, protocol: str, per_stratum: int, seed: int) -> Holdout:
    """Depends on which cells are known, never on what they hold."""
    if protocol not in PROTOCOLS:
        raise UserError(f"The protocol must be one of: {', '.join(PROTOCOLS)}.")
    cells = draw(kb, per_stratum, seed).cells
    if protocol == "cells":
        return Holdout(cells, cells)
    parts = np.unique([feature.type if protocol == "type" else "" for feature in kb.features], return_inverse=True)[1]
    known = kb.matrix != MISSING
    units = np.argwhere(known @ (parts[:, None] == np.arange(parts.max() + 1)))
    chosen = np.random.default_rng(seed).permutation(units)[: max(1, round(HIDDEN_SHARE * len(units)))]
    gone = np.zeros((len(known), parts.max() + 1), bool)
    gone[tuple(chosen.T)] = True
    hidden = known & gone[:, parts]
    return Holdout(draw(kb, per_stratum, seed, exclude=np.argwhere(~hidden)).cells, np.argwhere(hidden))
