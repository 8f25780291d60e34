"""The FaithBench recipe's report, against calculations from the raw files."""

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score, roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from annotation.models import Review
from tests.evaluation import studies
from tests.evidence.studies import faithbench
from tests.examples.recipes import followed

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def report(data_dir, tmp_path_factory, django_db_setup, django_db_blocker):
    with followed(
        "faithbench", data_dir / "studies/faithbench", tmp_path_factory.mktemp("faithbench"), django_db_blocker
    ) as made:
        yield made


@pytest.fixture(scope="module")
def summaries(data_dir):
    table = studies.faithbench(data_dir)
    return table.assign(run=table["run"].str.partition("/")[2])


def test_the_runs_are_ranked_with_paired_tests(report, summaries):
    wide = summaries.pivot(index="item", columns="run", values="unwanted")
    ranked = [row for row in report.rows("runs_of_unwanted") if row["run"]]
    assert {row["run"]: row["rank"] for row in ranked} == wide.mean().rank(method="min").to_dict()
    rates = {row["run"]: row["people"].value for row in report.rows("answers", question="unwanted")}
    assert rates == pytest.approx({None: summaries["unwanted"].mean(), **wide.mean()})
    pairs = report.rows("answer_differences", question="unwanted")
    p = [mcnemar(pd.crosstab(wide[row["first"]], wide[row["second"]]), exact=True).pvalue for row in pairs]
    assert [row["p_holm"] for row in pairs] == pytest.approx(multipletests(p, method="holm")[1]) and len(pairs) == 45
    ahead = [row["first"] for row in pairs if row["p_holm"] < 0.05]
    assert [row["ahead_of"] for row in ranked] == [ahead.count(row["run"]) for row in ranked]


def test_each_detector_is_scored_against_the_people(report, summaries):
    people = summaries["unwanted"]
    for name in studies.DETECTORS:
        row, score = report.row("machine_scores_of_unwanted", run=None, machine=name), 1 - summaries[name]
        expected = [measure(people, score >= 0.5) for measure in (cohen_kappa_score, f1_score)]
        assert [row["cohen_kappa"].value, row["f1"].value] == pytest.approx(expected)
        if name.startswith("hhem"):
            assert row["auroc"].value == pytest.approx(roc_auc_score(people, score))
        else:
            assert row["auroc"] is None


def test_marks_and_their_pointers_hold_the_annotators_words(report, data_dir):
    given = [mark for sample in faithbench(data_dir) for mark in sample["annotations"] if mark["label"]]
    stored = set()
    for review in Review.objects.select_related("prediction__item"):
        summary, source = review.prediction.rationale, review.prediction.item.evidence[0]["text"]
        for mark in review.answers["marks"]:
            places = [map(int, cite.removeprefix("0:").split("-")) for cite in mark.get("cites", [])]
            stored.add((summary[mark["start"] : mark["end"]], "".join(source[start:end] for start, end in places)))
    assert stored == {(mark["summary_span"], mark["source_span"] or "") for mark in given}
