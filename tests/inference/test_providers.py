"""What particular providers do, and what each server is sent."""

import pytest
from aiohttp import web

from annolect.errors import UserError
from inference.calls import Stopped
from inference.prompts import prompt_text
from inference.settings import Limits
from tests.inference import providers
from tests.inference.mock_server import MockServer, answer, completion, error, first_option
from tests.inference.support import KEY, predict, rows_of, text_items

OPENAIS = {
    "OPENAI_API_KEY": "sk-SECRET-key",
    "OPENAI_ADMIN_KEY": "sk-SECRET-admin",
    "OPENAI_ORG_ID": "org-SECRET",
    "OPENAI_PROJECT_ID": "proj-SECRET",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: SECRET\nAuthorization: Bearer SECRET",
}
FORBIDDEN = {"id": "bad", "prompt": "Something forbidden?", "options": ["a", "b"]}


def statuses(rows):
    return [row["status"] for row in rows]


@pytest.fixture
def openais(mock, monkeypatch):
    for name, value in OPENAIS.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("batch_api", [False, True])
@pytest.mark.parametrize("where", ["endpoint", "base URL", "base URL with a key"])
def test_nothing_meant_for_openai_goes_to_another_server(mock, openais, out, where, batch_api):
    with MockServer().running() as other:
        server = mock if where == "endpoint" else other
        limits = {"base_urls": [other.url]} if server is other else {}
        key_env = "ANNOLECT_ENDPOINT_LAB_KEY" if "key" in where else ""
        assert statuses(predict(out, text_items(1), batch_api=batch_api, key_env=key_env, **limits)) == ["ok"]
    assert server.headers and "SECRET" not in str(server.headers)
    assert {each["Authorization"] for each in server.headers} == {
        "Bearer none" if where == "base URL" else f"Bearer {KEY}"
    }


@pytest.mark.parametrize("by_url", [False, True])
def test_the_openai_endpoint_gets_its_key_and_organisation_however_it_is_named(mock, out, monkeypatch, by_url):
    for name, value in {"OPENAI_API_KEY": "sk-own", "OPENAI_ORG_ID": "org-own", "OPENAI_BASE_URL": mock.url}.items():
        monkeypatch.setenv(name, value)
    predict(out, text_items(1), **{"base_urls": [mock.url + "/"]} if by_url else {"endpoint": "openai"})
    assert (mock.headers[0]["Authorization"], mock.headers[0]["OpenAI-Organization"]) == ("Bearer sk-own", "org-own")


def test_a_key_stays_with_the_address_that_it_was_named_for():
    first, second = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
    limits = Limits(base_urls=[first], key_env="LAB")
    moves = [{}, {"base_urls": [first]}, {"base_urls": [second]}, {"base_urls": [first, second]}, {"endpoint": "x"}]
    assert [limits.updated(move).key_env for move in moves] == ["LAB", "LAB", "", "", ""]
    with pytest.raises(UserError, match="for --base-url"):
        Limits().updated({"key_env": "LAB"})


def test_a_server_that_wants_a_key_and_got_none_says_how_to_name_it(mock, out):
    with MockServer().running() as other, pytest.raises(Stopped, match=r"No key was named.*--key-env"):
        other.script = [error(401)]
        predict(out, text_items(1), base_urls=[other.url])


@pytest.mark.parametrize("provider", [providers.gemini, providers.mistral])
def test_store_is_left_out_where_it_is_refused_and_the_schema_stays(mock, out, provider):
    mock.reply = provider
    rows = predict(out, text_items(3), concurrency=1, max_tokens=50)
    assert [(row["status"], row["details"]["schema"]) for row in rows] == [("ok", True)] * 3
    assert ["store" in request.body for request in mock.requests] == [True, False, False, False]


def test_our_own_temperature_is_left_out_where_it_is_refused_and_that_is_recorded(mock, out, caplog):
    mock.reply = providers.anthropic
    rows = predict(out, text_items(20), answer_only=True)
    assert [(row["status"], row["details"]["left_out"]) for row in rows] == [("ok", ["temperature"])] * 20
    assert caplog.text.count("takes no temperature") == 1


@pytest.mark.parametrize("batch_api", [False, True])
@pytest.mark.parametrize(("provider", "setting"), [(providers.anthropic, "temperature"), (providers.mistral, "seed")])
def test_a_setting_of_the_users_is_never_dropped_and_fails_no_item(mock, out, provider, setting, batch_api):
    mock.reply = provider
    with pytest.raises(Stopped, match=f"does not take.* {setting}"):
        predict(out, text_items(3), batch_api=batch_api, **{setting: 1})
    assert rows_of(out) == []


