"""Accuracy and speed of the rationale checker.

1. Reading: the share of real Llama-70B rationales that yield a claim. Their evidence is not public.
2. Precision and recall of `contradicted`, on phrasings filled from real evidence: once truthfully, and once with one
   slot changed so that the sentence is false. The truth comes from `asserted` below, not from the checker.

Both sets are halved by a hash of the text; the held-out half is the one to quote.
"""

import argparse
import hashlib
import json
import os
import random
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from scipy.stats import binomtest

from typology.claims import check
from typology.claims.lexicon import NUMBERS
from typology.record import Evidence, leaning, tally

OPTIONS = ["0", "1"]
BLOCKS: dict[str, Any] = {"F": ["family"], "A": ["area"], "X": ["anchors"], "N": ["family", "area"]}
PHRASINGS = Path(__file__).with_name("claim_phrasings.txt")


class Case(NamedTuple):
    phrasing: str
    text: str
    evidence: Evidence
    answer: str
    false: bool


class Word(str):
    """A slot's text, with its other forms as attributes."""

    def __new__(cls, text: object, **forms: object) -> "Word":
        word = super().__new__(cls, text)
        word.__dict__.update(forms)
        return word


def halves(texts: set[str]) -> dict[str, list[str]]:
    ordered = sorted(texts, key=lambda text: hashlib.sha256(text.encode()).hexdigest())
    return {"development": ordered[: len(ordered) // 2], "held-out": ordered[len(ordered) // 2 :]}


def _margin(evidence: Any, block: str) -> int:
    counts = tally(evidence, BLOCKS[block])
    return counts["1"] - counts["0"]


def asserted(condition: list[str], evidence: Any, slots: dict[str, Any]) -> bool | None:
    """Whether one condition holds; None where a careful reader could take it either way."""
    kind, *names = condition
    args = [slots.get(name, name) for name in names]
    if names[0] in BLOCKS:
        return _of_block(kind, evidence, slots, *args)
    match kind:
        case "has":
            return args[0]["value"] and args[0]["value"] == args[1]
        case "km":
            return slots["factor"] == 1 if args[0] in evidence["area"] and args[0]["distance"] >= 10 else None
        case "closer":
            return None if args[0]["distance"] == args[1]["distance"] else args[0]["distance"] < args[1]["distance"]
        case "leans":
            return leaning(args[0]) and leaning(args[0]) == args[1]
        case "strongest":
            gap = max(abs(anchor["strength"]) for anchor in evidence["anchors"]) - abs(args[0]["strength"])
            return None if 0 < gap < 0.02 else gap == 0
    return args[0] == slots["answer"] if kind == "answer" else args[0] != args[1]


def _of_block(kind: str, evidence: Any, slots: dict[str, Any], block: str, *args: Any) -> bool | None:
    counts, rows = tally(evidence, BLOCKS[block]), evidence[BLOCKS[block][0]]
    margin, total = _margin(evidence, block), counts.total()
    if total < 3:
        return None
    match kind:
        case "most" | "few":
            return None if margin == 0 else ((margin > 0) == (args[0] == "1")) == (kind == "most")
        case "all" | "none":
            return counts[args[0]] == (total if kind == "all" else 0)
        case "count":
            return counts[args[0]] == args[1] if 2 <= args[1] <= total else None
        case "split":
            return args[0] in counts.values() if 0 < args[0] < total else None
        case "mixed" | "tie":
            return abs(margin) < total if kind == "mixed" else margin == 0
        case "agree" | "disagree":
            product = margin * _margin(evidence, args[0])
            return (product > 0) == (kind == "agree") if product else None
        case "unseen":
            return not slots["hidden"]
        case "in":
            return args[0] in rows or None
    return _of_nearest(kind, rows, evidence.get("nearest", {}).get(BLOCKS[block][0], []), *args)


def _of_nearest(kind: str, rows: list[Any], pool: list[Any], *args: Any) -> bool | None:
    """Clear only where one language is nearest both in the list shown and in its pool."""
    if kind != "nearest" and args[0] not in rows:
        return None
    everyone = [row for row in rows + pool if kind != "first" or row["value"] == args[1]]
    if not everyone:
        return False
    least = min(row["distance"] for row in everyone)
    nearest = {row["name"]: row["value"] for row in everyone if row["distance"] == least}
    if kind == "nearest":
        values = set(nearest.values())
        return args[0] in values if values in ({"0"}, {"1"}) and rows[0]["name"] in nearest else None
    shown = [row["name"] for row in rows if row in everyone]
    return args[0]["name"] in nearest if shown and shown[0] in nearest else None


def _draw(evidence: Any, rng: random.Random) -> dict[str, Any]:
    a, b = rng.sample(evidence["family"] + evidence["area"], 2)
    values = {name: rng.choice(OPTIONS) for name in "vw"}
    factor = rng.choice([0.2, 0.5, 2, 4])
    return values | {"k": rng.randint(1, 10), "a": a, "b": b, "x": rng.choice(evidence["anchors"]), "factor": factor}


def _value(value: str, other: bool = True) -> Word:
    forms = {"yes": "No Yes", "has": "lacks has", "have": "lack have", "present": "absent present"}
    words = {name: pair.split()[int(value)] for name, pair in (forms | {"presence": "absence presence"}).items()}
    return Word(value, **words, other=other and _value(str(1 - int(value)), other=False))


def _fill(template: str, conditions: list[list[str]], evidence: Any, slots: dict[str, Any]) -> str:
    block = next((name for _, name, *_ in conditions if name in BLOCKS), "F")
    total = tally(evidence, BLOCKS[block]).total() or 1
    numbers = {"k": slots["k"], "m": max(total - slots["k"], 0), "n": total}
    text = template.format(
        **{name: Word(n, word=NUMBERS[n], percent=round(100 * n / total)) for name, n in numbers.items()},
        **{name: _value(slots[name]) for name in "vw"},
        **{name: slots[name]["name"] for name in "ab"},
        x=Word(slots["x"]["name"], id=slots["x"]["feature"]),
        km=round(slots["a"]["distance"] * slots["factor"]),
        lang=evidence["language"]["name"],
        feature=evidence["feature"]["name"].lower(),
    )
    return text[0].upper() + text[1:]


def _case(phrasing: str, false: bool, records: list[Any], rng: random.Random) -> Case | None:
    """Draws slots until the phrasing is true. For a false case, then changes one slot (or the record) to spoil it."""
    meaning, template = phrasing.split(" | ")
    conditions = [condition.split() for condition in meaning.split("; ")]
    claims = [condition for condition in conditions if condition[0] != "differ"]
    for _ in range(20_000):
        evidence = rng.choice(records)
        slots = _draw(evidence, rng) | {"factor": 1, "hidden": False}
        slots["answer"] = slots["w"] if ["answer", "w"] in conditions else slots["v"]
        if slots["a"]["name"] == slots["b"]["name"] or not all(asserted(c, evidence, slots) for c in conditions):
            continue
        if false and conditions[0][0] == "unseen":
            shown = {key: value for key, value in evidence.items() if key not in BLOCKS[conditions[0][1]]}
            return Case(phrasing, _fill(template, conditions, evidence, slots), shown, slots["answer"], True)  # type: ignore[arg-type]
        if false:
            changed = rng.choice([*"vwkabx", "factor"])
            slots[changed] = _draw(evidence, rng)[changed]
            evidence = evidence if "{" in template.replace("{lang}", "") else rng.choice(records)
            truths = [asserted(claim, evidence, slots) for claim in claims]
            if None in truths or all(truths) or slots["a"]["name"] == slots["b"]["name"]:
                continue
        return Case(phrasing, _fill(template, conditions, evidence, slots), evidence, slots["answer"], false)
    return None


def cases(phrasings: list[str], records: list[Evidence], each: int = 5) -> Iterator[Case]:
    """`each` true and `each` false rationales per phrasing."""
    usable = [record for record in records if all(record.get(block) for block in ("family", "area", "anchors"))]
    for phrasing in phrasings:
        rng = random.Random(phrasing)
        yield from filter(None, (_case(phrasing, false, usable, rng) for false in [False, True] * each))


def read_phrasings(path: Path = PHRASINGS) -> set[str]:
    return {line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("#")}


def real_rationales(data: Path) -> set[str]:
    with (data / "icl-paper" / "llama70b_predictions.jsonl").open(encoding="utf-8") as lines:
        return {json.loads(line)["rationale"] for line in lines}


def yields_claim(rationale: str) -> bool:
    """Whether a claim about the evidence is read. A conclusion does not count, nor does merely citing a block."""
    rows = [{"name": f"L{rank}", "value": "1"} for rank in range(5)]
    stand_in: Any = {"family": rows, "area": rows, "anchors": [{"name": "A", "counts": {"1": 1}}]}
    return any(
        claim.kind not in {"conclusion", "citation"} for claim in check(rationale, stand_in, "1", OPTIONS).claims
    )


def share(hits: int, total: int) -> str:
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return f"{hits / total:.3f} [{low:.3f}, {high:.3f}] ({hits} of {total})"


def score(found: list[Case]) -> SimpleNamespace:
    seen = Counter((case.false, check(case.text, case.evidence, case.answer, OPTIONS).verdict) for case in found)
    false = sum(case.false for case in found)
    caught = seen[True, "contradicted"]
    return SimpleNamespace(
        precision=(caught, caught + seen[False, "contradicted"]),
        recall=(caught, false),
        supported=(seen[False, "supported"], len(found) - false),
    )


def _milliseconds(texts: list[Case]) -> float:
    started = time.process_time()
    for case in texts:
        check(case.text, case.evidence, case.answer, OPTIONS)
    return 1000 * (time.process_time() - started) / len(texts)


def main() -> None:
    from tests.claims.records import real_records

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("ANNOLECT_TEST_DATA", "../shared/data"))
    data, records = parser.parse_args().data, real_records()
    for half, texts in halves(real_rationales(data)).items():
        print(f"real rationales with a claim, {half}: {share(sum(map(yields_claim, texts)), len(texts))}")
    for half, phrasings in halves(read_phrasings()).items():
        found = list(cases(phrasings, records))
        for name, counts in vars(score(found)).items():
            print(f"{name}, {half} ({len(phrasings)} phrasings): {share(*counts)}")
    paired = [a._replace(text=f"{a.text} {b.text}") for a, b in zip(found, reversed(found), strict=True)]
    print(f"CPU per two-sentence rationale: {_milliseconds(paired):.2f} ms")
    for repeats in (100, 1000, 10_000):
        long = paired[0]._replace(text=f"{paired[0].text} " * repeats)
        print(f"CPU for {len(long.text):,} characters: {_milliseconds([long]):.0f} ms")


if __name__ == "__main__":
    main()
