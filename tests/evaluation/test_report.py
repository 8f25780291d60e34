import re
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score

from annolect.errors import UserError
from evaluation.frames import Frames
from evaluation.options import CONSENSUS, Options
from evaluation.render.files import FORMATS
from evaluation.render.text import render_text
from evaluation.report import build_report
from evaluation.statistics.estimate import Estimate
from tests.evaluation.simulate import paper_study

STUDY = paper_study(items=240, labelled=120)


@pytest.fixture(scope="module")
def report():
    return build_report(STUDY)


def wide(frames):
    """A row per item: gold, meta, votes, each run's answer and the human majority."""
    runs = frames.predictions.pivot(index="item", columns="run", values="value")
    majority = frames.labels.groupby("item")["label"].agg(lambda labels: labels.mode()[0]).rename("majority")
    return frames.items.set_index("id").join([runs, majority])


def f1(truth, answers):
    return pytest.approx(f1_score(truth, answers, pos_label="1"))


def estimates(report, *, without=()):
    """Every estimate of each table, in an order that does not depend on names."""
    return {
        key: sorted(
            (one.n, *(round(x, 7) + 0 for x in (one.value, one.low, one.high)))
            for row in table.rows
            for one in row
            if isinstance(one, Estimate) and one.value is not None
        )
        for key, table in report.tables.items()
        if key not in without
    }


def test_people_and_runs_are_scored_on_the_same_items(report):
    everything = wide(STUDY)
    shared, scores = everything.dropna(subset="majority"), report.tables["scores"]
    assert {row["n"] for row in scores.records()} == {120}
    assert scores.row("Human majority")["f1"].value == f1(shared["gold"], shared["majority"])
    assert scores.row("model-2")["f1"].value == f1(shared["gold"], shared["model-2"])
    assert report.tables["scores_all"].row("model-2")["f1"].value == f1(everything["gold"], everything["model-2"])
    kappa = report.tables["scores_against_people"].row("model-1")["cohen_kappa"]
    assert kappa.value == pytest.approx(cohen_kappa_score(shared["majority"], shared["model-1"]))


def test_the_breakdown_is_method_by_resource_group_by_feature_type(report):
    rows = {(row["who"], row["by:resource_group"]): row for row in report.tables["breakdown_all"].records()}
    for (group, kind), part in wide(STUDY).groupby(["meta.resource_group", "meta.feature_type"]):
        assert rows["model-1", group][f"in:{kind}"].value == f1(part["gold"], part["model-1"])
    assert [group for who, group in rows if who == "model-1"] == ["low", "medium", "high", "All"]


def test_votes_are_scored_on_all_items_and_in_conflict(report):
    everything = wide(STUDY)
    conflict = everything[everything["vote.family"] != everything["vote.area"]]
    row = report.tables["votes_all"].row("Area vote")
    assert row["f1"].value == f1(everything["gold"], everything["vote.area"])
    assert (row["conflict_n"], row["conflict_f1"].value) == (len(conflict), f1(conflict["gold"], conflict["vote.area"]))


def test_a_vote_that_knows_the_answer_is_called_out(report):
    leaky = build_report(replace(STUDY, items=STUDY.items.assign(**{"vote.area": STUDY.items["gold"]})))
    assert "give the answer away" in " ".join(leaky.summary)
    assert "give the answer away" not in " ".join(report.summary)


def test_any_slice_is_the_report_of_its_items():
    low = STUDY.items["id"][STUDY.items["meta.resource_group"] == "low"]
    sliced = build_report(STUDY, Options(where={"resource_group": "low"}))
    assert sliced.counts["labels"] == STUDY.labels["item"].isin(low).sum() == sliced.counts["reviews"]
    assert "resource_group = low" in sliced.cautions[0]


@pytest.mark.parametrize("items", [60, 1500])
def test_results_do_not_depend_on_row_order_or_on_the_names_of_raters_and_labels(items):
    """Once with fewer items than the bootstrap has bundles, and once with more."""
    original = paper_study(items=items, raters=6, per_item=4)

    def disguised(names):
        def change(frame, *columns):
            frame = frame.assign(**{column: frame[column].map(names) for column in columns})
            renamed = (
                frame.assign(rater=frame["rater"].map(lambda name: str(99 - int(name[-1]))))
                if "rater" in frame
                else frame
            )
            return renamed.sample(frac=1, random_state=0)

        rows = change(original.items, "gold", *original.items.filter(like="vote."))
        rows["options"] = [tuple(sorted(names.values()))] * items
        others = change(original.labels, "label"), change(original.predictions, "value"), change(original.reviews)
        return build_report(
            replace(Frames(rows, *others), fault_kinds=original.fault_kinds), Options(metric="macro_f1")
        )

    expected = estimates(build_report(original, Options(metric="macro_f1")))
    assert estimates(disguised({"0": "no", "1": "yes"})) == expected
    # Swapping 0 and 1 changes which class "F1 of 1" is about, and nothing else.
    swapped = estimates(disguised({"0": "1", "1": "0"}))
    assert all(swapped[key] == expected[key] for key in expected if not key.startswith("scores"))
    assert all(
        set(found) <= set(expected[key]) for key, found in estimates(disguised({"0": "nan", "1": "None"})).items()
    )


