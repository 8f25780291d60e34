"""Evidence blocks: how well the reading aids rank, how often a catch trial can be planted, and how fast all is drawn.

    python -m benchmarks.evidence [--data FOLDER] [--browser]

The aids were developed on FaithBench's batches 7 and 15. Batches 9 and 11 were held out, and the other
three have no source of eight sentences. `--browser` also times the next item in Chromium, on a real server.
"""

import argparse
import json
import os
from functools import partial
from itertools import cycle, pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from jinja2 import FileSystemLoader
from sklearn.feature_extraction.text import TfidfVectorizer

from annolect import paths
from annolect.evidence import facts_of_line, plant, reading_aids
from annolect.evidence.aids import sentences_around
from annolect.evidence.blocks.text import citable_text
from annolect.markup import render_text
from annolect.sentences import sentence_ranges
from annotation.templating import environment
from benchmarks.harness.measuring import machine
from evaluation.statistics.intervals import proportion
from tests.chromium import QUIET, chromium_path
from tests.evidence import studies
from tests.live import Server
from tests.servers import timed
from typology.items import sample_items

SIZE, REPEATS = 20_000, 30
DOMAINS = ("football", "gsmarena", "openweather")
# From the arrival of the server's reply to the end of the first frame that shows it.
TIME_PAINT = """window.times = [];
document.addEventListener("htmx:beforeOnLoad", () => {
  const arrived = performance.now();
  requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - arrived)));
})"""


def by_aids(sample, stretch):
    [aid] = reading_aids(facts_of_line({"prompt": sample["source"]}), sample["summary"], [stretch])
    return [tuple(map(int, citation.partition(":")[2].split("-"))) for citation in aid.citations]


def by_aids_for_sentence(sample, stretch):
    return by_aids(sample, sentences_around(sentence_ranges(sample["summary"]), *stretch))


def by_tf_idf(sample, stretch):
    sentences = sentence_ranges(sample["source"])
    start, end = sentences_around(sentence_ranges(sample["summary"]), *stretch)
    vectors = TfidfVectorizer()
    known = vectors.fit_transform([sample["source"][first:last] for first, last in sentences])
    scores = (known @ vectors.transform([sample["summary"][start:end]]).T).toarray()[:, 0]
    return [sentences[index] for index in (-scores).argsort(kind="stable")[:3]]


def ranking(data):
    print("FaithBench spans whose place in the source is among the first three sentences")
    for name, batches in {"developed on": (7, 15), "held out": (9, 11), "all": (7, 9, 11, 15)}.items():
        spans = list(studies.faithbench_pointers(data, batches))
        for method in (by_aids, by_aids_for_sentence, by_tf_idf):
            hits = sum(
                any(start < last and first < end for start, end in method(sample, stretch))
                for sample, stretch, (first, last) in spans
            )
            share = proportion(hits, len(spans))
            figures = f"{hits} of {len(spans)}, {share.value:.1%} ({share.low:.0%} to {share.high:.0%})"
            print(f"  {name}, {method.__name__}: {figures}")


def real_outputs(data):
    outputs = {domain: studies.d2t(data, domain) for domain in DOMAINS}
    summaries = [([{"type": "text", "text": one["source"]}], one["summary"]) for one in studies.faithbench(data)]
    return outputs | {"FaithBench": summaries, "MT-Bench": studies.mt_bench(data)}


def planting(data):
    print("Outputs in which a catch trial can be planted")
    for name, outputs in real_outputs(data).items():
        tries = [timed(partial(plant, facts_of_line({"evidence": blocks}), text, None, 0)) for blocks, text in outputs]
        planted, ms = sum(bool(made) for _, made in tries), 1000 * median(seconds for seconds, _ in tries)
        print(f"  {name}: {planted} of {len(tries)}, in {ms:.1f} ms each")


def filled(pieces, skip):
    """Pieces that come to SIZE bytes of JSON together, starting further on for each `skip`."""
    taken, size = [], 0
    for piece in cycle(pieces[skip % len(pieces) :] + pieces[: skip % len(pieces)]):
        if size >= SIZE:
            return taken
        taken.append(piece)
        size += len(json.dumps(piece, separators=(",", ":"), ensure_ascii=False).encode())
    return taken


