"""The samples that lm-evaluation-harness writes with --log_samples: a document, its requests, and the responses."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

import orjson

from annotation.tables import limits
from annotation.tables.cells import plain_number, text
from annotation.tables.layouts.base import Head, Layout, Values, members
from annotation.tables.rows import Row, TableError
from annotation.tables.schema import parsers

FILE_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
LETTER = re.compile(r"\(?([A-Z])\)?\.?")


class LmEval(Layout):
    name, title = "lm-eval", "a sample per document, with the model's answer"
    needs = ("doc_id", "doc", "arguments", "filtered_resps")
    rows_are_answers = answers_are_replies = True

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        named = FILE_NAME.fullmatch(head.account.file)
        self.task = named[1] if named else ""
        self.model = _model_name(head, named[2]) if named else ""
        self.run = (
            self.reading.run
            or self.model
            or (f"lm-eval {named[2][:19]}" if named else head.account.file.rpartition(".")[0])
        )
        self.reading = replace(self.reading, invalid_as_failed=True, run="")
        self.has_filters = len(head.distinct("filter")) > 1
        self.roles = {"doc_id": "item", "doc": "prompt", "arguments": "options", "target": "gold"}
        self.roles |= {"filtered_resps": "value", "resps": "rationale"}

    def convert(self, row: Row) -> Iterator[Values]:
        sample, doc = row.values, members(row.values.get("doc"))
        requests, responses = _requests(sample.get("arguments")), sample.get("filtered_resps")
        if not requests or not isinstance(responses, list) or not responses:
            raise TableError("has no request with a response.", column="arguments")
        found = self.head.recognise(list(doc)) | ({"evidence": "article"} if "article" in doc else {})
        listed = _options_of(doc, found)
        if isinstance(responses[0], list) and len(responses) > 1 and not isinstance(requests[0][1], dict):
            item, prediction = _multiple_choice(sample, requests, listed)
        elif isinstance(requests[0][1], dict):
            item, prediction = _generation(sample, listed)
        else:
            raise TableError("The task measures likelihood or perplexity, so it has no answers to load.")
        self.left_out["target", "that named no one choice as right"] += not item["gold"]
        key = text(sample.get("doc_id"))
        item |= {"id": f"{self.task}/{key}" if self.task else key} | _text(
            doc, found, requests[0][0], item.get("options", ())
        )
        short = {
            name: value
            for name, value in doc.items()
            if name not in found.values() and isinstance(value, str) and len(value) < 40
        }
        item["meta"] = short | ({"task": self.task} if self.task else {})
        run = f"{self.run[:70]} ({sample.get('filter')})" if self.has_filters else self.run
        yield item | {"predictions": [prediction | {"run": run, "model": self.model}]}


def _model_name(head: Head, date: str) -> str:
    """A samples file does not name its model. The file of results beside it does."""
    results = head.path and head.path.with_name(f"results_{date}.json")
    with suppress(OSError, ValueError):
        if results and results.stat().st_size < limits.RECORD_CHARS:
            return text(
                members(orjson.loads(results.read_bytes().replace(b"NaN", b"0").replace(b"Infinity", b"0"))).get(
                    "model_name"
                )
            )[-100:]
    return ""


def _requests(arguments: Any) -> list[tuple[str, Any]]:
    """Each is a context, with a continuation to score or the settings for writing one. Older logs have lists."""
    pairs = [list(members(one).values()) for one in arguments.values()] if isinstance(arguments, dict) else arguments
    usable = [pair for pair in pairs if isinstance(pair, list) and len(pair) > 1] if isinstance(pairs, list) else []
    return [
        (text(context[0] if isinstance(context, list) and context else context), rest) for context, rest, *_ in usable
    ]


def _options_of(doc: Values, found: dict[str, str]) -> list[str]:
    """As the document lists them."""
    lettered = [text(doc[letter]) for letter in ascii_uppercase if letter in doc]
    try:
        return parsers.entries(doc[found["options"]]) if "options" in found else lettered
    except ValueError:
        return []


def _text(doc: Values, found: dict[str, str], context: str, options: list[str]) -> Values:
    """The document's own text, unless the model was shown more of the document than that.

    The request is the last resort, since it also holds the instructions, the examples and any chat template.
    """
    own = {
        name: doc[found[name]]
        for name in ("prompt", "question", "evidence")
        if isinstance(doc.get(found.get(name, "")), str)
    }
    shown = [
        text(value) for value in doc.values() if isinstance(value, str) and len(value) > 15 and text(value) in context
    ]
    if own and all(any(part in value for value in [*own.values(), *options]) for part in shown):
        return own
    return {"prompt": context}


def _multiple_choice(sample: Values, requests: list[tuple[str, Any]], listed: list[str]) -> tuple[Values, Values]:
    """The answer is the likeliest continuation, as in the metric `acc`."""
    scored = [(context, text(continuation)) for context, continuation in requests if context or not requests[0][0]]
    continuations = [continuation for _, continuation in scored]
    if len(requests) < len(sample["filtered_resps"]):  # the log was cut down, so only the document has them all
        continuations = listed
    if len(set(continuations)) == 1 < len(scored):  # WinoGrande scores one ending after each of several beginnings
        options = [f"{context} {continuation}" for context, continuation in scored]
    else:
        are_letters = all(map(LETTER.fullmatch, continuations)) and len(listed) == len(continuations)
        options = listed if are_letters else continuations
    try:
        likelihoods = [float(response[0]) for response in sample["filtered_resps"][: len(options)]]
        best = likelihoods.index(max(likelihoods))
    except (ValueError, TypeError, LookupError):
        raise TableError("must have a log-likelihood for each choice.", column="filtered_resps") from None
    total = sum(math.exp(likelihood - likelihoods[best]) for likelihood in likelihoods)
    gold = _gold_place(sample, continuations, best)
    item = {"options": options, "gold": None if gold is None else options[gold]}
    return item, {"value": options[best], "probability": 1 / total if math.isfinite(total) else None}


def _gold_place(sample: Values, continuations: list[str], best: int) -> int | None:
    """The target is a position or a choice's text. Where it could be either, the sample's own score tells."""
    target, places = text(sample.get("target")), [str(place) for place in range(len(continuations))]
    if len(set(continuations)) == 1:
        target, places = (
            text(members(sample.get("doc")).get("answer")),
            [str(place + 1) for place in range(len(places))],
        )
    readings = [names.index(target) for names in (places, continuations) if target in names]
    score = plain_number(text(sample.get("acc")))
    return next((place for place in readings if not score or score == str(int(place == best))), None)


def _generation(sample: Values, listed: list[str]) -> tuple[Values, Values]:
    def meaning(answer: str) -> str:
        letter = LETTER.fullmatch(answer)
        return dict(zip(ascii_uppercase, listed, strict=False)).get(letter[1], answer) if letter else answer

    reply, answer = _first(sample.get("resps")), _first(sample.get("filtered_resps"))
    gold = meaning(text(_first(sample.get("target")).rpartition("####")[2]))  # GSM8K's follows a worked solution
    item: Values = {"options": listed, "gold": gold} if listed and gold in listed else {"gold": gold}
    if answer in ("", "[invalid]"):
        return item, {"status": "invalid" if reply else "empty", "raw": reply, "rationale": reply}
    is_right = sample.get("exact_match") == 1  # the metric may ignore commas, case and the like
    return item, {"value": gold if is_right else meaning(answer), "rationale": "" if reply == answer else reply}


def _first(value: Any) -> str:
    while isinstance(value, list) and value:
        value = value[0]
    return "" if value == [] else text(value)
