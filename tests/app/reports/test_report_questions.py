"""A stored study with its own questions, on its way to the report."""

import html
import io
import json
import re

import pandas as pd
import pytest
from django.core.management import call_command
from django.db.models import F
from django.http import QueryDict

from annolect.errors import UserError
from annotation.forms.outputs import OutputsForm
from annotation.models import Judgement, Review, Role, Run, State, Study
from annotation.services.data.exports import export_bytes
from annotation.services.reports.certainty import question_certainty
from annotation.services.reports.report import study_report
from annotation.services.runs.outputs import Search
from evaluation.frames import Frames
from evaluation.options import Options
from evaluation.report import build_report
from tests.app.reports.stored import store
from tests.cast import add_items, add_member, add_run, client_for
from tests.evaluation.simulate import paper_study, write_files
from tests.evaluation.study_frames import FIVE_AND_SPANS, row_of, simulated

PREFERENCE = {"key": "better", "type": "preference"}


def test_a_stored_study_gives_the_report_of_its_frames(db):
    frames = simulated(items=30, reviewed=0.6, judges=2)
    study = store(frames, "sim")
    found, expected = study_report(study), build_report(frames)
    assert {key: one.records() for key, one in found.tables.items()} == {
        key: one.records() for key, one in expected.tables.items()
    }
    assert (
        question_certainty(study, "errors", "Misleading").estimate
        == row_of(found.tables["answers"], run=None, option="Misleading")["assisted"]
    )


def test_every_link_leads_to_the_rationales_that_it_counts(db):
    study = store(simulated(items=12, runs=2, reviewers=1, judges=1), "sim", rationale="<b>It</b> is so. " * 30)
    page = client_for(add_member(study, "res", Role.RESEARCHER).user).get("/s/sim/report/?where=topic%3Dnews").text
    assert "<mark>" in page and "<b>" not in page
    counts = {}
    for address in set(re.findall(r'href="/s/sim/outputs/\?([^"]+)"', page)):
        form = OutputsForm(study, QueryDict(html.unescape(address)))
        assert form.is_valid() and form.filters().where == {"topic": "news"}
        counts[html.unescape(address)] = len(Search(study, form.filters()).every()[0])
    row = study_report(study, Options(where={"topic": "news"})).tables["runs_of_wrong"].row("run-1")
    assert counts["question=wrong&option=yes&run=run-1&people=yes&where=topic%3Dnews"] == row["rate"].value * row["n"]


def test_only_loaded_reviews_are_said_to_be_assumed_random(db):
    study = store(simulated(items=30, reviewed=0.6, judges=1), "sim")
    assert "assumed to be a random sample" in study_report(study).methods
    Review.objects.update(position=F("pk"))
    assert "assumed" not in study_report(study).methods


def test_a_study_with_no_answers_has_the_worst_case_for_a_plan(study):
    study.questions = {"review": FIVE_AND_SPANS}
    for _ in ("without items", "with them"):
        found = question_certainty(study, "wrong")
        assert (found.estimate.value, found.reviews, found.assumptions.variance) == (None, 0, 0.25)
        add_items(study, 2, prefix=str(study.items.count()), options=[], gold=None)
    with pytest.raises(UserError, match='The keys are "wrong"'):
        question_certainty(study, "contradicts")


def test_preferences_flips_and_probabilities_reach_the_report(study, researcher):
    study.questions = {"review": [PREFERENCE, {"key": "bad", "type": "yesno"}]}
    study.save()
    add_items(study, 4, options=[], gold=None)
    # The runs are named as the sides are stored.
    left, right = (list(add_run(study, name).predictions.order_by("item")) for name in ("right", "left"))
    Run.objects.filter(name="right").update(display_name="Llama")
    ana, judge = add_member(study, "ana"), study.judges.create(name="j")
    for n, (one, other) in enumerate(zip(left, right, strict=True)):
        done = {"member": ana, "state": State.DONE, "prediction": one}
        Review.objects.create(**done, other=other, answers={"better": "left" if n else "tie"})
        Review.objects.create(**done, answers={"bad": n > 1})
        said = {"answers": {"better": "right" if n else "tie"}, "flipped": [] if n else ["better"]}
        Judgement.objects.create(judge=judge, prediction=other, other=one, **said)
        Judgement.objects.create(judge=judge, prediction=one, answers={"bad": False}, scores={"bad": n / 10})
    tables = study_report(study).tables
    assert row_of(tables["answers"], question="better", run="right")["people"].value == 3.5 / 4
    row = tables["judges"].row("better")
    assert (row["with_person"].value, row["flipped"].value) == (1, 0.25)
    assert tables["machine_scores_of_bad"].row("right")["auroc"].value == 1
    assert "<bdi>Llama</bdi>" in client_for(researcher.user).get("/s/pilot/report/").text
    assert question_certainty(study, "better", "left").estimate.value == 0.5 / 4


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_frames_made_of_the_exports_give_the_studys_figures(db, tmp_path, format):
    for arguments in write_files(paper_study(items=36), tmp_path):
        call_command("load", "sim", *arguments)
    study = Study.objects.get()
    study.members.filter(pseudonym="rater-1").update(excluded=True)
    admin = add_member(study, "adm", Role.ADMIN)

    def read(table):
        file = io.BytesIO(b"".join(export_bytes(admin, table, format)))
        if format == "csv":
            return pd.read_csv(file, dtype=str, keep_default_na=False, encoding="utf-8-sig")
        return pd.DataFrame(map(json.loads, file))

    frames = Frames(*map(read, ("items", "labels", "predictions", "reviews")), questions=study.questionnaire)
    found, expected = build_report(frames).tables, study_report(study).tables
    for key in (
        "agreement",
        "scores_people",
        "breakdown_agreement",
        "contradictions",
        "fault_kinds",
        "machine_scores",
        "answers",
    ):
        assert found[key].records() == expected[key].records()
