"""Turns ROSCOE's judged reasoning chains into files for `annolect load`. Usage: convert.py DATA_FOLDER OUT_FOLDER"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]

RUN = "gpt-3"
CHAIN_KEYS = {
    "Overall Quality": "quality",
    "Coherency": "coherence",
    "Missing Steps": "missing_steps",
    "Contradiction": "self_contradiction",
}
STEP_KEYS = {
    "Grammar": "grammar",
    "Factuality": "factuality",
    "Coherency and Logic": "logic",
    "Final Answer": "final_answer",
    "Hallucination": "hallucination",
    "Redundancy": "redundancy",
    "Repetition": "repetition",
    "Commonsense": "commonsense",
    "Arithmetic": "arithmetic",
}
# Per data set: the pattern of its context, and a title for each group.
CONTEXTS = {
    "gsm8k": (r"Question: (.*)\n\\Solution: (.*)", ["Problem", "Reference solution"]),
    "esnli": (
        r"Situation \(Premise\): (.*)\n\nClaim \(Hypothesis\): (.*)\n\nIs the Claim.*\(Yes or No\): (.*)",
        ["Premise", "Hypothesis", "Does the premise support the hypothesis?"],
    ),
}
# An instance is one text: instructions, the context, the chain, and in the stepwise file the step to judge.
INSTANCE = re.compile(r"\nCONTEXT:\n(.*)\n\nGENERATED RESPONSE:\n(.*)\n(?:Judge the|JUDGE: Step (\d+))", re.DOTALL)


def instances(path: Path) -> Iterable[tuple[tuple[str, ...], Row]]:
    """The context, chain and step number of each instance, and the instance."""
    for instance in json.loads(path.read_bytes())["instances"]:
        if not (found := INSTANCE.search(instance["instance"])):
            sys.exit(f"{path}: instance {instance['id']} has no context and chain.")
        yield found.groups(), instance


def evidence(context: str, dataset: str) -> list[Row]:
    pattern, titles = CONTEXTS[dataset]
    [texts] = re.findall(pattern, context, re.DOTALL)
    return [{"type": "text", "title": title, "text": text} for title, text in zip(titles, texts, strict=True)]


def answer(instance: Row, name: str) -> Any:
    [only] = instance["annotations"][name]["individual_human_scores"]
    return only


def write(path: Path, rows: Iterable[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def convert(folder: Path, out: Path) -> None:
    items, outputs, reviews = [], [], []
    for dataset in CONTEXTS:
        judged: dict[tuple[str, str], dict[int, Row]] = defaultdict(dict)
        for (context, chain, number), step in instances(folder / f"roscoe-{dataset}-stepwise.json"):
            judged[context, chain][int(number)] = step
        for (context, chain, _), whole in instances(folder / f"roscoe-{dataset}-overall.json"):
            item, steps = f"{dataset}-{whole['id']}", re.split(r"(?:^|\n)Step \d+ - ", chain)[1:]
            items.append({"id": item, "evidence": evidence(context, dataset), "meta": {"dataset": dataset}})
            outputs.append({"item": item, "run": RUN, "rationale": "\n".join(steps), "steps": steps})
            in_order = [judged[context, chain][number] for number in range(1, len(steps) + 1)]
            answers = {key: answer(whole, name) for name, key in CHAIN_KEYS.items()}
            answers |= {key: [answer(step, name) for step in in_order] for name, key in STEP_KEYS.items()}
            reviews.append({"item": item, "run": RUN, "rater": "expert", **answers})
    write(out / "items.jsonl", items)
    write(out / "outputs.jsonl", outputs)
    write(out / "reviews.jsonl", reviews)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
