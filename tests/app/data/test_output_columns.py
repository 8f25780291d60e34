"""Outputs that stand in columns of their own, and advice on columns that were not read."""

import pytest

from annolect.errors import UserError
from annotation.forms.data.batches import ColumnsForm
from annotation.models import Prediction
from annotation.services.data.schemas import study_schema
from tests.app.data.loads import load
from tests.app.data.own_questions import BETTER, asking

PAIRS = "id,prompt,response_a,response_b,topic\na,Name a fish.,A cod.,A whale.,sea\nb,Name a bird.,A tit.,,air\n"
BOTH = {"rationale": "response_a,response_b"}


@pytest.fixture
def pairwise(db):
    return asking(BETTER)


def outputs():
    return sorted(Prediction.objects.values_list("item__key", "run__name", "rationale"))


def test_unread_outputs_are_pointed_out_and_each_column_becomes_a_run(pairwise):
    (notice,) = load(pairwise, PAIRS, dry_run=True).notices
    assert "No output was read" in notice and "--map rationale=response_a,response_b" in notice
    menus = ColumnsForm(
        {"column_0": "rationale", "column_1": "rationale"}, ["response_a", "response_b"], study_schema(pairwise)
    )
    assert menus.is_valid() and menus.choices["mapping"] == BOTH
    load(pairwise, PAIRS, mapping=BOTH)
    assert outputs() == [("a", "response_a", "A cod."), ("a", "response_b", "A whale."), ("b", "response_a", "A tit.")]
    assert pairwise.items.values_list("prompt", "meta").get(key="a") == ("Name a fish.", {"topic": "sea"})


def test_a_column_may_name_each_outputs_model(pairwise):
    rows = "a,Hi,m,n,By m.,By n.\nb,Ho,n,m,By n.,By m.\n"
    load(pairwise, "id,prompt,model_a,model_b,response_a,response_b\n" + rows, mapping=BOTH)
    assert outputs() == [(key, run, f"By {run}.") for key in "ab" for run in "mn"]


def test_one_name_for_several_columns_is_refused(pairwise):
    with pytest.raises(UserError, match="a run of its own"):
        load(pairwise, PAIRS, mapping=BOTH, run="m")


@pytest.mark.parametrize(("second", "is_hinted"), [("d2", True), ("d1", False)])
def test_a_column_that_could_be_the_id_is_pointed_out(pairwise, second, is_hinted):
    loaded = load(pairwise, f"doc_id,prompt\nd1,One.\n{second},Two.\n", dry_run=True)
    assert any("--map id=doc_id" in notice for notice in loaded.notices) == is_hinted
