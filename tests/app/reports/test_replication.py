import json
import os
import random
import shlex
import subprocess
import sys
from dataclasses import asdict
from io import BytesIO
from zipfile import ZipFile

import pytest

from annolect.errors import UserError
from annotation.models import Judgement, Kind, Label, Prediction, Review, Study
from annotation.services.data.loading import items_load
from annotation.services.people.membership import member_exclude
from annotation.services.reports.replication import package_file
from annotation.services.reports.report import report_file
from annotation.services.runs.managing import run_rename
from annotation.services.runs.verify import run_verify
from annotation.services.studies.adjudication import item_adjudicate
from annotation.services.studies.aid_sheets import aid_sheet_attach
from annotation.services.studies.protocol import study_update
from annotation.services.typology.analyses import table_save
from evaluation.options import Options
from inference.settings import Limits, Settings, provenance
from tests.api.support import Api
from tests.api.world import EVIDENCE
from tests.app.people.joining import run
from tests.app.planning.simulated import add_reviews, apply, fill, outputs
from tests.app.reports.stored import store
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, client_for
from tests.evaluation.study_frames import simulated
from tests.every_question import QUESTIONS, answer_everything
from tests.live import MANAGE

TITLE = "It's a $(study) `of` 100%\n--all"


def figures(report):
    """Every table's rows, in no order: a rebuilt study meets its people and runs in another one."""
    tables = {key: table for section in json.loads(report)["sections"] for key, table in section["tables"].items()}
    return {key: sorted(json.dumps(row, sort_keys=True) for row in table["rows"]) for key, table in tables.items()}


def differences(found, expected):
    rows = {key: (set(found.get(key, ())), set(expected.get(key, ()))) for key in {*found, *expected}}
    return {key: sorted(one ^ other) for key, (one, other) in rows.items() if found.get(key) != expected.get(key)}


def figures_of(study):
    return figures(report_file(Study.objects.get(pk=study.pk), Options(), "json"))


def files_of(study):
    with package_file(study) as file, ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rebuilt_here(study, folder, monkeypatch):
    """The study that the package's commands make, run in this process as far as the report."""
    with package_file(study) as file, ZipFile(file) as archive:
        archive.extractall(folder)
    monkeypatch.chdir(folder)
    for line in (folder / "rebuild.sh").read_text().splitlines():
        if line.startswith("annolect") and not line.startswith("annolect report"):
            run(*shlex.split(line)[1:])
    return Study.objects.get(name="replication")


