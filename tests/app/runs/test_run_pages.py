import pytest

from annotation.models import Prediction, Run
from annotation.models.runs import Execution
from tests.cast import add_items, add_run, client_for
from tests.inference.mock_server import completion, error
from tests.inference.support import KEY, work_off

pytest_plugins = ["tests.inference.support"]

NEW = "/s/pilot/runs/new/"
FORM = {"source": "endpoint:lab", "model": "m", "name": "r", "shown": "all", "concurrency": "1"}


@pytest.fixture
def client(admin, mock):
    add_items(admin.study, 3, gold="SECRET", meta={"note": "SECRET"})
    return client_for(admin.user)


def start(client, **fields):
    page = client.post(NEW, {**FORM, "start": "", **fields}).url
    work_off()
    return page


def test_the_preview_shows_the_estimate_and_a_real_prompt_and_starts_nothing(client, mock):
    fields = {"template": "<b>{{ question }}</b>", "position": 2, "input_price": 1e6, "output_price": 0}
    text = client.post(NEW, {**FORM, **fields}, headers={"HX-Request": "true"}).text
    assert "3 items, about 27 input" in text and "costing about 27.00" in text
    assert "&lt;b&gt;Is 1 odd?&lt;/b&gt;" in text
    assert not Run.objects.exists() and not mock.requests


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"template": "{{ gold }}"}, "cannot use"),
        ({"model": ""}, "Name the model"),
        ({"source": "endpoint:http://127.0.0.1:9/v1"}, "Select a valid choice"),
        ({"cost_cap": "3"}, "needs the input price"),
        ({"max_tokens": "9" * 30}, "must be a number from"),
        ({"name": "model"}, "already a run"),
        ({"source": "baseline:majority", "shown": "ablation"}, "evidence"),
    ],
)
def test_a_bad_form_is_explained_and_kept(client, study, fields, message):
    add_run(study)
    text = client.post(NEW, {**FORM, "start": "", **fields}).text
    assert message in text and "SECRET" not in text and Run.objects.count() == 1


def test_a_form_cannot_choose_an_address_a_key_or_a_back_end(client):
    smuggled = {"base_urls": "http://127.0.0.1:9/v1", "key_env": "HOME", "backend": "vllm", "endpoint": "x"}
    page = start(client, **smuggled)
    client.post(page + "control/", {"action": "resume", **smuggled})
    execution = Execution.objects.get()
    assert [execution.limits[name] for name in ("endpoint", "base_urls", "key_env")] == ["lab", [], ""]
    assert execution.settings["backend"] == "openai"


def test_a_run_goes_from_the_form_through_a_stop_to_a_retry(client, mock):
    mock.script = [completion("<script>junk"), error(401, f"<i>{KEY}")]
    page = start(client, for_review="on")
    text = client.get(page).text
    assert "&lt;script&gt;junk" in text and "&lt;i&gt;[key]" in text and "Retry 1 failure" in text
    assert KEY not in text and mock.url not in text
    client.post(page + "control/", {"action": "retry"})
    assert "every 1s" in client.get(page + "progress/").text
    work_off()
    assert client.get(page + "progress/").headers["HX-Refresh"] == "true"
    assert Prediction.objects.filter(status="ok", run__for_review=True).count() == 3
    assert "3 of 3" in client.get("/s/pilot/runs/").text


def test_a_cap_is_lifted_on_resuming(client):
    page = start(client, token_cap=250)
    assert "cap of 250 tokens" in client.get(page).text
    client.post(page + "control/", {"action": "resume", "token_cap": ""})
    work_off()
    assert Execution.objects.get().state == "done"


def test_a_loaded_run_can_be_reviewed_judged_checked_and_deleted(client, study, mock):
    page = f"/s/pilot/runs/{add_run(study, for_review=False).pk}/"
    client.post(page + "review/", {"chosen": "yes"})
    assert Run.objects.get().for_review
    client.post("/s/pilot/judges/new/", {**FORM, "runs": "model", "start": ""})
    client.post(page + "verify/")
    work_off()
    text = client.get(page).text
    assert "3 judgements of it" in text and "3 unchecked" in text
    client.post(page + "delete/")
    assert not Run.objects.exists() and not study.judges.exists()


def test_researchers_watch_and_nobody_else_gets_in(client, researcher, annotator, outsider):
    page = start(client)
    changes = [
        NEW,
        *(page + part for part in ("review/", "verify/", "rename/", "correct/", "delete/", "control/")),
    ]
    for member, reads, writes in ((researcher, 200, 403), (annotator, 403, 403), (outsider, 404, 404)):
        other = client_for(member.user)
        assert {
            other.get(url).status_code for url in ("/s/pilot/runs/", page, page + "progress/", page + "checker/")
        } == {reads}
        assert {other.post(url).status_code for url in changes} == {writes}
    assert client_for(outsider.user).get(page.replace("pilot", "other")).status_code == 404


def test_a_rate_limited_run_says_so(client, mock, caplog):
    mock.script = [error(429, headers={"Retry-After": "300"})]
    text = client.get(start(client)).text
    assert "rate limiting" in text and "need a worker" not in text and "rate limiting" in caplog.text
