"""Real processes, killed with calls in flight."""

import json
import subprocess
import time
from collections import Counter

import pytest

from tests.inference.mock_server import HANG, first_option
from tests.inference.support import KEY, rows_of, text_items
from tests.live import MANAGE, Server

pytest_plugins = ["tests.inference.support"]


@pytest.mark.parametrize("where", ["study", "file"])
def test_a_killed_command_resumes_at_once_and_repeats_only_the_calls_in_flight(mock, tmp_path, where):
    home, batch, out = Server(tmp_path / "home"), tmp_path / "batch.jsonl", tmp_path / "out.jsonl"
    batch.write_text("".join(json.dumps(item) + "\n" for item in text_items(30)))
    line = ["--run", "r", "--model", "m", "--endpoint", "lab", "--concurrency", "4"]
    if where == "study":
        home.run("load", "s", batch)
    line = ["predict", *(["s"] if where == "study" else [str(batch), "--out", str(out)]), *line]
    mock.reply = lambda body: HANG if len(mock.requests) > 10 else first_option(body)
    with subprocess.Popen([*MANAGE, *line], env=home.env) as doomed:
        while len(mock.requests) < 14 and doomed.poll() is None:
            time.sleep(0.02)
        doomed.kill()
    in_flight, mock.reply = set(mock.prompts[10:]), first_option

    assert "30 answered, 0 failed" in home.run(*line)
    assert len(in_flight) == 4 and {prompt for prompt, n in Counter(mock.prompts).items() if n > 1} == in_flight
    if where == "study":
        home.run("export", "s", "--table", "predictions", "--format", "jsonl", "--out", out)
    assert sorted(row["item"] for row in rows_of(out)) == sorted(f"i{n}" for n in range(30))
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
