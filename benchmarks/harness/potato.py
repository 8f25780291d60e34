"""Potato, as `potato start` runs it, with its tracking off."""

import json
import random
import re
import shutil
from collections import defaultdict

from benchmarks.harness.rival import PASSWORD, Rival, record_of
from benchmarks.harness.workload import LABELS_PER_ITEM, make_items, write_lines
from tests.servers import timed
from tests.visitors import LEVELS, simulated_answer
from tests.web import Browser

QUESTIONS = {"value": ["0", "1"], "confidence": list(LEVELS), "contradicts": ["yes", "no"]}
ADMIN_KEY = "only-for-this-benchmark"
INSTANCE = re.compile(r'id="instance_id"[^>]*value="(i\d+)"')
MODEL = {
    "annotation_type": "pure_display",
    "name": "model",
    "description": "The model says {{instance_obj.model_value}}",
    "labels": ["{{instance_obj.model_rationale}}"],
}


def configuration(schemes):
    tracking = ("keystroke_logging", "annotation_telemetry", "authenticity", "interaction_tracking")
    return {
        "annotation_task_name": "bench",
        "task_dir": ".",
        "data_files": ["items.jsonl"],
        "output_annotation_dir": "answers",
        "item_properties": {"id_key": "id", "text_key": "text"},
        "annotation_schemes": schemes,
        "num_annotators_per_item": LABELS_PER_ITEM,
        "user_config": {"allow_all_users": True, "users": []},
        "admin_api_key": ADMIN_KEY,
        "secret_key": ADMIN_KEY * 2,
    } | {name: {"enabled": False} for name in tracking}


class Annotator:
    page, ready = "/annotate", "#instance_id"

    def __init__(self, url, name):
        self.browser, self.rng = Browser(url), random.Random(name)
        self.browser.post("/register", {"email": name, "pass": PASSWORD})

    def open(self):
        found = INSTANCE.search(self.browser.get(self.page).text)
        self.item = found and found[1]

    def decide(self):
        """The options that are chosen, and the spans."""
        answers = zip(QUESTIONS, simulated_answer(self.rng), strict=True)
        return {f"{name}:{value}": value for name, value in answers}, []

    def answer(self):
        """The three requests that its page cannot do without: save, move on, and load the next page."""
        chosen, spans = self.decide()
        saved = self.browser.post_json(
            "/updateinstance", {"instance_id": self.item, "annotations": chosen, "span_annotations": spans}
        )
        assert saved.json().get("status") != "error", saved.text
        move = {"action": "next_instance", "instance_id": self.item}
        self.browser.post_json(self.page, move, X_Potato_Navigation="1")
        self.open()

    def work(self):
        return [timed(self.answer)[0]] if self.item else []


class Potato(Rival):
    name, venv, distribution = "potato", "potato-venv", "potato_annotation"
    joined, annotator = 0, Annotator

    def schemes(self):
        value, confidence, contradicts = (
            {"annotation_type": "radio", "name": name, "description": name, "labels": labels}
            for name, labels in QUESTIONS.items()
        )
        answered = [{"schema": name, "operator": "not_empty"} for name in ("value", "confidence")]
        later = {"display_logic": {"show_when": answered, "logic": "all"}}
        return [value, confidence, MODEL | later, contradicts | later]

    def start(self):
        (self.folder / "config.yaml").write_text(json.dumps(configuration(self.schemes())))
        self.restart(make_items(1))

    def restart(self, items):
        self.stop()
        write_lines(self.folder / "items.jsonl", map(record_of, items))
        line = ("potato", "start", "config.yaml", "--host", "127.0.0.1", "--port", self.port)
        return timed(self.launch, *line, env={"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}, page="/")[0]

    def load(self, items):
        """It reads its items at every start, so this is a start with them less a start with one."""
        bare = self.restart(items[:1])
        return self.restart(items) - bare

    def load_labelled(self, items, labels):
        """It cannot import labels, so each rater's state file is written after the pattern of a real one."""
        self.restart(items[:2])
        (first,) = self.annotators(1)
        first.open()
        first.answer()
        self.stop()
        (sample,) = (self.folder / "answers").glob("*/user_state.json")
        pattern, answers = json.loads(sample.read_text()), defaultdict(dict)
        shutil.rmtree(sample.parent)
        for item, rater, answer in labels:
            pairs = zip(QUESTIONS, answer, strict=True)
            answers[rater][item["id"]] = [[{"schema": name, "name": value}, value] for name, value in pairs]
        for rater, given in answers.items():
            state = {"user_id": rater, "instance_id_ordering": list(given), "instance_id_to_label_to_value": given}
            (self.folder / "answers" / rater).mkdir()
            state["instance_id_to_behavioral_data"] = {}
            (self.folder / "answers" / rater / sample.name).write_text(json.dumps(pattern | state))
        self.restart(items)

    def annotators(self, count):
        self.joined += count
        return [self.annotator(self.url, f"annotator{n}") for n in range(self.joined - count, self.joined)]

    def export(self):
        reply = Browser(self.url).post_json("/admin/api/export", {"format": "csv"}, X_API_Key=ADMIN_KEY)
        return (self.folder / reply.json()["files_written"][0]).read_bytes()

    def report(self):
        return Browser(self.url).get("/admin/iaa", X_API_Key=ADMIN_KEY).text
