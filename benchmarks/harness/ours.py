"""annolect, as `annolect serve` runs it, through the routes and htmx requests that its pages use."""

from annolect import __version__
from benchmarks.harness.workload import LABELS_PER_ITEM, write_csv, write_lines
from tests.live import Server
from tests.servers import timed
from tests.visitors import BASE, STUDY, Admin, Annotator, join

ROUND = 20


class Annolect:
    """With the text that the peers get."""

    name, version = "annolect", __version__
    runs, annotator = ("vote",), Annotator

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

        def line(item, run):
            kept = {name: item[name] for name in ("id", "options", "gold", "value", "rationale")}
            return {**kept, **self.facts(item), "run": run, "model_confidence": item["confidence"]}

        return write_lines(self.folder / name, (line(item, run) for item in items for run in self.runs))

    def load(self, items):
        """From the start of the upload until the job's page says that it is done."""
        return timed(self.admin.load, self.items_file(items))[0]

    def load_labelled(self, items, labels):
        rows = [(item["id"], rater, *answer[:2]) for item, rater, answer in labels]
        path = write_csv(self.folder / "labels.csv", ("item", "rater", "label", "confidence"), rows)
        self.server.run("load", STUDY, self.items_file(items), path)

    def annotators(self, count):
        links = self.server.run("invite", STUDY, "--count", count).split()
        return [self.annotator(self.server.url, link, seed) for seed, link in enumerate(links)]

    def export(self):
        return self.admin.browser.get(BASE + "export/download/?table=labels&format=csv").body

    def report(self):
        return self.admin.browser.get(BASE + "report/").text


class AnnolectEvidence(Annolect):
    """With structured evidence, which its pages draw as tables and a map."""

    name = "annolect-evidence"

    def facts(self, item):
        return {name: item[name] for name in ("question", "evidence", "meta")}
