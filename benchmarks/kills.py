"""SIGKILL, over and over, while simulated annotators answer every type of question, and while imports and runs go on.

    python -m benchmarks.kills [--kills 100] [--postgres] [--seed 0] [--hurry]

The victims are in turn all of `serve` at once, its worker, and a web process. Each kill waits for the moment that it is
meant for: answers on their way, a batch partly written, or model calls in flight. Annotators send an answer again until
it is acknowledged, as their page does. After each kill every visible batch must be whole. At the end, what is stored
must be exactly what was acknowledged, each once, and every import and run must have finished by itself.

Work is taken for dead after up to a minute of silence. To save that wait, heartbeats are set back after each kill but
the last; with --hurry, after that one too.
"""

import argparse
import os
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import django
import psutil

from benchmarks.harness.ours import Annolect
from benchmarks.harness.workload import make_items
from tests.every_question import TOML, simulated_answers
from tests.inference.mock_server import MockServer
from tests.servers import Postgres, family, wait_for
from tests.visitors import STUDY, endpoint_env
from tests.web import Refused

PLAN = [
    ("all", "labelling"),
    ("worker", "import"),
    ("worker", "run"),
    ("all", "import"),
    ("all", "run"),
    ("web", "labelling"),
    ("all", "import in the web process"),
]
ANNOTATORS, PAUSE = 4, 0.1
FIRST_ITEMS, LARGE_IMPORT, SMALL_IMPORT, RUN_ITEMS = 600, 3000, 90, 60
RUNS = "runs"  # a study of its own, so that a run's size does not grow with the imports
CRASH_LOOP_SECONDS = 6  # the server gives up on a web process that dies again sooner


class EveryQuestion(Annolect):
    """With two runs, so that there are pairs."""

    runs = ("vote", "second")

    def start(self):
        super().start()
        (questions := self.folder / "questions.toml").write_text(TOML)
        self.server.run("study", STUDY, "--questions", questions)


def annotate(annotator, stop, tally):
    """Gives what was acknowledged, by stage and position."""
    acknowledged = {}
    while not stop.wait(PAUSE):
        key, fields, answers = (annotator.stage, annotator.position), {"version": 0}, {}
        if annotator.stage is None:
            insist(annotator.open, tally)
            continue
        if annotator.stage != "lock":
            form, answers = simulated_answers(annotator.rng, annotator.stage, annotator.screen)
            fields |= form
        assert key not in acknowledged, f"{key} was acknowledged, and then asked for again"
        insist(lambda fields=fields: annotator.submit(fields), tally)
        acknowledged[key] = answers
        tally["acknowledged"] += 1
    return acknowledged


def insist(request, tally):
    def succeeds():
        try:
            request()
        except (ConnectionError, Refused) as error:
            if isinstance(error, Refused) and error.reply.status != 503:
                raise
            tally["retries"] += 1
            return False
        return True

    wait_for(succeeds, "the server to come back")


