"""What the report concludes in words, where a right figure could still mislead."""

import tracemalloc
from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from annolect.errors import UserError
from evaluation.charts import LINE, labels
from evaluation.frames import Frames
from evaluation.options import Options
from evaluation.render.figures import render_chart
from evaluation.render.text import render_text
from evaluation.report import build_report
from evaluation.statistics.estimate import Estimate
from tests.evaluation.simulate import noisy, paper_study

STUDY = paper_study(items=600, labelled=180, runs=1)


def summary(report):
    return " ".join(report.summary)


def table_of(columns, **answers):
    """A long table from an array of answers per name."""
    rows = [(item, name, str(value)) for name, values in answers.items() for item, value in enumerate(values)]
    return pd.DataFrame(rows, columns=["item", *columns])


def study_of(people, runs, **items):
    size = len(next(iter(runs.values())))
    frame = pd.DataFrame({"id": range(size), **items})
    return Frames(frame, table_of(["rater", "label"], **people), table_of(["run", "value"], **runs))


def test_a_checker_that_never_flags_cannot_stand_in_for_a_reviewer():
    rng, reviews = np.random.default_rng(0), STUDY.reviews
    faulty = np.repeat(np.arange(180) % 6 == 0, 5).astype(int)
    never = replace(
        STUDY,
        reviews=reviews.assign(contradicts=noisy(rng, faulty, 0.88).astype(bool)),
        predictions=STUDY.predictions.assign(verdict="supported"),
    )
    row = build_report(never, Options(epsilon=0.2)).tables["machine_alt_test"].records()[0]
    assert row["winning_rate"] >= 0.5
    assert (row["result"], row["gain"].value) == ("no better than the commonest answer", 0)


def test_the_summary_tells_the_four_outcomes_of_the_alt_test_apart():
    rng = np.random.default_rng(1)
    truth = (np.arange(400) % 8 == 0).astype(int)
    people = {name: noisy(rng, truth, 0.9) for name in "abcde"}
    runs = {"good": truth, "coin": rng.integers(2, size=400), "lazy": 0 * truth, "early": truth[:32]}
    report = build_report(study_of(people, runs))
    assert {row["run"]: row["result"] for row in report.tables["alt_test"].records()} == {
        "good": "passes",
        "coin": "fails",
        "lazy": "no better than the commonest answer",
        "early": "too few items",
    }
    assert "good can stand in for a person; coin cannot" in summary(report)
    assert "does as well as lazy; there are too few labels to tell whether early can" in summary(report)


def test_a_machine_as_good_as_people_never_fails_for_want_of_items(data_dir):
    """One of each item's four CEBaB crowd workers plays the machine."""
    ratings = pd.read_csv(data_dir / "ratings" / "cebab_aspects_humans.csv", dtype=str)
    machine = ratings.groupby("item").sample(1, random_state=0)
    run = pd.DataFrame({"item": machine["item"], "run": "m", "value": machine["label"]})

    def row(items):
        people = ratings.drop(machine.index)
        frames = Frames(labels=people[people["item"].isin(items)], predictions=run[run["item"].isin(items)])
        return build_report(frames, Options(epsilon=0.1)).tables["alt_test"].row("m")

    assert row(run["item"])["result"] == "passes"
    small = [row(run["item"].sample(150, random_state=seed)) for seed in range(5)]
    assert any(one["winning_rate"] < 0.5 for one in small)
    assert {one["result"] for one in small} <= {"passes", "too few items"}


@pytest.fixture(scope="module")
def scale():
    """Three people rate from 1 to 5, mostly 5. One run always says 5, and one follows them a point lower."""
    rng = np.random.default_rng(2)
    quality = rng.choice([2, 3, 4, 5], 200, p=[0.1, 0.15, 0.15, 0.6])
    people = {name: np.clip(quality + rng.choice([-1, 0, 1], 200, p=[0.2, 0.6, 0.2]), 1, 5) for name in "abc"}
    runs = {"always5": np.full(200, 5), "lower": quality - 1, "rough": np.where(rng.random(200) < 0.7, 5, quality)}
    return people, runs, study_of(people, runs, **{"meta.half": [*"xy"] * 100})


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_on_a_scale_runs_are_ranked_by_correlation_with_the_mean_rating(scale, level):
    people, runs, frames = scale
    report, mean = build_report(frames, Options(level=level)), np.mean([*people.values()], 0)
    table = report.tables["scores_against_people"]
    assert table.row("always5")["accuracy"].value > table.row("lower")["accuracy"].value
    assert "for the run lower, the best of 3" in summary(report) and "mean rating, Spearman's rho" in summary(report)
    assert table.row("lower")["spearman"].value == pytest.approx(spearmanr(mean, runs["lower"]).statistic)
    assert table.row("lower")["rmse"].value == pytest.approx(np.sqrt(np.mean((mean - runs["lower"]) ** 2)))
    assert table.row("always5")["spearman"] == Estimate.undefined("one side is constant", 200)
    gap = report.tables["run_pairs"].row("lower")["spearman"]
    assert gap.value == pytest.approx(table.row("lower")["spearman"].value - table.row("rough")["spearman"].value)
    assert gap.low > 0


