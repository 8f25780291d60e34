"""Turns FaithBench's batches into files for `annolect load`. Usage: convert.py DATA_FOLDER OUT_FOLDER"""

import json
import sys
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# The gravest first: a mark with several labels takes the first that it has.
KINDS = {
    "Unwanted.Intrinsic": "Intrinsic",
    "Unwanted.Extrinsic": "Extrinsic",
    "Unwanted": "Other unwanted",
    "Questionable": "Questionable",
    "Benign": "Benign",
}
SCORING_DETECTORS = ["hhemv1", "hhem-2.1", "hhem-2.1-english"]
YES_NO_DETECTORS = ["trueteacher", "true_nli", "gpt-3.5-turbo", "gpt-4-turbo", "gpt_4o"]


def item_of(sample: Row) -> str:
    """The sources have no ids. This one stays the same whichever batches are converted."""
    return "source-" + sha256(sample["source"].encode()).hexdigest()[:8]


def output_of(sample: Row) -> Row:
    return {"item": item_of(sample), "run": sample["metadata"]["summarizer"].split("/")[-1]}


def marks(sample: Row) -> Iterable[Row]:
    for given in sample["annotations"]:
        kinds = [kind for label, kind in KINDS.items() if label in given["label"]]
        if kinds and given["summary_span"]:
            cites = [f"0:{given['source_start']}-{given['source_end']}"] if given["source_span"] else []
            yield {"start": given["summary_start"], "end": given["summary_end"], "kind": kinds[0], "cites": cites}


def review(sample: Row) -> Row:
    """One for all annotators together, since the data does not say who read a summary and marked nothing."""
    unwanted = any(label.startswith("Unwanted") for given in sample["annotations"] for label in given["label"])
    return output_of(sample) | {"rater": "pooled", "marks": list(marks(sample)), "unwanted": unwanted}


def judgements(samples: list[Row], detector: str) -> Iterable[Row]:
    """A detector says how consistent a summary is with its source, which is the opposite of our question."""
    for sample in samples:
        if (consistent := sample["metadata"].get(detector)) is not None:
            unwanted = round(1 - consistent, 9) if detector in SCORING_DETECTORS else not consistent
            yield output_of(sample) | {"unwanted": unwanted}


def write(path: Path, rows: Iterable[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def convert(folder: Path, out: Path) -> None:
    samples = [one for path in sorted(folder.glob("batch_*.json")) for one in json.loads(path.read_bytes())["samples"]]
    if not samples:
        sys.exit(f"{folder} has no files named batch_*.json.")
    sources = {item_of(one): [{"type": "text", "title": "Source", "text": one["source"]}] for one in samples}
    write(out / "items.jsonl", ({"id": item, "evidence": evidence} for item, evidence in sources.items()))
    write(out / "outputs.jsonl", (output_of(one) | {"output": one["summary"]} for one in samples))
    write(out / "reviews.jsonl", map(review, samples))
    for detector in SCORING_DETECTORS + YES_NO_DETECTORS:
        write(out / "judges" / f"{detector}.jsonl", judgements(samples, detector))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
