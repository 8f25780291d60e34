"""The in-process back end on real vLLM. Opt-in: docs/inference.md says how to build a Python that has it."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from inference.backends import local
from inference.calls import Call, Stopped
from inference.settings import Limits, Settings
from tests.inference.support import predict, rows_of, text_items

PROGRAM = """
import json, sys
from pathlib import Path
from inference.files import FileStore
from inference.runner import advance
from inference.settings import Limits, Settings

items, folder, model = json.loads(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
engine = {"max_num_seqs": 8, "enforce_eager": True, "dtype": "bfloat16", "tensor_parallel_size": 1}
for name, more in {"full": {"max_tokens": 120}, "short": {"answer_only": True, "schema": "on"}}.items():
    settings = Settings(model, "vllm", temperature=0, engine=engine, **more)
    store = FileStore(lambda: items, folder / f"{name}.jsonl", name, settings)
    store.open()
    advance(store, settings, Limits(context_window=512))
"""
ON_CPU = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "OMP_NUM_THREADS": "1",
}
SHARED = "You answer simple questions for a child. " * 16
ITEMS = [
    {"id": "sky", "system": SHARED, "prompt": "What colour is a clear sky?", "options": ["blue", "green"]},
    {"id": "long", "prompt": "word " * 900, "options": ["blue", "green"]},
    {"id": "sum", "system": SHARED, "prompt": "What is 1 + 1?", "options": ["1", "2", "3"]},
]


@pytest.mark.skipif(not os.environ.get("ANNOLECT_TEST_VLLM_PYTHON"), reason="opt-in: set ANNOLECT_TEST_VLLM_PYTHON")
@pytest.mark.timeout(1500)
def test_real_vllm_answers_under_a_schema_and_an_overlong_prompt_fails_alone(tmp_path):
    model = os.environ.get("ANNOLECT_TEST_VLLM_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
    command = [os.environ["ANNOLECT_TEST_VLLM_PYTHON"], "-c", PROGRAM, json.dumps(ITEMS), str(tmp_path), model]
    subprocess.run(command, cwd=Path(__file__).parents[2], env={**os.environ, **ON_CPU}, check=True)
    for name in ("full", "short"):
        sky, long, total = rows_of(tmp_path / f"{name}.jsonl")
        assert [row["status"] for row in (sky, long, total)] == ["ok", "too-long", "ok"], (sky, total)
        assert sky["value"] in ITEMS[0]["options"] and total["value"] in ITEMS[2]["options"]
        assert bool(sky["rationale"]) == (name == "full") and sky["input_tokens"] > 128
    assert any(row["details"].get("cached_tokens") for path in tmp_path.glob("*.jsonl") for row in rows_of(path))


def test_without_vllm_the_install_line_is_given(out, monkeypatch):
    monkeypatch.setitem(sys.modules, "vllm", None)
    with pytest.raises(Stopped, match=r"pip install '\.\[vllm\]'"):
        predict(out, text_items(1), backend="vllm")


def test_a_model_without_a_chat_template_stops_the_run_with_the_cause(out, monkeypatch):
    engine = Mock()
    engine.model_config.get_diff_sampling_param.return_value = {}
    engine.get_tokenizer().apply_chat_template.side_effect = ValueError("tokenizer.chat_template is not set")
    monkeypatch.setattr("inference.backends.local._engine", lambda *_: engine)
    with pytest.raises(Stopped, match="chat_template is not set"):
        predict(out, text_items(1), backend="vllm")


@pytest.mark.parametrize(("template", "parser"), [("{{ messages }}", None), ("<think></think>", "deepseek_r1")])
def test_the_engine_fits_its_context_and_follows_the_models_own_sampling_and_thinking(monkeypatch, template, parser):
    vllm = Mock()
    for name in ("vllm", "vllm.tokenizers", "vllm.sampling_params"):
        monkeypatch.setitem(sys.modules, name, vllm)
    vllm.get_tokenizer.return_value = Mock(chat_template=template, get_vocab=lambda: {"<think>": 1, "</think>": 2})
    engine = vllm.LLM.return_value
    engine.model_config.get_diff_sampling_param.return_value = {"temperature": 0.6, "top_k": 20}
    engine.llm_engine.vllm_config.structured_outputs_config.reasoning_parser = parser
    monkeypatch.setattr(local, "_engine", local._engine.__wrapped__)
    local.VllmBackend(Settings("m", "vllm", temperature=0), Limits())._sampling(Call(0, ITEMS[0]))
    loaded, sampling = vllm.LLM.call_args.kwargs, vllm.SamplingParams.call_args.kwargs
    assert (loaded["max_model_len"], loaded.get("reasoning_parser")) == (-1, parser)
    assert (sampling["temperature"], sampling["top_k"], sampling["max_tokens"]) == (0, 20, 8192 if parser else 512)
