"""200 simulated annotators at work while an import, a run and a report go on.

    python -m benchmarks.busy [sqlite] [postgres] [--annotators 200] [--seconds 45] [--pace 1.5 ...] [--processes N]

Each gives an answer every 3 s. An answer is a label and a review, so that is a request every 1.5 s. The study starts
with 20,000 evidence items and 30,000 labels. Meanwhile, and over and over: 5,000 more items are uploaded and loaded,
and the report page is read with its figures. A run asks a mock model about every item, 16 at a time at 200 ms each.
There is a second worker, so that the import and the run overlap. Everything, the clients too, shares this machine.
"""

import argparse
import html
import random
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness.measuring import machine, percentile
from benchmarks.harness.ours import AnnolectEvidence
from benchmarks.harness.workload import make_items, simulated_labels
from tests.inference.mock_server import MockServer, first_option
from tests.servers import Postgres, timed, wait_for
from tests.visitors import BASE, STUDY, Admin, endpoint_env
from tests.web import Browser, Refused

ITEMS, IMPORT, ROUND = 20_000, 5000, 5


def annotate(annotator, start, end, pace, errors):
    seconds, due = [], start + random.random() * pace
    while due < end and time.monotonic() < end:
        time.sleep(max(0, due - time.monotonic()))
        try:
            seconds.append(timed(annotator.submit)[0])
        except (Refused, ConnectionError) as error:
            errors[str(error)[-80:]] += 1
        due += pace
    return seconds


def import_files(admin, files, end):
    seconds = []
    while files and time.monotonic() < end:
        seconds.append(timed(admin.load, files.pop())[0])
    return seconds


def read_reports(browser, end):
    def read():
        for figure in re.findall(r'<img[^>]* src="(/s/[^"]+)"', browser.get(BASE + "report/").text):
            browser.get(html.unescape(figure))

    seconds = []
    while time.monotonic() < end:
        seconds.append(timed(read)[0])
    return seconds


def prepare(tool, count, imports):
    items = make_items(ITEMS)
    tool.load_labelled(items, simulated_labels(items[: ITEMS // 2]))
    tool.server.run("study", STUDY, "--round-size", ROUND)
    files = [tool.items_file(make_items(IMPORT, f"more{n}-"), f"more{n}.jsonl") for n in range(imports)]
    annotators = tool.annotators(count)
    for number, annotator in enumerate(annotators):
        annotator.open()
        for _ in range(number % (2 * ROUND + 1)):  # so that they are at different points of their rounds
            annotator.submit()
    return annotators, files


def measure(tool, mock, annotators, files, pace, duration):
    reader, calls, errors = Browser(tool.server.url), [], Counter()
    reader.cookies = dict(tool.admin.browser.cookies)
    mock.reply = lambda body: calls.append(time.monotonic()) or first_option(body)
    wait_for(lambda: calls, "the run")
    start = time.monotonic() + 1
    end = start + duration
    with ThreadPoolExecutor(len(annotators) + 2) as pool:
        imports = pool.submit(import_files, Admin(tool.admin.browser), files, end)
        reports = pool.submit(read_reports, reader, end)
        seconds = [
            s for taken in pool.map(lambda each: annotate(each, start, end, pace, errors), annotators) for s in taken
        ]
    shares = {"median": 0.5, "p95": 0.95, "p99": 0.99, "max": 1}
    print(
        f"  every {pace} s: {len(seconds):,} requests, {len(seconds) / duration:.0f}/s, {errors.total()} errors",
        *errors,
    )
    print("  ms:", ", ".join(f"{name} {1000 * percentile(seconds, share):.0f}" for name, share in shares.items()))
    for name, taken in (("imports", imports.result()), ("reports", reports.result())):
        print(f"  {len(taken)} {name}, median {median(taken):.1f} s")
    print(f"  {sum(start < call < end for call in calls):,} model calls", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("databases", nargs="*", metavar="sqlite|postgres")
    parser.add_argument("--annotators", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=45)
    parser.add_argument("--pace", type=float, nargs="+", default=[1.5], help="seconds between a person's requests")
    parser.add_argument("--processes", default="", help="of the web server; by default, those that `serve` starts")
    options = parser.parse_args()
    sys.setswitchinterval(0.0005)  # or the clients' wait for each other would count against the server
    for database in options.databases or ("sqlite", "postgres"):
        print(f"{database}; {machine()}", flush=True)
        with ExitStack() as stack:
            mock = stack.enter_context(MockServer(0.2, record=False).running())
            url = {"sqlite": str, "postgres": lambda: stack.enter_context(Postgres(durable=True)).url}[database]()
            env = {**endpoint_env(mock), "DATABASE_URL": url, "WEB_CONCURRENCY": options.processes}
            tool = stack.enter_context(AnnolectEvidence(Path(stack.enter_context(TemporaryDirectory())), env=env))
            stack.callback(stack.enter_context(tool.server.spawn("worker", stderr=subprocess.DEVNULL)).kill)
            annotators, files = prepare(tool, options.annotators, len(options.pace) * options.seconds // 3)
            tool.admin.start_run("mock", workers=1, concurrency=16)
            for pace in options.pace:
                measure(tool, mock, annotators, files, pace, options.seconds)


if __name__ == "__main__":
    main()
