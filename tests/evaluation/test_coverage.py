"""95% intervals hold the truth 92-98% of the time. benchmarks/coverage.py runs more scenarios, for longer."""

from tests.evaluation.trials import SCENARIOS, coverage


def test_intervals_cover_at_180_items_by_5_raters():
    found = coverage(SCENARIOS["yes/no, kappa 0.6"], repeats=1000)
    assert {name: held for name, held in found.items() if not 0.92 <= held <= 0.98} == {}
