"""The study that every tool is given: real URIEL+ items, the vote baseline's rationales, and simulated raters."""

import csv
import json
import random
from functools import cache
from itertools import cycle, islice

from tests.visitors import simulated_answer
from typology import vote_baseline
from typology.items import sample_items
from typology.render import evidence_text

LABELS_PER_ITEM = 3
RATERS = [f"simulated-{number}" for number in range(20)]


@cache
def _distinct(per_stratum):
    items = []
    for item in sample_items(per_stratum=per_stratum, seed=0):
        if said := vote_baseline.predict(item["evidence"], item["options"]):
            text = f"{item['question']}\n\n{evidence_text(item['evidence'])}"
            items.append({**item, "text": text, **dict(zip(("value", "confidence", "rationale"), said, strict=True))})
    return items


def make_items(count, prefix="i"):
    """Items with both their `evidence` and its `text`, and a prediction. Past 1,200 they repeat under new ids."""
    source = cycle(_distinct(min(100, count // 12 + 1)))
    return [{**item, "id": f"{prefix}{number:07}"} for number, item in enumerate(islice(source, count))]


def simulated_labels(items):
    """(item, rater, answer) for three raters on each item."""
    rng = random.Random(0)
    return [
        (item, rater, simulated_answer(rng, item["gold"]))
        for item in items
        for rater in rng.sample(RATERS, LABELS_PER_ITEM)
    ]


def write_lines(path, records):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def write_csv(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path
