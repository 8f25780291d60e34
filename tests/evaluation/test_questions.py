"""The report on a study's own questions."""

import io
import json
import re
from dataclasses import replace

import krippendorff
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kendalltau, spearmanr
from sklearn.metrics import f1_score

from annolect.errors import UserError
from annolect.questions.toml import preset
from evaluation.frames import Frames
from evaluation.options import Options
from evaluation.render.files import FORMATS
from evaluation.render.text import render_text
from evaluation.report import build_report
from evaluation.report.answers.certainty import certainty
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.sampling.planning import Assumptions
from tests.evaluation.simulate import paper_study
from tests.evaluation.study_frames import FIVE, asking, outputs_of, row_of, rows_of, simulated

STUDY = simulated(items=90, reviewed=0.5, judges=2)


@pytest.fixture(scope="module")
def report():
    return build_report(STUDY)


def summary(report):
    return " ".join(report.summary)


def reviewed(*questions, label=(), **columns):
    reviews = pd.DataFrame({"run": "m", "rater": "ana", **columns})
    return Frames(predictions=outputs_of(reviews), reviews=reviews, questions=asking(*questions, label=label))


def test_the_answers_table_has_a_row_per_question_run_and_option(report):
    [section] = (one for one in json.loads(FORMATS["json"].render(report))["sections"] if "answers" in one["tables"])
    rows = section["tables"]["answers"]["rows"]
    options = {"wrong": ["yes"], "clarity": [None], "flawed": ["yes"]}
    assert [(row["question"], row["run"], row["option"]) for row in rows] == [
        (question.key, run, option)
        for question in STUDY.questions.review
        for run in (None, "run-0", "run-1", "run-2")
        for option in options.get(question.key, question.options)
    ]
    assert all(
        row[key]["low"] <= row[key]["value"] <= row[key]["high"] for row in rows for key in ("people", "assisted")
    )


def test_a_rating_is_worded_by_its_own_question(report):
    assert "Asked “Is anything wrong?”, reviewers say yes for" in summary(report)
    assert "Asked “How clear is it?”, reviewers give the rationales a mean of" in summary(report)
    assert not re.search("contradict(?!ory)|gold|labelled", render_text(report, folded=True), re.IGNORECASE)


def test_the_main_sections_each_have_a_finding_and_a_figure(report):
    drawn = [report.section_of(key) for key in report.figures]
    assert {one.key for one in drawn if one and one.finding} == {
        "rationales",
        "steps",
        "reviewers",
        "machines",
        "assisted",
    }


def test_results_do_not_depend_on_the_order_of_rows(report):
    tables = {
        name: getattr(STUDY, name).sample(frac=1, random_state=0)
        for name in ("items", "predictions", "reviews", "judgements")
    }
    assert render_text(build_report(replace(STUDY, **tables)), folded=True) == render_text(report, folded=True)


def test_cells_may_be_text_as_a_csv_file_has_them(report):
    def as_text(frame):
        cells = frame.map(lambda cell: json.dumps(cell) if isinstance(cell, list | bool) else cell)
        return pd.read_csv(io.StringIO(cells.to_csv(index=False)), dtype=str, keep_default_na=False)

    found = build_report(replace(STUDY, reviews=as_text(STUDY.reviews), judgements=as_text(STUDY.judgements)))
    assert found.tables == report.tables


def test_a_scale_has_ordinal_agreement_and_judges_are_ranked_against_the_mean(report):
    wide = STUDY.reviews.pivot(index="rater", columns=["item", "run"], values="clarity")
    alpha = krippendorff.alpha(wide, level_of_measurement="ordinal")
    assert report.tables["review_agreement"].row("clarity")["value"].value == pytest.approx(alpha)
    said = STUDY.judgements.query("rater == 'judge-0'").set_index(["item", "run"])["clarity"]
    row, mean = row_of(report.tables["machine_scores_of_clarity"], run=None, machine="judge-0"), wide.mean()
    expected = [statistic(mean, said[mean.index]).statistic for statistic in (spearmanr, kendalltau)]
    assert [row["spearman"].value, row["kendall"].value] == pytest.approx(expected)
    two = np.array([column.dropna() for _, column in wide.items()])
    standing = row_of(report.tables["judges"], question="clarity", machine="judge-0")
    assert standing["among_people"].value == pytest.approx(spearmanr(two.ravel(), two[:, ::-1].ravel()).statistic)
    assert standing["with_person"].value == pytest.approx(spearmanr(two.ravel(), said[mean.index].repeat(2)).statistic)