def test_numbers_that_are_scored_as_categories_are_pointed_out(scale):
    assert "only an exact match counts" in summary(build_report(scale[2]))
    assert "only an exact match" not in summary(build_report(STUDY))
    with pytest.raises(UserError, match="labels on a scale"):
        build_report(scale[2], Options(metric="spearman"))


def test_a_breakdown_follows_the_level(scale):
    people, runs, frames = scale
    tables, said = build_report(frames, Options(level="interval", by=("half",))).tables, np.array([*people.values()])
    expected = spearmanr(said.mean(0)[::2], runs["lower"][::2]).statistic
    assert tables["breakdown"].row("lower")["in:x"].value == pytest.approx(expected)
    alpha = krippendorff.alpha(said[:, ::2], level_of_measurement="interval")
    assert tables["breakdown_agreement"].records()[0]["krippendorff_alpha"].value == pytest.approx(alpha)


def test_on_a_scale_people_are_scored_against_gold_by_correlation_too(scale):
    people, runs, _ = scale
    gold = runs["lower"] + 1
    tables = build_report(study_of(people, runs, gold=gold.astype(str)), Options(level="ordinal")).tables
    each = [spearmanr(gold, said).statistic for said in people.values()]
    assert [row["spearman"].value for row in tables["scores_people"].records()] == pytest.approx(each)
    assert tables["scores"].row("Mean person")["spearman"].value == pytest.approx(np.mean(each))


def test_a_run_is_not_ranked_on_the_few_points_of_a_scale_that_it_gave(scale):
    predictions = scale[2].predictions
    failing = predictions.assign(
        status=np.where((predictions["run"] == "lower") & (predictions["item"] > 19), "x", "ok")
    )
    text = summary(build_report(replace(scale[2], predictions=failing), Options(level="ordinal")))
    assert "for the run rough" in text and "not ranked: lower (20 of 200 items)" in text


def test_a_run_that_answered_nothing_gets_no_score():
    broken = STUDY.predictions.assign(run="broken", status="error", verdict=None)
    report = build_report(replace(STUDY, predictions=pd.concat([STUDY.predictions.assign(status="ok"), broken])))
    assert report.cautions == ["Not scored, for giving no usable answer: broken (600 failures)."]
    assert report.tables == build_report(STUDY).tables
    assert "0.000" not in render_text(build_report(Frames(STUDY.items[["id", "gold"]], predictions=broken)))


def test_a_judge_whose_every_call_failed_gets_no_score():
    calls = STUDY.predictions[["item", "run"]].assign(rater="judge", contradicts=None)
    report = build_report(replace(STUDY, judgements=calls))
    assert [row["machine"] for row in report.tables["machine_scores"].records()] == ["Checker"]
    assert report.cautions == ["Not scored, as every call failed: 600 of 600 by judge on model-1."]


@pytest.mark.parametrize("verdicts", [["supported"], ["unchecked"], ["supported", "contradicted"]])
def test_a_machine_that_adds_nothing_gets_no_credit(verdicts):
    useless = replace(STUDY, predictions=STUDY.predictions.assign(verdict=np.resize(verdicts, 600)))
    text = summary(build_report(useless))
    assert "reviews are worth" not in text and "the judges added nothing to the 900 reviews" in text
    assert "these 900 reviews are worth" in summary(build_report(STUDY))


def test_a_slice_is_not_called_the_study():
    report = build_report(STUDY, Options(where={"resource_group": "low"}))
    size = "The slice resource_group = low has 200 of the study's 600 items, with 300 labels"
    assert report.summary[0].startswith(size) and report.paragraphs[0].text.startswith(size)
    assert "all 200 rationales in this slice" in summary(report)


def test_a_figure_tells_two_sizes_of_one_model_apart():
    names = [f"meta-llama/Meta-Llama-3.1-{size}-Instruct-Turbo" for size in ("8B", "70B")]
    runs = pd.concat([STUDY.predictions.assign(run=name) for name in names])
    figures = build_report(Frames(STUDY.items, predictions=runs)).figures
    del figures["headline_enough"]  # it names no run
    for figure in figures.values():
        drawn = render_chart(figure.chart, "svg").decode()
        assert "8B" in drawn and "70B" in drawn and "…" not in drawn


@given(st.lists(st.tuples(st.integers(0, 90), st.text("ab-/7", max_size=5), st.integers(0, 90)), max_size=6))
def test_different_names_get_different_labels_that_fit(parts):
    names = list(dict.fromkeys("x" * before + middle + "y" * after for before, middle, after in parts))
    found = labels(names)
    assert len(set(found)) == len(names)
    assert all(len(line) <= LINE for label in found for line in label.split("\n"))


def test_memory_does_not_grow_with_the_number_of_raters():
    def peak(raters):
        frames = paper_study(items=3000, raters=raters, per_item=3, runs=1)
        tracemalloc.start()
        report = build_report(frames)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert f"The 200 of {report.counts['raters']:,} people" in report.tables["scores_people"].note
        return used

    assert peak(6000) < peak(300) + 5_000_000
