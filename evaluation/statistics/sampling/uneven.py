"""Each rationale's chance of having been reviewed, where a plan's strata were not answered evenly.

That happens where a pilot batch was done in full before the plan, or where a later batch lags behind the others.
"""

import numpy as np

from evaluation.statistics.intervals import Bools, Floats, Ints, renumber
from evaluation.statistics.sampling.assisted import UNEVEN


def uneven_chances(reviewed: Bools, item: Ints, run: Ints, stratum: Ints) -> Floats | None:
    """Every array has an entry per rationale. None if one chance fits all strata.

    A stratum gets a chance of its own if an exact binomial test on its items rejects the common rate. The rest
    share theirs, since weights that only follow luck would add noise.
    """
    from scipy.special import betainc

    (item, _), (stratum, strata) = renumber(item), renumber(stratum)
    if strata < 2 or not reviewed.any():
        return None
    weight = 1 / np.bincount(item)[item]  # so that an item counts once, however many rationales it has
    size, done = np.bincount(stratum, weight), np.bincount(stratum, weight * reviewed)
    rest = np.maximum(size - done, 0)
    apart = np.zeros(strata, bool)
    while np.count_nonzero(~apart) > 1:
        rate = min(done[~apart].sum() / size[~apart].sum(), 1)
        as_many = np.where(done > 0, betainc(np.maximum(done, 1e-9), rest + 1, rate), 1)
        as_few = np.where(rest > 1e-9, betainc(np.maximum(rest, 1e-9), done + 1, 1 - rate), 1)
        p = np.where(apart, 1, np.minimum(as_many, as_few))
        if p.min() >= UNEVEN / strata:
            break
        apart |= p <= max(p.min(), 1e-12)
    if not apart.any():
        return None
    cell, _ = renumber(np.where(apart[stratum], stratum + 1, 0) * (run.max() + 1) + run)
    return (np.bincount(cell, reviewed) / np.bincount(cell))[cell]
