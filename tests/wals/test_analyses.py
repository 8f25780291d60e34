"""The analyses on a made-up benchmark whose effects are known."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, pearsonr, spearmanr
from sklearn.metrics import f1_score

from evaluation.model import Figure
from evaluation.render.figures import render_chart
from tests.wals.simulated import analyse, answer, items_frame, shuffled

DOMAINS, LANGUAGES = 7, 90


def _item(feature, language, rng):
    options = [f"f{feature}v{value}" for value in range(2 + feature % 3)]
    meta = {
        "feature": f"{feature}A",
        "feature_name": f"Feature {feature}",
        "domain": f"d{feature // 10}",  # the last domain has two features
        "language": f"l{language}",
        "language_name": f"Language {language}",
        "glottocode": f"lang{language:04}",
        "iso": "nan" if language == 1 else f"x{language}",
        "family": f"family{language % 7}",
        "macroarea": f"area{language % 5}",
        "lat": language - 45,
        "lon": 3 * language - 130,
        "wals_100": language < 60,
        "joshi_class": language % 6,
        "distance_to_english": language * 37 % 90 / 90,
    }
    gold = options[int(rng.random() ** 2 * len(options))]
    return {"id": f"{language}:{feature}", "options": options, "gold": gold, "meta": meta}


@pytest.fixture(scope="module")
def items():
    rng = np.random.default_rng(0)
    cells = [(f, n) for f in range(10 * DOMAINS - 8) for n in range(LANGUAGES) if n < 60 or rng.random() < f / 100]
    return items_frame([_item(feature, language, rng) for feature, language in cells])


@pytest.fixture(scope="module")
def run(items):
    """Better with digital status, and in later domains."""
    return answer(
        items, "planted", 0.15 + 0.1 * items["meta.joshi_class"] + 0.05 * items["meta.domain"].str[1].astype(int)
    )


@pytest.fixture(scope="module")
def visibility(items):
    features = items.drop_duplicates("meta.feature")
    hits = 10 ** (3 + features["meta.domain"].str[1].astype(int) / 2) * (1 + np.arange(len(features)) % 3)
    return pd.DataFrame({"Feature": features["meta.feature"], "Hits": hits.round().astype(str)})


@pytest.fixture(scope="module")
def found(items, run, visibility):
    return analyse(items, run, shuffled(items, run, "shuffled"), thorough=True, tables={"visibility": visibility})[0]


@pytest.fixture(scope="module")
def joined(items, run):
    table = items.rename(columns=lambda name: name.removeprefix("meta.")).assign(value=run["value"])
    mode = table.groupby("feature")["gold"].transform(lambda gold: gold.value_counts().iloc[0] / len(gold))
    return table.assign(right=table["value"] == table["gold"], majority=mode)


def _of(table, **wanted):
    return next(row for row in table.records() if wanted.items() <= row.items())


def test_overall_scores_are_unweighted_means_over_features(found, joined):
    features, overall = joined.groupby("feature"), found["wals_overall"]
    f1 = [f1_score(part["gold"], part["value"], average="macro") for _, part in features]
    assert overall.row("planted")["accuracy"].value == pytest.approx(features["right"].mean().mean())
    assert overall.row("planted")["macro_f1"].value == pytest.approx(np.mean(f1))
    assert overall.row("Majority")["accuracy"].value == pytest.approx(features["majority"].first().mean())
    assert overall.row("Chance")["accuracy"].value == pytest.approx((1 / features["options"].first().map(len)).mean())
    assert found["wals_features"].row("0A")["macro_f1:planted"].value == pytest.approx(f1[0])


def test_a_domain_weights_its_features_by_their_languages(found, joined):
    features = joined[joined["domain"] == "d4"].groupby("feature")
    accuracy, majority, weight = features["right"].mean(), features["majority"].first(), features.size()
    row = found["wals_domains"].row("d4")
    assert row["accuracy:planted"].value == pytest.approx(np.average(accuracy, weights=weight))
    assert row["gain:planted"].value == pytest.approx(np.average((accuracy - majority) / majority, weights=weight))


def test_visibility_is_pearsons_r_on_domains_of_three_features_or_more(found, joined, visibility):
    hits = visibility["Hits"].astype(float).groupby(joined["domain"]).mean()[:-1]
    expected = pearsonr(np.log10(hits), joined.groupby("domain")["right"].mean()[:-1])
    row = found["wals_visibility"].row("planted")
    assert (row["r"].value, row["p"], row["n"]) == pytest.approx((expected.statistic, expected.pvalue, DOMAINS - 1))
    assert (row["r"].low, row["r"].high) == pytest.approx(tuple(expected.confidence_interval()))
    assert "d6" in found["wals_visibility"].note


@pytest.mark.parametrize(("scope", "n"), [("all languages", LANGUAGES), ("the 100-language sample", 60)])
def test_digital_status_is_spearmans_rho_over_languages(found, joined, scope, n):
    languages = joined[joined["wals_100"] | (n == LANGUAGES)].groupby("language")
    expected = spearmanr(languages["joshi_class"].first(), languages["right"].mean())
    row = _of(found["wals_status"], who="planted", languages=scope)
    assert (row["rho"].value, row["p"], row["n"]) == pytest.approx((expected.statistic, expected.pvalue, n))


def test_the_top_and_bottom_ten_come_from_the_sample(found, joined):
    accuracy = joined[joined["wals_100"]].groupby("language_name")["right"].mean()
    rows = found["wals_ranking_1"].records()
    assert [row["top_accuracy"].value for row in rows] == pytest.approx(accuracy.nlargest(10).tolist())
    assert [accuracy[row["bottom"]] for row in rows] == pytest.approx(accuracy.nsmallest(10).tolist())


def test_planted_effects_are_recovered(found):
    assert found["wals_visibility"].row("planted")["r"].low > 0.5
    assert found["wals_status"].row("planted")["rho"].low > 0.7
    assert found["wals_forest"].row("planted")["mcc"].low > 0.4
    first, second, *_ = found["wals_importances"].records()
    assert (first["predictor"], first["permutation"].low > second["permutation"].high) == ("Joshi class", True)
    assert first["impurity"].value > 0.4


def test_none_are_found_in_shuffled_predictions(found):
    estimates = [found["wals_visibility"].row("shuffled")["r"], found["wals_status"].row("shuffled")["rho"]]
    estimates.append(_of(found["wals_importances"], who="shuffled", predictor="Joshi class")["permutation"])
    assert all(estimate.low < 0 < estimate.high for estimate in estimates)
    assert found["wals_forest"].row("shuffled")["mcc"].low < 0


def test_the_adjusted_rho_sees_through_a_languages_choice_of_features(items):
    hard = items["meta.feature"].str[:-1].astype(int) % 2 == 0
    kept = items[hard == (items["meta.joshi_class"] < 3)]
    row = analyse(kept, answer(kept, "run", np.where(hard[kept.index], 0.2, 0.8)))[0]["wals_status"].row("run")
    assert row["rho"].low > 0.5
    assert row["adjusted"].low < 0 < row["adjusted"].high


def test_the_adjusted_r_sees_through_domains_that_are_easy_to_guess(items):
    sizes = items["options"].map(len)
    items = items.assign(
        **{"meta.domain": sizes.astype(str) + items["meta.feature"].str[-2].isin([*"01234"]).astype(str)}
    )
    hits = pd.DataFrame({"domain": items["meta.domain"], "hits": 10 ** (6 - sizes)}).drop_duplicates()
    run = shuffled(items, answer(items, "run", 0.5), "run")
    row = analyse(items, run, tables={"visibility": hits})[0]["wals_visibility"].row("run")
    assert row["r"].low > 0.5
    assert row["adjusted"].low < 0 < row["adjusted"].high


def test_a_users_predictor_joins_by_glottocode_or_iso_and_can_win(items):
    number = items["meta.language"].str[1:].astype(int)
    rows = [
        {
            "Glottocode": f"lang{n:04}" * (n % 2 == 0),
            "ISO 639-3": "nan" if n == 1 else f"x{n}" * (n % 2),
            "name": f"L{n}",
        }
        | {"vitality": ["safe", "stable", "dying"][n // 6 % 3], "tokens": "NA" if n == 5 else str(n * 7 % 11)}
        for n in range(70)
    ]
    run = answer(items, "run", 0.2 + 0.3 * (number // 6 % 3))
    found, sections = analyse(items, run, thorough=True, tables={"predictors": pd.DataFrame(rows)})
    assert "70 of 90 languages, and 60 of the 60 in the sample" in sections["wals_predictors"].text[0]
    used = {row[0]: tuple(row[1:4]) for row in found["wals_predictors"].rows}
    assert used["vitality"] == ("your table", "as a category", 60)
    assert used["tokens"] == ("your table", "as a number", 59)
    assert used["Wikipedia size"] == ("open data", "no: it does not vary", 0)
    assert "name" not in used
    assert found["wals_importances"].rows[0][1] == "vitality"


def test_failures_are_wrong_and_unanswered_items_are_left_out(items):
    run = answer(items, "run", 1)[items["meta.feature"].isin(["0A", "1A"])]
    run = run.assign(status=np.where(items["meta.feature"][run.index] == "0A", "timeout", "ok"))
    found, sections = analyse(items, run, thorough=True)
    row = found["wals_overall"].row("run")
    assert (row["features"], row["accuracy"].value, row["macro_f1"].value) == (2, 0.5, 0.5)
    assert found["wals_domains"].row("d3")["accuracy:run"].value is None
    assert "there are none yet" in sections["wals_predictors"].text[0]


def test_one_item_per_feature_gives_the_interval_of_a_plain_proportion(items, run):
    few = items.drop_duplicates("meta.feature")
    row = analyse(few, run.loc[few.index])[0]["wals_overall"].row("planted")
    plain = binomtest(int((run["value"][few.index] == few["gold"]).sum()), len(few)).proportion_ci(method="wilson")
    assert (row["accuracy"].low, row["accuracy"].high) == pytest.approx(tuple(plain))
    assert row["macro_f1"].value is None


def test_a_feature_with_one_value_answered_rightly_counts_in_macro_f1(items):
    uniform = items.assign(gold=items["options"].str[0].where(items["meta.domain"] == "d0", items["gold"]))
    assert analyse(uniform, answer(uniform, "run", 1))[0]["wals_overall"].row("run")["macro_f1"].value == pytest.approx(
        1
    )


def test_too_few_languages_give_no_forest(items, run):
    few = items[items["meta.lat"] < -25]
    found = analyse(few, run.loc[few.index], thorough=True)[0]
    assert found["wals_forest"].row("planted")["mcc"].reason == "an accuracy group has fewer than 10 languages"


def test_people_are_analysed_like_a_run(items, run):
    labels = pd.DataFrame({"item": run["item"], "rater": "ana", "label": run["value"]})
    overall = analyse(items, run, labels=labels)[0]["wals_overall"]
    assert overall.row("Human majority")["accuracy"] == overall.row("planted")["accuracy"]


def test_the_quick_report_leaves_out_the_forest_and_says_so(items, run):
    found, sections = analyse(items, run)
    assert found.keys().isdisjoint({"wals_forest", "wals_languages"})
    assert "random forest" in sections["wals_predictors"].text[1]


def test_the_least_meta_and_the_least_data_are_enough(items, run):
    bare = items[["id", "options", "gold", "meta.feature", "meta.domain", "meta.language"]]
    assert analyse(bare, run, thorough=True)[0]["wals_forest"].row("planted")["mcc"].reason == "no predictor varies"
    assert analyse(items[:1], run[:1], thorough=True)[0]["wals_overall"].row("planted")["n"] == 1
    assert list(analyse(items)[1]) == ["wals_features", "wals_domains"]
    assert analyse(items.assign(gold=None), run) == ({}, {})


def test_every_figure_draws_after_being_stored(found):
    charts = {type(block.chart): block.chart for block in found.values() if isinstance(block, Figure)}
    assert len(charts) == 4
    for chart in charts.values():
        assert b"<svg" in render_chart(pickle.loads(pickle.dumps(chart)), "svg")


def test_an_unfinished_run_is_not_called_the_most_accurate(items, run):
    _, sections = analyse(items, pd.concat([run, answer(items, "early", 1)[:20]]))
    assert "; planted has " in sections["wals_features"].findings[0]


def test_a_maps_caption_names_only_the_dots_that_it_has(items, run):
    dense = items[items["meta.wals_100"]]
    blocks = analyse(dense, run.loc[dense.index])[1]["wals_languages"].blocks
    assert [one.note for one in blocks if one.key == "wals_map_1"] == ["Dots: 60 languages with 10 or more answers."]


@pytest.mark.parametrize("failures", [59, 30, 0])
def test_failures_lower_the_macro_f1_of_a_feature_with_one_value(items, failures):
    same = items[items["meta.feature"] == "0A"][:60].assign(gold="f0v0")
    run = answer(same, "m", 1).assign(status=np.where(np.arange(60) < failures, "timeout", "ok"))
    expected = f1_score(np.ones(60), run["status"] == "ok", zero_division=0)
    assert analyse(same, run)[0]["wals_overall"].row("m")["macro_f1"].value == pytest.approx(expected)


@pytest.mark.parametrize("field", ["feature", "domain", "language", "family", "wals_100", "lat"])
@pytest.mark.parametrize("value", [["a", "b"], {"a": 1}])
def test_meta_may_hold_lists_and_mappings(items, run, field, value):
    nested = items[:200].assign(**{f"meta.{field}": [value] * 200})
    assert analyse(nested, run[:200])[0]["wals_overall"].row("planted")["n"] == 200


def test_runs_that_are_equally_accurate_share_first_place(items, run):
    _, sections = analyse(items, run, run.assign(run="twin"))
    assert "; planted, tied for the best of 2, has " in sections["wals_features"].findings[0]
