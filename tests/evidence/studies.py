"""Evidence from published studies, as blocks. `data` is the folder of the reference data."""

import ast
import json

from annolect.sentences import sentence_ranges


def d2t(data, domain):
    """Each JSON input as blocks, with GPT-4o's text about it."""
    folder = data / "studies/d2t-eval"
    inputs = json.loads((folder / f"inputs/d2t-{domain}-test.json").read_bytes())
    outputs = map(json.loads, (folder / f"outputs/d2t-{domain}-gpt4o-test.jsonl").read_bytes().splitlines())
    inputs = inputs["forecasts"] if domain == "openweather" else inputs
    return [([{"type": "data", "title": "Data", "data": inputs[one["example_idx"]]}], one["output"]) for one in outputs]


def faithbench(data, batches=(1, 3, 5, 7, 9, 11, 15)):
    """The samples, each with `source`, `summary` and `annotations`."""
    folder = data / "studies/faithbench"
    return [one for n in batches for one in json.loads((folder / f"batch_{n}.json").read_bytes())["samples"]]


def faithbench_pointers(data, batches):
    """Each marked stretch of a summary that points into a source of eight sentences or more: sample, stretch, place."""
    for sample in faithbench(data, batches):
        for mark in sample["annotations"] if len(sentence_ranges(sample["source"])) >= 8 else ():
            if mark["source_span"] and mark["summary_span"]:
                yield sample, (mark["summary_start"], mark["summary_end"]), (mark["source_start"], mark["source_end"])


def mt_bench(data):
    """Each chat without its last reply, as blocks, and that reply."""
    pairs = json.loads((data / "studies/mt-bench/prompts.json").read_bytes()).values()
    chats = [ast.literal_eval(pair["conversation_a"]) for pair in pairs]
    return [([{"type": "chat", "messages": chat[:-1]}], chat[-1]["content"]) for chat in chats]
