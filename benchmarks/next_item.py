"""The time to save a label and get the next item, in a huge study against a small one.

    python -m benchmarks.next_item [--items 1000000]

Both studies have three simulated labels for each item: half the items are full with four, and half have two. A
simulated annotator works on each in alternate rounds, so that the machine's load falls on both alike. The mean and the
maximum include the requests that refill a person's queue. The huge study takes about 3 GB and a few minutes to build.
"""

import argparse
import random
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from benchmarks.harness.measuring import machine
from benchmarks.harness.ours import Annolect
from benchmarks.harness.workload import RATERS, make_items
from tests.servers import timed
from tests.visitors import STUDY

SMALL, ROUNDS, WANTED, CHUNK = 1200, 25, 4, 20_000


def fill(count):
    """Runs in the server's data folder. Rows go in directly: loading is another benchmark."""
    from django.db import transaction

    from annotation.db import insert_rows
    from annotation.models import Item, Label, Prediction, Study
    from annotation.models.items import shuffle_key

    Study.objects.update(labels_per_item=WANTED)
    study, rng, source = Study.objects.get(name=STUDY), random.Random(0), make_items(SMALL)
    batch = study.batches.create(name="all", state="open", size=count)
    run = study.runs.create(name="vote", for_review=True)
    raters = [study.members.create(pseudonym=name).pk for name in RATERS]
    for start in range(0, count, CHUNK):
        rows = [(n + 1, source[n % SMALL], (2, WANTED)[n % 2]) for n in range(start, min(start + CHUNK, count))]
        items = [
            (pk, study.pk, batch.pk, str(pk), shuffle_key(0, str(pk)), WANTED - given, '["0","1"]', item["text"])
            for pk, item, given in rows
        ]
        said = [(run.pk, pk, item["value"], item["rationale"]) for pk, item, _ in rows]
        labels = [
            (pk, rater, "done", 1, '{"label": "1"}') for pk, _, given in rows for rater in rng.sample(raters, given)
        ]
        with transaction.atomic():
            insert_rows(Item, ("id", "study", "batch", "key", "shuffle", "places", "options", "prompt"), items)
            insert_rows(Prediction, ("run", "item", "value", "rationale"), said)
            insert_rows(Label, ("item", "member", "state", "version", "answers"), labels)
    print(f"{Item.objects.count():,} items with {Label.objects.count():,} labels")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, default=1_000_000)
    studies = {}
    with ExitStack() as stack:
        for count in (SMALL, parser.parse_args().items):
            tool = stack.enter_context(Annolect(Path(stack.enter_context(TemporaryDirectory())), "--processes=1"))
            name = tool.server.python(f"from benchmarks.next_item import fill; fill({count})").strip()
            studies[name] = (tool, {"first page": [], "label": [], "lock": [], "review": []})
        people = [(*tool.annotators(1), seconds) for tool, seconds in studies.values()]
        for annotator, seconds in people:
            seconds["first page"].append(timed(annotator.open)[0])
        for _ in range(ROUNDS):
            for annotator, seconds in people:
                for stage in ("label", "lock", "review"):
                    while annotator.stage == stage:
                        seconds[stage].append(timed(annotator.submit)[0])
    print(machine())
    small, huge = (seconds for _, seconds in studies.values())
    print("ms:", " against ".join(reversed(studies)))
    for stage, summary in [
        ("label", median),
        ("label", mean),
        ("label", max),
        *((s, median) for s in small if s != "label"),
    ]:
        mine, base = 1000 * summary(huge[stage]), 1000 * summary(small[stage])
        print(f"{stage}, {summary.__name__} of {len(huge[stage])}: {mine:.1f} against {base:.1f}, {mine / base:.2f}x")


if __name__ == "__main__":
    main()