def test_copies_of_a_run_do_not_make_pooled_figures_surer():
    one = simulated(items=150, runs=1, judges=1)
    copies = {
        name: pd.concat(getattr(one, name).assign(run=run) for run in "abcd")
        for name in ("predictions", "reviews", "judgements")
    }

    def widths(frames):
        tables = build_report(frames).tables
        scores = tables["machine_scores_of_wrong"].records()[-1]
        found = [tables["answers"].row("wrong")["people"], tables["review_agreement"].row("wrong")["value"]]
        found += [tables["judges"].row("wrong")["with_person"], scores["f1"], scores["cohen_kappa"]]
        return [cell.high - cell.low for cell in found]

    assert widths(replace(one, **copies)) == pytest.approx(widths(one), rel=0.15)


def test_rationales_that_nobody_was_given_are_in_the_assisted_estimate():
    """People saw a sample, and a perfect judge saw everything. A run that nobody reviews stays out."""
    truth = pd.DataFrame({"item": range(1000), "run": "m", "bad": np.random.default_rng(0).random(1000) < 0.3})
    judged = pd.concat([truth, truth.assign(run="unreviewed", bad=True)]).assign(rater="judge")
    frames = Frames(
        predictions=outputs_of(judged),
        reviews=truth[:100].assign(rater="ana"),
        judgements=judged,
        questions=asking({"key": "bad", "type": "yesno"}),
    )
    row = build_report(frames).tables["answers"].row("bad")
    assert row["people"].value == truth["bad"][:100].mean() != pytest.approx(truth["bad"].mean(), abs=0.01)
    assert row["assisted"].value == pytest.approx(truth["bad"].mean(), abs=0.003)
    suspicious = truth[100:].query("bad").assign(rater="ana", by_suspicion=True)
    assert (
        build_report(replace(frames, reviews=pd.concat([frames.reviews, suspicious]))).tables["answers"].row("bad")
        == row
    )


def test_a_sample_is_said_to_be_assumed_random_unless_it_is_known_to_be(report):
    assert "assumed to be a random sample" in report.methods
    assert "assumed" not in build_report(replace(STUDY, drawn_at_random=["review"])).methods


def test_a_hidden_question_is_no_category():
    frames = reviewed(
        {"key": "bad", "type": "yesno"},
        {"key": "how", "type": "scale", "options": ["mild", "grave"], "show_if": {"bad": "yes"}},
        item=range(4),
        bad=[True, True, False, False],
        how=["mild", "grave", None, None],
    )
    report = build_report(frames)
    assert (report.tables["answers"].row("how")["people"].value, report.tables["answers"].row("how")["n"]) == (1.5, 2)
    assert "asked only if bad is yes" in report.tables["overview"].note