def test_without_gold_runs_are_scored_against_people():
    report = build_report(replace(STUDY, items=STUDY.items.drop(columns="gold")))
    shared = wide(STUDY).dropna(subset="majority")
    assert "scores" not in report.tables
    assert report.tables["scores_against_people"].row("model-1")["f1"].value == f1(
        shared["majority"], shared["model-1"]
    )


def test_failures_are_counted_shown_and_scored_as_wrong():
    status = np.where(np.arange(480) < 40, "timeout", "ok")
    report = build_report(replace(STUDY, predictions=STUDY.predictions.assign(status=status)))
    row, rest = report.tables["scores_all"].row("model-1"), wide(STUDY)[40:]
    assert (row["n"], row["failed"], row["accuracy"].value) == (240, 40, (rest["gold"] == rest["model-1"]).sum() / 240)
    assert "40 of 240 in model-1" in report.cautions[0]
    assert (
        report.tables["alt_test"].row("model-1")["failed"]
        == report.tables["calibration"].row("model-1")["failed"]
        == 40
    )
    assert "may flatter model-1 (40 of 240)" in report.tables["calibration"].note
    assert report.tables["run_pairs"].records()[0]["n"] == 240


def test_ties_are_stated_and_adjudication_settles_them():
    items = pd.DataFrame({"id": ["a", "b", "c"], "gold": ["x", "y", "y"]})
    labels = pd.DataFrame({"item": [*"aabbcc"], "rater": [*"pqpqpq"], "label": [*"xxxyxx"]})
    runs = pd.DataFrame({"item": [*"abc"], "run": "m", "value": [*"xyy"]})
    frames = Frames(items, labels, runs, adjudications=pd.DataFrame({"item": ["b", "c"], "label": "y"}))
    report = build_report(frames)
    scores = report.tables["scores"]
    assert [(scores.row(who)["n"], scores.row(who)["accuracy"].value) for who in ("Human majority", "Adjudicated")] == [
        (2, 0.5),
        (3, 1),
    ]
    assert "1 tie" in scores.note and "1 tie" in " ".join(report.summary)
    against = build_report(frames, Options(consensus="adjudicated")).tables["scores_against_people"]
    assert (against.title, against.row("m")["accuracy"].value) == ("Scores against the adjudicated answers", 1)


def test_labels_that_were_not_blind_are_marked_and_stated():
    report = build_report(replace(STUDY, labels=STUDY.labels.assign(blind=STUDY.labels["rater"] != "rater-2")))
    assert [row["not_blind"] for row in report.tables["raters"].records()] == [0, 120, 0, 0, 0]
    assert "120 labels by rater-2" in report.cautions[0] and report.cautions[0] in report.methods


def test_every_estimate_has_an_n_and_an_interval_or_a_reason(report):
    cells = [
        cell for table in report.tables.values() for row in table.rows for cell in row if isinstance(cell, Estimate)
    ]
    assert len(cells) > 600
    assert all(one.reason if one.value is None else one.n > 0 and one.low <= one.value <= one.high for one in cells)
    assert len(report.tables) + len(report.figures) == len(list(report.blocks()))


def test_an_empty_study_says_what_to_do():
    report = build_report(Frames())
    assert (report.summary, report.sections) == (["The study has no items yet.", "Load a batch to begin."], [])


