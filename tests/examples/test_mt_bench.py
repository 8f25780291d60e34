"""The MT-Bench recipe's report, against calculations from the raw files."""

from itertools import permutations

import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import cohen_kappa_score

from annotation.models import Study
from annotation.services.reports.report import study_report
from tests.evaluation import studies
from tests.examples.recipes import followed

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def report(data_dir, tmp_path_factory, django_db_setup, django_db_blocker):
    with followed("mt-bench", data_dir / "studies/mt-bench", tmp_path_factory.mktemp("mt"), django_db_blocker) as made:
        yield made


@pytest.fixture(scope="module")
def people(data_dir):
    return studies.mt_bench(data_dir).query("human")


def test_each_run_has_its_win_rate_and_strength(report, people):
    pairs = people.groupby(["pair", "first", "second"], as_index=False)["outcome"].mean()
    won = pd.concat([pairs.set_index("first")["outcome"], 1 - pairs.set_index("second")["outcome"]])
    rates = {row["run"]: row["people"].value for row in report.rows("answers")}
    assert rates == pytest.approx(won.groupby(level=0).mean().to_dict())
    first, second = (pd.get_dummies(people[side], dtype=float) for side in ("first", "second"))
    sides = first.sub(second, fill_value=0)
    fitted = sm.GLM(people["outcome"], sides.iloc[:, 1:], sm.families.Binomial()).fit().params
    strengths = fitted.reindex(sides.columns, fill_value=0)
    found = {row["run"]: row["strength"].value for row in report.rows("wins_of_better")}
    assert found == pytest.approx((strengths - strengths.mean()).to_dict())
    decided = people["outcome"][people["outcome"] != 0.5]
    assert report.rows("side_bias")[0]["left"].value == pytest.approx(decided.mean())


def test_the_people_have_their_agreement(report, people):
    by_pair = people.groupby("pair")["outcome"]
    raw = by_pair.agg(lambda said: np.mean([a == b for a, b in permutations(said, 2)])).mean()
    matrix = people.pivot(index="rater", columns="pair", values="outcome")
    alpha = krippendorff.alpha(matrix, level_of_measurement="nominal")
    row = report.row("agreement_of_better", run=None)
    assert (row["raw_agreement"].value, row["krippendorff_alpha"].value) == pytest.approx((raw, alpha))


def test_each_judge_has_its_agreement_with_the_people(report, people, data_dir):
    judges = studies.mt_bench(data_dir).query("not human").pivot(index="pair", columns="rater", values="outcome")
    # Doubled, the outcomes are whole numbers, which scikit-learn takes for classes.
    kappas = {name: cohen_kappa_score(people["outcome"] * 2, people["pair"].map(judges[name]) * 2) for name in judges}
    assert {row["machine"]: row["with_person"].value for row in report.rows("judges")} == pytest.approx(kappas)
    assert len(kappas) == 6


def test_the_first_screen_tells_the_ranking(report):
    found = {one.key: one for one in study_report(Study.objects.get(name="mt-bench")).headlines}
    assert list(found) == ["ranking", "agreement", "judges", "enough"]
    assert found["ranking"].answer.startswith("gpt-4 comes first") and "could be chance" in found["ranking"].answer
