"""The report on four published studies, against calculations that share no code with it."""

from dataclasses import replace
from itertools import combinations, permutations

import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import ttest_rel
from sklearn.metrics import cohen_kappa_score, f1_score, roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from evaluation.report import build_report
from tests.evaluation import studies, study_frames
from tests.evaluation.study_frames import row_of, rows_of


@pytest.fixture(scope="module")
def d2t(data_dir):
    return build_report(study_frames.d2t(data_dir)).tables


def test_d2t_eval_has_its_published_rates_of_contradiction(data_dir):
    frames = study_frames.d2t(data_dir)
    first = replace(frames, reviews=frames.reviews.query("rater == 'first'"), judgements=pd.DataFrame())
    rows = rows_of(build_report(first).tables["answers"], question="errors", option="Contradictory")
    found = {row["run"]: round(100 * row["people"].value, 1) for row in rows}
    assert found == {None: 50.2, "gpt4o": 25.3, "llama3-3": 35.0, "gemma2": 55.0, "phi3-5": 85.3}
    assert all(row["assisted"] == row["people"] for row in rows)


def test_a_rate_is_the_mean_over_rationales_of_the_mean_over_their_reviewers(d2t, data_dir):
    people = studies.d2t_reviews(data_dir).query("human")
    means = people.groupby(["run", "dataset", "item"])["contradicts"].mean()
    about = {"question": "errors", "option": "Contradictory"}
    assert row_of(d2t["answers"], run="gemma2", **about)["people"].value == pytest.approx(means["gemma2"].mean())
    sliced = row_of(d2t["answers_by_slice"], run=None, value="d2t-football", **about)
    assert (sliced["people"].value, sliced["n"]) == pytest.approx((means[:, "d2t-football"].mean(), 400))
    gap = row_of(d2t["answer_differences"], first="gemma2", second="llama3-3", **about)
    assert gap["people"].value == pytest.approx(means["gemma2"].mean() - means["llama3-3"].mean())
    assert gap["p"] == pytest.approx(ttest_rel(means["gemma2"], means["llama3-3"]).pvalue)


def characters(reviews, kinds=True):
    """Per rationale, what each of its reviews marks."""
    marked = [{(at, kind * kinds) for a, b, kind in spans for at in range(a, b)} for spans in reviews["spans"]]
    return pd.Series(marked, reviews["rationale"]).groupby(level=0).agg(list)


def f1_of(pairs_by_rationale):
    sums = [np.mean([(len(a & b), len(a) + len(b)) for a, b in pairs], 0) for pairs in pairs_by_rationale if pairs]
    shared, marked = np.sum(sums, 0)
    return 2 * shared / marked


def test_span_f1_among_people_and_for_a_judge(d2t, data_dir):
    reviews = studies.d2t_reviews(data_dir)
    for kinds, key in ((True, "span_f1"), (False, "span_f1_without_kinds")):
        people, judge = (characters(reviews.query(who), kinds) for who in ("human", "rater == 'o3-mini'"))
        among = f1_of(list(combinations(some, 2)) for some in people)
        assert d2t["agreement_of_errors"].row(None)[key].value == pytest.approx(among)
        against = f1_of([(one, judge[at][0]) for one in some] for at, some in people.items())
        scores = row_of(d2t["machine_scores_of_errors"], run=None, machine="o3-mini", option=None)
        assert scores[key].value == pytest.approx(against)
        if kinds:
            twice = f1_of([(one, judge[at][0]) for one in some] for at, some in people.items() if len(some) > 1)
            row = row_of(d2t["judges"], machine="o3-mini")
            found = [row[key].value for key in ("with_person", "with_person_shared", "among_people")]
            assert found == pytest.approx([against, twice, among])


def test_each_judges_bias_and_kappa_on_one_kind(d2t, data_dir):
    reviews = studies.d2t_reviews(data_dir)
    people = reviews.query("human").groupby("rationale")["contradicts"].mean()
    for name, own in reviews.query("not human").groupby("rater"):
        said, about = own.set_index("rationale")["contradicts"].sort_index(), {"run": None, "machine": name}
        rates = row_of(d2t["machine_rates_of_errors"], option="Contradictory", **about)
        assert (rates["machine_rate"].value, rates["bias"].value) == pytest.approx(
            (said.mean(), (said - people).mean())
        )
        scores, untied = row_of(d2t["machine_scores_of_errors"], option="Contradictory", **about), people != 0.5
        expected = [score(people[untied], said[untied]) for score in (cohen_kappa_score, f1_score)]
        assert [scores["cohen_kappa"].value, scores["f1"].value, scores["n"]] == pytest.approx(
            [*expected, untied.sum()]
        )


def test_judges_make_a_sample_of_d2t_eval_worth_more_and_random_ones_do_not(data_dir):
    frames = study_frames.d2t(data_dir)
    sample = replace(frames, reviews=frames.reviews.query("rater == 'first'").sample(240, random_state=0))
    report = build_report(sample)
    row = row_of(report.tables["answers"], run=None, option="Contradictory")
    assert row["assisted"].low < 0.502 < row["assisted"].high
    assert row["assisted"].high - row["assisted"].low < 0.8 * (row["people"].high - row["people"].low)
    gain = report.tables["assisted_gain"].row("errors")
    assert 240 < gain["worth_without_judges"] < gain["worth"] < 480
    assert f"these 240 reviews are worth {gain['worth']} with the help of the judges" in " ".join(report.summary)
    shuffled = frames.judgements.assign(errors=frames.judgements["errors"].sample(frac=1, random_state=0).to_numpy())
    assert "the judges added nothing" in " ".join(build_report(replace(sample, judgements=shuffled)).summary)


