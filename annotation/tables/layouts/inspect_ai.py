"""Inspect AI's samples: each is an item with its gold, and the model's answer with its reasoning."""

import re
from collections.abc import Iterator
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from annotation.tables.cells import text
from annotation.tables.layouts.base import Head, Layout, Values, members, objects
from annotation.tables.rows import Row

ANSWER_LINE = re.compile(r"ANSWER\s*:\s*\$?\(?([A-Z])\b")  # as Inspect's prompts ask for it
LAST_WORD = re.compile(r"([\w-]{1,40})\W{0,5}\Z")
FAILURES = {"max_tokens": "cut", "model_length": "too-long", "content_filter": "filtered"}


class Inspect(Layout):
    name, title = "inspect", "a sample per item, with the model's answer"
    needs = ("eval", "input", "target", "output", "epoch")
    rows_are_answers = answers_are_replies = True

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self.reading = replace(self.reading, invalid_as_failed=True)
        self.roles = {"id": "item", "input": "prompt", "choices": "options", "target": "gold"}
        self.roles |= {"scores": "value", "output": "rationale", "metadata": "meta", "eval": "run"}
        self.targets = {target.casefold() for row in head.rows for target in _targets(row.values)}
        self.run, self.reading = self.reading.run, replace(self.reading, run="")

    def convert(self, row: Row) -> Iterator[Values]:
        sample, about = row.values, members(row.values.get("eval"))
        task, key, choices = text(about.get("task")), text(sample.get("id")), sample.get("choices")
        scalars = {name: v for name, v in members(sample.get("metadata")).items() if not isinstance(v, list | dict)}
        item = {"id": f"{task}/{key}" if task and key.isdecimal() else key, "prompt": sample.get("input")}
        item["meta"] = scalars | {"task": task}
        targets = _targets(sample)
        if isinstance(choices, list) and choices:
            lettered = dict(zip(ascii_uppercase, choices, strict=False))
            item |= {"options": choices, "gold": lettered.get(targets[0], targets[0]) if len(targets) == 1 else None}
            self.left_out["target", "that had several right choices"] += len(targets) > 1
        else:
            lettered, item["gold"] = {}, targets[0] if targets else None
        model, epoch = text(about.get("model")), sample.get("epoch")
        run = (self.run or model) + ("" if epoch in (None, 1) else f" #{epoch}")
        prediction = {"run": run, "model": model} | _reply(sample)
        if not prediction.get("error") and (value := self._value(sample, lettered, prediction["raw"])):
            prediction |= {"value": value, "raw": None}
        else:
            cause = FAILURES.get(prediction["stop_reason"], "invalid" if prediction["raw"] else "empty")
            prediction["status"] = "server-error" if prediction.get("error") else cause
        yield item | {"predictions": [prediction]}

    def _value(self, sample: Values, lettered: Values, completion: str) -> Any:
        """What the first scorer took for the answer. Scorers of free text often give the whole reply."""
        score = next(map(members, members(sample.get("scores")).values()), {})
        answer = text(score.get("answer"))
        if lettered:
            letters = [answer] if "answer" in score and len(answer) < 20 else ANSWER_LINE.findall(completion)[-1:]
            return next((lettered.get(letter.upper(), letter) for letter in letters), None)
        if score.get("value") == "C" and (targets := _targets(sample)):
            return targets[0]
        last = LAST_WORD.search((answer or completion)[-60:])
        return last[1] if last and last[1].casefold() in self.targets else answer or completion


def _targets(sample: Values) -> list[str]:
    target = sample.get("target")
    return list(filter(None, map(text, target if isinstance(target, list) else [target])))


def _reply(sample: Values) -> Values:
    output = members(sample.get("output"))
    choice = next(iter(objects(output.get("choices"))), {})
    content = members(choice.get("message")).get("content")
    parts = objects(content) or [{"text": content}]
    thoughts = [text(part.get("summary" if part.get("redacted") else "reasoning")) for part in parts]
    completion = "\n".join(filter(None, (text(part.get("text")) for part in parts)))
    usage = members(output.get("usage"))
    return {
        "rationale": "\n\n".join(filter(None, [*thoughts, completion])),
        "raw": completion,
        "stop_reason": text(choice.get("stop_reason")),
        "input_tokens": usage.get("input_tokens"),
        "output_tokens": usage.get("output_tokens"),
        "latency": output.get("time"),
        "error": members(sample.get("error")).get("message") or output.get("error"),
    }
