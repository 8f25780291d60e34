"""The analyses on the released benchmark."""

import pytest

from tests.wals.released import planted, released_items
from tests.wals.simulated import analyse, shuffled


@pytest.fixture(scope="module")
def found(data_dir):
    items = released_items(data_dir)
    run, tables = planted(items)
    return analyse(items, run, shuffled(items, run, "shuffled"), tables=tables)[0]


def test_the_baselines_are_those_of_the_released_files(found):
    chance, majority = (found["wals_overall"].row(name) for name in ("Chance", "Majority"))
    assert (majority["features"], majority["n"]) == (192, 76_475)
    assert chance["accuracy"].value == pytest.approx(0.2337, abs=1e-4)
    assert majority["accuracy"].value == pytest.approx(0.5435, abs=5e-5)


def test_the_domains_have_the_papers_features(found):
    counts = sorted(row["features"] for row in found["wals_domains"].records())
    assert counts == [1, 1, 2, 7, 8, 12, 13, 17, 20, 26, 29, 56]
    assert found["wals_visibility"].row("planted")["n"] == 9


@pytest.mark.parametrize(("table", "column"), [("wals_visibility", "r"), ("wals_status", "rho")])
def test_an_effect_is_found_only_where_it_was_planted(found, table, column):
    assert found[table].row("planted")[column].low > 0
    assert found[table].row("planted")["adjusted"].low > 0
    assert found[table].row("shuffled")["adjusted"].low < 0 < found[table].row("shuffled")["adjusted"].high