def test_roscoe_has_its_means_and_its_rates_per_step(data_dir):
    tables = build_report(study_frames.roscoe(data_dir)).tables
    whole, steps = studies.roscoe(data_dir, "gsm8k-overall"), study_frames.roscoe_steps(data_dir)
    quality = row_of(tables["answers"], question="overall_quality", run="gpt-3")
    assert (quality["option"], quality["people"].value) == (None, pytest.approx(whole["Overall Quality"].mean()))
    points = {int(row["kind"]): row["named"] for row in tables["options_of_coherency"].records()}
    assert points == whole["Coherency"].value_counts().to_dict()
    wrong = steps["Factuality"] == "yes"
    by_chain, row = wrong.groupby(steps["item"]), tables["steps"].row("factuality")
    assert tables["answers"].row("factuality")["people"].value == pytest.approx(by_chain.mean().mean())
    assert (row["people"].value, row["any_step"].value) == pytest.approx((wrong.mean(), by_chain.any().mean()))
    third = row_of(tables["steps_by_position"], question="factuality", step="3")["people"]
    assert (third.value, third.n) == pytest.approx(
        (wrong[steps["position"] == 3].mean(), (steps["position"] == 3).sum())
    )
    first = steps[(steps == "yes").any(axis=1)].groupby("item")["position"].min()
    expected = {str(at): n / 200 for at, n in first.value_counts().items()} | {"none": 1 - len(first) / 200}
    assert {row["step"]: row["people"].value for row in tables["first_faulty_step"].records()} == pytest.approx(
        expected
    )


def test_faithbench_is_ranked_with_paired_tests_and_its_detectors_are_scored(data_dir):
    tables, table = build_report(study_frames.faithbench(data_dir)).tables, studies.faithbench(data_dir)
    wide = table.pivot(index="item", columns="run", values="unwanted")
    ranks = {row["run"]: row["rank"] for row in tables["runs_of_unwanted"].records() if row["run"]}
    assert ranks == wide.mean().rank(method="min").to_dict()
    rows = tables["answer_differences"].records()
    p = [mcnemar(pd.crosstab(wide[row["first"]], wide[row["second"]]), exact=True).pvalue for row in rows]
    assert [row["p_holm"] for row in rows] == pytest.approx(multipletests(p, method="holm")[1]) and len(rows) == 45
    ahead = [row["first"] for row in rows if row["p_holm"] < 0.05]
    assert all(row["ahead_of"] == ahead.count(row["run"]) for row in tables["runs_of_unwanted"].records()[:-1])
    for name in ("hhemv1", "hhem-2.1"):
        row, score = row_of(tables["machine_scores_of_unwanted"], run=None, machine=name), 1 - table[name]
        expected = roc_auc_score(table["unwanted"], score), cohen_kappa_score(table["unwanted"], score >= 0.5)
        assert (row["auroc"].value, row["cohen_kappa"].value) == pytest.approx(expected)
    assert row_of(tables["machine_scores_of_unwanted"], run=None, machine="gpt_4o")["auroc"] is None


def test_mt_bench_has_its_win_rates_strengths_and_agreement(data_dir):
    tables, rows = build_report(study_frames.mt_bench(data_dir)).tables, studies.mt_bench(data_dir)
    people = rows[rows["human"]]
    pairs = people.groupby(["pair", "first", "second"], as_index=False)["outcome"].mean()
    won = pd.concat([pairs.set_index("first")["outcome"], 1 - pairs.set_index("second")["outcome"]])
    found = {row["run"]: row["people"].value for row in tables["answers"].records()}
    assert found == pytest.approx(won.groupby(level=0).mean().to_dict())
    sides = pd.get_dummies(people["first"], dtype=float).sub(
        pd.get_dummies(people["second"], dtype=float), fill_value=0
    )
    fit = (
        sm.GLM(people["outcome"], sides.iloc[:, 1:], sm.families.Binomial())
        .fit()
        .params.reindex(sides.columns, fill_value=0)
    )
    assert {row["run"]: row["strength"].value for row in tables["wins_of_better"].records()} == pytest.approx(
        (fit - fit.mean()).to_dict()
    )
    decided = people["outcome"][people["outcome"] != 0.5]
    assert tables["side_bias"].row("better")["left"].value == pytest.approx(decided.mean())
    agreement, by_pair = tables["agreement_of_better"].row(None), people.groupby("pair")["outcome"]
    raw = by_pair.agg(lambda said: np.mean([a == b for a, b in permutations(said, 2)])).mean()
    matrix = people.pivot(index="rater", columns="pair", values="outcome")
    alpha = krippendorff.alpha(matrix, level_of_measurement="nominal")
    assert (agreement["raw_agreement"].value, agreement["krippendorff_alpha"].value) == pytest.approx((raw, alpha))
    for name, own in rows[~rows["human"]].groupby("rater"):
        kappa = cohen_kappa_score(people["outcome"] * 2, people["pair"].map(own.set_index("pair")["outcome"]) * 2)
        assert row_of(tables["judges"], machine=name)["with_person"].value == pytest.approx(kappa)
