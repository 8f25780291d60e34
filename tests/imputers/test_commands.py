import csv
import io
import json

import pytest
from django.core.management import call_command

from annolect.errors import UserError
from annotation.models import Prediction
from annotation.services.typology.knowledge import kb_store
from annotation.services.typology.sampling import SampleOptions, draft_load, sample_draft
from tests.cast import add_items, add_run
from tests.imputers.worlds import world
from tests.typology.toys import write_dataset


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


@pytest.fixture
def dataset(tmp_path):
    """Four three-valued features, each of which fixes the others; l0 lacks p0 and p1, and l1 lacks p0."""
    write_dataset(tmp_path / "data", languages=36)
    values = tmp_path / "data" / "values.csv"
    lines = values.read_text(encoding="utf-8").splitlines()
    values.write_text("\n".join(line for line in lines if not line.startswith(("l0,p0", "l0,p1", "l1,p0"))))
    return tmp_path / "data"


def impute(dataset, *arguments):
    out = dataset.parent / "out.csv"
    command("impute", "--kb", dataset, "--out", out, *arguments)
    return list(csv.DictReader(io.StringIO(out.read_text(encoding="utf-8"))))


def test_every_gap_is_filled_and_marked(dataset):
    rows = impute(dataset)
    assert [(row["language"], row["feature"], row["value"], row["predicted"]) for row in rows] == [
        ("l0", "p0", "SOV", "true"),
        ("l0", "p1", "SVO", "true"),
        ("l1", "p0", "SOV", "true"),
    ]
    assert all(0.5 < float(row["probability"]) <= 1 for row in rows)


def test_known_cells_can_come_along_and_are_not_marked(dataset):
    rows = impute(dataset, "--method", "majority", "--with-known")
    assert len({(row["language"], row["feature"]) for row in rows}) == len(rows) == 36 * 4
    assert [row["probability"] for row in rows if row["predicted"] == "false"] == [""] * (36 * 4 - 3)


def test_one_language_gets_rationales(dataset):
    gap, *known = impute(dataset, "--language", "l1", "--with-known")
    assert gap["feature"] == "p0" and "“SOV”" in gap["rationale"]
    assert [(row["language"], row["rationale"]) for row in known] == [("l1", "")] * 3


def test_named_cells_keep_their_order_and_are_hidden_first(dataset, tmp_path):
    (tmp_path / "cells.csv").write_text("language,feature\nl9,p2\nl4,p2\n")
    rows = impute(dataset, "--method", "majority", "--cells", tmp_path / "cells.csv")
    assert [row["language"] for row in rows] == ["l9", "l4"]
    assert "of 34 documented" in rows[0]["rationale"]


def test_bad_input_is_explained_and_loses_nothing(dataset, tmp_path):
    (tmp_path / "out.csv").write_text("language,feature\nl9,p2\n")
    with pytest.raises(UserError, match="no language with the id 'xx'"):
        impute(dataset, "--language", "xx")
    with pytest.raises(UserError, match="overwrite"):
        impute(dataset, "--cells", tmp_path / "out.csv")
    with pytest.raises(UserError, match="seed"):
        impute(dataset, "--seed", "-1")
    assert (tmp_path / "out.csv").read_text() == "language,feature\nl9,p2\n"


def test_baselines_on_draws_of_a_dataset(dataset, tmp_path):
    arguments = "--kb", dataset, "--per-stratum", 4, "--seeds", 1, 2, "--methods", "majority", "vote", "best"
    text = command("baselines", *arguments, "--out", tmp_path / "table.tex")
    assert "48 cells (seed 1, seed 2)" in text and "Accuracy by draw" in text
    assert "Accuracy by resource group" in (tmp_path / "table.tex").read_text(encoding="utf-8")


@pytest.fixture
def sampled(study):
    draft_load(study, sample_draft(kb_store(study, world(60)), SampleOptions(per_stratum=5), study=study))
    return study


def test_baselines_on_a_study_add_its_runs(sampled, tmp_path):
    run, items = add_run(sampled, "llm"), list(sampled.items.order_by("pk"))
    for item in items:
        Prediction.objects.filter(item=item).update(value=item.gold)
    Prediction.objects.filter(run=run, item__in=items[:3]).update(status="unparsed", value=None)
    Prediction.objects.filter(run=run, item__in=items[3:8]).delete()
    add_items(sampled, 2)
    text = command("baselines", "pilot", "--methods", "majority", "--out", tmp_path / "table.json")
    rows = {" ".join(line.split()[:4]) for line in text.splitlines()}
    assert "run llm 25 0.880" in rows and any(row.startswith("majority 30 ") for row in rows)
    assert "World 1 has no value for them that is among their options: 2." in text
    assert json.loads((tmp_path / "table.json").read_bytes())


def test_baselines_give_no_score_to_a_run_whose_predictions_all_failed(sampled):
    add_run(sampled, "llm").predictions.update(status="unparsed", value=None)
    text = command("baselines", "pilot", "--methods", "majority")
    assert "run llm" not in text and "Not scored, for giving no usable answer: llm." in text


def test_baselines_do_not_score_a_run_against_values_that_its_items_did_not_offer(sampled):
    sampled.items.update(options=["No", "Yes"])
    add_run(sampled, "llm")
    with pytest.raises(UserError, match="among its options"):
        command("baselines", "pilot", "--methods", "majority")


def test_imputers_answer_a_benchmark_of_uriel_in_a_new_study(db):
    command("benchmark", "new", "--kb", "uriel", "--per-feature", 1, "--domain", "P", "--split", "test")
    assert " 0 failed" in command("predict", "new", "--run", "r", "--backend", "baseline", "--model", "majority")
    assert set(Prediction.objects.values_list("value", flat=True)) <= {"No", "Yes"}


def test_best_as_a_run_of_a_study(sampled):
    command("predict", "pilot", "--run", "best", "--backend", "baseline", "--model", "best")
    predictions = Prediction.objects.filter(status=Prediction.OK)
    assert predictions.count() == 30
    assert all(one.value in one.item.options and one.probability and one.rationale for one in predictions)
    assert "0 contradicted" in command("verify", "pilot", "--run", "best")


def test_baselines_refuse_what_they_cannot_do(study):
    add_items(study, 2)
    for arguments, message in [
        (["pilot"], "Give one with --kb"),
        (["pilot", "--kb", "uriel"], "No item of pilot"),
        (["pilot", "--seeds", "1"], "Leave out"),
        (["--out", "table.docx"], "end in one of"),
    ]:
        with pytest.raises(UserError, match=message):
            command("baselines", *arguments)
