"""Stores a small study as this version holds it: `python -m tests.stored.make`. Every later version must open it.

The raters are simulated. The items hold URIEL+ data (CC BY-SA 4.0; see fixtures/uriel/README.md).
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from annolect import __version__
from tests.live import Server

FOLDER = Path(__file__).parent
# With the key in the environment, the backup holds none.
ENV = {"ANNOLECT_SECRET_KEY": "stored-study", "ANNOLECT_HOSTS": "testserver"}


def fill():
    from annotation.models import Kind
    from annotation.services.data.loading import items_load
    from annotation.services.runs.runs import run_predict
    from annotation.services.runs.verify import run_verify
    from annotation.services.studies.adjudication import item_adjudicate
    from annotation.services.studies.aid_sheets import aid_sheet_attach
    from annotation.services.studies.protocol import study_create
    from inference.settings import Settings
    from tests.api.support import file
    from tests.app.work.annotating import Annotator
    from tests.cast import add_items, add_member
    from typology.items import sample_items

    study = study_create("stored", guidelines="Weigh **all** the evidence.", catch_share=0.2, labels_per_item=3)
    items_load(study, sample_items(per_stratum=1, seed=2), name="sample")
    add_items(study, 1, kind=Kind.PRACTICE, prefix="practice", options=["0", "1"], gold="1")
    run_verify(run_predict(study, "vote", Settings(model="vote", backend="baseline"), for_review=True))
    aid_sheet_attach(study, "aid.txt", file("aid.txt", "Take care."))
    first, second, third = (Annotator(add_member(study, f"simulated-{n}")) for n in range(3))
    first.label_all(lambda item: item.gold)
    first.label(2, "1", "low", comment="Revised.")
    second.label_all(lambda item: "0")
    third.label_all(lambda item: "1", limit=5)
    for person in (first, second):
        person.lock()
        person.review_all()
    first.post("review/1/", contradicts="yes", kinds=study.fault_kinds[:1], spans="0-6")
    item_adjudicate(study.items.order_by("key").first(), "1", comment="Settled.")


def contents(server):
    def exported(table):
        return list(map(json.loads, server.run("export", "stored", "--table", table, "--format", "jsonl").splitlines()))

    return {table: exported(table) for table in ("items", "labels", "predictions", "reviews")}


if __name__ == "__main__":
    if (backup := FOLDER / f"{__version__}.zip").exists():
        sys.exit(f"{backup.name} exists, and a stored study is never made again.")
    with tempfile.TemporaryDirectory() as home:
        server = Server(home, env=ENV)
        server.run("study")
        server.python("from tests.stored.make import fill; fill()")
        server.run("backup", backup)
        backup.with_suffix(".json.gz").write_bytes(gzip.compress(json.dumps(contents(server)).encode(), mtime=0))
