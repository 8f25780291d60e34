"""Figures printed by others, reproduced within their own tolerance."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from evaluation.frames import Frames
from evaluation.options import LEVELS, Options
from evaluation.report import build_report
from evaluation.standalone import measure_agreement
from evaluation.statistics import agreement
from evaluation.statistics.consensus import dawid_skene
from evaluation.statistics.intervals import Z
from evaluation.statistics.ratings import Choices, Ratings
from evaluation.statistics.significance import mcnemar

# The report gives intervals in place of standard errors, and of McNemar's variants only the exact one.
NOT_OFFERED = ("_se", "_se_null", "_ci_low", "_ci_high", "chi2", "_corrected", "mcnemar_p", "_mid")


def rows_of(example):
    if "ratings" in example:
        return example["ratings"]
    scale, table = example["categories"], example["table"]
    if example["table_kind"] == "item_by_category_counts":
        return [(i, r, v) for i, counts in enumerate(table) for r, v in enumerate(np.repeat(scale, counts))]
    pairs = np.repeat(list(product(scale, scale)), np.ravel(table), axis=0)
    return [(i, r, v) for i, pair in enumerate(pairs) for r, v in enumerate(pair)]


def coded(example):
    item, rater, label = zip(*rows_of(example), strict=True)
    (item, items), (rater, raters) = pd.factorize(np.array(item)), pd.factorize(np.array(rater), sort=True)
    value = np.array([example["categories"].index(one) for one in label])
    return Ratings(item, rater, value, list(raters), Choices.shared(list(map(str, example["categories"])), len(items)))


def statistics(example):
    ratings = coded(example)
    a, b = (ratings.answers(ratings.rater == rater) for rater in (0, 1))
    found = {"pairwise_agreement": agreement.raw_agreement(ratings), "scott_pi": agreement.fleiss_kappa(ratings)}
    found |= {f"alpha_{level}": agreement.krippendorff_alpha(ratings, level=level) for level in LEVELS}
    for weights in (None, "linear", "quadratic"):
        ending = f"_{weights}" if weights else ""
        found[f"fleiss_kappa{ending}"] = agreement.fleiss_kappa(ratings, weights=weights)
        found[f"gwet_ac{2 if weights else 1}{ending}"] = agreement.gwet_ac(ratings, weights=weights)
        found[f"brennan_prediger{ending}"] = agreement.brennan_prediger(ratings, weights=weights)
        found[f"cohen_kappa{ending}"] = agreement.cohen_kappa(ratings.choices, a, b, weights=weights)
    for k, name in enumerate(example["categories"]):
        found[f"fleiss_kappa_category_{name}"] = agreement.category_kappa(ratings, k)
    return found


def values(example):
    if example.get("table_kind") == "paired_2x2":
        return {"mcnemar_p_exact": mcnemar(example["table"][0][1], example["table"][1][0])}
    if example["name"].startswith("dawid_skene"):
        fit = dawid_skene(coded(example))
        rates = {f"ds_rater1_true{t + 1}_said{s + 1}": fit.rate(0, t, s) for t, s in product(range(4), repeat=2)}
        return rates | {f"ds_prior_{k + 1}": prior for k, prior in enumerate(fit.priors)}
    return {name: found.value for name, found in statistics(example).items()}


@pytest.fixture(scope="module")
def examples(data_dir):
    return json.loads((data_dir / "published_statistics.json").read_text())


def test_every_published_figure_of_a_statistic_on_offer(examples):
    checked = 0
    for example in examples:
        found, tolerance = values(example), example["tolerance"]
        for name, expected in example["expected"].items():
            if not name.endswith(NOT_OFFERED):
                within = tolerance[name] if isinstance(tolerance, dict) else tolerance
                assert found[name] == pytest.approx(expected, abs=within), (example["name"], name)
                checked += 1
    assert checked == 72


def test_intervals_are_as_wide_as_the_published_standard_errors_imply(examples):
    example = next(one for one in examples if one["name"] == "gwet_abstractors_3x3")
    found = statistics(example)
    for name in ("cohen_kappa", "scott_pi", "gwet_ac1", "brennan_prediger", "alpha_nominal", "cohen_kappa_quadratic"):
        width = found[name].high - found[name].low
        assert width == pytest.approx(2 * Z * example["expected"][f"{name}_se"], rel=0.15), name


def measured(data_dir, name):
    return measure_agreement(pd.read_csv(data_dir / "ratings" / f"{name}.csv", dtype=str))


@pytest.mark.parametrize(
    ("name", "statistic", "expected"),
    [
        ("cebab_aspects_humans", "fleiss_kappa", 0.7419),
        ("xsum_factuality", "krippendorff_alpha", 0.7736),
        ("gpt3_explanations_commonsenseqa", "fleiss_kappa", 0.4013),
    ],
)
def test_crowd_ratings(data_dir, name, statistic, expected):
    assert measured(data_dir, name).coefficients[statistic].value == pytest.approx(expected, abs=5e-5)


def test_bluebirds_error_of_majority_and_dawid_skene(data_dir):
    scores = measured(data_dir, "bluebirds").report.tables["scores"]
    assert 1 - scores.row("Human majority")["accuracy"].value == pytest.approx(0.2407, abs=5e-5)
    # 11.11% is 12 errors, which EM gives at its second step. At convergence it has one fewer.
    assert 1 - scores.row("Dawid–Skene")["accuracy"].value == pytest.approx(0.1111, abs=1 / 108)


def test_the_authors_scores_for_their_own_predictions(data_dir):
    folder = data_dir / "icl-paper"
    rows = pd.read_json(folder / "llama70b_predictions.jsonl", lines=True, dtype=False)
    theirs = json.loads((folder / "llama70b_report.json").read_text())
    items = rows.rename(columns={"gold_value": "gold", "resource_group": "meta.resource_group"})
    frames = Frames(items, predictions=rows.rename(columns={"id": "item"}).assign(run="llama"))
    whole = build_report(frames).tables
    for group, expected in theirs["metrics"].items():
        tables = whole if group == "overall" else build_report(frames, Options(where={"resource_group": group})).tables
        yes, high = tables["classes"].records()[1], tables["confidence"].records()[2]
        found = {
            "accuracy": tables["scores"].row("llama")["accuracy"],
            "f1": whole["breakdown"].row("llama")["all" if group == "overall" else f"in:{group}"],
            "precision": yes["precision"],
            "recall": yes["sensitivity"],
            "high_conf_accuracy": high["accuracy"],
            "high_conf_coverage": high["share"],
        }
        assert {name: one.value for name, one in found.items()} == pytest.approx(
            {name: expected[name] for name in found}
        )
    calibration = whole["calibration"].row("llama")
    assert calibration["brier"].value == pytest.approx(theirs["calibration"]["brier_on_correctness"])
    assert calibration["ece"].value == pytest.approx(theirs["calibration"]["ece_10bin"])
