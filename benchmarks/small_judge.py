"""A real model as the judge of real outputs: python -m benchmarks.small_judge URL FOLDER

URL is an OpenAI-compatible server on this machine. The judgements are kept in FOLDER, so the same line resumes. The
model answers ROSCOE's questions about whole chains on its first 20 e-SNLI chains, and marks the 10 summaries of
FaithBench's shortest source.
"""

import argparse
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from annolect.evidence import facts_of_line
from annolect.questions import questionnaire_from
from annolect.questions.spans import marks_of
from annolect.questions.toml import questionnaire_read
from inference.judge import Case, Output
from inference.judging.files import Names, cases_write
from inference.judging.rubric import Rubric
from tests.inference.support import rows_of
from tests.live import MANAGE, ROOT

MAX_TOKENS = {"roscoe": 256, "faithbench": 512}
KINDS = {
    "Intrinsic": "The source says otherwise.",
    "Extrinsic": "Neither in the source nor commonly known.",
    "Other unwanted": "Wrong in another way.",
    "Questionable": "Readers might differ.",
    "Benign": "Not in the source, but welcome.",
}
FAITHBENCH = [
    {
        "key": "marks",
        "type": "spans",
        "text": "Mark what the source does not back",
        "options": list(KINDS),
        "cites": True,
        "hints": KINDS,
    },
    {
        "key": "unwanted",
        "type": "yesno",
        "text": "Does the summary have an unwanted hallucination?",
        "help": "That is a mark of one of the first three kinds.",
    },
]
CHOSEN = {
    "roscoe": lambda items: [item for item in items if item["id"].startswith("esnli")][:20],
    "faithbench": lambda items: sorted(items, key=lambda item: len(item["evidence"][0]["text"]))[:1],
}


def judged(name, data, folder, url):
    """The questions, and each judgement with the people's review."""
    recipe = ROOT / "examples" / name
    subprocess.run([sys.executable, recipe / "convert.py", data / "studies" / name, folder], check=True)
    own = questionnaire_read((recipe / "questions.toml").read_text()).definition["review"]
    review = FAITHBENCH if name == "faithbench" else own
    questions = questionnaire_from({"review": [one for one in review if one.get("per") != "step"]})
    items = {item["id"]: item for item in CHOSEN[name](rows_of(folder / "items.jsonl"))}
    cases = [
        (Names(row["item"], row["run"], None), Case(facts_of_line(items[row["item"]]), Output(text)))
        for row in rows_of(folder / "outputs.jsonl")
        if row["item"] in items and (text := row.get("rationale") or row["output"])
    ]
    cases_write(folder / "cases.jsonl", Rubric.of(questions), cases)
    options = f"--judge model --base-url {url} --concurrency 1 --temperature 0 --max-tokens {MAX_TOKENS[name]}".split()
    subprocess.run([*MANAGE, "verify", folder / "cases.jsonl", "--out", folder / "judged.jsonl", *options], check=False)
    people = {(row["item"], row["run"]): row for row in rows_of(folder / "reviews.jsonl")}
    return questions, [(row, people[row["item"], row["run"]]) for row in rows_of(folder / "judged.jsonl")]


def compared(question, pairs):
    if question.type != "spans":
        answers = [
            [question.clean(row[question.key], None) if question.type == "yesno" else row[question.key] for row in pair]
            for pair in pairs
        ]
        judge, people = (dict(sorted(Counter(side).items())) for side in zip(*answers, strict=True))
        return f"the same in {sum(a == b for a, b in answers)} of {len(pairs)}; judge {judge}, people {people}"
    judge, people = (
        {(n, at) for n, row in enumerate(side) for mark in marks_of(row[question.key]) for at in range(*mark[:2])}
        for side in zip(*pairs, strict=True)
    )
    return f"the judge marked {len(judge):,} characters, people {len(people):,}, and both {len(judge & people):,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, default=os.environ.get("ANNOLECT_TEST_DATA", "../shared/data"))
    options = parser.parse_args()
    for name in CHOSEN:
        questions, pairs = judged(name, options.data, options.folder / name, options.url)
        print(name, dict(Counter(row["status"] for row, _ in pairs)))
        print("  quotations not in the text:", sum("is not in the text" in row["error"] for row, _ in pairs))
        answered = [pair for pair in pairs if pair[0]["status"] == "ok"]
        for question in questions.review if answered else ():
            print(f"  {question.key}: {compared(question, answered)}")


if __name__ == "__main__":
    main()
