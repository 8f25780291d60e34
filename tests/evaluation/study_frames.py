"""The published studies of `studies`, and a simulated one with every type of question, as a report takes them."""

from functools import cache

import numpy as np
import pandas as pd

from annolect.questions import questionnaire_from
from evaluation.frames import Frames
from tests.evaluation import studies

D2T_KINDS = ["Contradictory", "Not checkable", "Misleading", "Incoherent", "Repetitive", "Other"]
FIVE = [1, 2, 3, 4, 5]


def asking(*review, label=()):
    return questionnaire_from({"label": list(label), "review": list(review)})


def rows_of(table, **wanted):
    return [row for row in table.records() if all(row.get(key) == value for key, value in wanted.items())]


def row_of(table, **wanted):
    [row] = rows_of(table, **wanted)
    return row


def outputs_of(reviews):
    return reviews[["item", "run"]].drop_duplicates()


@cache
def d2t(data):
    rows = studies.d2t_reviews(data)
    marks = [[{"start": a, "end": b, "kind": D2T_KINDS[kind]} for a, b, kind in spans] for spans in rows["spans"]]
    table = rows[["item", "run", "rater"]].assign(errors=marks)
    return Frames(
        items=rows[["item", "dataset"]].drop_duplicates().set_axis(["id", "meta.dataset"], axis=1),
        predictions=outputs_of(table),
        reviews=table[rows["human"]],
        judgements=table[~rows["human"]],
        questions=asking({"key": "errors", "type": "spans", "text": "Mark the errors", "options": D2T_KINDS}),
        title="d2t-eval",
    )


@cache
def faithbench(data):
    """The detectors score how consistent a summary is, so the probability of a hallucination is what is left."""
    table = studies.faithbench(data)
    scores = table.melt(["item", "run"], studies.DETECTORS, var_name="rater").dropna()
    return Frames(
        predictions=outputs_of(table),
        reviews=table[["item", "run", "unwanted"]].assign(rater="pooled"),
        judgements=scores.assign(unwanted=1 - scores.pop("value").astype(float)),
        questions=asking({"key": "unwanted", "type": "yesno", "text": "Is there an unwanted hallucination?"}),
        title="FaithBench",
    )


@cache
def mt_bench(data):
    """An item is one turn of one question."""
    rows = studies.mt_bench(data)
    better = np.select([rows["outcome"] == 1, rows["outcome"] == 0], [rows["first"], rows["second"]], "tie")
    item = rows["item"].astype(str) + "-" + rows["pair"].str[-1]
    table = pd.DataFrame(
        {"item": item, "run": rows["first"], "other": rows["second"], "rater": rows["rater"], "better": better}
    )
    return Frames(
        predictions=outputs_of(pd.concat([table, table.assign(run=table["other"])])),
        reviews=table[rows["human"]],
        judgements=table[~rows["human"]],
        questions=asking({"key": "better", "type": "preference", "text": "Which answer is better?"}),
        title="MT-Bench",
    )


def roscoe_steps(data):
    """A row per step of the GSM8K chains, with its `item` and its `position` from 1."""
    steps = studies.roscoe(data, "gsm8k-stepwise")
    position = steps["text"].str.extract(r"JUDGE: Step (\d+)")[0].astype(int)
    return steps.assign(position=position, item=(position == 1).cumsum())


@cache
def roscoe(data):
    whole, steps = studies.roscoe(data, "gsm8k-overall"), roscoe_steps(data)
    reviews, questions = pd.DataFrame({"item": whole["id"], "run": "gpt-3", "rater": "expert"}), []
    for table, per in ((whole, "output"), (steps, "step")):
        for name in table.columns.difference(["id", "text", "item", "position"], sort=False):
            key, is_scale = name.lower().replace(" ", "_"), table[name].dtype == np.int64
            reviews[key] = table[name] if per == "output" else table.groupby("item")[name].agg(list).to_numpy()
            kind = {"type": "scale", "options": FIVE} if is_scale else {"type": "yesno"}
            questions.append({"key": key, "text": name, "per": per, **kind})
    return Frames(predictions=outputs_of(reviews), reviews=reviews, questions=asking(*questions), title="ROSCOE")


FIVE_AND_SPANS = [
    {"key": "wrong", "type": "yesno", "text": "Is anything wrong?"},
    {"key": "faults", "type": "multi", "options": ["Invents", "Omits", "Distorts"], "optional": True,
     "show_if": {"wrong": "yes"}},
    {"key": "clarity", "type": "scale", "text": "How clear is it?", "options": FIVE},
    {"key": "tone", "type": "choice", "options": ["Neutral", "Hedging", "Boastful"], "fine": "Neutral"},
    {"key": "flawed", "type": "yesno", "text": "Is this step flawed?", "per": "step"},
    {"key": "errors", "type": "spans", "text": "Mark the errors", "options": D2T_KINDS[:4]},
]  # fmt: skip


def simulated_answers(rng, chance):
    """Answers to FIVE_AND_SPANS by simulated reviewers, for rationales that are faulty with those chances."""
    size = len(chance)
    wrong, picks = rng.random(size) < chance, rng.random((size, 3)) < 0.4
    faults, tones = (np.array(FIVE_AND_SPANS[at]["options"]) for at in (1, 3))
    starts, kinds = rng.integers(6, size=(size, 2)) * 30, rng.integers(4, size=(size, 2))
    marks = wrong * rng.integers(1, 3, size)
    return {
        "wrong": wrong,
        "faults": [faults[some].tolist() for some in picks & wrong[:, None]],
        "clarity": np.clip(np.round(4.5 - 3 * chance + rng.normal(0, 0.7, size)), 1, 5).astype(int),
        "tone": tones[rng.choice(3, size, p=[0.7, 0.2, 0.1])],
        "flawed": (rng.random((size, 4)) < chance[:, None] / 3).tolist(),
        "errors": [
            [{"start": at, "end": at + 25, "kind": D2T_KINDS[kind]} for at, kind in zip(*both, strict=True)][:count]
            for *both, count in zip(starts.tolist(), kinds.tolist(), marks, strict=True)
        ],
    }


def simulated(items=60, runs=3, reviewed=1.0, reviewers=2, judges=0, people=8, seed=0):
    """Every run's rationale on each item, of which a share is reviewed and all are judged."""
    rng, size = np.random.default_rng(seed), items * runs
    outputs = pd.DataFrame(
        {"item": np.repeat(np.arange(items), runs), "run": [f"run-{n}" for n in range(runs)] * items}
    )
    chance = rng.beta(0.4 + 0.2 * (np.arange(size) % runs), 1)
    rows = np.repeat(np.flatnonzero(rng.permutation(size) < reviewed * size), reviewers)
    rater = (rng.integers(people, size=size)[rows] + np.arange(len(rows)) % reviewers) % people
    said = [outputs.assign(rater=f"judge-{n}", **simulated_answers(rng, chance)) for n in range(judges)]
    return Frames(
        items=pd.DataFrame({"id": range(items), "meta.topic": np.resize(["news", "sport", "science"], items)}),
        predictions=outputs,
        reviews=outputs.iloc[rows].assign(rater=[f"rater-{n}" for n in rater], **simulated_answers(rng, chance[rows])),
        judgements=pd.concat(said) if said else pd.DataFrame(),
        questions=asking(*FIVE_AND_SPANS),
        title="Simulated study",
    )
