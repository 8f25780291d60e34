"""Turns d2t-eval's test split into files for `annolect load`. Usage: convert.py DATA_FOLDER OUT_FOLDER"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]

TITLES = {"football": "Match", "gsmarena": "Phone", "openweather": "Forecast"}
KINDS = ["Contradictory", "Not checkable", "Misleading", "Incoherent", "Repetitive", "Other"]


def items(folder: Path) -> Iterable[Row]:
    for domain, title in TITLES.items():
        inputs = json.loads((folder / f"inputs/d2t-{domain}-test.json").read_bytes())
        for index, data in enumerate(inputs["forecasts"] if domain == "openweather" else inputs):
            evidence = [{"type": "data", "title": title, "data": data}]
            yield {"id": f"d2t-{domain}-{index}", "evidence": evidence, "meta": {"domain": domain}}


def item_of(row: Row) -> str:
    return f"{row['dataset']}-{row['example_idx']}"


def test_rows(path: Path) -> list[Row]:
    return [row for row in map(json.loads, path.read_bytes().splitlines()) if row["split"] == "test"]


def texts_of(folder: Path) -> dict[tuple[str, str], str]:
    """By item and run. Only a file's name is sure to give the run: d2t-DOMAIN-RUN-test.jsonl."""
    texts: dict[tuple[str, str], str] = {}
    for path in sorted(folder.glob("outputs/*-test.jsonl")):
        run = path.stem.removesuffix("-test").split("-", 2)[2]
        texts |= {(item_of(row), run): row["output"] for row in test_rows(path)}
    return texts


def mark(span: Row, text: str) -> Row:
    """The judges' offsets count in lower-cased text, where "İ" takes two places. So take the nearest true match."""
    matches = re.finditer(f"(?={re.escape(span['text'])})", text, re.IGNORECASE)
    start = min((match.start() for match in matches), key=lambda found: abs(found - span["start"]))
    return {"start": start, "end": start + len(span["text"]), "kind": KINDS[span["type"]]}


def review(row: Row, texts: dict[tuple[str, str], str]) -> Row:
    item, run = item_of(row), row["setup_id"]
    return {"item": item, "run": run, "errors": [mark(span, texts[item, run]) for span in row["annotations"]]}


def reasons(row: Row) -> str:
    return "\n".join(f"“{span['text']}”: {span['reason']}" for span in row["annotations"] if span.get("reason"))


def write(path: Path, rows: Iterable[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def convert(folder: Path, out: Path) -> None:
    write(out / "items.jsonl", items(folder))
    texts = texts_of(folder)
    outputs = ({"item": item, "run": run, "output": text} for (item, run), text in texts.items())
    write(out / "outputs.jsonl", outputs)
    # The data does not tell the crowd workers apart, so an output's reviews are named by their order in the file.
    by_output = defaultdict(list)
    for row in test_rows(folder / "human/test.jsonl"):
        by_output[item_of(row), row["setup_id"]].append(review(row, texts))
    for place, rater in enumerate(["first", "second"]):
        own = (some[place] | {"rater": rater} for some in by_output.values() if len(some) > place)
        write(out / f"reviews-{rater}.jsonl", own)
    for path in sorted(folder.glob("judges/*.jsonl")):
        write(out / "judges" / path.name, (review(row, texts) | {"reason": reasons(row)} for row in test_rows(path)))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
