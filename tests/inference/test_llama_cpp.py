"""SmolLM2 on a real llama.cpp server. `.ci/local-model` prepares both. This tests the plumbing, not the answers."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

import jsonschema
import pytest

from annolect.evidence import facts_of_line
from annolect.questions import questionnaire_from
from inference.judge import Case, Output
from inference.judging.files import JudgeFileStore, Names, cases_write
from inference.judging.queries import JudgeQuery
from inference.judging.rubric import Rubric
from inference.runner import advance
from inference.settings import Limits, Settings
from tests.inference.support import predict, rows_of
from tests.support import require

ITEMS = [
    {"id": "sky", "prompt": "What colour is a clear sky?", "options": ["blue", "green"]},
    {"id": "long", "prompt": "word " * 900, "options": ["blue", "green"]},
    {"id": "sum", "prompt": "What is 1 + 1?", "options": ["1", "2", "3"]},
]


@pytest.fixture(scope="module")
def url():
    program, model = os.environ.get("ANNOLECT_TEST_LLAMA_SERVER"), os.environ.get("ANNOLECT_TEST_GGUF")
    require(program and model, 'needs llama.cpp and a model: eval "$(.ci/local-model FOLDER)"')
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c 512 -np 1 -t 1 --offline --log-disable".split()
    with subprocess.Popen([program, "-m", model, *options]) as process:
        try:
            while not healthy(port):
                assert process.poll() is None, "llama-server did not start"
                time.sleep(0.1)
            yield [f"http://127.0.0.1:{port}/v1"]
        finally:
            process.kill()


def healthy(port):
    with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
        return True
    return False


def test_real_predictions_with_rationales(url, out):
    sky, long, total = predict(out, ITEMS, base_urls=url, concurrency=1, temperature=0, max_tokens=120)
    assert long["status"] == "too-long"
    for row, item in ((sky, ITEMS[0]), (total, ITEMS[2])):
        assert row["status"] == "ok", row
        assert row["value"] in item["options"] and row["rationale"] and row["details"]["schema"]
        assert row["input_tokens"] > 40 and row["output_tokens"] > 10


def test_a_real_model_continues_a_chat(url, out):
    said = [("user", "My dog is called Rex."), ("assistant", "A fine name."), ("user", "What is my dog called?")]
    chat = {"type": "chat", "messages": [{"role": role, "content": content} for role, content in said]}
    [row] = predict(
        out, [{"id": "dog", "evidence": [chat], "options": []}], base_urls=url, temperature=0, max_tokens=200
    )
    assert (row["status"], row["value"], row["details"]["schema"]) == ("ok", None, False)
    assert "Rex" in row["rationale"]


def test_a_real_cut_reply_is_a_failure(url, out):
    [row] = predict(out, ITEMS[:1], base_urls=url, max_tokens=3)
    assert (row["status"], row["stop_reason"], row["value"]) == ("cut", "length", None)


def test_a_real_answer_alone_under_a_schema(url, out):
    [row] = predict(out, ITEMS[:1], base_urls=url, answer_only=True, schema="on", seed=0, max_tokens=30)
    assert row["value"] in ITEMS[0]["options"] and row["rationale"] == ""


def test_a_real_judge_answers_yes_or_no_a_scale_and_spans(url, out):
    review = [
        {"key": "wrong", "type": "yesno", "text": "Is the output wrong?"},
        {"key": "clarity", "type": "scale", "text": "How clear is it?", "options": [1, 2, 3]},
        {"key": "marks", "type": "spans", "text": "Which words are wrong?"},
    ]
    rubric, text = Rubric.of(questionnaire_from({"review": review})), "The sky is green."
    cases = out.with_name("cases.jsonl")
    cases_write(cases, rubric, [(Names("sky", "r", None), Case(facts_of_line(ITEMS[0]), Output(text)))])
    settings = Settings("m", temperature=0, max_tokens=150)
    store = JudgeFileStore(cases, out, "j", settings, rubric)
    store.open()
    advance(store, settings, Limits(base_urls=url))
    [row] = rows_of(out)
    reply = json.loads(row["raw"])
    jsonschema.validate(reply, JudgeQuery(rubric, Case(facts_of_line(ITEMS[0]), Output(text))).schema())
    quotations = {mark["quote"].strip().lower() for mark in reply["marks"]}
    if all(words and words in text.lower() for words in quotations):
        assert (row["wrong"], row["clarity"]) == (reply["wrong"] == "yes", int(reply["clarity"]))
        assert {text[start:end].lower() for start, end in row["marks"]} == quotations
    else:
        assert row["status"] == "invalid" and "is not in the text" in row["error"] and "wrong" not in row