def test_reliance_counts_moves_by_whether_the_model_was_right():
    #             gold, model, before, after
    cases = ["aaba"] * 6 + ["aaaa"] * 3 + ["aaab"] + ["abab"] * 3 + ["abaa"] * 8 + ["abba"]
    gold, model, before, after = ([case[at] for case in cases] for at in range(4))
    who = {"item": range(len(cases)), "rater": "ana"}
    reviews = pd.DataFrame({**who, "run": "m", "label_after": after})
    frames = Frames(
        pd.DataFrame({"id": who["item"], "gold": gold}),
        pd.DataFrame({**who, "label": before}),
        outputs_of(reviews).assign(value=model),
        pd.concat([reviews, reviews[:2].assign(rater="never labelled")]),
        questions=preset("reliance"),
    )
    report = build_report(frames)
    keys = "right_before", "right_after", "to_right", "to_wrong", "change", "to_model"
    right, wrong = (
        [row_of(report.tables["reliance"], model=one)[key].value for key in keys] for one in ("right", "wrong")
    )
    assert right == pytest.approx([0.4, 0.9, 0.6, 0.1, 0.5, 0.6])
    assert wrong == pytest.approx(np.array([11, 9, 1, 3, -2, 3]) / 12)
    assert "to the right answer in 60.0%" in summary(report) and "to a wrong one in 25.0%" in summary(report)
    assert "2 reviews" in report.tables["reliance"].note
    assert report.headlines[0].answer.startswith("It is not clear yet: people are right 68% of the time before")
    without_gold = build_report(replace(frames, items=frames.items[["id"]])).tables["reliance"]
    assert without_gold.row("m")["to_model"].value == pytest.approx(9 / 22)


def test_a_preference_counts_for_the_run_and_the_bias_for_the_side():
    """Both people prefer a, whichever side it stands on, and a judge takes the left."""
    shown = pd.DataFrame({"item": np.repeat(range(12), 2), "run": [*"ab"] * 12, "other": [*"ba"] * 12})
    judged = shown[::2].assign(rater="judge", better=["a", "tie", "tie"] * 4, **{"flipped.better": [0, 1, 1] * 4})
    reviews = shown.assign(rater=["ana", "ben"] * 12, better="a")
    report = build_report(
        Frames(predictions=outputs_of(shown), reviews=reviews, judgements=judged, questions=preset("pairwise"))
    )
    tables = report.tables
    assert [(row["run"], row["people"].value) for row in tables["answers"].records()] == [("a", 1), ("b", 0)]
    assert (
        tables["side_bias"].row("better")["left"].value,
        tables["review_agreement"].row("better")["raw_agreement"].value,
    ) == (0.5, 1)
    assert tables["judges"].row("better")["flipped"].value == pytest.approx(2 / 3)
    rates = [(row["machine_rate"].value, row["bias"].value) for row in tables["machine_rates_of_better"].records()]
    assert np.ravel(rates) == pytest.approx([2 / 3, -1 / 3, 1 / 3, 1 / 3])
    assert "changes its answer with the order in 66.7%" in summary(report)


def test_free_text_is_listed_and_stays_text():
    frames = reviewed(
        {"key": "why", "type": "text", "text": "Why?"}, item=range(60), why=["<b>=1+1</b>", None, "[x"] * 20
    )
    report = build_report(frames)
    assert [row["text"] for row in report.tables["texts_of_why"].records()[:2]] == ["<b>=1+1</b>", "[x"]
    assert report.counts["reviews"] == 40 and b"<b>" not in FORMATS["html"].render(report)


def test_confidence_may_have_any_options():
    study, levels = paper_study(items=60), {"low": 1, "medium": 2, "high": 5}
    questions = asking(
        label=[{"key": "answer", "type": "choice"}, {"key": "confidence", "type": "scale", "options": FIVE}]
    )
    labels = study.labels.rename(columns={"label": "answer"}).assign(confidence=study.labels["confidence"].map(levels))
    tables = build_report(Frames(study.items, labels, study.predictions, questions=questions)).tables
    people, expected = (
        {row["confidence"]: row["accuracy"] for row in rows_of(some["confidence"], who="People (all labels)")}
        for some in (tables, build_report(study).tables)
    )
    assert [people[str(point)] for point in levels.values()] == [expected[name] for name in levels]
    assert [row["who"] for row in tables["calibration"].records()] == ["model-1", "model-2"]
    assert tables["answers"].row("confidence")["people"].value == pytest.approx(labels["confidence"].mean())


