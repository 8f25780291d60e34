import json

import pytest
from django.core.management import call_command

from annolect.errors import UserError
from evaluation.render.data import as_data
from evaluation.report import build_report
from tests.evaluation.simulate import paper_study, write_files

STUDY = paper_study(items=36)


@pytest.fixture
def loaded(db, tmp_path, capsysbinary):
    for arguments in write_files(STUDY, tmp_path):
        call_command("load", "sim", *arguments)
    capsysbinary.readouterr()


def tables(data):
    return {key: table["rows"] for section in data["sections"] for key, table in section["tables"].items()}


def test_a_loaded_study_gives_the_report_of_its_frames(loaded, capsysbinary):
    call_command("report", "sim", "--format", "json")
    found, expected = tables(json.loads(capsysbinary.readouterr().out)), tables(as_data(build_report(STUDY)))
    for key in ("agreement", "pairs", "scores_people", "calibration", "run_pairs", "contradictions", "machine_rates"):
        assert found[key] == expected[key]


def test_text_is_the_default_and_takes_options(loaded, capsysbinary):
    call_command("report", "sim", "--where", "resource_group=low", "--by", "feature_type", "--metric", "mcc")
    text = capsysbinary.readouterr().out.decode()
    assert "has 12 of the study's 36 items" in text and "MCC against gold by feature_type" in text


def test_the_format_follows_the_files_ending(loaded, tmp_path):
    call_command("report", "sim", "--out", tmp_path / "tables.tex")
    assert "\\toprule" in (tmp_path / "tables.tex").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nobody"], "no study named"),
        (["pilot", "--confidence-map", "a,b"], "three probabilities"),
        (["pilot", "--epsilon", "nan"], "between 0 and 1"),
    ],
)
def test_bad_input_is_explained(study, arguments, message):
    with pytest.raises(UserError, match=message):
        call_command("report", *arguments)


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [
        ("r.pdf", None, "cannot be written as .pdf"),
        ("r.dat", None, "Use one of .txt, .html"),
        ("r.PDF", "latex", "compile the report.tex"),
        ("r.xlsx", "json", "--format asks for json"),
    ],
)
def test_an_ending_that_would_mislead_is_refused(study, tmp_path, name, format, message):
    with pytest.raises(UserError, match=message):
        call_command("report", "pilot", out=tmp_path / name, format=format)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize(("name", "format"), [("r.txt", None), ("r", None), ("r.dat", "json")])
def test_a_neutral_ending_is_written(study, tmp_path, name, format):
    call_command("report", "pilot", out=tmp_path / name, format=format)
    assert "no items yet" in (tmp_path / name).read_text("utf-8")
