"""Turns MT-Bench's judged pairs into files for `annolect load`. Usage: convert.py DATA_FOLDER OUT_FOLDER"""

import ast
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# The questions are numbered from 81, ten to a category.
CATEGORIES = ["writing", "roleplay", "reasoning", "math", "coding", "extraction", "stem", "humanities"]


def item(question: int, turn: int, chat: list[Row]) -> Row:
    """Only the user's messages are the same for every run, so they are the evidence."""
    evidence = [{"type": "chat", "messages": [message for message in chat if message["role"] == "user"]}]
    meta = {"category": CATEGORIES[(question - 81) // 10], "turn": turn}
    return {"id": f"{question}-{turn}", "evidence": evidence, "meta": meta}


def output(chat: list[Row]) -> str:
    """A second reply makes sense only after the same run's first."""
    first, *second = (message["content"] for message in chat if message["role"] == "assistant")
    return f"## First reply\n\n{first}\n\n## Second reply\n\n{second[0]}" if second else first


def preference(pair: str, winner: str) -> Row:
    question, run, other, turn = pair.split("__")
    better = {"model_a": run, "model_b": other, "tie": "tie"}[winner]
    return {"item": f"{question}-{turn}", "run": run, "other": other, "better": better}


def write(path: Path, rows: Iterable[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def convert(folder: Path, out: Path) -> None:
    items, outputs = {}, {}
    for pair, given in json.loads((folder / "prompts.json").read_bytes()).items():
        question, run_a, run_b, turn = pair.split("__")
        key = f"{question}-{turn}"
        for run, written in ((run_a, given["conversation_a"]), (run_b, given["conversation_b"])):
            chat = ast.literal_eval(written)[: 2 * int(turn)]  # the file holds each chat as Python prints a list
            items[key] = item(int(question), int(turn), chat)
            outputs[key, run] = {"item": key, "run": run, "output": output(chat)}
    write(out / "items.jsonl", items.values())
    write(out / "outputs.jsonl", outputs.values())
    people = json.loads((folder / "human_annotations.json").read_bytes())
    reviews = (preference(*said) | {"rater": rater} for rater, own in people.items() for said in own.items())
    write(out / "reviews.jsonl", reviews)
    for judge, own in json.loads((folder / "llm_annotations.json").read_bytes()).items():
        write(out / "judges" / f"{judge}.jsonl", (preference(*said) for said in own.items()))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
