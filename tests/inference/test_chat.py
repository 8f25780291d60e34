"""The openai back end, through the real SDK, against everything that real servers have been seen to do."""

import asyncio
import socket
import time
from collections import Counter
from email.utils import formatdate

import pytest
from aiohttp import web

from annolect.errors import UserError
from inference import loop
from inference.backends.errors import retry_after
from inference.calls import Stopped
from inference.endpoints import resolve
from inference.settings import Limits
from tests.inference.mock_server import DROP, HANG, MockServer, answer, completion, error, first_option
from tests.inference.support import KEY, predict, rows_of, text_items


@pytest.fixture
def closed_url():
    with socket.socket() as ours:  # bound but not listening, so connections are refused
        ours.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{ours.getsockname()[1]}/v1"


def test_a_prediction_keeps_the_raw_reply_and_its_costs(mock, out):
    [row] = predict(out, text_items(1))
    assert (row["item"], row["status"], row["value"], row["confidence"]) == ("i0", "ok", "a", "high")
    assert (row["stop_reason"], row["input_tokens"], row["output_tokens"]) == ("stop", 100, 20)
    assert "Because." in row["raw"] and row["latency"] > 0
    assert row["details"] == {"model": "served-model", "schema": True}


def test_it_works_where_an_event_loop_is_running_as_in_a_notebook(mock, out):
    async def cell():
        return predict(out, text_items(1))

    assert asyncio.run(cell())[0]["status"] == "ok"


def test_only_what_was_set_is_sent_and_nothing_is_stored_remotely(mock, out):
    predict(out, text_items(1))
    [request] = mock.requests
    assert set(request.body) == {"model", "messages", "store", "response_format"} and request.body["store"] is False
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    schema = request.body["response_format"]["json_schema"]["schema"]
    assert list(schema["properties"]) == schema["required"] == ["rationale", "value", "confidence"]
    assert schema["properties"]["value"]["enum"] == ["a", "b"] and schema["additionalProperties"] is False


def test_zero_is_a_setting_and_extra_fields_pass_or_remove(mock, out):
    predict(out, text_items(1), temperature=0, seed=0, reasoning_effort="none", extra={"top_k": 1, "store": None})
    body = mock.requests[0].body
    assert (body["temperature"], body["seed"], body["reasoning_effort"], body["top_k"]) == (0, 0, "none", 1)
    assert "store" not in body


@pytest.mark.parametrize(("temperature", "sent"), [(None, 0.2), (0.7, 0.7), ("default", None)])
def test_answer_only_is_the_zero_shot_setup(mock, out, temperature, sent):
    mock.script = [completion("B.")]
    [row] = predict(out, text_items(1), answer_only=True, temperature=temperature)
    assert (row["value"], row["confidence"], row["rationale"]) == ("b", None, "")
    assert mock.requests[0].body.get("temperature") == sent and "response_format" not in mock.requests[0].body


def test_calls_overlap_up_to_the_concurrency(mock, out):
    mock.latency = 0.1
    assert len(predict(out, text_items(24), concurrency=8)) == 24
    assert 1 < mock.peak <= 8 and len(set(mock.prompts)) == len(mock.prompts) == 24


@pytest.mark.parametrize(
    ("response", "status"),
    [
        (lambda: completion('{"rationale": "It is', "length"), "cut"),
        (lambda: answer(finish_reason="length"), "cut"),
        (lambda: completion(None, "length"), "cut"),
        (lambda: completion(None, "content_filter"), "filtered"),
        (lambda: error(400, code="content_filter"), "filtered"),
        (lambda: completion(None, refusal="I cannot help."), "refused"),
        (lambda: completion(""), "empty"),
        (lambda: completion(None), "empty"),
        (lambda: completion("a, probably"), "invalid"),
        (lambda: answer("c"), "invalid"),
        (lambda: answer(rationale=" "), "invalid"),
        (lambda: error(400, code="context_length_exceeded"), "too-long"),
        (lambda: error(400, "This model's maximum context length is 2048 tokens."), "too-long"),
        (lambda: error(400, type="exceed_context_size_error"), "too-long"),
        (lambda: error(429, "Request too large for m", code="rate_limit_exceeded"), "too-long"),
    ],
)
def test_an_unusable_reply_fails_alone_and_is_retried_alone(mock, out, response, status):
    mock.script = [response()]
    failed, *rest = predict(out, text_items(3), concurrency=1)
    assert (failed["status"], failed["value"], failed["confidence"], failed["rationale"]) == (status, None, None, "")
    assert [row["status"] for row in rest] == ["ok", "ok"]
    assert len(predict(out, text_items(3))) == len(mock.requests) == 3
    assert [row["status"] for row in predict(out, text_items(3), retry_failed=True)] == ["ok"] * 3
    assert len(mock.requests) == 4


