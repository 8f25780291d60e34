"""annolect, as `annolect serve` runs it, through the routes and htmx requests that its pages use."""

import random
import re
from urllib.parse import urlsplit

from annolect import __version__
from benchmarks.harness.measuring import timed
from benchmarks.harness.web import Browser
from benchmarks.harness.workload import LABELS_PER_ITEM, simulated_answer, write_csv, write_lines
from tests.live import Server

STUDY, ROUND = "bench", 20
BASE = f"/s/{STUDY}/"
FORM = re.compile(r'hx-post="(/s/[^/]+/work/(label|review|lock)/(\d+)/)"')


def join(url, link):
    """A browser that has come in by the link."""
    browser, path = Browser(url), urlsplit(link).path
    browser.get(path)
    browser.post(path)
    return browser


class Annotator:
    """A simulated annotator. `stage` is what their screen asks for: label, lock, review, or None at the end."""

    page, ready = BASE + "work/", "#answer"

    def __init__(self, url, link, seed):
        self.browser, self.rng = join(url, link), random.Random(seed)

    def open(self):
        self.read(self.browser.get(self.page))

    def read(self, reply):
        form = FORM.search(reply.text)
        self.action, self.stage, self.position = (form[1], form[2], int(form[3])) if form else (None, None, None)

    def decide(self):
        value, confidence, contradicts = simulated_answer(self.rng)
        fields = {"value": value, "confidence": confidence} if self.stage == "label" else {"contradicts": contradicts}
        return {} if self.stage == "lock" else {"version": 0, "seconds": "5.00", "comment": "", **fields}

    def submit(self, fields=None):
        self.read(self.browser.post(self.action, fields or self.decide(), HX_Request="true", HX_Target="work"))

    def work(self):
        """One round. Gives each answer's seconds: a label, a review, and a share of locking the round."""
        seconds = {"label": [], "lock": [], "review": []}
        for stage, taken in seconds.items():
            while self.stage == stage:
                taken.append(timed(self.submit)[0])
        labels, lock, reviews = seconds.values()
        return [label + review + lock[0] / len(labels) for label, review in zip(labels, reviews, strict=True)]


class Annolect:
    """With the text that the peers get."""

    name, version, fields = "annolect", __version__, ("id", "options", "gold")

    def __init__(self, folder, *options, env=None):
        self.folder, self.server = folder, Server(folder / "home", *options, env={"WEB_CONCURRENCY": "", **(env or {})})

    @property
    def pid(self):
        return self.server.process.pid

    def start(self):
        self.server.start()
        self.admin = join(self.server.url, self.server.admin_link)
        settings = f"name='{STUDY}', labels_per_item={LABELS_PER_ITEM}, round_size={ROUND}"
        self.server.python(f"Study.objects.get_or_create({settings})")

    def stop(self):
        self.server.stop()

    def line(self, item):
        return {name: item[name] for name in self.fields} | {"prompt": item["text"]}

    def items_file(self, items, name="items.jsonl"):
        return write_lines(self.folder / name, map(self.line, items))

    def load(self, items):
        """The items and, from a second file, their predictions."""
        said = ({"item": item["id"], **{k: item[k] for k in ("value", "confidence", "rationale")}} for item in items)
        files = self.items_file(items), write_lines(self.folder / "predictions.jsonl", said)
        seconds = timed(self.server.run, "load", STUDY, files[0])[0]
        seconds += timed(self.server.run, "load", STUDY, files[1], "--as", "predictions", "--run", "vote")[0]
        self.server.python("Run.objects.update(for_review=True)")
        return seconds

    def load_labelled(self, items, labels):
        self.load(items)
        rows = [(item["id"], rater, *answer[:2]) for item, rater, answer in labels]
        path = write_csv(self.folder / "labels.csv", ("item", "rater", "label", "confidence"), rows)
        self.server.run("load", STUDY, path, "--as", "labels")

    def annotators(self, count):
        links = self.server.run("invite", STUDY, "--count", count).split()
        return [Annotator(self.server.url, link, seed) for seed, link in enumerate(links)]

    def export(self):
        return self.server.run("export", STUDY, "--table", "labels").encode()

    def report(self):
        return self.server.run("report", STUDY, "--format", "json")


class AnnolectEvidence(Annolect):
    """With structured evidence, which its pages draw as tables and a map."""

    name = "annolect-evidence"

    def line(self, item):
        return {name: item[name] for name in (*self.fields, "question", "evidence", "meta")}
