from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score
from statsmodels.stats.inter_rater import fleiss_kappa

from evaluation.frames import Frames
from evaluation.report import build_report
from tests.evaluation.simulate import KINDS, paper_study

STUDY = paper_study(items=300, labelled=100, runs=1)
FLAGS = STUDY.reviews.groupby("item")["contradicts"].sum()
RUN = STUDY.predictions.set_index("item")
ABOUT_THE_MODEL = (
    "contradictions",
    "agreement_contradictions",
    "scores_by_flag",
    "fault_kinds",
    "machine_rates",
    "machine_scores",
)


@pytest.fixture(scope="module")
def tables():
    return build_report(STUDY).tables


def with_more_reviews(**fields):
    """The study, and two people who flag 30 further rationales."""
    more = pd.DataFrame({"item": np.repeat(RUN.index[-30:], 2), "rater": ["rater-1", "rater-2"] * 30})
    more = more.assign(run="model-1", contradicts=True, kinds=[KINDS[:1]] * 60).assign(**fields)
    return build_report(replace(STUDY, reviews=pd.concat([STUDY.reviews, more])))


def test_the_contradiction_rate_and_agreement_on_it(tables):
    row = tables["contradictions"].row("model-1")
    assert (row["rate"].value, row["majority_flagged"].value) == pytest.approx((FLAGS.mean() / 5, (FLAGS >= 3).mean()))
    kappa = tables["agreement_contradictions"].row("model-1")["fleiss_kappa"]
    assert kappa.value == pytest.approx(fleiss_kappa(np.column_stack([FLAGS, 5 - FLAGS])))


def test_scores_on_flagged_and_never_flagged_items_come_with_class_counts(tables):
    gold = STUDY.items.set_index("id")["gold"]
    for name, items in (
        ("flagged by a majority", FLAGS.index[FLAGS >= 3]),
        ("flagged by nobody", FLAGS.index[FLAGS == 0]),
    ):
        row, ones = tables["scores_by_flag"].row(f"model-1: {name}"), (gold[items] == "1").sum()
        assert row["f1"].value == pytest.approx(f1_score(gold[items], RUN["value"][items], pos_label="1"))
        assert row["classes"] == f"{len(items) - ones} × “0” and {ones} × “1”"


def test_each_kind_has_a_rate_and_agreement(tables):
    rows = tables["fault_kinds"].records()
    assert [row["kind"] for row in rows] == KINDS
    for row in rows:
        assert row["rate"].value == STUDY.reviews["kinds"].map(lambda named, kind=row["kind"]: kind in named).mean()
        assert 0 < row["fleiss_kappa"].low < row["fleiss_kappa"].high < 1


def test_catch_trials_score_reviewers_and_stay_out_of_the_models_figures(tables):
    report = with_more_reviews(catch=True, contradicts=[True, False] * 10 + [True] * 40, kinds=None)
    assert all(report.tables[key] == tables[key] for key in ABOUT_THE_MODEL)
    caught = [(row["trials"], row["hit_rate"].value) for row in report.tables["catch_trials"].records()]
    assert caught == [(30, 1), (30, 2 / 3), *[(0, None)] * 3]
    assert report.counts["reviews"] == 500


def test_suspicion_queues_stay_out_of_the_estimated_rates(tables):
    report = with_more_reviews(by_suspicion=True)
    row = report.tables["contradictions"].row("model-1")
    assert report.tables["machine_rates"] == tables["machine_rates"]
    assert tables["contradictions"].row("model-1")["rate"] == row["rate"]
    assert row["rate_with_suspicious"].value > row["rate"].high
    assert "60 reviews from queues ordered by suspicion" in report.cautions[0]


def test_shown_verdicts_are_stated():
    assert "verdict was shown in 60 of 560 reviews" in with_more_reviews(verdict_shown=True).cautions[0]


def test_machines_are_scored_against_people_and_are_not_among_them(tables):
    judge = pd.DataFrame(
        {"item": FLAGS.index, "run": "model-1", "rater": "LLM judge", "contradicts": FLAGS.values >= 3}
    )
    judged = build_report(replace(STUDY, judgements=judge)).tables
    assert judged["agreement_contradictions"] == tables["agreement_contradictions"]
    checker, llm = judged["machine_scores"].records()
    decided = FLAGS[RUN["verdict"][FLAGS.index] != "unchecked"]
    expected = cohen_kappa_score(decided >= 3, RUN["verdict"][decided.index] == "contradicted")
    assert (checker["cohen_kappa"].value, checker["undecided"]) == pytest.approx((expected, 100 - len(decided)))
    assert (llm["machine"], llm["f1"].value) == ("LLM judge", 1)
    assert judged["machine_alt_test"].records()[1]["result"] == "passes"


def test_the_combined_rate_stands_beside_peoples_own(tables):
    row = tables["machine_rates"].row("model-1")
    by_verdict = (FLAGS / 5).groupby(RUN["verdict"]).mean()
    stratified = (by_verdict * RUN["verdict"].value_counts(normalize=True)).sum()
    assert row["combined_rate"].value == pytest.approx(stratified, abs=0.005)
    assert row["combined_rate"] == tables["answers"].row("contradicts")["assisted"]
    assert row["people_rate"] == tables["contradictions"].row("model-1")["rate"]


def test_the_checker_alone_gives_its_rate_and_no_more():
    tables = build_report(replace(STUDY, reviews=pd.DataFrame())).tables
    found, decided = (
        tables["machine_rates"].row("model-1")["machine_rate"],
        RUN["verdict"][RUN["verdict"] != "unchecked"],
    )
    assert (found.value, found.n) == ((decided == "contradicted").mean(), len(decided))
    assert "combined_rate" not in tables["machine_rates"].row("model-1") and "machine_scores" not in tables


def test_a_checker_that_decided_nothing_has_no_rate():
    predictions = STUDY.predictions.assign(verdict="unchecked")
    row = build_report(Frames(STUDY.items, predictions=predictions)).tables["machine_rates"].row("model-1")
    assert (row["n"], row["machine_rate"].value, row["machine_rate"].reason) == (
        300,
        None,
        "the machine decided no rationale",
    )
    unexplained = build_report(Frames(STUDY.items, predictions=predictions.assign(has_rationale=False)))
    assert "machine_rates" not in unexplained.tables


def test_a_machine_that_fails_or_abstains_cannot_stand_in_for_a_reviewer():
    said = (FLAGS >= 3).astype(float).where(np.arange(100) < 40)
    judge = pd.DataFrame({"item": FLAGS.index, "run": "model-1", "rater": "judge", "contradicts": said.values})
    verdict = said.map({0: "supported", 1: "contradicted"}).reindex(RUN.index).fillna("unchecked")
    report = build_report(
        replace(STUDY, judgements=judge, predictions=STUDY.predictions.assign(verdict=verdict.values))
    )
    assert [(row["failed"], row["result"]) for row in report.tables["machine_alt_test"].records()] == [
        (60, "fails")
    ] * 2
    scores = [(row["n"], row["failed"], row["accuracy"].value) for row in report.tables["machine_scores"].records()]
    assert scores == [(40, 0, 1), (100, 60, 0.4)]
    assert "60 of 100 by judge on model-1" in report.cautions[0]


def test_one_reviewed_rationale_makes_no_headline():
    summary = " ".join(build_report(replace(STUDY, reviews=STUDY.reviews[:5])).summary)
    assert "1 rationale of model-1 drawn at random, too few for a figure" in summary
    assert "say yes for" not in summary and "reviews are worth" not in summary
