"""Label Studio Community, as `label-studio start` runs it on SQLite, with analytics and error reports off."""

import json
import random
import shutil
from collections import defaultdict

from benchmarks.harness.rival import PASSWORD, Rival, record_of
from benchmarks.harness.workload import LABELS_PER_ITEM, RATERS
from tests.servers import timed
from tests.visitors import LEVELS, simulated_answer
from tests.web import Browser, Refused

QUESTIONS = {"value": ["0", "1"], "confidence": LEVELS, "contradicts": ["yes", "no"]}
OFFLINE = {
    **dict.fromkeys(("COLLECT_ANALYTICS", "LATEST_VERSION_CHECK"), "false"),
    **dict.fromkeys(("FEATURE_FLAGS_OFFLINE", "FEATURE_FLAGS_FROM_FILE"), "true"),
    **dict.fromkeys(("SENTRY_DSN", "FRONTEND_SENTRY_DSN"), ""),
    **dict.fromkeys(("SENTRY_RATE", "FRONTEND_SENTRY_RATE"), "0"),
}
TASKS_PER_IMPORT = 2000  # with their annotations


def interface():
    value, confidence, contradicts = (
        f'<Choices name="{name}" toName="item" required="true">'
        + "".join(f'<Choice value="{option}"/>' for option in options)
        + "</Choices>"
        for name, options in QUESTIONS.items()
    )
    model = '<Header value="$model_value"/><Text name="rationale" value="$model_rationale"/>'
    later = f'<View visibleWhen="choice-selected" whenTagName="confidence">{model}{contradicts}</View>'
    return f'<View><Text name="item" value="$text"/>{value}{confidence}{later}</View>'


def result_of(answer):
    return [
        {"type": "choices", "from_name": name, "to_name": "item", "value": {"choices": [value]}}
        for name, value in zip(QUESTIONS, answer, strict=True)
    ]


def sign_in(url, name, page):
    browser, path = Browser(url), f"/user/{page}/"
    browser.get(path)
    assert browser.post(path, {"email": f"{name}@example.org", "password": PASSWORD}).status == 302
    return browser


class Annotator:
    ready = ".lsf-choices, .lsf-choice"

    def __init__(self, url, name, project):
        self.browser, self.rng, self.project = sign_in(url, name, "signup"), random.Random(name), project
        self.page = f"/projects/{project}/data?labeling=1"

    def open(self):
        try:
            self.task = self.browser.post_json(f"/api/dm/actions?id=next_task&project={self.project}", {}).json()["id"]
        except Refused as error:
            if error.reply.status != 404:
                raise
            self.task = None

    def answer(self):
        """Save, then ask for the next task. After an error, only the step that failed is done again."""
        if self.task:
            annotation = {"result": result_of(simulated_answer(self.rng)), "lead_time": 5, "project": self.project}
            self.browser.post_json(f"/api/tasks/{self.task}/annotations?project={self.project}", annotation)
            self.task = 0
        self.open()

    def work(self):
        return [] if self.task is None else [timed(self.answer)[0]]


class LabelStudio(Rival):
    name, venv, distribution = "label-studio", "ls-venv", "label_studio"
    joined, report = 0, None  # the Community edition has no agreement report

    def start(self):
        # Its first start takes a minute, so the empty database is kept beside the installation.
        empty, database = self.root / "empty.sqlite3", self.folder / "label_studio.sqlite3"
        if not empty.exists():
            self.boot()
            self.stop()
            shutil.copy(database, empty)
        shutil.copy(empty, database)
        self.boot()
        self.admin = sign_in(self.url, "admin", "login")
        project = {"title": "bench", "label_config": interface(), "maximum_annotations": LABELS_PER_ITEM}
        self.project = self.admin.post_json("/api/projects", project).json()["id"]

    def boot(self):
        line = ["start", "--no-browser", "--internal-host", "127.0.0.1", "--port", self.port, "--data-dir", self.folder]
        account = ["--username", "admin@example.org", "--password", PASSWORD]
        env = {**OFFLINE, "LABEL_STUDIO_BASE_DATA_DIR": str(self.folder)}
        self.launch("label-studio", *line, *account, env=env, page="/user/login/")

    def load(self, items):
        return self.add_tasks([{"data": record_of(item)} for item in items])

    def add_tasks(self, tasks):
        seconds, reply = timed(self.admin.post_json, f"/api/projects/{self.project}/import", json.dumps(tasks).encode())
        assert reply.json()["task_count"] == len(tasks)
        return seconds

    def load_labelled(self, items, labels):
        people = {
            name: sign_in(self.url, name, "signup").get("/api/current-user/whoami").json()["id"] for name in RATERS
        }
        given = defaultdict(list)
        for item, rater, answer in labels:
            given[item["id"]].append({"completed_by": people[rater], "result": result_of(answer)})
        tasks = [{"data": record_of(item), "annotations": given[item["id"]]} for item in items]
        for start in range(0, len(tasks), TASKS_PER_IMPORT):
            self.add_tasks(tasks[start : start + TASKS_PER_IMPORT])

    def annotators(self, count):
        self.joined += count
        return [Annotator(self.url, f"annotator{n}", self.project) for n in range(self.joined - count, self.joined)]

    def export(self):
        return self.admin.get(f"/api/projects/{self.project}/export?exportType=CSV").body