@pytest.mark.parametrize(
    "response",
    [
        lambda: error(500),
        lambda: error(408),
        lambda: error(409),
        lambda: web.Response(status=502, text="<html>Bad gateway</html>", content_type="text/html"),
        lambda: web.Response(text="<html>Sign in</html>", content_type="text/html"),
        lambda: web.json_response({"id": "c"}),
        lambda: web.json_response({"choices": []}),
        lambda: web.json_response([1]),
        lambda: web.Response(text='{"choices": [', content_type="application/json"),
        lambda: DROP,
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_recorded(mock, out, response):
    mock.script = [response(), answer(), response(), response()]
    rows = predict(out, text_items(3), concurrency=1, retries=1)
    assert [row["status"] for row in rows] == ["ok", "server-error", "ok"]
    assert rows[1]["error"] and len(mock.requests) == 5


def test_a_timeout_is_retried(mock, out):
    mock.script = [HANG]
    assert predict(out, text_items(1), timeout=0.5)[0]["status"] == "ok"


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (lambda: error(401, f"Incorrect API key: {KEY}"), "ANNOLECT_ENDPOINT_LAB_KEY is missing or was refused"),
        (lambda: error(403), "may not do this"),
        (lambda: error(404, code="model_not_found"), "does not know this model"),
        (lambda: error(429, type="insufficient_quota"), "no credit"),
        (lambda: error(429, code="credit_balance_exhausted"), "no credit"),
        (lambda: error(429, code="organization_usage_limit_exceeded"), "no credit"),
        (lambda: error(429, code="api_key_spend_limit_exceeded"), "no credit"),
        (lambda: error(400, "'temperature' does not support 0.2", code="unsupported_value"), "'temperature'"),
        (lambda: error(400, '"m" does not support thinking'), "thinking"),
        (lambda: web.Response(status=307, headers={"Location": "/moved/v1/chat/completions"}), "HTTP 307"),
    ],
)
def test_a_key_billing_or_setting_error_stops_at_once_and_resumes(mock, out, response, cause):
    mock.script = [answer(), response()]
    with pytest.raises(Stopped, match=cause) as stopped:
        predict(out, text_items(5), concurrency=1)
    assert len(mock.requests) == 2 and len(rows_of(out)) == 1 and KEY not in str(stopped.value)
    assert [row["status"] for row in predict(out, text_items(5))] == ["ok"] * 5
    assert len(mock.requests) == 6


def test_a_stop_does_not_wait_for_a_call_that_hangs(mock, out, monkeypatch):
    monkeypatch.setattr(loop, "GRACE", 0.01)
    mock.script = [HANG, error(401)]
    with pytest.raises(Stopped):
        predict(out, text_items(2))


def test_an_echoed_key_is_not_stored(mock, out):
    mock.script = [answer(rationale=f"Use {KEY}"), *(error(400, f"Bad {KEY}") for _ in range(3))]
    rows = predict(out, text_items(2), concurrency=1)
    assert (rows[0]["rationale"], rows[1]["error"]) == ("Use [key]", "HTTP 400: Bad [key]")
    assert all(KEY not in path.read_text() for path in out.parent.iterdir())


