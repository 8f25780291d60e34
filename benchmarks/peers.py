"""annolect beside Potato and Label Studio, in one run, with one HTTP client and simulated annotators.

    PEERS=FOLDER python -m benchmarks.peers [--tool T ...] [--measure M ...] [--items N ...] [--json PATH]

FOLDER holds two virtual environments: `potato-venv` with potato-annotation, and `ls-venv` with label-studio.
`annolect` gets the same text as the peers, and `annolect-evidence` the structured evidence behind that text.

memory  resident, 2 s after the items are loaded and a page served: of the largest web process, and of all together
import  the items with a model's answers, uploaded to the running server; Potato reads them at every start
answer  one annotator: a blind label, its review, and the next item. Median of 200, after one round to warm up
crowd   eight annotators at once, 100 answers each, with no pause
page    bytes sent to Chromium for the first annotation page, with an empty cache
export  three labels on each item as CSV, so 60,000 at 20,000 items
report  on those labels, first time: our whole report page, before its figures load, and Potato's agreement report

Only ratios within one run mean anything.
"""

import argparse
import csv
import io
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness.label_studio import LabelStudio
from benchmarks.harness.measuring import cpu_seconds, machine, megabytes, percentile, proportional_megabytes
from benchmarks.harness.ours import Annolect, AnnolectEvidence
from benchmarks.harness.potato import Potato
from benchmarks.harness.workload import make_items, simulated_labels
from tests.servers import timed
from tests.web import Refused

TOOLS = {tool.name: tool for tool in (Annolect, AnnolectEvidence, Potato, LabelStudio)}
LIVE, LABELLED = ("memory", "import", "answer", "crowd", "page"), ("export", "report")
WARM_UP, SOLO, CROWD, EACH, LIMIT_SECONDS = 20, 200, 8, 100, 30
IDLE_SECONDS = 2
MORE_IS_BETTER = {"8 annotators, answers/s"}


@contextmanager
def running(kind):
    with TemporaryDirectory(prefix="annolect-peers-") as folder:
        tool = kind(Path(folder))
        try:
            tool.start()
            yield tool
        finally:
            tool.stop()


def work(annotator, count):
    """The seconds of each of `count` answers, or of as many as fit the time limit, and the number of errors."""
    seconds, errors, deadline = [], 0, time.monotonic() + LIMIT_SECONDS
    while len(seconds) < count and time.monotonic() < deadline:
        try:
            if not (more := annotator.work()):
                break
            seconds += more
        except Refused:
            errors += 1
    return seconds, errors


def answer(tool, annotator):
    work(annotator, WARM_UP)
    before = cpu_seconds(tool.pid)
    seconds, errors = work(annotator, SOLO)
    assert not errors
    return {
        "one answer, median ms": 1000 * median(seconds),
        "one answer, p95 ms": 1000 * percentile(seconds, 0.95),
        "server CPU per answer, ms": 1000 * (cpu_seconds(tool.pid) - before) / len(seconds),
    }


def crowd(tool):
    annotators = tool.annotators(CROWD)
    for annotator in annotators:
        annotator.open()
    with ThreadPoolExecutor(CROWD) as pool:
        wall, results = timed(lambda: list(pool.map(work, annotators, [EACH] * CROWD)))
    seconds = [each for taken, _ in results for each in taken]
    return {
        "8 annotators, answers/s": len(seconds) / wall,
        "8 annotators, p95 ms": 1000 * percentile(seconds, 0.95),
        "8 annotators, errors": sum(errors for _, errors in results),
    }


def live_figures(tool, items, measures):
    loading = tool.load(items)
    if "import" in measures:
        yield {"import, s": loading}
    (first,) = tool.annotators(1)
    first.open()
    if "memory" in measures:
        time.sleep(IDLE_SECONDS)
        yield dict(zip(("idle web process, MB", "idle, all processes, MB"), megabytes(tool.pid), strict=True))
        yield {"idle, shared pages counted once, MB": proportional_megabytes(tool.pid)}
    if "answer" in measures:
        yield answer(tool, first)
    if "crowd" in measures:
        yield crowd(tool)
    if "page" in measures:
        from benchmarks.harness.chrome import page_bytes

        yield {"first page, KB": page_bytes(first.browser, first.page, first.ready) / 1000}


def labelled_figures(tool, items, measures):
    labels = simulated_labels(items)
    tool.load_labelled(items, labels)
    if "export" in measures:
        seconds, content = timed(tool.export)
        assert sum(1 for _ in csv.DictReader(io.StringIO(content.decode(), newline=""))) == len(labels)
        yield {f"export {len(labels):,} labels, s": seconds}
    if "report" in measures and tool.report:
        seconds, content = timed(tool.report)
        assert "alpha" in content.lower(), content[:500]
        yield {f"report on {len(labels):,} labels, s": seconds}


def measure(kind, items, measures):
    figures = {}
    for group, figures_of in ((LIVE, live_figures), (LABELLED, labelled_figures)):
        if set(group) & set(measures):
            with running(kind) as tool:
                for more in figures_of(tool, items, measures):
                    figures |= more
                    print(tool.name, tool.version, {k: round(v, 2) for k, v in more.items()}, file=sys.stderr)
    return figures


def print_table(results):
    """Markdown, with how many times better than Potato each of ours is."""
    ours = [name for name in results if name.startswith("annolect") and "potato" in results]
    header = ["", *results, *(f"{name} against Potato" for name in ours)]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for row in dict.fromkeys(row for figures in results.values() for row in figures):
        cells = [
            f"{figures[row]:,.{2 if row.endswith(', s') else 1}f}" if row in figures else ""
            for figures in results.values()
        ]
        for name in ours:
            mine, theirs = results[name].get(row, 0), results["potato"].get(row, 0)
            ratio = min(mine, theirs) > 0 and (mine / theirs if row in MORE_IS_BETTER else theirs / mine)
            cells.append(f"{ratio:.1f}x" if ratio else "")
        print("|", " | ".join([row, *cells]), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tool", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--measure", nargs="+", choices=LIVE + LABELLED, default=LIVE + LABELLED)
    parser.add_argument("--items", nargs="+", type=int, default=[1200, 20_000])
    parser.add_argument("--json", type=Path, help="also write the figures here")
    options, results = parser.parse_args(), {}
    for count in options.items:
        items = make_items(count)
        size = median(len(item["text"].encode()) for item in items)
        title = f"{count:,} items of {size:,.0f} bytes of text; {machine()}"
        results[count] = {name: measure(TOOLS[name], items, options.measure) for name in options.tool}
        print(f"\n{title}\n")
        print_table(results[count])
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
