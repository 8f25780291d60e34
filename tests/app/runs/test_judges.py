"""Replacing a run's judge loses no verdict until there is a new one."""

import pytest
from django.core.management import call_command

from annolect.errors import UserError
from annotation.models import Prediction
from annotation.models.judges import with_verdicts
from annotation.models.runs import Execution
from tests.cast import add_items, add_run, client_for
from tests.inference.mock_server import answer, completion, error
from tests.inference.support import work_off

pytest_plugins = ["tests.inference.support"]

REPLIES = {
    "old": lambda: answer("yes"),
    "new": lambda: answer("no"),
    "typo": lambda: error(404, code="model_not_found"),
    "babbler": lambda: completion("junk"),
}


def verify(line):
    call_command(*f"verify pilot --run model --endpoint lab --concurrency 1 --judge {line}".split())


def verdicts():
    return list(with_verdicts(Prediction.objects.order_by("item")).values_list("judge_model", "judge_contradicts"))


@pytest.fixture
def run(study, mock):
    add_items(study, 3)
    run = add_run(study)
    mock.reply = lambda body: REPLIES[body["model"]]()
    verify("old")
    return run


@pytest.mark.parametrize("batch_api", ["", "on"])
@pytest.mark.parametrize(("model", "cause"), [("typo", "does not know this model"), ("babbler", "given no verdict")])
def test_a_judge_that_gives_no_verdict_leaves_the_earlier_ones(run, admin, model, cause, batch_api):
    client, page = client_for(admin.user), f"/s/pilot/runs/{run.pk}/"
    form = {"source": "endpoint:lab", "model": model, "batch_api": batch_api, "start": ""}
    client.post(page + "judge/", form)
    work_off(waits=True)
    text = client.get(page).text
    assert verdicts() == [("old", True)] * 3
    assert cause in text and "old</bdi> finds a contradiction in 3 of 3" in text and "earlier verdicts stay" in text
    client.post(page + "judge/", form | {"model": "new"})
    work_off(waits=True)
    assert verdicts() == [("new", False)] * 3 and "earlier verdicts" not in client.get(page).text


def test_one_can_go_back_to_the_earlier_judge_without_paying_again(run, mock):
    with pytest.raises(UserError, match="does not know"):
        verify("typo --replace-judge")
    verify("old")
    assert verdicts() == [("old", True)] * 3 and len(mock.requests) == 4
    with pytest.raises(UserError, match="other settings"):
        verify("new")


def test_repeating_the_replacing_line_resumes_and_two_judges_never_mix(run, mock):
    mock.script = [answer("no"), error(401)]
    with pytest.raises(UserError, match="401"):
        verify("new --replace-judge")
    assert verdicts() == [("new", False), ("", None), ("", None)]
    verify("new --replace-judge")
    assert verdicts() == [("new", False)] * 3 and len(mock.requests) == 3 + 4
    assert Execution.objects.get().input_tokens == 300


def test_a_failure_before_the_first_new_verdict_is_left_to_do(run, admin, mock):
    mock.script = [completion("junk")]
    verify("new --replace-judge")
    assert "Judge the other 1" in client_for(admin.user).get(f"/s/pilot/runs/{run.pk}/").text
    verify("new")
    assert verdicts() == [("new", False)] * 3


def test_verdicts_from_a_file_are_kept_in_the_same_way(run):
    Execution.objects.all().delete()
    with pytest.raises(UserError, match="does not know"):
        verify("typo --replace-judge")
    assert verdicts() == [("old", True)] * 3