def test_a_label_stage_needs_no_question_about_the_items_own_options():
    labels = pd.DataFrame(
        {"item": np.repeat(range(20), 2), "rater": ["a", "b"] * 20, "clear": [True, True, False, True] * 10}
    )
    report = build_report(
        Frames(labels=labels, questions=asking(label=[{"key": "clear", "type": "yesno", "text": "Clear?"}]))
    )
    assert report.tables["agreement_of_clear"].row("Raw agreement")["value"].value == 0.5
    assert "40 labels from 2 people" in summary(report) and "people say yes for 75.0%" in summary(report)
    assert "gold" not in summary(report)


def test_label_shares_and_scores_are_estimated_for_the_items_that_only_models_answered():
    whole = paper_study(items=1500, raters=3)
    frames = Frames(
        whole.items.drop(columns="gold"), whole.labels[: 3 * 300], whole.predictions.drop(columns="verdict")
    )
    tables, majority = (
        build_report(frames).tables,
        whole.labels.groupby("item")["label"].agg(lambda said: said.mode()[0]),
    )
    share, said = row_of(tables["answers"], question="label", option="1"), whole.predictions[:1500]["value"]
    truths = {
        "accuracy": np.mean(said.to_numpy() == majority.to_numpy()),
        "f1": f1_score(majority, said, pos_label="1"),
    }
    pairs = [(share, (whole.labels["label"] == "1").mean())]
    pairs += [(row_of(tables["scores_assisted"], who="model-1", score=key), truth) for key, truth in truths.items()]
    for row, truth in pairs:
        assert row["assisted"].low < truth < row["assisted"].high
        assert row["assisted"].high - row["assisted"].low < 0.9 * (row["people"].high - row["people"].low)


def test_readers_see_a_runs_title_and_programs_its_name(report):
    titled = build_report(replace(STUDY, run_titles={"run-0": "Llama", "run-1": "GPT", "run-2": "GPT"}))
    text = render_text(titled, folded=True)
    assert "Llama" in text and "GPT (run-1)" in text and "run-0" not in text
    assert all(table.records() == report.tables[key].records() for key, table in titled.tables.items())


def test_long_keys_get_a_sheet_each():
    keys = ["a" * 39 + end for end in "xy"]
    frames = reviewed(*({"key": key, "type": "text"} for key in keys), item=[1], **dict.fromkeys(keys, "said"))
    assert len(openpyxl.load_workbook(io.BytesIO(FORMATS["xlsx"].render(build_report(frames)))).sheetnames) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"clarity": 9}, 'column clarity of the reviews table: "9" is not one of'),
        ({"errors": "oops"}, 'column errors of the reviews table: "oops" is not a list'),
        ({"errors": '[{"start": 0, "end": 1, "kind": "Odd"}]'}, "column errors .*Odd"),
        ({"by_suspicion": "maybe"}, "by_suspicion must hold numbers"),
    ],
)
def test_a_cell_that_cannot_be_read_is_refused(change, message):
    with pytest.raises(UserError, match=message):
        build_report(replace(STUDY, reviews=STUDY.reviews.assign(**change)))


def test_answers_to_questions_that_were_not_given_are_refused():
    with pytest.raises(UserError, match="no column contradicts"):
        build_report(replace(STUDY, questions=None))


def test_one_questions_certainty_is_the_reports(report):
    found = certainty(STUDY, "errors", "misleading")
    assert found.estimate == row_of(report.tables["answers"], run=None, option="Misleading")["assisted"]
    assert (found.name, found.reviews, found.rationales) == ("Misleading", 270, 270)
    wrong, spread = certainty(STUDY, "wrong").assumptions, STUDY.reviews["wrong"].var()
    assert wrong.variance == pytest.approx(spread, rel=0.05) and wrong.gain > 1 and 0.2 < wrong.correlation < 0.8
    early = certainty(replace(STUDY, reviews=pd.DataFrame()), "clarity")
    assert (early.estimate.value, early.assumptions) == (None, Assumptions(variance=4))
    for key, option in (("nothing", None), ("clarity", "3"), ("errors", "Odd")):
        with pytest.raises(UserError):
            certainty(STUDY, key, option)