def test_an_endpoint_without_a_key_is_not_sent_another_one(mock, out, monkeypatch):
    monkeypatch.delenv("ANNOLECT_ENDPOINT_LAB_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    predict(out, text_items(1))
    assert KEY not in str(mock.requests[0].headers)


def test_azure_is_reached_through_its_v1_path(mock, out, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", mock.url.removesuffix("v1"))
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key-123")
    assert predict(out, text_items(1), endpoint="azure")[0]["status"] == "ok"
    assert mock.requests[0].headers["Authorization"] == "Bearer azure-key-123"


@pytest.mark.parametrize(
    "url", ["ftp://127.0.0.1/v1", "127.0.0.1:1", "http://me:secret@127.0.0.1/v1", "http://[", "/?secret"]
)
def test_a_base_url_that_is_malformed_or_could_hold_a_secret_is_refused(url):
    with pytest.raises(UserError, match="A base URL looks like") as refused:
        resolve(Limits(base_urls=[url]))
    assert "secret" not in str(refused.value)


def test_retry_after_holds_back_every_call(mock, out):
    mock.script = [error(429, code="rate_limit_exceeded", headers={"retry-after-ms": "300", "Retry-After": "9"})]
    rows = predict(out, text_items(3), concurrency=1, retries=0)
    assert [row["status"] for row in rows] == ["ok"] * 3
    assert mock.requests[1].at - mock.requests[0].at >= 0.3


def test_retry_after_is_read_in_each_form():
    assert retry_after({"retry-after": "300"}) == 300
    assert retry_after({"retry-after-ms": "1500", "retry-after": "9"}) == 1.5
    assert 50 < retry_after({"retry-after": formatdate(time.time() + 100, usegmt=True)}) <= 100
    assert [retry_after({"retry-after": text}) for text in ("", "soon", "nan", "-1")] == [None] * 4


def test_a_wait_longer_than_the_time_box_ends_the_slice_with_nothing_failed(mock, out):
    mock.script = [error(429, code="slow_down", headers={"Retry-After": "300"})]
    assert predict(out, text_items(3), concurrency=1, seconds=100) == []
    assert len(mock.requests) == 1


def test_rate_limits_lower_the_concurrency(mock, out):
    mock.latency = 0.01
    refused = []
    mock.reply = lambda body: refused.append(1) or error(429) if mock.active >= 4 else first_option(body)
    rows = predict(out, text_items(100), concurrency=32)
    assert [row["status"] for row in rows] == ["ok"] * 100
    assert 0 < len(refused) < 100  # at full concurrency there would be seven for each answer


@pytest.mark.parametrize(
    "refusal",
    [
        lambda: error(400, "'response_format' of type 'json_schema' is not supported", code="unsupported_value"),
        lambda: error(422, "Extra inputs are not permitted"),
        lambda: error(500, "invalid JSON schema in format"),
    ],
)
def test_a_server_that_refuses_schemas_is_asked_without_from_then_on(mock, out, refusal):
    mock.reply = lambda body: refusal() if "response_format" in body else answer()
    rows = predict(out, text_items(4), concurrency=1)
    assert [(row["status"], row["details"]["schema"]) for row in rows] == [("ok", False)] * 4
    assert len(mock.requests) == 6


def test_one_refused_schema_does_not_switch_them_off(mock, out):
    mock.script = [answer(), error(400, "Invalid schema"), error(400, "Invalid schema")]
    assert [row["details"]["schema"] for row in predict(out, text_items(3), concurrency=1)] == [True, False, True]


def test_the_token_field_changes_when_the_server_asks(mock, out):
    refusal = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    mock.reply = lambda body: error(400, refusal, code="unsupported_parameter") if "max_tokens" in body else answer()
    assert len(predict(out, text_items(2), max_tokens=50, concurrency=1)) == 2
    assert [request.body.get("max_completion_tokens") for request in mock.requests] == [None, 50, 50]


def test_a_context_window_catches_prompts_that_a_server_would_cut_silently(mock, out):
    items = [{"id": "long", "prompt": "word " * 500, "options": ["a", "b"]}, *text_items(1)]
    assert [row["status"] for row in predict(out, items, context_window=100)] == ["too-long"] * 2
    assert len(mock.requests) == 1  # the second was reported to fill the context


def test_a_server_that_fails_everything_stops_the_run_early(mock, out):
    mock.reply = lambda body: error(500, "Out of memory")
    with pytest.raises(Stopped, match=r"in a row.*Out of memory"):
        predict(out, text_items(200), retries=0, concurrency=2)
    assert len(mock.requests) < 30


def test_an_unreachable_server_stops_the_run_and_fails_no_item(mock, out, closed_url):
    with pytest.raises(Stopped, match="Cannot reach"):
        predict(out, text_items(5), base_urls=[closed_url])
    assert rows_of(out) == []


def test_calls_spread_over_servers_and_avoid_dead_and_broken_ones(mock, out, closed_url):
    with MockServer(latency=0.02).running() as second, MockServer().running() as broken:
        mock.latency, broken.reply = 0.02, lambda body: error(503)
        rows = predict(out, text_items(40), base_urls=[closed_url, broken.url, f"{mock.url},{second.url}"])
    assert Counter(row["status"] for row in rows) == {"ok": 40}
    assert min(len(mock.requests), len(second.requests)) >= 5 and len(mock.requests) + len(second.requests) == 40


@pytest.mark.parametrize(
    "cap", [{"token_cap": 1250}, {"cost_cap": 1.45, "input_price": 1000.0, "output_price": 2000.0}]
)
def test_a_cap_stops_the_run_before_it_is_passed(mock, out, cap):
    with pytest.raises(Stopped, match="cap"):
        predict(out, text_items(50), **cap)
    assert len(rows_of(out)) == len(mock.requests) == 10
    with pytest.raises(Stopped, match="cap"):
        predict(out, text_items(50))
    assert len(predict(out, text_items(50), **{**cap, next(iter(cap)): 10**6})) == len(mock.requests) == 50


def test_a_cap_holds_where_the_server_reports_no_usage(mock, out):
    mock.reply = lambda body: answer(usage=False)
    with pytest.raises(Stopped, match="cap"):
        predict(out, text_items(50), token_cap=500)
    assert 0 < len(mock.requests) < 10 and rows_of(out)[0]["details"]["tokens_estimated"]
