"""A simulated study with every type of question, as a report takes it."""

import numpy as np
import pandas as pd

from annolect.questions import questionnaire_from
from evaluation.frames import Frames

KINDS = ["Contradictory", "Not checkable", "Misleading", "Incoherent"]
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


FIVE_AND_SPANS = [
    {"key": "wrong", "type": "yesno", "text": "Is anything wrong?"},
    {"key": "faults", "type": "multi", "options": ["Invents", "Omits", "Distorts"], "optional": True,
     "show_if": {"wrong": "yes"}},
    {"key": "clarity", "type": "scale", "text": "How clear is it?", "options": FIVE},
    {"key": "tone", "type": "choice", "options": ["Neutral", "Hedging", "Boastful"], "fine": "Neutral"},
    {"key": "flawed", "type": "yesno", "text": "Is this step flawed?", "per": "step"},
    {"key": "errors", "type": "spans", "text": "Mark the errors", "options": KINDS},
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
            [{"start": at, "end": at + 25, "kind": KINDS[kind]} for at, kind in zip(*both, strict=True)][:count]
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
