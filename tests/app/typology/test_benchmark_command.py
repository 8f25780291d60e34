import io
import json

import pytest
from django.core.management import call_command

from annolect.errors import UserError
from annotation.models import Study
from tests.typology.toys import write_dataset


def benchmark(*arguments):
    told = io.StringIO()
    call_command("benchmark", *map(str, arguments), stdout=told, stderr=told)
    return told.getvalue()


@pytest.fixture
def folder(tmp_path):
    """A benchmark in the released format, built from a CLDF dataset: 40 languages x 8 features."""
    (tmp_path / "questions.csv").write_text("Feature,Question\np1,What is first in <LANGUAGE>?\np2,")
    dataset = write_dataset(tmp_path / "field", languages=40, features=8)
    benchmark("--kb", dataset, "--questions", tmp_path / "questions.csv", "--write", tmp_path / "released")
    return tmp_path / "released"


def test_a_built_benchmark_is_in_the_released_format(folder):
    lines = [json.loads(line) for file in folder.glob("*.jsonl") for line in file.read_bytes().splitlines()]
    line = next(line for line in lines if line["feature_id"] == "p1")
    assert len(lines) == 8
    assert line.pop("ground_truth")["Lang 0"] == "SVO"
    assert line == {
        "feature_id": "p1",
        "feature_name": "Order 1",
        "domain": "Area 1",
        "question": "What is first in <LANGUAGE>?",
        "possible_answers": "SOV; SVO; VSO",
    }


def test_a_table_without_questions_is_refused(folder, tmp_path):
    (tmp_path / "questions.csv").write_text("feature,question\np1,")
    with pytest.raises(UserError, match="holds no question"):
        benchmark("--kb", tmp_path / "field", "--questions", tmp_path / "questions.csv", "--write", tmp_path / "other")


def test_zero_shot_items_load_once(db, folder):
    assert "Items: 160 new" in benchmark("s", "--from", folder, "--domain", "area 1")
    assert "Items: 160 new" in benchmark("s", "--from", folder)
    assert "Items: 0 new" in benchmark("s", "--from", folder)
    item = Study.objects.get().items.get(key="l0:p1")
    assert (item.prompt, item.gold, item.evidence) == ("What is first in Lang 0?", "SVO", None)
    assert (item.meta["family"], item.meta["domain"]) == ("Family 0", "Area 1")


def test_evidence_takes_one_fold_and_shows_none_of_its_answers(db, folder):
    assert "fold 1 of 10" in benchmark("s", "--from", folder, "--evidence")
    items = list(Study.objects.get().items.all())
    shown = {
        f"{neighbour['id']}:{item.meta['feature']}"
        for item in items
        for neighbour in item.evidence["family"] + item.evidence["area"]
        if neighbour["value"]
    }
    assert len(items) == 32
    assert len(shown) > 100
    assert not shown & {item.key for item in items}


def test_filters_on_the_release(data_dir, tmp_path):
    filters = "--split", "test", "--split", "validation", "--domain", "Phonology", "--wals-100", "--per-feature", 2
    assert "repeated option" in benchmark("--from", data_dir / "wals-benchmark", *filters, "--out", tmp_path / "out")
    metas = [json.loads(line)["meta"] for line in (tmp_path / "out").read_bytes().splitlines()]
    assert len(metas) == 2 * len({meta["feature"] for meta in metas}) > 0
    assert {(meta["split"], meta["domain"], meta["wals_100"]) for meta in metas} == {
        ("test", "Phonology", True),
        ("validation", "Phonology", True),
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--domain", "Poetry"], "The domains are: Area 0; Area 1"),
        (["--wals-100"], "100-language sample"),
        (["--fold", 11], "from 1 to 10"),
        (["--per-feature", 0], "at least 1"),
        (["--joshi", "nowhere"], "no lang2tax.txt.codes at nowhere"),
        (["--questions", "q.csv"], "built with --kb"),
    ],
)
def test_bad_options_are_explained_and_leave_no_study(db, folder, arguments, message):
    with pytest.raises(UserError, match=message):
        benchmark("s", "--from", folder, *arguments)
    assert not Study.objects.exists()
