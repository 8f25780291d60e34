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


class Admin:
    """The server's admin, at its pages."""

    def __init__(self, browser):
        self.browser = browser

    def upload(self, path, study=STUDY):
        """Gives the page that previews the file."""
        return self.browser.upload(f"/s/{study}/batches/", "file", path).headers["Location"]

    def confirm(self, preview, **choices):
        """Gives the page of the job that loads it."""
        return self.browser.post(preview, choices).headers["Location"]

    def await_job(self, page):
        text = self.browser.get(page).text
        while "hx-trigger" in text:
            text = self.browser.get(page, HX_Request="true").text
        assert "<strong>Done." in text, text

    def load(self, path, study=STUDY, **choices):
        self.await_job(self.confirm(self.upload(path, study), **choices))

    def start_run(self, name, study=STUDY, **limits):
        """On the endpoint that `endpoint_env` names."""
        fields = {"source": "endpoint:mock", "model": "mock", "name": name, "shown": "all", "start": 1, **limits}
        reply = self.browser.post(f"/s/{study}/runs/new/", fields)
        assert reply.status == 302, reply.text


def endpoint_env(mock):
    return {"ANNOLECT_ENDPOINT_MOCK": mock.url}


class Annolect:
    """With the text that the peers get."""

    name, version = "annolect", __version__

    def __init__(self, folder, *options, env=None):
        self.folder = folder
        self.server = Server(folder / "home", *options, env={"WEB_CONCURRENCY": "", **(env or {})})

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    @property
    def pid(self):
        return self.server.process.pid

    def start(self):
        self.server.run("study", STUDY, "--create", "--labels-per-item", LABELS_PER_ITEM, "--round-size", ROUND)
        self.server.start()
        self.admin = Admin(join(self.server.url, self.server.admin_link))

    def stop(self):
        self.server.stop()

    def facts(self, item):
        return {"prompt": item["text"]}

    def items_file(self, items, name="items.jsonl"):
        """Each line is an item with its prediction."""

        def line(item):
            kept = {name: item[name] for name in ("id", "options", "gold", "value", "rationale")}
            return {**kept, **self.facts(item), "run": "vote", "model_confidence": item["confidence"]}

        return write_lines(self.folder / name, map(line, items))

    def load(self, items):
        """From the start of the upload until the job's page says that it is done."""
        return timed(self.admin.load, self.items_file(items))[0]

    def load_labelled(self, items, labels):
        rows = [(item["id"], rater, *answer[:2]) for item, rater, answer in labels]
        path = write_csv(self.folder / "labels.csv", ("item", "rater", "label", "confidence"), rows)
        self.server.run("load", STUDY, self.items_file(items), path)

    def annotators(self, count):
        links = self.server.run("invite", STUDY, "--count", count).split()
        return [Annotator(self.server.url, link, seed) for seed, link in enumerate(links)]

    def export(self):
        return self.admin.browser.get(BASE + "export/download/?table=labels&format=csv").body

    def report(self):
        return self.admin.browser.get(BASE + "report/").text


class AnnolectEvidence(Annolect):
    """With structured evidence, which its pages draw as tables and a map."""

    name = "annolect-evidence"

    def facts(self, item):
        return {name: item[name] for name in ("question", "evidence", "meta")}
