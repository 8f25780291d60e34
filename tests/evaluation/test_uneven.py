"""Weights for strata that were answered unevenly, on simulated answers."""

import numpy as np
import pytest

from evaluation.statistics.sampling.assisted import Assisted
from evaluation.statistics.sampling.uneven import uneven_chances

ITEM, RUN = np.divmod(np.arange(1200), 2)
STRATUM = np.digitize(ITEM, [40, 45, 300])


def test_an_even_sample_gets_no_weights():
    rng = np.random.default_rng(0)
    for share in (0.02, 0.3, 0.99, 1):
        assert all(uneven_chances((rng.random(600) < share)[ITEM], ITEM, RUN, STRATUM) is None for _ in range(40))


def test_a_stratum_that_nobody_has_reached_has_no_chance():
    reviewed = (ITEM < 300) & (ITEM % 3 == 0)
    chance = uneven_chances(reviewed, ITEM, RUN, STRATUM)
    assert (chance[ITEM >= 300] == 0).all() and chance[ITEM < 300] == pytest.approx(1 / 3)


def test_a_pilot_that_was_done_in_full_leaves_the_estimate_unbiased_and_covered():
    rng = np.random.default_rng(0)
    answers, found = (rng.random(1200) < np.where(STRATUM == 0, 0.9, 0.2)).astype(float), []
    for _ in range(150):
        reviewed = (STRATUM == 0) | (rng.permutation(600) < 90)[ITEM]
        chance = uneven_chances(reviewed, ITEM, RUN, STRATUM)
        one = Assisted(np.where(reviewed, answers, np.nan), None, item=ITEM, run=RUN, chance=chance).mean().estimate
        found.append([one.value - answers.mean(), one.low <= answers.mean() <= one.high])
    bias, coverage = np.mean(found, 0)
    assert abs(bias) < 0.006 and coverage >= 0.92
