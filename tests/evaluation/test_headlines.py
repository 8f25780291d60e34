"""The first screen says what was found, and never more than the data shows."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annolect import paths
from annolect.questions.spans import Mark
from evaluation.charts import COLOURS, COLUMN
from evaluation.frames import BASELINE, LLM, Frames
from evaluation.options import Options
from evaluation.render.data import as_data
from evaluation.render.figures import render_chart
from evaluation.render.layout import open_tables
from evaluation.render.text import render_text
from evaluation.report import build_report
from evaluation.report.answers.certainty import certainty
from evaluation.report.examples import passages
from tests.evaluation.simulate import paper_study
from tests.evaluation.study_frames import asking, outputs_of, row_of, simulated

BAD = {"key": "bad", "type": "yesno", "text": "Is it bad?"}


def headlines(frames, **options):
    return {one.key: one for one in build_report(frames, Options(**options)).headlines}


def reviewed(said, run="m", raters=("ana",), **frames):
    """Each rater gives the same answers to BAD, one per item."""
    rows = pd.DataFrame({"item": range(len(said)), "run": run, "bad": said})
    reviews = pd.concat([rows.assign(rater=rater) for rater in raters])
    return Frames(predictions=outputs_of(reviews), reviews=reviews, questions=asking(BAD), **frames)


@pytest.fixture(scope="module")
def paper():
    named = {"option_names": {"0": "No", "1": "Yes"}, "run_titles": {"model-2": "Llama"}}
    return build_report(replace(paper_study(), run_kinds={"model-2": LLM, "model-1": BASELINE}, **named))


def test_the_papers_study_answers_six_questions_from_its_own_tables(paper):
    found = {one.key: one for one in paper.headlines}
    assert list(found) == ["faults", "scores", "agreement", "judges", "confidence", "enough"]
    assert all(one.figure and one.basis and one.answer.count(". ") == 0 for one in found.values())
    tables = paper.tables
    assert found["faults"].key_figure.estimate == tables["contradictions"].row("model-1")["rate"]
    assert found["scores"].key_figure.estimate == tables["scores"].row("model-2")["f1"]
    assert found["agreement"].key_figure.estimate == tables["agreement"].row("Fleiss' kappa")["value"]
    assert "say yes for 23% (18% to 29%) of the rationales of model-1" in found["faults"].answer
    assert len(open_tables(paper)) <= 6


def test_the_llm_is_named_even_where_a_baseline_wins(paper):
    answer = paper.headlines[1].answer
    assert answer.startswith("The model Llama scores 0.72") and "the best baseline, model-1 (0.81)" in answer
    assert "does worse than the human majority (0.95)" in answer
    assert "for Llama" in paper.headlines[4].answer and "for the run Llama and" in " ".join(paper.summary)
    assert "Runs: model-1 (baseline, no LLM); Llama (LLM)." in render_text(paper)


def test_readers_get_the_options_names_and_programs_their_keys(paper):
    assert not re.search("“[01]”", render_text(paper, folded=True).partition("Methods\n")[0])
    assert paper.tables["classes"].row("Human majority").keys() >= {"said:0", "said:1"}
    assert [row["label"] for row in paper.tables["agreement_per_label"].records()] == ["0", "1"]


def test_a_run_has_one_colour_in_all_figures_and_they_fit_a_column(paper):
    for key in ("headline_scores", "headline_confidence", "reliability_plot"):
        svg = render_chart(paper.figures[key].chart, "svg").decode()
        assert {colour for colour in COLOURS if colour in svg} == set(COLOURS[:2])
    assert {c for c in COLOURS if c in render_chart(paper.figures["headline_faults"].chart, "svg").decode()} == {
        COLOURS[1]
    }
    assert {figure.chart.size[0] for figure in paper.figures.values()} == {COLUMN}
    assert tuple(re.findall(r"--run: (#\w+)", (paths.STATIC / "css" / "report.css").read_text())) == COLOURS


def test_rows_that_say_nothing_are_only_for_programs(paper):
    full, read = (report.tables["reliability"].records() for report in (paper, paper.for_readers()))
    assert read == [row for row in full if row["n"]] != full


def test_a_link_stays_with_its_row_when_others_are_left_out():
    frames = paper_study(items=60)
    table = build_report(replace(frames, fault_kinds=["Unused", *frames.fault_kinds])).tables["fault_kinds"]
    read = table.for_readers()
    assert len(read.rows) == len(table.rows) - 1
    assert [read.links[at, "rate"]["option"] for at in range(3)] == [row["kind"] for row in read.records()]


def test_a_few_reviews_are_too_early_and_never_a_no():
    found = headlines(reviewed([False] * 5, raters=("ana", "ben")))
    assert found["faults"].answer == "Too early to say: only 5 rationales so far." and not found["faults"].figure
    assert found["agreement"].answer.startswith("Too early") and found["enough"].answer.startswith("Not yet")


@pytest.mark.parametrize(("size", "opening"), [(40, "Not yet"), (160, "For broad conclusions"), (600, "Yes")])
def test_enough_follows_the_margin(size, opening):
    found = headlines(reviewed([True, False] * (size // 2)))["enough"]
    assert found.answer.startswith(opening) and "not known whether people agree" in found.warnings[0]


@pytest.mark.parametrize(("worse", "ending"), [(2, "but that lead could be chance."), (20, "its lead is clear.")])
def test_a_lead_is_called_clear_only_if_the_paired_test_shows_it(worse, ending):
    runs = [reviewed(np.arange(60) < faults, run=name) for name, faults in (("a", 10 + worse), ("b", 10))]
    both = {name: pd.concat([getattr(one, name) for one in runs]) for name in ("predictions", "reviews")}
    answer = headlines(replace(runs[0], **both))["ranking"].answer
    assert answer.startswith("b is flagged least, in 17%") and answer.endswith(ending)


@pytest.mark.parametrize(
    ("judge", "verdict"), [("yn", "Largely"), ("yynn", "Not shown so far"), ("ny", "No, it is worse than chance")]
)
def test_a_judge_is_trusted_as_far_as_it_agrees(judge, verdict):
    frames = reviewed([True, False] * 40)
    said = [letter == "y" for letter in judge] * (80 // len(judge))
    found = headlines(replace(frames, judgements=frames.reviews.assign(rater="j", bad=said)))["judges"]
    assert found.answer.startswith(f"{verdict}: the judge j") and found.query["show"] == "disagree"


@pytest.mark.parametrize(
    ("right", "verdict"), [((20, 38), "yes"), ((38, 20), "it misleads"), ((30, 32), "not clearly")]
)
def test_confidence_means_something_only_if_the_gap_is_shown(right, verdict):
    labels = pd.DataFrame({"item": range(80), "rater": "ana", "confidence": ["low"] * 40 + ["high"] * 40})
    labels["label"] = np.where(np.concatenate([np.arange(40) < n for n in right]), "a", "b")
    found = headlines(Frames(pd.DataFrame({"id": range(80), "gold": "a"}), labels))
    assert found["confidence"].answer.startswith(f"For people, {verdict}: they are right {right[1] / 40:.0%}")


def test_a_sample_is_told_by_its_assisted_estimate_and_what_the_judges_are_worth():
    report = build_report(simulated(items=200, reviewed=0.25, reviewers=1, judges=4))
    faults, *_, enough = report.headlines
    gain = report.tables["assisted_gain"].row("wrong")
    assert faults.key_figure.estimate == row_of(report.tables["answers"], question="wrong", run=None)["assisted"]
    assert faults.basis.startswith("Estimated for all 600 rationales from 150 reviews")
    assert f"these 150 reviews are worth {gain['worth']} with the help of the judges" in enough.basis
    assert faults.warnings == ["Loaded reviews are assumed to be a random sample."]


def test_a_warning_stands_beside_the_conclusion_that_it_changes():
    frames = paper_study(items=60)
    frames.predictions.loc[frames.predictions["item"] == "i000003", "value"] = None
    frames.reviews["by_suspicion"] = frames.reviews["item"] == "i000005"
    report = build_report(replace(frames, cautions=["Ben was excluded."]))
    found = {one.key: " ".join(one.warnings) for one in report.headlines}
    assert "suspicion" in found["faults"] and "Failed predictions" in found["scores"]
    assert report.general_cautions == ["Ben was excluded."] and len(as_data(report)["cautions"]) == 3


def test_the_examples_follow_their_stated_rule():
    frames = reviewed([True, True, True, False, True], raters=("ana", "ben"))
    reviews = frames.reviews.reset_index(drop=True).assign(marks=[[]] * 10)
    reviews.loc[5, "bad"] = False
    reviews.at[4, "marks"], reviews.at[9, "marks"] = [[0, 3]], [[2, 6]]
    frames = replace(
        frames,
        reviews=reviews,
        predictions=frames.predictions.assign(rationale="One 🙂 two"),
        questions=asking(BAD, {"key": "marks", "type": "spans", "optional": True, "show_if": {"bad": "yes"}}),
    )
    found = build_report(frames).examples
    assert [one.item for one in found] == ["4", "1", "2"]
    assert "".join(one.text for one in found[0].passages if one.is_marked) == "One 🙂 "
    assert found[0].verdict == "Flagged by 2 of 2 reviewers."


@given(st.text("ab 🙂\n", min_size=1, max_size=40), st.integers(1, 60), st.data())
def test_an_excerpt_is_the_text_with_exactly_its_marks(piece, times, data):
    text = piece * times
    starts = data.draw(st.lists(st.integers(0, len(text) - 1), max_size=4))
    marks = [Mark(start, data.draw(st.integers(start + 1, len(text))), "k") for start in starts]
    found = [one for one in passages(text, marks) if "…" not in one.text]
    shown, flags = "".join(one.text for one in found), [one.is_marked for one in found for _ in one.text]
    marked = [any(mark.start <= at < mark.end for mark in marks) for at in range(len(text))]
    assert any(text.startswith(shown, at) and marked[at : at + len(shown)] == flags for at in range(len(text)))
    assert any(flags) == bool(marks)


def test_faults_are_broken_down_by_slice():
    frames = simulated(items=30)
    table, rows = build_report(frames).tables["faults_by_slice"], frames.reviews
    wanted = rows[(rows["run"] == "run-1") & (rows["item"] % 3 == 1)]["wrong"].mean()
    assert row_of(table, value="sport")["run:run-1"].value == pytest.approx(wanted)
    assert table.links[2, "run:run-1"]["where"] == "topic=sport"


def runs_faulty_below(**faults):
    runs = [reviewed(np.arange(120) < count, run=name) for name, count in faults.items()]
    return replace(
        runs[0], **{key: pd.concat([getattr(one, key) for one in runs]) for key in ("predictions", "reviews")}
    )


def test_a_tie_is_no_lead():
    assert headlines(runs_faulty_below(a=12, b=12, c=60))["ranking"].answer.startswith("a, level with b, is flagged")
    assert headlines(runs_faulty_below(a=12, b=12))["ranking"].answer == "On “Is it bad?”, the runs are level, at 10%."


def test_the_table_and_the_first_screen_see_a_lead_between_runs_that_were_reviewed_on_other_items():
    frames = runs_faulty_below(a=12, b=100)
    report = build_report(replace(frames, reviews=frames.reviews.query("(item % 2 == 0) == (run == 'a')")))
    assert report.headlines[1].answer.endswith("its lead is clear.")
    assert [row.get("ahead_of") for row in report.tables["runs_of_bad"].records()] == [1, 0, None]


def test_the_first_screen_of_a_planned_study_has_the_margin_that_the_plan_is_for():
    frames = reviewed([True, False] * 300, items=pd.DataFrame({"id": range(600), "stratum": 0}))
    frames = replace(frames, reviews=frames.reviews[:240])
    assert headlines(frames)["faults"].key_figure.estimate == certainty(frames, "bad").estimate


def test_methods_name_only_the_help_that_a_sample_had():
    frames = runs_faulty_below(a=12, b=100)
    frames = replace(frames, reviews=frames.reviews.query("item % 2 == 0"))
    assert "people's answer from the run, cross-fitted" in build_report(frames).methods
    judged = replace(frames, judgements=frames.reviews.assign(rater="j"))
    assert "from the judges' answers and the run," in build_report(judged).methods


def test_a_judge_is_not_scored_on_the_queue_that_it_ordered():
    frames = reviewed([True, False, False, False] * 100)
    said = frames.reviews["bad"] != (frames.reviews["item"] % 9 == 0)
    frames = replace(frames, judgements=frames.reviews.assign(rater="j", bad=said))
    sample, queue = frames.reviews[:150], frames.reviews[said].assign(rater="ben", by_suspicion=True)
    alone, mixed, only = (
        headlines(replace(frames, reviews=pd.concat(parts))) for parts in ([sample], [sample, queue], [queue])
    )
    assert mixed["judges"].answer == alone["judges"].answer and alone["judges"].key_figure.estimate.value > 0.7
    assert only["judges"].answer.startswith("It cannot be told") and only["enough"].answer.startswith("Not yet")


def test_a_few_reviews_do_not_show_that_a_judge_adds_nothing():
    frames = reviewed([True, False] * 50)
    frames = replace(frames, judgements=frames.reviews.assign(rater="j"), reviews=frames.reviews[:12])
    assert "12 reviews are too few to tell what the judges add" in headlines(frames)["enough"].basis


def test_a_harmless_kind_of_mark_is_never_the_commonest_fault():
    question = {"key": "marks", "type": "spans", "text": "Mark", "options": ["Benign", "Wrong"], "harmless": ["Benign"]}
    marks = [[{"start": 0, "end": 1, "kind": kind}] for kind in ["Benign", "Benign", "Benign", "Wrong"] * 10]
    reviews = pd.DataFrame({"item": range(40), "run": "m", "rater": "ana", "marks": marks})
    report = build_report(Frames(predictions=outputs_of(reviews), reviews=reviews, questions=asking(question)))
    answer = report.headlines[0].answer
    assert "something other than “Benign” in 25%" in answer and answer.endswith("kind is “Wrong”, in 25%.")
    assert "The commonest is “Wrong”" in " ".join(report.summary)
