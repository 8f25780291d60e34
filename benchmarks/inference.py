"""Request rate and memory of `predict` on a study, against a mock server on loopback.

    python -m benchmarks.inference [rate|memory]

rate:   4,000 URIEL+ items, 200 ms latency, concurrency 64. The ideal is 320 requests/s. The rate is taken at the
        server, from the first request to the last reply, with every result committed to SQLite on the way.
memory: 76,000 items with no latency. The command's resident memory (Linux) is read as the requests pass.
"""

import json
import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.inference.mock_server import MockServer, first_option
from tests.live import MANAGE, Server
from typology.items import sample_items

CONCURRENCY, LATENCY = 64, 0.2


def predict(count, latency, watch):
    """Runs `count` items, calling `watch(pid)` at each request. Gives the command's CPU seconds."""
    with TemporaryDirectory() as folder, MockServer(latency, record=False).running() as mock:
        home, batch = Server(Path(folder, "home"), env={"OPENAI_API_KEY": ""}), Path(folder, "batch.jsonl")
        with batch.open("w") as file:
            for number, item in enumerate(islice(cycle(sample_items(per_stratum=100, seed=0)), count)):
                print(json.dumps({**item, "id": str(number)}), file=file)
        home.run("load", "s", batch)
        line = f"predict s --run r --model m --base-url {mock.url} --concurrency {CONCURRENCY}".split()
        mock.reply = lambda body: watch(process.pid) or first_option(body)
        before = sum(os.times()[2:4])
        process = subprocess.Popen([*MANAGE, *line], env=home.env, stdout=subprocess.DEVNULL)
        assert process.wait() == 0
        seconds = sum(os.times()[2:4]) - before
        assert json.loads(home.run("runs", "s", "show", "--run", "r"))["statuses"] == {"ok": count}
        return seconds


def rate(count=4000):
    arrivals = []
    cpu = predict(count, LATENCY, lambda pid: arrivals.append(time.monotonic()))
    reached, ideal = len(arrivals) / (arrivals[-1] + LATENCY - arrivals[0]), CONCURRENCY / LATENCY
    print(f"rate: {reached:.0f} requests/s, {reached / ideal:.1%} of the ideal {ideal:.0f} (target: 85%)")
    print(f"      {len(arrivals):,} requests, {count:,} results stored; {cpu:.1f} CPU s with start-up")


def memory(count=76_000):
    marks, seen = [count // 20, count // 4, count // 2, 3 * count // 4, count], 0

    def watch(pid):
        nonlocal seen
        if (seen := seen + 1) in marks:
            pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
            print(f"memory: {pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.0f} MB after {seen:,} items", flush=True)

    print(f"        {1000 * predict(count, 0, watch) / count:.2f} CPU ms per item")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["rate", "memory"]:
        {"rate": rate, "memory": memory}[name]()
