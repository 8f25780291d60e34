"""The ROSCOE recipe's report, against calculations from the raw files."""

import pandas as pd
import pytest

from annotation.models import Study
from annotation.services.reports.report import study_report
from tests.evaluation import studies
from tests.examples.recipes import followed

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def report(data_dir, tmp_path_factory, django_db_setup, django_db_blocker):
    with followed("roscoe", data_dir / "studies/roscoe", tmp_path_factory.mktemp("roscoe"), django_db_blocker) as made:
        yield made


@pytest.fixture(scope="module")
def chains(data_dir):
    return pd.concat({name: studies.roscoe(data_dir, f"{name}-overall") for name in ("gsm8k", "esnli")})


@pytest.fixture(scope="module")
def steps(data_dir):
    """A row per step, with its `position` from 1 and the number of its `chain`."""
    table = pd.concat([studies.roscoe(data_dir, f"{name}-stepwise") for name in ("gsm8k", "esnli")], ignore_index=True)
    position = table["text"].str.extract(r"JUDGE: Step (\d+)")[0].astype(int)
    return table.assign(position=position, chain=(position == 1).cumsum())


def test_the_questions_on_whole_chains_have_their_means(report, chains):
    expected = {
        "quality": chains["Overall Quality"],
        "coherence": chains["Coherency"],
        "missing_steps": chains["Missing Steps"] == "yes",
        "self_contradiction": chains["Contradiction"] == "yes",
    }
    for key, answers in expected.items():
        people = report.row("answers", question=key, run="gpt-3")["people"]
        assert (people.value, people.n) == pytest.approx((answers.mean(), 351))
        sliced = report.row("answers_by_slice", question=key, value="esnli")["people"]
        assert sliced.value == pytest.approx(answers["esnli"].mean())
    points = {int(row["kind"]): row["named"] for row in report.rows("options_of_coherence")}
    assert points == chains["Coherency"].value_counts().to_dict()


def test_each_fault_has_its_rate_per_step_and_by_position(report, steps):
    names = steps.columns.difference(["id", "text", "position", "chain"])
    assert len(names) == 9
    for name in names:
        key, faulty = name.lower().removeprefix("coherency and ").replace(" ", "_"), steps[name] == "yes"
        by_chain, row = faulty.groupby(steps["chain"]), report.row("steps", question=key)
        assert (row["people"].value, row["any_step"].value) == pytest.approx((faulty.mean(), by_chain.any().mean()))
        answer = report.row("answers", question=key, run="gpt-3")["people"]
        assert answer.value == pytest.approx(by_chain.mean().mean())
        third, found = faulty[steps["position"] == 3], report.row("steps_by_position", question=key, step="3")["people"]
        assert (found.value, found.n) == pytest.approx((third.mean(), len(third)))


def test_the_first_faulty_step_is_where_the_experts_put_it(report, steps):
    first = steps[(steps == "yes").any(axis=1)].groupby("chain")["position"].min()
    expected = {str(at): count / 351 for at, count in first.value_counts().items()} | {"none": 1 - len(first) / 351}
    found = {row["step"]: row["people"].value for row in report.rows("first_faulty_step")}
    assert found == pytest.approx(expected)


def test_the_first_screen_tells_of_any_fault_and_not_of_the_first_question(report, chains, steps):
    in_a_step = (steps == "yes").any(axis=1).groupby(steps["chain"]).any().to_numpy()
    faulty = in_a_step | (chains == "yes").any(axis=1).to_numpy()
    [faults] = [one for one in study_report(Study.objects.get(name="roscoe")).headlines if one.key == "faults"]
    assert faults.key_figure.estimate.value == pytest.approx(faulty.mean())
