import io
import json

import pytest
from django.core.management import call_command

from annolect.errors import UserError
from annotation.models import Study
from annotation.services.typology.knowledge import kb_named, kb_names, kb_store
from annotation.services.typology.sampling import SampleOptions, draft_load, sample_draft
from tests.typology.toys import changed, random_kb, write_dataset
from typology.items import cells_used
from typology.sampling import draw


def sample(*arguments):
    """What it told the user."""
    told = io.StringIO()
    call_command("sample", *map(str, arguments), stdout=told, stderr=told)
    return told.getvalue()


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_a_draw_is_written_the_same_each_time_with_no_database(tmp_path):
    for name in "ab":
        told = sample("--per-stratum", 2, "--seed", 5, "--evidence", "anchors-area", "--out", tmp_path / name)
    assert "Wrote 24 items" in told
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert all("area" in item["evidence"] and "family" not in item["evidence"] for item in lines(tmp_path / "a"))


def test_given_cells_keep_their_order_and_the_rest_are_accounted_for(tmp_path):
    rows = (
        "nucl1643;S_OBJECT_AFTER_VERB;1\nstan1293;S_OBJECT_AFTER_VERB;1\nnucl1643;S_DOUBLE_MODALS;\nzzzz1234;P_TONE;1"
    )
    (tmp_path / "cells.csv").write_text(f"Language;Feature;Gold\n{rows}\nstan1293;S_OBJECT_AFTER_VERB;1")
    told = sample("--cells", tmp_path / "cells.csv", "--out", tmp_path / "out")
    assert [(item["id"], item["gold"]) for item in lines(tmp_path / "out")] == [
        ("nucl1643:S_OBJECT_AFTER_VERB", "0"),
        ("stan1293:S_OBJECT_AFTER_VERB", "1"),
        ("nucl1643:S_DOUBLE_MODALS", None),
    ]
    for notice in "skipped: 1 of 4. 1 language (zzzz1234)", "no gold: 1", "is used: 1", "Repeated rows skipped: 1":
        assert notice in told


def test_the_papers_test_cells(data_dir, tmp_path):
    pairs = data_dir / "icl-paper" / "test_pairs.jsonl"
    assert "skipped: 210 of 1,200" in sample("--cells", pairs, "--out", tmp_path / "out")
    published = {f"{row['language']}:{row['feature']}": row["gold_value"] for row in lines(pairs)}
    assert sum(item["gold"] == published[item["id"]] for item in lines(tmp_path / "out")) == 875


@pytest.mark.parametrize(
    ("content", "message"),
    [("language,feature\nEnglish,Tone", "Use its ids"), ("a,b\n1,2", "row 2: needs a language and a feature")],
)
def test_a_useless_list_of_cells_is_explained_and_the_output_is_left_alone(tmp_path, content, message):
    (tmp_path / "cells.csv").write_text(content)
    (tmp_path / "out").write_text("mine")
    with pytest.raises(UserError, match=message):
        sample("--cells", tmp_path / "cells.csv", "--out", tmp_path / "out")
    assert (tmp_path / "out").read_text() == "mine"


def used_by(kb, batch):
    return [set(map(tuple, cells)) for cells in cells_used(kb, batch.items.values_list("meta", "evidence"))]


def test_a_further_batch_and_the_earlier_one_show_none_of_each_others_answers(study):
    kb = random_kb(0, languages=80)
    for _ in range(2):
        draft_load(study, sample_draft(kb, SampleOptions(2), study=study))
    (first_asks, first_shows), (second_asks, second_shows) = (used_by(kb, batch) for batch in study.batches.all())
    assert len(first_asks) == len(second_asks) == 12
    assert not (first_asks | first_shows) & second_asks
    assert not second_shows & first_asks


def test_a_further_batch_does_not_depend_on_the_earlier_answers(study):
    kb = random_kb(1, languages=80)
    draft_load(study, sample_draft(kb, SampleOptions(2), study=study))
    items = []
    for source in kb, changed(kb, draw(kb, 2).cells, 0):
        study.knowledge_bases.all().delete()
        items.append(list(sample_draft(source, SampleOptions(2), study=study).items))
    assert items[0] == items[1]


def test_given_cells_that_the_study_has_used_are_left_out(db, tmp_path):
    dataset = write_dataset(tmp_path / "field")
    for cells in "l0,p0", "l0,p0\nl2,p0\nl0,p0":
        (tmp_path / "cells.csv").write_text(f"language,feature\n{cells}")
        told = sample("--kb", dataset, "--cells", tmp_path / "cells.csv", "--study", "new")
    assert "shows their values: 2." in told
    assert Study.objects.get().items.count() == 1


def test_of_two_batches_planned_at_once_the_later_gives_way(study):
    first, second = (sample_draft(random_kb(2), SampleOptions(2, seed), study=study) for seed in (1, 2))
    draft_load(study, first)
    with pytest.raises(UserError, match="another batch came"):
        draft_load(study, second)
    assert study.items.count() == 12


def test_a_dataset_is_kept_with_its_study_and_can_be_named_later(db, tmp_path):
    sample("--kb", write_dataset(tmp_path / "field", languages=60), "--per-stratum", 1, "--study", "new")
    sample("--kb", "field", "--per-stratum", 1, "--study", "new")
    study = Study.objects.get()
    assert kb_names(study) == ["URIEL+ 1.3.2", "field"]
    assert [item.meta["kb"] for item in study.items.all()] == ["field"] * 12


def test_different_knowledge_bases_with_one_name_are_kept_apart(study, outsider, tmp_path):
    labels = [kb_store(study, random_kb(seed)).label for seed in (0, 1, 0, 1)]
    assert labels == ["Toy 1", "Toy (2) 1"] * 2
    assert kb_named(study, "Toy (2) 1").languages == random_kb(1).languages
    for owner, name in (outsider.study, "Toy 1"), (study, str(write_dataset(tmp_path))):
        with pytest.raises(UserError, match="no knowledge base"):
            kb_named(owner, name)


def test_practice_items_can_be_sampled_into_a_study(db):
    sample("--per-stratum", 1, "--study", "new", "--kind", "practice")
    assert [item.kind for item in Study.objects.get().items.all()] == ["practice"] * 12


def test_a_failure_leaves_no_study(db):
    with pytest.raises(UserError):
        sample("--per-stratum", 0, "--study", "new")
    assert not Study.objects.exists()


@pytest.mark.parametrize("dataset", ["wals-cldf", "apics-cldf"])
def test_a_cldf_dataset_goes_from_sample_to_report(transactional_db, data_dir, tmp_path, dataset):
    sample("--kb", data_dir / dataset, "--per-stratum", 1, "--study", "s")
    for model in "vote", "majority":
        call_command("predict", "s", "--run", model, "--model", model, "--backend", "baseline", stdout=io.StringIO())
    call_command("report", "s", "--format", "json", "--out", str(tmp_path / "report.json"), stdout=io.StringIO())
    study = Study.objects.get()
    assert study.runs.get(name="majority").predictions.filter(status="ok").count() == study.items.count() > 30
    assert "vote" in (tmp_path / "report.json").read_text(encoding="utf-8")
