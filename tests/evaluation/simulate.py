"""Simulated studies, for tests and benchmarks."""

import numpy as np
import pandas as pd

from evaluation.frames import Frames
from evaluation.report.study import Study
from evaluation.statistics.ratings import Choices, Ratings

LEVELS = np.array(["low", "medium", "high"])
KINDS = ["Misstates the votes", "Misreads proximity", "Cites evidence not shown"]


def ratings_of(rows, options=None):
    """Coded ratings from (item, rater, label) rows."""
    labels = pd.DataFrame(list(rows), columns=["item", "rater", "label"])
    items = pd.DataFrame({"id": labels["item"].unique()})
    if options is not None:
        items["options"] = [tuple(options)] * len(items)
    return Study(Frames(items=items, labels=labels)).labels


def ratings_from(matrix, options):
    """Coded ratings from an items x raters array of option numbers, with -1 for a missing rating."""
    item, rater = np.nonzero(matrix >= 0)
    raters = [f"r{n}" for n in range(matrix.shape[1])]
    return Ratings(item, rater, matrix[item, rater], raters, Choices.shared([*map(str, range(options))], len(matrix)))


def noisy(rng, truth, accuracy, options=2):
    """Answers that are right with that probability, and otherwise any other option."""
    wrong = (truth + rng.integers(1, options, truth.shape)) % options
    return np.where(rng.random(truth.shape) < accuracy, truth, wrong)


def paper_study(items=180, raters=5, per_item=None, runs=2, labelled=None, seed=0):
    """Yes/no items with gold and votes, simulated raters who label and then review the first run, and the checker."""
    rng = np.random.default_rng(seed)
    ids = np.array([f"i{n:06}" for n in range(items)])
    gold, ease = (rng.random(items) < 0.35).astype(int), rng.beta(6, 0.8, items)
    frame = pd.DataFrame({"id": ids, "options": [("0", "1")] * items, "gold": gold.astype(str)})
    frame["meta.resource_group"] = LEVELS[np.arange(items) % 3]
    frame["meta.feature_type"] = np.array(["S", "M", "P", "INV"])[np.arange(items) // 3 % 4]
    for block, skill in {"anchors": 0.85, "family": 0.92, "area": 0.88, "neighbours": 0.94}.items():
        frame[f"vote.{block}"] = noisy(rng, gold, ease * skill).astype(str)

    labelled, per_item = labelled or items, per_item or raters
    item = np.repeat(np.arange(labelled), per_item)
    rater = (np.repeat(rng.integers(raters, size=labelled), per_item) + np.tile(np.arange(per_item), labelled)) % raters
    who = {"item": ids[item], "rater": np.char.add("rater-", (rater + 1).astype(str))}
    labels = pd.DataFrame({**who, "label": noisy(rng, gold[item], ease[item]).astype(str)})
    labels = labels.assign(confidence=_confidence(rng, ease[item]), seconds=rng.lognormal(3.5, 0.5, len(item)))

    faulty = rng.random(items) < 0.2
    verdict = np.where(rng.random(items) < 0.15, 2, noisy(rng, faulty.astype(int), 0.93))
    verdict = np.array(["supported", "contradicted", "unchecked"])[verdict]
    predictions = [
        pd.DataFrame(
            {
                "item": ids,
                "run": f"model-{n + 1}",
                "value": noisy(rng, gold, ease * (1 - 0.08 * (n % 4))).astype(str),
                "confidence": _confidence(rng, ease),
                "verdict": verdict if n == 0 else None,
            }
        )
        for n in range(runs)
    ]
    if not runs:
        return Frames(items=frame, labels=labels, title="Simulated study")
    flagged = noisy(rng, faulty[item].astype(int), 0.9).astype(bool)
    kinds = [[KINDS[n % 3]] if flag and n % 5 else [] for n, flag in zip(item, flagged, strict=True)]
    reviews = pd.DataFrame({**who, "run": "model-1", "contradicts": flagged, "kinds": kinds})
    return Frames(frame, labels, pd.concat(predictions), reviews, title="Simulated study", fault_kinds=KINDS)


def _confidence(rng, ease):
    return LEVELS[np.digitize(ease + rng.normal(0, 0.06, len(ease)), [0.75, 0.9])]


def write_files(frames, folder):
    """A `paper_study` as files, with evidence that gives its family and area votes. Yields the arguments of `load`."""
    items = frames.items
    records = pd.DataFrame({"prompt": "Is it so?", **{c: items[c] for c in items if "." not in c}})
    records["meta"] = items.filter(like="meta.").rename(columns=lambda name: name[5:]).to_dict("records")
    records["question"] = "Is it so?"
    records["evidence"] = [
        {"family": [{"name": "Kin", "value": family}], "area": [{"name": "Near", "value": area}]}
        for family, area in zip(items["vote.family"], items["vote.area"], strict=True)
    ]
    tables = {
        "items": records,
        "labels": frames.labels,
        "predictions": frames.predictions.assign(rationale="Its neighbours say so."),
        "reviews": frames.reviews,
    }
    for name, table in tables.items():
        table.to_json(folder / f"{name}.jsonl", orient="records", lines=True)
        yield folder / f"{name}.jsonl", "--as", name
