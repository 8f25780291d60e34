import numpy as np
import pytest

from annolect.errors import UserError
from tests.imputers.worlds import world
from typology.imputers import PROTOCOLS, VOTES
from typology.imputers.comparison import Comparison, answer
from typology.imputers.protocols import hold_out
from typology.knowledge_base import MISSING


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_protocol_hides_what_it_says(protocol):
    kb = world(200)
    cells, hidden = hold_out(kb, protocol, 5, seed=1)
    left, types = kb.hide(hidden).matrix != MISSING, np.array([feature.type for feature in kb.features])
    assert len(cells) == 30 and None not in kb.values(hidden)
    assert not left[tuple(cells.T)].any()
    assert any(left[row, types == types[column]].any() for row, column in cells) == (protocol == "cells")
    assert left[cells[:, 0]].any() == (protocol != "language")
    assert len(hidden) < 0.15 * left.sum()


def test_an_unknown_protocol_is_refused():
    with pytest.raises(UserError, match="cells, type, language"):
        hold_out(world(10), "family", 1, 0)


def test_the_table_scores_every_method_on_the_same_cells():
    kb = world(80)
    holdouts = [hold_out(kb, "cells", 10, seed) for seed in (1, 2)]
    answers = answer(kb, holdouts, ["majority", *VOTES], lambda done, total: None, as_published=False)
    overall, by_group, by_type, by_draw = Comparison(kb, holdouts, answers).tables(["one", "two"])
    truth = np.concatenate([kb.matrix[tuple(holdout.cells.T)] for holdout in holdouts])
    for name, given in answers.items():
        assert overall.row(name)["n"] == 120
        assert overall.row(name)["accuracy"].value == pytest.approx(np.mean(given.value == truth))
        assert by_draw.row(name)["two"].value == pytest.approx(np.mean((given.value == truth)[60:]))
        assert sum(cell.n for cell in by_group.rows[0][1:]) == by_type.row(name)["S"].n * 2 == 120
    assert overall.row("vote")["ece"] is None and overall.row("majority")["ece"].high > 0