def large_blocks(data):
    """For each kind, different blocks of about 20 KB, made of real data."""
    sources = [line for one in studies.faithbench(data, [11, 15])[::10] for line in one["source"].splitlines()]
    messages = [message for [chat], _ in studies.mt_bench(data) for message in chat["messages"]]
    marked_up = [one["content"] for one in messages if "```" in one["content"] or "\n1. " in one["content"]]
    football, phones, weather = ([block["data"] for [block], _ in studies.d2t(data, domain)] for domain in DOMAINS)
    rows = [{"time": one["dt_txt"], **one["main"], **one["wind"]} for city in weather for one in city["list"]]
    records = [item["evidence"] for item in sample_items(per_stratum=3)]
    makers = {
        "text": lambda n: {"type": "text", "text": "\n".join(filled(sources, n))},
        "Markdown": lambda n: {"type": "text", "text": "\n\n".join(filled(marked_up, n))},
        "chat": lambda n: {"type": "chat", "messages": filled(messages, 7 * n)},
        "table": lambda n: {"type": "table", "rows": filled(rows, n)},
        "JSON, football": lambda n: {"type": "data", "data": filled(football, n)},
        "JSON, phones": lambda n: {"type": "data", "data": filled(phones, n)},
        "JSON, weather": lambda n: {"type": "data", "data": filled(weather, n)},
        "typology (4 KB)": lambda n: {"type": "typology", **records[n]},
    }
    for name, make in makers.items():
        yield name, [{"id": n, "question": "?", "options": ["0", "1"], "evidence": [make(n)]} for n in range(REPEATS)]


def speed(data):
    pages = environment(loader=FileSystemLoader(paths.TEMPLATES), autoescape=True, auto_reload=False)
    pages.globals["static"] = str
    draw = pages.get_template("work/evidence.html").module.item_facts
    rationale = studies.faithbench(data, [15])[0]["summary"]
    print("Median ms for 20 KB that has not been drawn before: drawing, and the aids for a summary's sentences")
    for name, items in large_blocks(data):
        drawing, aiding = [], []
        for item in items:
            render_text.cache_clear()
            citable_text.cache_clear()
            drawing.append(timed(lambda item=item: draw(facts_of_line(item)))[0])
            aiding.append(timed(lambda item=item: reading_aids(facts_of_line(item), rationale))[0])
        print(f"  {name}: {1000 * median(drawing):.1f}, {1000 * median(aiding):.1f}")


def painting(data):
    from playwright.sync_api import sync_playwright

    print("Median ms from the server's reply to the painted next item; and the main thread's CPU for a whole answer")
    with TemporaryDirectory() as home, Server(home, "--no-worker") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)
        for study, (name, items) in enumerate(large_blocks(data)):
            (path := Path(home, "items.jsonl")).write_text("".join(json.dumps(item) + "\n" for item in items))
            server.run("load", f"s{study}", path)
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(server.run("invite", f"s{study}").split()[0])
            with page.expect_navigation():
                page.press("[autofocus]", "Enter")
            page.evaluate(TIME_PAINT)
            session, used = page.context.new_cdp_session(page), []
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
            for done in range(1, 16):
                metrics = session.send("Performance.getMetrics")["metrics"]
                used.append(next(1000 * one["value"] for one in metrics if one["name"] == "TaskDuration"))
                for key in ("1", "h", "Enter"):
                    page.keyboard.press(key)
                while page.evaluate("times.length") < done:
                    page.wait_for_timeout(150)
            cpu = median(after - before for before, after in pairwise(used))
            print(f"  {name}: {median(page.evaluate('times')):.0f}; {cpu:.0f}")
            page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=os.environ.get("ANNOLECT_TEST_DATA", "../shared/data"))
    parser.add_argument("--browser", action="store_true")
    options = parser.parse_args()
    print(machine())
    for measure in (ranking, planting, speed, *([painting] if options.browser else [])):
        measure(options.data)


if __name__ == "__main__":
    main()
