"""Answers that come with an item's text in place of its id find the item that has that text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from annolect.text import listed
from annotation.tables.records.recorder import Record, Recorder
from annotation.tables.records.stage import Stage


class Candidate(NamedTuple):
    key: str
    options: int  # a hash of their set; 0 if it has none
    system: int


class TextIndex:
    """Holds hashes, so that it stays small. An item with a passage and a question is found by either, too."""

    def __init__(self) -> None:
        self._whole: dict[int, dict[str, Candidate]] = defaultdict(dict)
        self._in_part: dict[int, dict[str, Candidate]] = defaultdict(dict)

    def add(self, key: str, item: Mapping[str, Any]) -> None:
        candidate, prompt, question = _candidate(key, item), item.get("prompt", ""), item.get("question", "")
        self._whole[_hash(prompt, question)][key] = candidate
        for part in filter(None, [prompt, question]) if question else ():
            self._in_part[_hash(part, "")][key] = candidate

    def find(self, item: Mapping[str, Any]) -> list[str]:
        """The ids of the items that agree with all that it gives."""
        given, text = _candidate("", item), _hash(item.get("prompt", ""), item.get("question", ""))
        return [
            candidate.key
            for candidate in (self._whole.get(text) or self._in_part.get(text, {})).values()
            if not (given.options and candidate.options) or given.options == candidate.options
            if not given.system or given.system == candidate.system
        ]


def join_by_text(stage: Stage, recorder: Recorder, stored: Iterable[Mapping[str, Any]]) -> int:
    """Gives the records that seek an item the id of the study's, or of another file's. Returns how many found one."""
    items, answered = TextIndex(), TextIndex()
    for item in stored:
        items.add(item["key"], item)
    for _, record in stage.records():
        if "prompt" in record["item"] or "question" in record["item"]:
            if not record.get("seeks"):
                items.add(record["key"], record["item"])
            elif "options" in record["item"]:
                answered.add(record["key"], record["item"])
    joined, files = 0, set()
    new: dict[int, Record] = {}  # by their place
    for place, record in stage.records():
        if not record.get("seeks"):
            continue
        item = record["item"]
        keys = items.find(item) or ([] if "options" in item else answered.find(item))
        if not keys:
            if "options" not in item:
                new[place] = {"at": record["at"]}
        elif record["key"] not in keys and len(keys) > 1:
            recorder.fault(record, "prompt", f"is the text of several items: {listed(keys, 4)}. Add a column of ids.")
            recorder.spoiled.add(record["key"])
        elif record["key"] not in keys:
            stage.move(place, _without_text(record), keys[0])
            files.add(recorder.header_of(record).file)
            joined += 1
    for record in new.values():
        if recorder.header_of(record).file in files:
            recorder.fault(
                record, "prompt", "is the text of no item, though other rows' are. Mend it, or add a column of ids."
            )
    return joined


def _without_text(record: Record) -> Record:
    """Its text may be only a part of the item's."""
    return record | {"item": {name: v for name, v in record["item"].items() if name not in ("prompt", "question")}}


def _candidate(key: str, item: Mapping[str, Any]) -> Candidate:
    options, system = item.get("options"), item.get("system")
    return Candidate(key, hash(frozenset(options)) if options else 0, _hash(system, "") if system else 0)


def _hash(prompt: str, question: str) -> int:
    return hash((" ".join(prompt.split()), " ".join(question.split())))