EVERY_TYPE = {
    "again": ({"type": "choice"}, ["x", "y"]),
    "yes": ({"type": "yesno", "fine": True}, [True, False]),
    "pick": ({"type": "choice", "options": [*"ab"], "optional": True}, [*"ab"]),
    "scale": ({"type": "scale", "options": [3, 2, 1], "fine": 3}, [1, 3]),
    "many": ({"type": "multi", "options": [*"ab"]}, [[], ["a"], [*"ab"]]),
    "words": ({"type": "text"}, ["so"]),
    "marks": ({"type": "spans"}, [[], [[0, 3]], [[0, 3], [2, 9]]]),
    "steps": ({"type": "yesno", "per": "step"}, [[True], [False, None, True], []]),
    "step_many": ({"type": "multi", "options": ["a"], "per": "step"}, [[["a"], []], [[]]]),
    "step_scale": ({"type": "scale", "options": [*"ab"], "per": "step"}, [["a", "b"], [None]]),
    "better": ({"type": "preference"}, [1.0, 0.5, 0.0]),
    "alike": ({"type": "yesno", "per": "pair"}, [True, False]),
}


@st.composite
def unfinished_studies(draw):
    keys = draw(st.lists(st.sampled_from(list(EVERY_TYPE)), min_size=1, max_size=3, unique=True))
    rng, items, share = (
        np.random.default_rng(draw(st.integers(0, 99))),
        draw(st.sampled_from([1, 3, 40])),
        draw(st.floats(0, 1)),
    )
    questions = asking(
        *({"key": key, **EVERY_TYPE[key][0]} for key in keys), label=[{"key": "label", "type": "choice"}]
    )

    def maybe(values):
        return [*values, None][rng.integers(len(values) + 1)]

    def answers(raters):
        rows = []
        for item in range(items):
            for run, other, rater in (
                (*two, one) for two in [("m", None), ("n", None), ("m", "n"), ("o", "m")] for one in raters
            ):
                asked = [key for key in keys if (questions.by_key[key].per == "pair") == bool(other)]
                said = {key: maybe(EVERY_TYPE[key][1]) for key in asked if key != "again" or item % 3}
                if asked and rng.random() < share:
                    flags = {name: rng.random() < 0.1 for name in ("catch_trial", "by_suspicion")}
                    rows.append(
                        {
                            "item": item,
                            "run": run,
                            "other": other,
                            "rater": rater,
                            **flags,
                            **dict.fromkeys(keys),
                            **said,
                        }
                    )
        return pd.DataFrame(rows)

    def own(item):
        return maybe("xy") if item % 3 else None

    ids = range(items)
    return Frames(
        pd.DataFrame(
            {
                "id": ids,
                "options": [("x", "y") if n % 3 else () for n in ids],
                "gold": map(own, ids),
                "meta.k": [n % 2 for n in ids],
            }
        ),
        pd.DataFrame([(n, "p", own(n)) for n in ids], columns=["item", "rater", "label"]),
        pd.DataFrame([(n, run, own(n)) for n in ids for run in "mno"], columns=["item", "run", "value"]),
        answers("pqr"[: draw(st.integers(0, 3))]),
        answers("jk"[: draw(st.integers(0, 2))]),
        questions=questions,
    )


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(unfinished_studies(), st.booleans())
def test_any_questions_in_any_state_give_a_report(frames, thorough):
    report = build_report(frames, Options(thorough=thorough))
    cells = [one for table in report.tables.values() for row in table.rows for one in row if isinstance(one, Estimate)]
    assert all(one.reason if one.value is None else one.low - 1e-9 <= one.value <= one.high + 1e-9 for one in cells)
    assert not re.search(r"\b(nan|inf|None)\b", render_text(report, folded=True).replace("  None  ", ""))
    assert len(report.tables) + len(report.figures) == len(list(report.blocks()))
    assert all(FORMATS[name].render(report) for name in ("json", "latex"))
