"""Runs through the API, against a loopback model server."""

import pytest

from annotation.models import Item
from annotation.models.runs import Execution
from tests.api.support import Api
from tests.api.world import EVIDENCE
from tests.cast import add_items
from tests.inference.mock_server import completion
from tests.inference.support import KEY, work_off

pytest_plugins = ["tests.inference.support"]

LLM = {"source": "endpoint:lab", "model": "m", "concurrency": 1}


@pytest.fixture
def api(admin, mock):
    add_items(admin.study, 3, evidence=EVIDENCE, options=["a", "b"], gold="a")
    return Api(admin)


def start(api, **settings):
    return f"runs/{api('POST', 'runs/', **settings)['runs'][0]['id']}/"


def progress(api, path, job=0):
    execution = api("GET", path)["executions"][job]
    return execution["status"], execution["done"], execution["failed"]


def test_an_estimate_starts_nothing(api, mock):
    estimate = api(
        "POST", "runs/estimate/", **LLM, template="{{ question }}", position=2, input_price=1, output_price=1
    )
    assert estimate["items"] == 3 and estimate["cost"] > 0 and "Is 1 odd?" in estimate["prompt"]
    assert api("GET", "runs/")["results"] == [] == mock.requests


def test_a_run_is_started_cancelled_resumed_checked_judged_and_deleted(api):
    path = start(api, **LLM, token_cap=10**6)
    assert api("POST", path + "cancel/")["executions"][0]["status"] == "cancelled"
    api("POST", path + "resume/", workers=2)
    limits = Execution.objects.get().limits
    assert [limits[name] for name in ("concurrency", "workers", "token_cap", "endpoint")] == [1, 2, 10**6, "lab"]
    work_off()
    api("POST", path + "verify/")
    assert api("PATCH", path, for_review=True)["for_review"]
    assert api("POST", path + "judge/estimate/", **LLM)["items"] == 3
    api("POST", path + "judge/", **LLM)
    work_off()
    assert (progress(api, path), progress(api, path, job=1)[:2]) == (("done", 3, 0), ("done", 3))
    predictions = [row for page in api.pages(path + "predictions/", limit=2) for row in page]
    assert [row["item"] for row in predictions if row["verdict"]] == ["i0", "i1", "i2"]
    assert KEY not in str(api("GET", path + "record/"))
    api("DELETE", path)
    assert api.refusal("GET", path)[0] == 404


def test_failures_are_listed_and_retried_and_null_lifts_a_cap(api, mock):
    usual, mock.reply = mock.reply, lambda request: completion("No idea.")
    path = start(api, **LLM, token_cap=10**6)
    work_off()
    assert [failure["raw"] for failure in api("GET", path + "record/")["failures"]] == ["No idea."] * 3
    mock.reply = usual
    api("POST", path + "resume/", retry_failed=True, token_cap=None)
    work_off()
    assert (progress(api, path), Execution.objects.get().limits["token_cap"]) == (("done", 3, 0), None)


def test_an_ablation_of_a_baseline_makes_five_runs(api):
    assert api.refusal("POST", "runs/", source="baseline:vote")[0] == 400  # no neighbour has one of the options
    Item.objects.update(options=["no", "yes"])
    assert {"endpoint:lab", "baseline:vote"} <= set(api("GET", "runs/sources/")["sources"])
    assert len(api("POST", "runs/", source="baseline:vote", shown="ablation")["runs"]) == 5


@pytest.mark.parametrize("field", ["base_url", "base_urls", "key_env", "endpoint", "source"])
def test_no_request_can_name_an_address_or_a_key(api, mock, field):
    assert api.refusal("POST", "runs/", **LLM | {field: mock.url})[0] == 400
