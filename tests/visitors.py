"""Simulated people at a real server, through the routes and htmx requests that its pages use."""

import random
import re
from urllib.parse import urlsplit

from tests.servers import timed
from tests.web import Browser

STUDY = "bench"
BASE = f"/s/{STUDY}/"
FORM = re.compile(r'hx-post="(/s/[^/]+/work/(label|review|lock)/(\d+)/)"')
LEVELS = ("low", "medium", "high")


def simulated_answer(rng, gold="1"):
    """A value, a confidence and whether the rationale contradicts the evidence."""
    value = gold if rng.random() < 0.85 else "10"[int(gold)]
    return value, rng.choice(LEVELS), "yes" if rng.random() < 0.2 else "no"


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
        self.screen = reply.text
        form = FORM.search(self.screen)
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
