import io
import json
import re
import shutil
import subprocess
import zipfile
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pytest

from evaluation.charts import INK
from evaluation.options import Options
from evaluation.render.figures import render_chart, render_screen_chart
from evaluation.render.files import FORMATS
from evaluation.render.text import WIDTH, render_text
from evaluation.report import build_report
from tests.evaluation.simulate import paper_study
from tests.support import require

SCRIPT = "<script>alert(1)</script>"
NAMES = {
    "model-1": "=1+1 $x^{ \\input{no} 50% #_&~",
    "model-2": SCRIPT,
    "rater-1": "[x] ə 中文 עברית 🙂 Ħ",
    "rater-2": "*\x1b[31m\nred",
    "rater-3": "Łukasz Müller--ı",
    "rater-4": "http://example.invalid/" + "long" * 40,
}


@pytest.fixture(scope="module")
def report():
    study = paper_study(items=48)
    tables = {
        name: getattr(study, name).replace(dict.fromkeys(["rater", "run"], NAMES))
        for name in ("labels", "predictions", "reviews")
    }
    return build_report(replace(study, title=SCRIPT, **tables), Options(by=("feature_type",)))


def fleiss(report):
    return report.tables["agreement"].row("Fleiss' kappa")["value"]


def test_text_fits_a_terminal_and_cannot_steer_it(report):
    text = render_text(report, folded=True)
    assert f"{fleiss(report).value:.3f} [{fleiss(report).low:.3f}, {fleiss(report).high:.3f}]" in text
    assert "\x1b" not in text
    assert max(map(len, render_text(build_report(paper_study(items=48)), folded=True).splitlines())) <= WIDTH


def test_json_has_every_table_at_full_precision(report):
    sections = json.loads(FORMATS["json"].render(report))["sections"]
    tables = {key: table for section in sections for key, table in section["tables"].items()}
    found = fleiss(report)
    assert tables.keys() == report.tables.keys()
    assert tables["agreement"]["rows"][1]["value"] == {
        "value": found.value,
        "low": found.low,
        "high": found.high,
        "n": 48,
    }
    assert tables["reliability"]["rows"][0]["accuracy"] == {
        "value": None,
        "low": None,
        "high": None,
        "n": 0,
        "reason": "no answers",
    }


def test_the_html_file_needs_nothing_else_and_runs_nothing(report):
    html = FORMATS["html"].render(report).decode()
    assert "<script" not in html and "&lt;script&gt;" in html
    assert set(re.findall(r'(?:src|href)="(.)', html)) == {"#", "d"}
    figures = [ElementTree.fromstring(b64decode(data)) for data in re.findall(r'base64,([^"]+)', html)]
    assert len(figures) == len(report.figures) > 5
    assert not any(element.tag.endswith("script") for figure in figures for element in figure.iter())
    assert SCRIPT in "".join("".join(figures[1].itertext()).split())


def test_the_workbook_holds_numbers_as_numbers_and_names_as_text(report):
    book = openpyxl.load_workbook(io.BytesIO(FORMATS["xlsx"].render(report)))
    found = fleiss(report)
    assert book.sheetnames == ["summary", *report.tables]
    assert [cell.value for cell in book["agreement"][5][2:6]] == pytest.approx([found.value, found.low, found.high, 48])
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if cell.value == NAMES["model-1"]} == {"s"}
    assert not any(cell.data_type == "f" for cell in cells)


def test_latex_compiles_with_its_figures_and_prints_names_as_typed(report, tmp_path):
    require(shutil.which("pdflatex") and shutil.which("pdftotext"), "needs pdflatex and pdftotext")
    zipfile.ZipFile(io.BytesIO(FORMATS["figures"].render(report))).extractall(tmp_path)
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "report.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    text = "".join(subprocess.check_output(["pdftotext", "-raw", "report.pdf", "-"], cwd=tmp_path, text=True).split())
    for expected in (SCRIPT, NAMES["model-1"], NAMES["rater-3"], "[x] [U+0259]", f"Figure {len(report.figures)}:"):
        assert "".join(expected.split()) in text


def test_a_figure_for_the_screen_follows_the_scheme_and_one_for_a_paper_does_not(report):
    chart = report.figures["scores_plot"].chart
    screen, paper = render_screen_chart(chart).decode(), render_chart(chart, "svg").decode()
    assert "prefers-color-scheme" in screen and f"fill: {INK}" not in screen
    assert "prefers-color-scheme" not in paper and f"fill: {INK}" in paper
    assert render_chart(chart, "pdf") == render_chart(chart, "pdf")


def test_latex_on_its_own_takes_in_no_files(report):
    assert b"includegraphics" not in FORMATS["latex"].render(report)
