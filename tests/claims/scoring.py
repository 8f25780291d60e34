"""Scoring the checker on real and on model-labelled rationales. `benchmarks.checker` describes the sets."""

import csv
import hashlib
import json
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from typology.claims import check
from typology.items import sample_items
from typology.record import Evidence, restrict

OPTIONS = ["0", "1"]
SETS = Path(__file__).with_name("rationales")
# Each set's URIEL+ items: per stratum, and seed.
DRAWS = {"A": (5, 91), "B": (5, 91), "C": (8, 417), "D": (8, 417), "E": (8, 733)}
DEVELOPMENT, HELD_OUT = "ABCD", "E"


class Case(NamedTuple):
    text: str
    evidence: Evidence
    answer: str
    false: bool


@cache
def _records(per_stratum: int, seed: int) -> dict[str, Evidence]:
    return {item["id"]: item["evidence"] for item in sample_items(per_stratum, seed)}


def cases(sets: str) -> list[Case]:
    found = []
    for name in sets:
        with (SETS / f"{name}.csv").open(encoding="utf-8", newline="") as lines:
            for row in csv.DictReader(lines):
                evidence = restrict(_records(*DRAWS[name])[row["item"]], row["configuration"])
                found.append(Case(row["rationale"], evidence, row["answer"], row["label"] == "false"))
    return found


def halves(texts: set[str]) -> dict[str, list[str]]:
    ordered = sorted(texts, key=lambda text: hashlib.sha256(text.encode()).hexdigest())
    return {"development": ordered[: len(ordered) // 2], "held-out": ordered[len(ordered) // 2 :]}


def real_rationales(data: Path) -> set[str]:
    with (data / "icl-paper" / "llama70b_predictions.jsonl").open(encoding="utf-8") as lines:
        return {json.loads(line)["rationale"] for line in lines}


def yields_claim(rationale: str) -> bool:
    """Whether a claim about the evidence is read. A conclusion does not count, nor does merely citing a block."""
    rows = [{"name": f"L{rank}", "value": "1"} for rank in range(5)]
    stand_in: Any = {"family": rows, "area": rows, "anchors": [{"name": "A", "counts": {"1": 1}}]}
    return any(
        claim.kind not in {"conclusion", "citation", "unread"}
        for claim in check(rationale, stand_in, "1", OPTIONS).claims
    )


def score(found: list[Case]) -> dict[str, tuple[int, int]]:
    seen = Counter((case.false, check(case.text, case.evidence, case.answer, OPTIONS).verdict) for case in found)
    false, caught = sum(case.false for case in found), seen[True, "contradicted"]
    return {
        "precision": (caught, caught + seen[False, "contradicted"]),
        "recall": (caught, false),
        "false but supported": (seen[True, "supported"], false),
        "true and supported": (seen[False, "supported"], len(found) - false),
    }
