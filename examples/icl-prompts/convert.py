"""Turns the ICL paper's prompts and predictions into files for `annolect load`.

Usage: convert.py PROMPTS_FILE OUT_FOLDER [RUN=PREDICTIONS_FILE ...]
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]

SECTIONS = {"family": "phylogenetic", "area": "geographic"}
FACT = re.compile(r"^- (\w+): ([01])$", re.MULTILINE)
PLACED = re.compile(r"(.+) \((?:proximity rank[= ](\d+)|km=([\d.]+)|([\d.]+) km)\)")
COUNTS = re.compile(r"^\d+\) (\w+)=([01]) -> (\d+) languages support \w+=1 / (\d+) languages", re.MULTILINE)
QUOTED_FIELD = re.compile(r'"(rationale|value|confidence)"\s*:\s*("(?:[^"\\]|\\.)*"|[01]\b)')


def paragraph(prompt: str, first_line: str) -> str | None:
    """The lines under the first line that fits the pattern, up to a blank one."""
    found = re.search(rf"^{first_line}.*\n((?:.+\n)*)", prompt, re.MULTILINE)
    return found[1] if found else None


def placed(words: str) -> Row | None:
    """Reads "Mak (China) (km=70.9)" and "Brao (proximity rank 22)"."""
    if not (found := PLACED.fullmatch(words)):
        return None
    name, rank, listed_km, closest_km = found.groups()
    return {"name": name, "rank": int(rank)} if rank else {"name": name, "distance": float(listed_km or closest_km)}


def neighbours(prompt: str, listing: str, kind: str, feature: str) -> list[Row]:
    """Raises ValueError unless what was read adds up to the votes that the prompt itself states."""
    found = []
    for heading, lines in re.findall(r"^\d+\) (.+):\n((?:- .*\n)*)", listing, re.MULTILINE):
        facts = dict(FACT.findall(lines))
        found.append({"name": heading, **(placed(heading) or {}), "value": facts.pop(feature, None), "anchors": facts})
    votes = Counter(neighbour["value"] for neighbour in found)
    read = f"- yes: {votes['1']} / no: {votes['0']} / missing: {votes[None]}\n"
    if paragraph(prompt, f"{kind.title()} neighbour votes") not in (read, None):
        raise ValueError(f"its {kind} neighbours do not add up to its votes")
    return found


def anchors(prompt: str) -> list[Row]:
    """A prompt gives the knowledge base's counts for only some of its anchors."""
    listed = FACT.findall(paragraph(prompt, "The following are .* observed typological features") or "")
    found: dict[str, Row] = {name: {"value": value} for name, value in listed}
    for name, value, ones, zeros in COUNTS.findall(prompt):
        found[name] = {"value": value, "counts": {"1": int(ones), "0": int(zeros)}}
    return [{"feature": name, "name": name, **anchor} for name, anchor in found.items()]


def record(prompt: str, feature: str) -> Row:
    """What the prompt says, as a typology block that is not shown. It has only the sections that the prompt has."""
    about = dict(re.findall(r"^- (.+?): (.*)$", paragraph(prompt, "Target language:") or "", re.MULTILINE))
    if "Name" not in about or f"Typological feature to predict: {feature}" not in prompt:
        raise ValueError("it is not in the format of the paper's final prompts")
    lineage = [group for group in about.get("Family lineage", "").split(" > ") if group not in ("", "Isolate")]
    block: Row = {"type": "typology", "shown": False, "nearest": {}}
    block |= {"language": {"name": about["Name"], "lineage": lineage}, "feature": {"id": feature, "name": feature}}
    if found := anchors(prompt):
        block["anchors"] = found
    for section, kind in SECTIONS.items():
        if (listing := paragraph(prompt, f"The following languages are .* {kind} neighbours")) is not None:
            block[section] = neighbours(prompt, listing, kind, feature)
            closest = re.findall(rf"^- Closest {kind} neighbour supporting value ([01]): (.+)$", prompt, re.MULTILINE)
            block["nearest"][section] = [one | {"value": value} for value, words in closest if (one := placed(words))]
    return block


def item(row: Row) -> Row:
    given = {"id": row["id"], "system": row["system"], "prompt": row["user"], "options": ["0", "1"]}
    meta = {key: row[key] for key in ("language", "feature", "resource_group")}
    given |= {"gold": row.get("gold_value"), "meta": meta | {"feature_type": row["feature"].split("_")[0]}}
    try:
        return given | {"evidence": [record(row["user"], row["feature"])]}
    except ValueError as cause:
        print(f"{row['id']} gets no votes and no checks: {cause}.", file=sys.stderr)
        return given


def prediction(row: Row, run: str) -> Row:
    """Read from the raw reply, as the file's own fields are shortened, or filled in where the reply was cut off."""
    said = {key: str(json.loads(value, strict=False)) for key, value in QUOTED_FIELD.findall(row["raw"])}
    known = {"item": row["id"], "run": run, "raw": row["raw"]}
    if said.get("value") not in ("0", "1"):
        return known | {"status": "invalid", "error": "The reply states no value."}
    confidence = said.get("confidence") if said.get("confidence") in ("low", "medium", "high") else None
    return known | said | {"status": "ok", "confidence": confidence}


def rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def write(path: Path, lines: Iterable[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def convert(prompts: Path, out: Path, runs: dict[str, Path]) -> None:
    items = {row["id"]: item(row) for row in rows(prompts)}
    write(out / "items.jsonl", items.values())
    for run, path in runs.items():
        given = rows(path)
        matched = [row for row in given if row["id"] in items]
        read = [prediction(row, run) for row in matched]
        write(out / "replies" / f"{run}.jsonl", read)
        published = ({"item": row["id"], "run": f"{run}-as-published", "value": row["value"]} for row in matched)
        write(out / "as-published" / f"{run}.jsonl", published)
        failed = sum(one["status"] != "ok" for one in read)
        print(f"{run}: {len(read)} of {len(given)} replies are to these prompts, and {failed} of those state no value.")


if __name__ == "__main__":
    if len(sys.argv) < 3 or not all("=" in argument for argument in sys.argv[3:]):
        sys.exit(__doc__)
    named = (argument.split("=", 1) for argument in sys.argv[3:])
    convert(Path(sys.argv[1]), Path(sys.argv[2]), {run: Path(path) for run, path in named})
