"""Items with no options: the model writes free text, or continues a chat."""

import sys
from unittest.mock import Mock

import pytest
from django.core.management import call_command

from inference.backends import cut_prompts
from inference.prompts import prompt_text
from tests.app.people.joining import run as command
from tests.cast import add_items, client_for
from tests.inference.mock_server import completion, first_option
from tests.inference.support import predict, text_items

SOURCE = {"type": "text", "title": "Source", "text": "It rained."}
SUMMARY = {"id": "s", "system": "Be brief.", "prompt": "Summarise.", "evidence": [SOURCE], "options": []}
TEXT = '{"value": "wet"}\n\nIt was **wet**.'


def chat(*roles, **fields):
    messages = [{"role": role, "content": f"Turn {number}."} for number, role in enumerate(roles)]
    return {"id": "c", "evidence": [SOURCE, {"type": "chat", "messages": messages}], "options": [], **fields}


CHAT = chat("system", "user", "assistant", "user", system="Be brief.")
TURNS = [
    {"role": "user", "content": "Be brief.\n\n## Source\nIt rained.\n\nTurn 0.\n\nTurn 1."},
    {"role": "assistant", "content": "Turn 2."},
    {"role": "user", "content": "Turn 3."},
]


@pytest.mark.parametrize("more", [{}, {"batch_api": True}, {"schema": "on"}, {"answer_only": True}], ids=str)
def test_the_whole_reply_is_the_rationale_and_a_chat_is_sent_as_turns(mock, out, more):
    bodies = []
    mock.reply = lambda body: bodies.append(body) or completion(f"<think>Hm.</think>\n{TEXT}\n")
    rows = predict(out, [SUMMARY, CHAT], concurrency=1, **more)
    assert [(row["status"], row["value"], row["rationale"]) for row in rows] == [("ok", None, TEXT)] * 2
    asked = [{"role": "user", "content": "Be brief.\n\n## Source\nIt rained.\n\nSummarise."}]
    assert [body["messages"] for body in bodies] == [asked, TURNS]
    assert not any("response_format" in body for body in bodies) and not any(r["details"]["schema"] for r in rows)


def test_free_text_does_not_cost_the_other_items_their_schema(mock, out):
    mock.reply = first_option
    rows = predict(out, [SUMMARY, *text_items(1)], concurrency=1)
    assert [(row["value"], row["details"]["schema"]) for row in rows] == [(None, False), ("a", True)]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (("It was", "length"), "cut"),
        (("<think>Hm.",), "invalid"),
        (("<think>Hm.</think> ",), "invalid"),
        ((" ",), "empty"),
    ],
)
def test_an_unfinished_or_empty_reply_is_a_failure(mock, out, reply, status):
    mock.script = [completion(*reply)]
    assert [(row["status"], row["rationale"]) for row in predict(out, [SUMMARY])] == [(status, "")]


@pytest.mark.parametrize(
    ("item", "template", "ending"),
    [
        (
            chat("doctor", "patient"),
            "",
            "Patient: Turn 1.\n\nWrite the next turn of this conversation, and nothing else.",
        ),
        (chat("user", "assistant"), "", "and nothing else."),
        (chat("user", question="Is it polite?"), "", "User: Turn 0.\n\nIs it polite?"),
        (chat("user"), "{{ evidence }} Go on.", "User: Turn 0. Go on."),
    ],
)
def test_any_other_chat_is_sent_as_a_transcript(mock, out, item, template, ending):
    predict(out, [item], template=template)
    assert mock.prompts == [prompt_text(item, template=template)] and mock.prompts[0].endswith(ending)


def test_the_check_for_a_cut_prompt_keeps_the_earlier_turns():
    assert cut_prompts.longer_request({"messages": TURNS})["messages"][:-1] == TURNS[:-1]


def test_vllm_gets_the_turns_with_no_schema_and_room_for_a_long_reply(out, monkeypatch):
    vllm, engine = Mock(), Mock()
    monkeypatch.setitem(sys.modules, "vllm.sampling_params", vllm)
    monkeypatch.setattr("inference.backends.local._engine", lambda *_: engine)
    engine.model_config = Mock(max_model_len=99, get_diff_sampling_param=dict)
    engine.llm_engine.vllm_config.structured_outputs_config.reasoning_parser = None
    engine.get_tokenizer().apply_chat_template.return_value = [1]
    said = Mock(text=TEXT, finish_reason="stop", token_ids=[2])
    engine.generate.return_value = [Mock(outputs=[said], prompt_token_ids=[1], num_cached_tokens=0)]
    assert [(row["value"], row["rationale"]) for row in predict(out, [CHAT], backend="vllm")] == [(None, TEXT)]
    assert engine.get_tokenizer().apply_chat_template.call_args.args == (TURNS,)
    assert vllm.SamplingParams.call_args.kwargs == {"max_tokens": 8192}


def test_a_studys_run_stores_and_shows_it_and_a_judge_is_told_of_no_answer(study, admin, mock):
    add_items(study, 2, prompt="Summarise.", evidence=[SOURCE], options=[], gold=None)
    mock.reply = lambda body: completion("It was wet.")
    call_command("predict", "pilot", "--run", "r", "--model", "m", "--endpoint", "lab")
    run = study.runs.get()
    assert list(run.predictions.values_list("status", "value", "rationale")) == [("ok", None, "It was wet.")] * 2
    page = client_for(admin.user).get(f"{study.url}runs/{run.pk}/").text
    assert "It was wet." in page and "None" not in page
    asked = command(*["verify", "pilot", "--run", "r", "--judge", "j", "--endpoint", "lab", "--dry-run"])
    assert "It rained." in asked and "Options" not in asked and "The model says" not in asked