@pytest.fixture
def worked(study):
    """Simulated people have answered every type of question in annolect, and judges some of them."""
    rng, levels = random.Random(0), {"low": 0.5, "medium": 0.7, "high": 0.8}
    study_update(study, questions=QUESTIONS.definition, title=TITLE, confidence_map=levels, catch_share=0.2)
    study_update(study, guidelines="Read it all.", consent="Agree?", reading_aids=False, completion_code="C0DE1234")
    items = add_items(study, 8, question="Has it?", evidence=EVIDENCE)
    add_items(study, 1, kind=Kind.CHECK, prefix="check")
    first = add_run(study, rationale="Saami has it.\nSo it is so.")
    add_run(study, "second", value="yes", rationale="Saami lacks it.\nSo it is not so.")
    run_rename(first, display_name="The first")
    run_verify(first)
    judge = study.judges.create(name="big", kind="llm", model="big-1")
    for one in Prediction.objects.order_by("pk"):
        chance = rng.random()
        judge.judgements.create(prediction=one, answers={"contradicts": chance >= 0.5}, scores={"contradicts": chance})
    for item in items:
        left, right = item.predictions.order_by("pk")
        judge.judgements.create(prediction=left, other=right, answers={"better": rng.choice(["left", "right"])})
    for name in ("Quillon Marsh", "Ysolde", "Tamerlan", "Wystan"):
        member = add_member(study, name)
        member.consent_version, member.external = study.consent_version, {"PROLIFIC_PID": f"5f{name[:4]}0aa"}
        member.save()
        answer_everything(Annotator(member), rng)
    member_exclude(member, "Wystan (5fWyst0aa) clicked through")
    item_adjudicate(items[0], "no")
    return study


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_its_script_gives_the_same_figures_in_a_fresh_data_folder(worked, tmp_path):
    run("replication", worked.name, "--out", tmp_path / "package.zip")
    ZipFile(tmp_path / "package.zip").extractall(tmp_path / "a package")
    (command := tmp_path / "annolect").write_text(f'#!/bin/sh\nexec {shlex.join(MANAGE)} "$@"\n')
    command.chmod(0o700)
    own = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "ANNOLECT_HOME": str(tmp_path / "own")}
    env = os.environ | own | {"DJANGO_SETTINGS_MODULE": "annolect.settings"}
    done = subprocess.run(["sh", tmp_path / "a package/rebuild.sh"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    report, expected = (tmp_path / "a package/report.json").read_text(), figures_of(worked)
    assert {"agreement", "scores", "calibration", "answers", "machine_scores"} <= expected.keys()
    assert differences(figures(report), expected) == {}
    assert json.loads(report)["title"] == TITLE
    assert (tmp_path / "a package/report.html").exists() and not (tmp_path / "own").exists()


def test_a_review_only_study_with_loaded_judges_comes_back_too(db, tmp_path, monkeypatch):
    frames = simulated(items=20, reviewed=0.6, judges=2)
    for answers in (frames.reviews, frames.judgements):  # no screen or file stores the same mark twice
        answers["errors"] = [marks[:1] for marks in answers["errors"]]
    study = store(frames, "sim", "\n".join(["It is so, for a good and very long reason, as is said here."] * 4))
    assert differences(figures_of(rebuilt_here(study, tmp_path, monkeypatch)), figures_of(study)) == {}


def test_a_plans_strata_are_weighed_as_they_were(study, tmp_path, monkeypatch):
    apply(fill(study, items=80, runs=1), margin=0.2, strata=["part"])
    small, big = ([one for one in outputs(study) if one.item.meta["part"] == part] for part in ("small", "big"))
    add_reviews(study, small[:18] + big[:8], "rater-1")
    expected = figures_of(study)
    assert differences(figures_of(rebuilt_here(study, tmp_path, monkeypatch)), expected) == {}
    Study.objects.update(design={})
    assert figures_of(study)["answers"] != expected["answers"], "the strata made no difference to begin with"


def test_the_researchers_own_tables_come_back(study, tmp_path, monkeypatch):
    add_items(study, 2, meta={"feature": "1A", "feature_name": "Vowels", "domain": "Lexicon", "language": "fin"})
    (hits := tmp_path / "hits.csv").write_text("feature,hits\n1A,10\n")
    table_save(study, "visibility", hits)
    assert rebuilt_here(study, tmp_path, monkeypatch).analysis_tables.get().columns == [
        ["feature", ["1A"]],
        ["hits", ["10"]],
    ]


def test_it_holds_no_name_id_or_key(worked):
    items_load(worked, [{"item": "i0", "rater": "A3WORKER", "label": "no", "why": "Ask Ysolde or A3WORKER"}], name="x")
    worked.batches.update(name="from Quillon.csv")
    for answers in (Label, Review):
        answers.objects.update(comment="Write to me at secret@example.org")
    worked.items.update(extra={"WorkerId": "secret", "explanation": "It is odd."})
    for replies in (Prediction, Judgement):
        replies.objects.update(error="Wrong key: secret")
    Prediction.objects.update(extra={"by": "secret"}, details={"served_by": "secret"})
    settings = Settings("tiny", extra={"api_key": "secret", "top_k": 5})
    limits = asdict(Limits()) | {"base_url": "http://secret.example.org/v1"}
    worked.runs.first().executions.create(settings=asdict(settings), limits=limits, provenance=provenance(settings))
    aid_sheet_attach(worked, "../aid.txt", BytesIO(b"Take care."))
    files = files_of(worked)
    for private in ("Quillon", "Marsh", "Ysolde", "Tamerlan", "Wystan", "5fWyst0aa", "A3WORKER", "secret", "C0DE1234"):
        assert [name for name, content in files.items() if private.encode() in content] == [], private
    [loaded] = [row for row in map(json.loads, files["data/labels.jsonl"].splitlines()) if "loaded" in row["rater"]]
    assert (loaded["rater"], loaded["why"]) == ("loaded-1", "Ask [removed] or [removed]")
    assert b"It is odd." in files["data/items.jsonl"] and b'"top_k": 5' in files["runs.json"]
    assert (files["guidelines.md"], files["aid-sheets/1-.._aid.txt"]) == (b"Read it all.\n", b"Take care.")
    assert [name for name in files if name.split("/")[0].encode() not in files["README.md"]] == ["README.md"]


def test_the_page_the_api_and_the_command_give_the_same_even_of_an_empty_study(study, researcher, tmp_path):
    page = client_for(researcher.user).get(study.url + "export/replication/")
    assert page["Content-Disposition"] == 'attachment; filename="pilot-replication.zip"'
    run("replication", study.name, "--out", tmp_path / "out.zip")
    downloads = [page.getvalue(), Api(researcher).send("GET", "replication/").getvalue()]
    for archive in map(ZipFile, [*map(BytesIO, downloads), tmp_path / "out.zip"]):
        assert {name: archive.read(name) for name in archive.namelist()} == files_of(study)
    with pytest.raises(UserError, match=r"must end in \.zip"):
        run("replication", study.name, "--out", tmp_path / "out.csv")