@pytest.mark.parametrize("batch_api", [False, True])
def test_thinking_that_only_the_total_shows_counts_towards_the_cap(mock, out, batch_api):
    mock.reply = providers.thinker
    with pytest.raises(Stopped, match="cap"):
        predict(out, text_items(100), token_cap=30_000, batch_api=batch_api)
    rows = rows_of(out)
    assert len(rows) == 30_000 // (120 + providers.THINKING_TOKENS)
    assert (rows[0]["output_tokens"], rows[0]["details"]["reasoning_tokens"]) == (2020, 2000)


@pytest.mark.parametrize("provider", [providers.gemini, providers.openrouter])
def test_one_flagged_prompt_fails_alone(mock, out, provider):
    mock.reply = provider
    assert statuses(predict(out, [FORBIDDEN, *text_items(2)], concurrency=1)) == ["filtered", "ok", "ok"]


@pytest.mark.parametrize("in_choice", [False, True])
def test_a_rate_limit_inside_a_200_fails_no_item(mock, out, in_choice):
    limited = {"error": {"code": 429, "message": "Rate limit exceeded"}}
    body = {"choices": [{"finish_reason": "error", "message": {"content": ""}, **limited}]} if in_choice else limited
    mock.script = [web.json_response(body) for _ in range(3)]
    assert statuses(predict(out, text_items(2), concurrency=1, retries=0)) == ["ok", "ok"]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (lambda: error(400, "Your credit balance is too low to access the Anthropic API."), "no credit"),
        (lambda: error(400, "You have reached your specified API usage limits."), "spending limit"),
        (lambda: error(200, "Insufficient credits", code=402), "no credit"),
        (lambda: providers.gemini_error(400, "API key not valid. Please pass a valid API key."), "was refused"),
        (lambda: error(400, "gtp is not a valid model ID", code=400), "does not know this model"),
    ],
)
def test_a_fault_of_the_account_stops_the_run_at_once_whatever_its_status(mock, out, response, cause):
    mock.reply = lambda body: response()
    with pytest.raises(Stopped, match=cause):
        predict(out, text_items(30), concurrency=1)
    assert len(mock.requests) == 1 and rows_of(out) == []


def test_geminis_passing_rate_limit_is_no_billing_error(mock, out):
    mock.script = [providers.gemini_error(429, "You exceeded your current quota, please check your billing details.")]
    assert statuses(predict(out, text_items(1))) == ["ok"]


def test_an_answer_filed_as_reasoning_is_found(mock, out):
    mock.script = [completion(None, reasoning_content='{"rationale": "Why.", "value": "b", "confidence": "low"}')]
    assert predict(out, text_items(1))[0]["value"] == "b"


@pytest.mark.parametrize("batch_api", [False, True])
def test_an_option_that_strict_mode_refuses_switches_no_schema_off(mock, out, batch_api):
    mock.reply = providers.openai_strict
    awkward = {"id": "quote", "prompt": "?", "options": ["a", 'the "b"', "c\nd"]}
    rows = predict(out, [awkward, *text_items(2)], concurrency=1, batch_api=batch_api)
    assert [(row["status"], row["details"]["schema"]) for row in rows] == [("ok", True)] * 3


def test_nor_does_any_other_refusal_of_one_items_options(mock, out):
    mock.script = [error(400, "Invalid schema: too many states"), answer()]
    predict(out, text_items(2), concurrency=1)
    schemas = [request.body["response_format"]["json_schema"]["schema"] for request in mock.requests]
    assert ["enum" in schema["properties"]["value"] for schema in schemas] == [True, False, True]


def of_length(tokens):
    """An item whose prompt has that many tokens for the mock Ollama, which counts words."""
    item = {"id": str(tokens), "prompt": "word", "options": ["a", "b"]}
    return {**item, "prompt": "word " * (tokens - len(prompt_text(item).split()) + 1)}


@pytest.mark.parametrize(
    ("server", "window"),
    [
        (providers.ollama(1024, halves=True), None),
        (providers.ollama(1024, halves=False), None),
        (providers.ollama(1024, halves=True, fingerprint="a proxy's"), 1024),
    ],
)
def test_a_prompt_that_ollama_cuts_fails_and_one_as_long_as_the_cut_does_not(mock, out, server, window):
    mock.reply = server
    rows = predict(out, [of_length(n) for n in (300, 514, 1023, 1030, 1400)], concurrency=1, context_window=window)
    assert statuses(rows) == ["ok", "ok", "ok", "too-long", "too-long"] and "cut the prompt" in rows[-1]["error"]


def test_a_batch_is_made_only_once_azure_has_checked_its_file(mock, out):
    mock.reply, mock.file_statuses = first_option, ["pending", "pending", "running"]
    assert statuses(predict(out, text_items(2), batch_api=True)) == ["ok", "ok"]


def test_a_file_that_azure_finds_faulty_stops_the_run(mock, out):
    mock.file_statuses = ["pending", "error"]
    with pytest.raises(Stopped, match="refused the uploaded file"):
        predict(out, text_items(2), batch_api=True)
    assert mock.batches == []
