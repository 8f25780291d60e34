"""95% intervals hold the truth 92-98% of the time. benchmarks/coverage.py runs more scenarios, for longer."""

import numpy as np
import pytest

from evaluation.statistics.sampling.stratified import stratified_rate
from tests.evaluation.trials import MACHINES, SCENARIOS, coverage, stratified_coverage


def test_intervals_cover_at_180_items_by_5_raters():
    found = coverage(SCENARIOS["yes/no, kappa 0.6"], repeats=1000)
    assert {name: held for name, held in found.items() if not 0.92 <= held <= 0.98} == {}


@pytest.mark.parametrize("machine", MACHINES)
def test_the_combined_rate_covers_whatever_the_machine_is_worth(machine):
    held, width = stratified_coverage(MACHINES[machine], repeats=500)
    assert 0.92 <= held <= 0.98
    assert width < (0.8 if machine == "good" else 1.03)


def test_the_combined_rate_weighs_peoples_rates_by_the_machines_verdicts():
    verdict, human = np.repeat([0, 1], [900, 100]), np.full(1000, np.nan)
    human[:20], human[-20:] = 0.1, 0.8
    assert stratified_rate(human, verdict).value == pytest.approx(0.9 * 0.1 + 0.1 * 0.8)