@st.composite
def unfinished_studies(draw):
    """A few items with any part missing, and option sets that are shared or not."""

    def maybe(values):
        return draw(st.sampled_from([None, *values]))

    sets = draw(st.sampled_from([[("0", "1")], [("a", "b", "c")], [("only",)], [("0", "1"), ("a", "b", "c")]]))
    options = [draw(st.sampled_from(sets)) for _ in range(draw(st.integers(1, 5)))]
    has = draw(st.fixed_dictionaries(dict.fromkeys(["gold", "votes", "raters", "runs"], st.integers(0, 3))))
    items = pd.DataFrame({"id": range(len(options)), "options": options})
    items["meta.resource_group"] = [maybe(["low", "", 3, ["x"]]) for _ in options]
    for column in ["gold"] * has["gold"] + ["vote.family", "vote.area"][: has["votes"]]:
        items[column] = [maybe(one) for one in options]
    ids, raters, runs = range(len(options)), "pqr"[: has["raters"]], "mno"[: has["runs"]]
    labels = [(i, r, maybe(options[i]), maybe(["low", "high"]), maybe([2.0])) for i, r in product(ids, raters)]
    said = [
        (i, m, maybe(options[i]), maybe(["low"]), maybe([0.0, 1.0]), maybe(["contradicted", "unchecked"]))
        for i, m in product(ids, runs)
        if maybe([1, 1])
    ]
    reviews = [
        (i, m, r, maybe([True, False]), maybe([["k"]]), maybe([True]), maybe([True]))
        for i, m, *_ in said
        for r in raters
    ]
    return Frames(
        items,
        pd.DataFrame(labels, columns=["item", "rater", "label", "confidence", "seconds"]),
        pd.DataFrame(said, columns=["item", "run", "value", "confidence", "probability", "verdict"]),
        pd.DataFrame(reviews, columns=["item", "run", "rater", "contradicts", "kinds", "catch", "by_suspicion"]),
        adjudications=pd.DataFrame([(i, maybe(options[i])) for i in ids if maybe([1])], columns=["item", "label"]),
    )


@pytest.mark.filterwarnings("error")
@given(unfinished_studies(), st.sampled_from(list(CONSENSUS)))
def test_an_unfinished_study_still_gives_a_report(frames, consensus):
    report = build_report(frames, Options(consensus=consensus))
    assert not re.search(r"\b(nan|inf)\b", render_text(report, folded=True))
    assert all(table.rows for table in report.tables.values())
    assert all(FORMATS[name].render(report) for name in ("json", "latex"))


@pytest.mark.parametrize(
    ("frames", "options", "message"),
    [
        (replace(STUDY, labels=STUDY.labels.assign(label="banana")), {}, "'banana' is not one of"),
        (replace(STUDY, labels=STUDY.labels.assign(item="ghost")), {}, "'ghost' is not among"),
        (replace(STUDY, labels=pd.concat([STUDY.labels] * 2)), {}, "more than one row"),
        (replace(STUDY, reviews=STUDY.reviews.assign(run="other")), {}, "no predictions"),
        (STUDY, {"by": ("colour",)}, "fields are: feature_type, resource_group"),
        (STUDY, {"where": {"feature_type": "Z"}}, "No item has feature_type = Z. Its values are INV, M, P and S"),
        (STUDY, {"confidence_map": (0.5, 2, 1)}, "three probabilities"),
    ],
)
def test_bad_input_is_refused_with_its_cause(frames, options, message):
    with pytest.raises(UserError, match=message):
        build_report(frames, Options(**options))


