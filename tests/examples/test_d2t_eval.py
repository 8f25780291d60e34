"""The d2t-eval recipe's report, against calculations from the raw files."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import cohen_kappa_score, f1_score

from annotation.models import Study
from annotation.services.reports.frames import study_frames
from evaluation.report import build_report
from tests.evaluation import studies
from tests.evaluation.study_frames import row_of
from tests.examples.recipes import Figures, followed

pytestmark = pytest.mark.django_db

CONTRADICTORY = {"question": "errors", "option": "Contradictory"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("d2t")


@pytest.fixture(scope="module")
def report(data_dir, folder, django_db_setup, django_db_blocker):
    with followed("d2t-eval", data_dir / "studies/d2t-eval", folder, django_db_blocker) as made:
        yield made


@pytest.fixture(scope="module")
def reviews(data_dir):
    return studies.d2t_reviews(data_dir)


def test_the_first_reviews_give_the_rates_in_the_readme(report, folder, reviews):
    rows = Figures(folder / "converted/d2t-eval/first-reviews.json").rows("answers", **CONTRADICTORY)
    found, first = {row["run"]: row["people"].value for row in rows}, reviews.query("rater == 'first'")
    expected = {None: first["contradicts"].mean(), **first.groupby("run")["contradicts"].mean()}
    assert found == pytest.approx(expected)
    percent = {run: round(100 * rate, 1) for run, rate in found.items()}
    assert percent == {None: 50.2, "gpt4o": 25.3, "llama3-3": 35.0, "gemma2": 55.0, "phi3-5": 85.3}
    assert all(row["assisted"] == row["people"] for row in rows)


def test_a_rate_is_the_mean_over_rationales_of_the_mean_over_their_reviewers(report, reviews):
    means = reviews.query("human").groupby(["run", "dataset", "item"])["contradicts"].mean()
    assert report.row("answers", run="gemma2", **CONTRADICTORY)["people"].value == pytest.approx(means["gemma2"].mean())
    sliced = report.row("answers_by_slice", run=None, value="football", **CONTRADICTORY)
    assert (sliced["people"].value, sliced["n"]) == pytest.approx((means[:, "d2t-football"].mean(), 400))
    gap = report.row("answer_differences", first="gemma2", second="llama3-3", **CONTRADICTORY)
    assert gap["people"].value == pytest.approx(means["gemma2"].mean() - means["llama3-3"].mean())
    assert gap["p"] == pytest.approx(ttest_rel(means["gemma2"], means["llama3-3"]).pvalue)


def characters(reviews, kinds):
    """Per rationale, the characters that each of its reviews marks, with or without their kinds."""
    marked = [
        {(at, kind if kinds else None) for start, end, kind in spans for at in range(start, end)}
        for spans in reviews["spans"]
    ]
    return pd.Series(marked, reviews["rationale"]).groupby(level=0).agg(list)


def f1_of(pairs_by_rationale):
    sums = [np.mean([(len(a & b), len(a) + len(b)) for a, b in pairs], 0) for pairs in pairs_by_rationale if pairs]
    shared, marked = np.sum(sums, 0)
    return 2 * shared / marked


@pytest.mark.parametrize(("kinds", "key"), [(True, "span_f1"), (False, "span_f1_without_kinds")])
def test_span_f1_among_people_and_for_each_judge(report, reviews, kinds, key):
    people = characters(reviews.query("human"), kinds)
    among = f1_of(list(combinations(some, 2)) for some in people)
    assert report.row("agreement_of_errors", run=None)[key].value == pytest.approx(among)
    for name, own in reviews.query("not human").groupby("rater"):
        judge = characters(own, kinds)
        pairs = [[(one, judge[at][0]) for one in some] for at, some in people.items()]
        # The converter moves 16 of the judges' marks by a character, to where their words stand.
        with_person = pytest.approx(f1_of(pairs), abs=1e-4)
        assert report.row("machine_scores_of_errors", run=None, machine=name, option=None)[key].value == with_person
        if kinds:
            row, reviewed_twice = report.row("judges", machine=name), f1_of(some for some in pairs if len(some) > 1)
            assert row["with_person"].value == with_person
            assert row["with_person_shared"].value == pytest.approx(reviewed_twice, abs=1e-4)
            assert row["among_people"].value == pytest.approx(among)


def test_each_judges_bias_and_kappa_on_one_kind(report, reviews):
    people = reviews.query("human").groupby("rationale")["contradicts"].mean()
    judges = reviews.query("not human").pivot(index="rationale", columns="rater", values="contradicts")
    assert judges.shape == (1200, 6)
    for name, said in judges.items():
        about, untied = {"run": None, "machine": name, "option": "Contradictory"}, people != 0.5
        rates, scores = (report.row(f"machine_{table}_of_errors", **about) for table in ("rates", "scores"))
        expected = [said.mean(), (said - people).mean()]
        assert [rates["machine_rate"].value, rates["bias"].value] == pytest.approx(expected)
        expected = [*(score(people[untied], said[untied]) for score in (cohen_kappa_score, f1_score)), untied.sum()]
        assert [scores["cohen_kappa"].value, scores["f1"].value, scores["n"]] == pytest.approx(expected)


def test_the_judges_make_a_sample_worth_more_and_random_ones_do_not(report):
    frames = study_frames(Study.objects.get(name="d2t-eval"))
    first = frames.reviews.query("rater == 'first'").sort_values(["item", "run"])
    sample = replace(frames, reviews=first.sample(240, random_state=0))
    assisted = build_report(sample)
    row = row_of(assisted.tables["answers"], run=None, **CONTRADICTORY)
    assert row["assisted"].low < 0.502 < row["assisted"].high
    assert row["assisted"].high - row["assisted"].low < 0.8 * (row["people"].high - row["people"].low)
    gain = assisted.tables["assisted_gain"].row("errors")
    assert 240 < gain["worth_without_judges"] < gain["worth"] < 480
    assert f"these 240 reviews are worth {gain['worth']} with the help of the judges" in " ".join(assisted.summary)
    shuffled = frames.judgements.assign(errors=frames.judgements["errors"].sample(frac=1, random_state=0).to_numpy())
    assert "the judges added nothing" in " ".join(build_report(replace(sample, judgements=shuffled)).summary)
