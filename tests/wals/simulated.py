"""Simulated runs on benchmark items: each answers an item rightly with a chosen probability."""

import numpy as np
import pandas as pd

from evaluation.frames import Frames
from evaluation.options import Options
from evaluation.report.scoring import Scoring
from evaluation.report.study import Study
from evaluation.report.typology.wals.sections import sections


def items_frame(items):
    rows = [{"id": i["id"], "options": i["options"], "gold": i["gold"]} for i in items]
    return pd.concat([pd.DataFrame(rows), pd.DataFrame([i["meta"] for i in items]).add_prefix("meta.")], axis=1)


def answer(items, name, probability, seed=0):
    rng = np.random.default_rng(seed)
    right, step = rng.random(len(items)) < probability, rng.random(len(items))
    values = [
        gold if hit else options[(options.index(gold) + 1 + int(u * (len(options) - 1))) % len(options)]
        for options, gold, hit, u in zip(items["options"], items["gold"], right, step, strict=True)
    ]
    return pd.DataFrame({"item": items["id"], "run": name, "value": values})


def shuffled(items, run, name, seed=0):
    """The run's answers, dealt out afresh among each feature's languages."""
    rng = np.random.default_rng(seed)
    values = run["value"].groupby(items["meta.feature"]).transform(lambda column: rng.permutation(column.to_numpy()))
    return run.assign(run=name, value=values)


def analyse(items, *runs, labels=None, **options):
    """The benchmark's tables and figures, and its sections, each by key."""
    frames = Frames(items, pd.DataFrame() if labels is None else labels, pd.concat(runs) if runs else pd.DataFrame())
    found = sections(Scoring(Study(frames), Options(**options)))
    return {block.key: block for section in found for block in section.blocks}, {s.key: s for s in found}