class Campaign:
    def __init__(self, tool, mock, pool, seed):
        from benchmarks.harness import audit

        self.tool, self.mock, self.pool, self.audit = tool, mock, pool, audit
        self.rng, self.numbers, self.tally = random.Random(seed), count(), Counter()
        self.sizes = {"items.jsonl": FIRST_ITEMS}  # of the files that were loaded, by name
        self.web_killed = 0

    def labelling(self):
        before = self.tally["acknowledged"]
        wait_for(lambda: self.tally["acknowledged"] > before + ANNOTATORS, "answers")
        time.sleep(self.rng.uniform(0, PAUSE))
        return lambda: True

    def importing(self, size):
        name = f"more{next(self.numbers)}.jsonl"
        self.sizes[name] = size
        preview = self.tool.admin.upload(self.tool.items_file(make_items(size, name), name))
        request = self.pool.submit(self.tool.admin.confirm, preview)
        written = self.rng.randrange(size // 2) if size == LARGE_IMPORT else 0
        wait_for(lambda: self.audit.written(name) >= written, "the import", interval=0.002)
        return lambda: wait([request]) and self.audit.is_hidden(name)

    def running(self):
        name, done = f"run{next(self.numbers)}", self.rng.randrange(RUN_ITEMS // 2)
        self.tool.admin.start_run(name, RUNS, concurrency=4)
        wait_for(lambda: self.audit.predicted(name) >= done and self.mock.active, "the run", interval=0.002)
        return lambda: self.audit.predicted(name) < RUN_ITEMS

    def victims(self, kind):
        parent, *children = family(self.tool.pid)
        workers = [child for child in children if niceness_of(child) > parent.nice()]
        if kind == "web":
            return [child for child in children if child not in workers and command_of(child) == parent.cmdline()][:1]
        return workers if kind == "worker" else [parent, *children]

    def strike(self, kind, during, *, hurry):
        if kind == "web":
            time.sleep(max(0, self.web_killed + CRASH_LOOP_SECONDS - time.monotonic()))
            self.web_killed = time.monotonic() + PAUSE
        was_midway = {
            "labelling": self.labelling,
            "import": lambda: self.importing(LARGE_IMPORT),
            "import in the web process": lambda: self.importing(SMALL_IMPORT),
            "run": self.running,
        }[during]()
        for victim in (victims := self.victims(kind)):
            with suppress(psutil.NoSuchProcess):  # a worker ends by itself once it is idle
                victim.kill()
        wait_for(lambda: not any(map(command_of, victims)), "the victims to die")
        self.tally[f"kills of {kind}, during {during}" + ("" if was_midway() else ", just after it")] += 1
        self.audit.check_batches_whole(self.sizes)
        if hurry:
            self.audit.age_heartbeats()
        if kind == "all":
            self.tool.server.stop()
            self.tool.server.start()
        insist(lambda: self.tool.admin.browser.get("/health/"), Counter())
        wait_for(self.audit.all_finished, "imports and runs to finish", seconds=300)


def command_of(process):
    """Empty once it has died."""
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []


def niceness_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.nice()
    return -20


def run(tool, mock, options):
    tool.server.run("load", RUNS, tool.items_file(make_items(RUN_ITEMS), "run-items.jsonl"))
    tool.load(make_items(FIRST_ITEMS))
    annotators, stop = tool.annotators(ANNOTATORS), threading.Event()
    for annotator in annotators:
        annotator.open()
    with ThreadPoolExecutor(ANNOTATORS + 1) as pool:
        campaign = Campaign(tool, mock, pool, options.seed)
        working = [pool.submit(annotate, annotator, stop, campaign.tally) for annotator in annotators]
        try:
            for number, (kind, during) in enumerate(islice(cycle(PLAN), options.kills), 1):
                print(f"kill {number}: {kind}, during {during}", file=sys.stderr)
                campaign.strike(kind, during, hurry=options.hurry or number < options.kills)
                for ended in filter(lambda each: each.done(), working):
                    ended.result()
        finally:
            stop.set()
    findings = campaign.audit.check_everything([each.result() for each in working], campaign.sizes, RUN_ITEMS)
    del campaign.tally["acknowledged"]
    for name, number in [*sorted(campaign.tally.items()), *findings.items()]:
        print(f"{number:8,} {name}")
    print(f"{options.kills} kills: nothing lost, nothing doubled, no half batch")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--hurry", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        mock = stack.enter_context(MockServer(0.05, record=False).running())
        url = stack.enter_context(Postgres(durable=True)).url if options.postgres else ""
        folder = Path(stack.enter_context(TemporaryDirectory()))
        tool = stack.enter_context(EveryQuestion(folder, env={**endpoint_env(mock), "DATABASE_URL": url}))
        os.environ.update(tool.server.env)
        django.setup()  # for the audit, which reads the server's database
        run(tool, mock, options)


if __name__ == "__main__":
    main()
