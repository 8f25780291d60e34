"""Published studies as data frames, for tests and benchmarks. `data` is the folder of reference data."""

import json
from functools import cache

import numpy as np
import pandas as pd

from evaluation.statistics.spans import Marks

OUTPUT = ["dataset", "example_idx", "setup_id"]
CONTRADICTORY = 0
DETECTORS = [
    "hhemv1",
    "hhem-2.1",
    "hhem-2.1-english",
    "trueteacher",
    "true_nli",
    "gpt-3.5-turbo",
    "gpt-4-turbo",
    "gpt_4o",
]


def _lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@cache
def d2t_reviews(data):
    """d2t-eval (Kasner et al. 2025): a row per review of the 1,200 test outputs, by people and by six LLM judges.

    People's `rater` is "first" or "second", by the order of the file.
    `spans` lists (start, end, kind), and `contradicts` is 1 or 0.
    """
    folder, rows = data / "studies" / "d2t-eval", []
    for path in [folder / "human" / "test.jsonl", *sorted((folder / "judges").glob("*.jsonl"))]:
        human = path.parent.name == "human"
        for row in _lines(path):
            if row["split"] == "test":
                spans = [
                    (one["start"], one["start"] + len(one["text"]), int(one["type"])) for one in row["annotations"]
                ]
                rows.append({**{key: row[key] for key in OUTPUT}, "rater": path.stem, "human": human, "spans": spans})
    reviews = pd.DataFrame(rows)
    order = reviews.groupby([*OUTPUT, "rater"]).cumcount().map({0: "first", 1: "second"})
    return reviews.assign(
        rater=reviews["rater"].mask(reviews["human"], order),
        rationale=reviews.groupby(OUTPUT).ngroup(),
        item=reviews.groupby(OUTPUT[:2]).ngroup(),
        run=reviews["setup_id"],
        contradicts=[float(any(kind == CONTRADICTORY for *_, kind in spans)) for spans in reviews["spans"]],
    )


@cache
def faithbench(data):
    """FaithBench (Bao et al. 2025): a row per summary. It is `unwanted` if anyone marked an unwanted hallucination."""
    paths = sorted((data / "studies" / "faithbench").glob("batch_*.json"))
    samples = [one for path in paths for one in json.loads(path.read_text("utf-8"))["samples"]]
    table = pd.DataFrame([one["metadata"] for one in samples]).rename(columns={"summarizer": "run"})
    labels = [[label for mark in one["annotations"] for label in mark["label"]] for one in samples]
    return table.assign(
        item=pd.factorize(pd.Series([one["source"] for one in samples]))[0],
        unwanted=[float(any(label.startswith("Unwanted") for label in some)) for some in labels],
    )


@cache
def mt_bench(data):
    """MT-Bench (Zheng et al. 2023): a row per preference. `outcome` is 1 if `first` won, 0.5 for a tie, and else 0."""
    rows = []
    for name, human in (("human", True), ("llm", False)):
        given = json.loads((data / "studies" / "mt-bench" / f"{name}_annotations.json").read_text("utf-8"))
        for rater, answers in given.items():
            for pair, answer in answers.items():
                question, first, second, _ = pair.split("__")
                outcome = {"model_a": 1, "tie": 0.5, "model_b": 0}[answer]
                rows.append((pair, int(question), first, second, rater, human, outcome))
    return pd.DataFrame(rows, columns=["pair", "item", "first", "second", "rater", "human", "outcome"])


def marks_of(reviews):
    """Rows of `d2t_reviews` as the statistics take them."""
    spans = [(review, *span) for review, some in enumerate(reviews["spans"]) for span in some]
    return Marks(reviews["rationale"].to_numpy(), *np.array(spans, dtype=np.int64).reshape(-1, 4).T)


@cache
def roscoe(data, name):
    """ROSCOE (Golovneva et al. 2023): a row per chain or step, with the expert's answer to each question."""
    instances = json.loads((data / "studies" / "roscoe" / f"roscoe-{name}.json").read_text("utf-8"))["instances"]
    answers = [{key: one["individual_human_scores"][0] for key, one in row["annotations"].items()} for row in instances]
    return pd.DataFrame(answers).assign(
        id=[row["id"] for row in instances], text=[row["instance"] for row in instances]
    )
