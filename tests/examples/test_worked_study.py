"""The manual's worked study, followed as its reader would."""

import zipfile

from django.core.management import call_command

from tests.examples.recipes import Figures, commands_of
from tests.live import ROOT

PAGE = ROOT / "docs/README.md"


def test_its_commands_give_the_figures_and_files_that_it_names(db, data_dir, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for command in commands_of(PAGE, data_dir / "studies/d2t-eval", tmp_path):
        call_command(*command)
    printed, page = capsys.readouterr().out, PAGE.read_text("utf-8")
    assert "291 single reviews" in printed and "291 single reviews" in page
    assert "adds 76 reviews" in printed and "76 more" in page
    call_command("report", "tour", "--out", "report.json")
    row = Figures(tmp_path / "report.json").row("answers", run=None, option="Contradictory")
    assert f"it estimates that {row['assisted'].value:.0%} of all" in page
    assert row["assisted"].low < 0.502 < row["assisted"].high
    worth = Figures(tmp_path / "report.json").row("assisted_gain")["worth"]
    assert f"are worth {worth}" in page and "the judges added nothing" in (tmp_path / "report.html").read_text("utf-8")
    assert "The plan did not choose the 240 reviews loaded" in (tmp_path / "report.html").read_text("utf-8")
    assert "figures/headline_ranking.pdf" in zipfile.ZipFile("paper.zip").namelist()