def test_the_notebook_example_in_the_manual_runs():
    manual, names = (Path(__file__).parents[2] / "docs" / "researchers.md").read_text("utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    assert names["report"].tables["scores"].row("llama")["accuracy"].low == pytest.approx(0.438, abs=1e-3)


def test_a_report_loads_no_library_that_is_slow_to_import():
    code = (
        "import sys; from evaluation.report import build_report; from tests.evaluation.simulate import paper_study;"
        "build_report(paper_study()); print({'scipy.stats', 'statsmodels', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def started(name, items):
    """A run that is right on its first few items, and has got no further."""
    return pd.DataFrame({"item": STUDY.items["id"], "run": name, "value": STUDY.items["gold"]}).dropna()[:items]


def test_only_runs_that_cover_nearly_all_items_are_ranked():
    report = build_report(replace(STUDY, predictions=pd.concat([STUDY.predictions, started("early", 20)])))
    summary = " ".join(report.summary)
    assert "model-1, the best of 2." in summary and "for the run early" not in summary
    assert "Incomplete, and so not ranked: early (20 of 240 items)." in summary
    assert "early" not in [row["first"] for row in report.tables["run_pairs"].records()]


@pytest.mark.parametrize(("items", "headline"), [(2, False), (50, True)])
def test_a_lone_unfinished_run_is_a_headline_only_once_it_has_some_items(items, headline):
    summary = " ".join(build_report(Frames(STUDY.items, predictions=started("early", items))).summary)
    assert ("for the run early, so far" in summary) == headline and f"early ({items} of 240 items)" in summary


@pytest.mark.parametrize("name", ["Human majority", "Mean person", "Family vote", "People (all labels)"])
def test_a_run_cannot_be_taken_for_one_of_the_reports_own_rows(report, name):
    renamed = {key: getattr(STUDY, key).replace({"run": {"model-1": name}}) for key in ("predictions", "reviews")}
    found = build_report(replace(STUDY, **renamed))
    for key in ("scores", "calibration", "contradictions"):
        who = [row[0] for row in found.tables[key].rows]
        assert len(set(who)) == len(who)
        assert [*found.tables[key].row(f"{name} (run)").values()][1:] == [*report.tables[key].row("model-1").values()][
            1:
        ]


@pytest.mark.parametrize(
    ("values", "asked", "items"),
    [
        ([True, True, False], "true", 2),
        ([True, None, False], "false", 1),
        ([True, True, False], "True", 2),
        (["true", True, True], "true", 1),
        ([2.0, 2, 2.5], "2.0", 2),
        ([None, None, "x"], "null", 2),
    ],
)
def test_a_slice_can_be_named_as_json_spells_it(values, asked, items):
    assert len(Frames(pd.DataFrame({"id": [*"abc"], "meta.hard": values})).where({"hard": asked}).items) == items


def test_scores_over_option_sets_show_the_n_that_they_used():
    sets = [("a", "b")] * 30 + [("c", "d", "e")] * 30 + [(f"x{n}", f"y{n}") for n in range(165)]
    items = pd.DataFrame({"id": range(225), "options": sets, "gold": [one[n % 2] for n, one in enumerate(sets)]})
    answers = {"right": items["gold"], "first": [one[0] for one in sets]}
    runs = pd.concat(pd.DataFrame({"item": items["id"], "run": name, "value": said}) for name, said in answers.items())
    tables = build_report(Frames(items, predictions=runs), Options(metric="macro_f1")).tables
    scores, by_class = tables["scores"], ["macro_f1", "balanced_accuracy", "mcc"]
    assert [scores.row("right")[key].n for key in ("accuracy", *by_class)] == [225, 60, 60, 60]
    assert [column.key for column in scores.columns if column.own_n] == by_class
    assert scores.row("first")["mcc"].reason.startswith("the truth or the answers have only one class")
    assert tables["run_pairs"].row("right")["macro_f1"].n == 60
    few = build_report(Frames(items[60:], predictions=runs[runs["item"] >= 60])).tables["scores"]
    assert few.row("right")["mcc"].reason == "no option set has 10 scored items"


def test_runs_with_the_same_score_share_first_place():
    summary = build_report(Frames(STUDY.items, predictions=pd.concat([started(name, 240) for name in "ab"]))).summary
    assert "for the run a, tied for the best of 2." in " ".join(summary)


def test_a_scale_needs_one_order_or_its_reverse():
    def alpha(first):
        items = pd.DataFrame({"id": [*"abc"], "options": [first, "xyz", "xyz"]})
        labels = pd.DataFrame({"item": [*"aabbcc"], "rater": [*"pqpqpq"], "label": [*"xyzzxx"]})
        tables = build_report(Frames(items, labels), Options(level="ordinal")).tables
        return tables["agreement"].row("Krippendorff's alpha, ordinal")["value"].value

    assert alpha("zyx") == pytest.approx(alpha("xyz"))
    with pytest.raises(UserError, match="in the same order"):
        alpha("yzx")


def test_options_that_are_not_given_are_the_answers_that_count():
    items = pd.DataFrame({"id": [*"ab"], "gold": "1"})
    runs = pd.DataFrame({"item": [*"ab"], "run": "m", "value": ["1", "banana"], "status": ["ok", "invalid"]})
    voted = Frames(items.assign(**{"vote.area": "0"}), predictions=runs)
    settled = Frames(items, predictions=runs, adjudications=pd.DataFrame({"item": ["a"], "label": "0"}))
    for frames in (voted, settled):
        assert build_report(frames).tables["scores"].row("m")["f1"].value == pytest.approx(2 / 3)


def test_an_adjudicated_item_counts_even_if_no_label_on_it_does():
    decided = STUDY.items[["id", "gold"]].set_axis(["item", "label"], axis=1)
    frames = replace(STUDY, items=STUDY.items.drop(columns="gold"), adjudications=decided)
    row = build_report(frames, Options(consensus="adjudicated")).tables["scores_against_people"].row("model-1")
    assert row["n"] == row["cohen_kappa"].n == 240


def test_a_slice_named_all_is_not_taken_for_the_total():
    items = STUDY.items.assign(**{"meta.audience": ["All", "Children"] * 120})
    table = build_report(replace(STUDY, items=items), Options(by=("audience",))).tables["breakdown"]
    assert [column.title for column in table.columns] == ["Who", "“All”", "Children", "All"]
