"""A review-only study with three scales, a yes/no question and spans, beside Potato with the same questions.

    PEERS=FOLDER python -m benchmarks.reviews [--items N ...]

All servers are up at once and take turns, 20 answers each, so that a change in the machine's load hits all alike. Each
simulated review marks two spans. "Standard" is annolect's blind label with its review, which `benchmarks.peers` times.
No two items have the same long evidence. Painting is from the key press to the next item's first frame in Chromium.
"""

import argparse
import json
from contextlib import ExitStack
from itertools import cycle, islice
from statistics import median

from benchmarks.harness import potato
from benchmarks.harness.chrome import page_as
from benchmarks.harness.measuring import cpu_seconds, machine, percentile
from benchmarks.harness.ours import Annolect
from benchmarks.harness.workload import make_items
from benchmarks.latency import press
from benchmarks.peers import running, work
from tests import visitors
from tests.servers import timed

SCALES, KINDS = ("faithful", "complete", "clear"), ("False", "Unsupported")
QUESTIONS = "".join(f'[[review]]\nkey = "{key}"\ntype = "scale"\noptions = [1, 2, 3, 4, 5]\n' for key in SCALES)
QUESTIONS += '[[review]]\nkey = "usable"\ntype = "yesno"\n'
QUESTIONS += f'[[review]]\nkey = "errors"\ntype = "spans"\noptions = {json.dumps(KINDS)}\n'
MARKS = [{"start": 0, "end": 4, "kind": KINDS[0]}, {"start": 10, "end": 20, "kind": KINDS[1]}]
TURNS, EACH, LONG_BYTES, LONG_ITEMS, PAINTS = 10, 20, 20_000, 1200, 40


def simulated_ratings(rng):
    return {key: str(rng.randint(1, 5)) for key in SCALES} | {"usable": rng.choice(["yes", "no"])}


class OurReviewer(visitors.Annotator):
    def decide(self):
        return {"version": 0, "seconds": "5.00", "errors": json.dumps(MARKS), **simulated_ratings(self.rng)}

    def work(self):
        return [timed(self.submit)[0]] if self.stage else []


class OurReviews(Annolect):
    name, annotator = "annolect", OurReviewer

    def start(self):
        super().start()
        (questions := self.folder / "questions.toml").write_text(QUESTIONS)
        self.server.run("study", visitors.STUDY, "--questions", questions)


class PotatoReviewer(potato.Annotator):
    def decide(self):
        spans = [{"schema": "errors", "name": mark["kind"], "value": "text", **mark} for mark in MARKS]
        return {f"{key}:{value}": value for key, value in simulated_ratings(self.rng).items()}, spans


class PotatoReviews(potato.Potato):
    annotator = PotatoReviewer

    def schemes(self):
        scale = {"annotation_type": "likert", "size": 5, "min_label": "1", "max_label": "5"}
        asked = dict.fromkeys(SCALES, scale) | {
            "usable": {"annotation_type": "radio", "labels": ["yes", "no"]},
            "errors": {"annotation_type": "span", "labels": list(KINDS)},
        }
        return [potato.MODEL, *({"name": key, "description": key, **scheme} for key, scheme in asked.items())]


def with_long_text(items):
    texts = [item["text"] for item in items]

    def long_text(first):
        return "\n\n".join(islice(cycle(texts), first, first + 30)).encode()[:LONG_BYTES].decode(errors="ignore")

    return [item | {"text": long_text(number)} for number, item in enumerate(items)]


def paint_milliseconds(tool):
    (reviewer,) = tool.annotators(1)
    with page_as(reviewer.browser) as page:
        page.goto(tool.server.url + reviewer.page)
        return [press(page, "345y0") for _ in range(PAINTS)]


def compare(studies):
    """Each study is a title, a kind of tool and its items."""
    with ExitStack() as stack:
        tools, people, seconds = {}, {}, {title: [] for title, *_ in studies}
        for title, kind, items in studies:
            tools[title] = stack.enter_context(running(kind))
            tools[title].load(items)
            (people[title],) = tools[title].annotators(1)
            people[title].open()
            work(people[title], EACH)
        before = {title: cpu_seconds(tool.pid) for title, tool in tools.items()}
        for _ in range(TURNS):
            for title, person in people.items():
                taken, errors = work(person, EACH)
                assert len(taken) == EACH and not errors
                seconds[title] += taken
        for title, taken in seconds.items():
            cpu = (cpu_seconds(tools[title].pid) - before[title]) / len(taken)
            figures = {"median": median(taken), "p95": percentile(taken, 0.95), "server CPU": cpu}
            print(f"  {title}:", ", ".join(f"{name} {1000 * value:.1f} ms" for name, value in figures.items()))
        painted = paint_milliseconds(tools["annolect"])
        print(f"  annolect, painted: median {median(painted):.0f} ms, p95 {percentile(painted, 0.95):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", nargs="+", type=int, default=[1200, 20_000])
    print(machine())
    sizes = [(f"{count:,} items of 1.5 KB", make_items(count)) for count in parser.parse_args().items]
    for title, items in [*sizes, (f"{LONG_ITEMS:,} items of 20 KB", with_long_text(make_items(LONG_ITEMS)))]:
        print(title)
        standard = ("annolect, standard, 1.5 KB", Annolect, make_items(len(items)))
        compare([("annolect", OurReviews, items), ("Potato", PotatoReviews, items), standard])


if __name__ == "__main__":
    main()
