"""A few of the rationales that reviewers flagged, with their marks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from annolect.questions import Subject
from annolect.questions.spans import Mark, Spans
from annolect.questions.steps import steps_of
from annolect.text import joined, plural
from evaluation.exported import parsed
from evaluation.model import Example, Passage
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.coding import Answers
from evaluation.report.answers.stages import Stages
from evaluation.report.study import Study
from evaluation.statistics.intervals import Ints

EXAMPLES = 3
LONGEST, LEAD_IN = 520, 140  # characters shown of a rationale, and before its first mark
RULE = (
    "These are the clearest cases, not typical ones: the largest share of reviewers flagged them. Ties go to those "
    "with marked words or steps, then to most reviewers, then to the item's id. Each is from another item and, "
    "while there is one, another run."
)


def _clearest_first(stages: Stages) -> Ints:
    subjects, share = stages.rationales, stages.flagged_share
    of_row = subjects.of_rows[stages.review_sheet.name]
    reviewers = np.bincount(of_row[(of_row >= 0) & stages.ordinary_reviews], minlength=len(subjects))
    is_marked = np.zeros(len(subjects), bool)
    for asked in (one for one in stages.reviews if isinstance(one.question, Spans) or one.question.per == "step"):
        is_marked[asked.people.subject[asked.people.values(asked.question.finds_fault) > 0]] = True
    order = np.lexsort((subjects.item, -reviewers, ~is_marked, -np.nan_to_num(share)))
    return order[share[order] > 0]


def _chosen(stages: Stages) -> Iterator[int]:
    left, subjects, runs = _clearest_first(stages), stages.rationales, list[int]()
    while len(left) and len(runs) < EXAMPLES:
        subject = int(left[np.argmin(np.isin(subjects.run[left], runs))])
        runs.append(subjects.run[subject])
        left = left[subjects.item[left] != subjects.item[subject]]
        yield subject


def _output(study: Study, item: str, run: str) -> tuple[str, Sequence[str] | None]:
    frames, table = study.frames, study.frames.predictions
    if frames.read_output:
        return frames.read_output(item, run)
    if "rationale" in table:
        for row in table[(table["item"].astype("str") == item) & (table["run"].astype("str") == run)].to_dict(
            "records"
        ):
            steps = parsed(row.get("steps"))
            return "" if pd.isna(row["rationale"]) else row["rationale"], steps if isinstance(steps, list) else None
    return "", None


def _marks(asked: Asked, answers: Answers, text: str, given_steps: Sequence[str] | None) -> list[Mark]:
    """The marked words, or the steps in which an answer finds a fault."""
    question = asked.question
    if isinstance(question, Spans):
        marks, kinds = answers.marks(), [str(kind) for kind in question.options] or [""]
        return [
            Mark(int(a), int(b), kinds[kind]) for a, b, kind in zip(marks.start, marks.end, marks.kind, strict=True)
        ]
    if question.per != "step" or question.fine_answer is None or question.show_if:
        return []
    faulty = set(answers.step[answers.values(question.finds_fault) > 0].tolist())
    steps = enumerate(steps_of(text, given_steps, asked.study.questions.split))
    return [
        Mark(one.start, one.start + len(one.text), asked.name)
        for at, one in steps
        if at in faulty and one.start is not None
    ]


def _window(text: str, marks: Sequence[Mark]) -> tuple[int, int]:
    """From a little before the first mark, in whole words where the text has spaces."""
    first = min((mark.start for mark in marks), default=0)
    start = max(min(first - LEAD_IN, len(text) - LONGEST), 0)
    start = max(text.find(" ", start, first) + 1, start) if start else 0
    end = min(start + LONGEST, len(text))
    space = text.rfind(" ", end - 30, end) if end < len(text) else -1
    return start, end if space < 0 else space


def passages(text: str, marks: Sequence[Mark]) -> list[Passage]:
    """Marks of one kind that overlap or touch, as those of several reviewers do, become one."""
    start, end = _window(text, marks)
    cuts = sorted({start, end, *(at for mark in marks for at in (mark.start, mark.end) if start < at < end)})
    kinds = [dict.fromkeys(mark.kind for mark in marks if mark.start <= at < mark.end) for at in cuts[:-1]]
    found = [
        Passage(text[a:b], bool(own), [kind for kind in own if kind and kind not in following])
        for (a, b), (own, following) in zip(pairwise(cuts), pairwise([*kinds, {}]), strict=True)
    ]
    return [*([Passage("… ")] if start else ()), *found, *([Passage(" …")] if end < len(text) else ())]


def _named_faults(asked: Asked, answers: Answers) -> list[str]:
    """The options of a list. Any other answer comes with its question, unless that is the only one about faults."""
    question = asked.question
    if isinstance(question, Spans) or question.per != "output" or question.fine_answer is None:
        return []
    faulty = [answers.distinct[code] for code in answers.code if question.finds_fault(answers.distinct[code])]
    if question.is_list:
        return [f"“{option}”" for answer in faulty for option in answer]
    others = (one for one in asked.study.questions.review if one is not question and not one.show_if)
    if question.type == "yesno" and not question.show_if and all(one.fine_answer is None for one in others):
        return []
    return [f"“{asked.name}” ({asked.question.in_words(answer, Subject()).lower()})" for answer in faulty]


def _example(stages: Stages, subject: int) -> Example | None:
    study, subjects = stages.study, stages.rationales
    item, run = study.ids[subjects.item[subject]], study.runs[subjects.run[subject]]
    text, steps = _output(study, item, run.key)
    if not text:
        return None
    said = [(one, one.people.take(one.people.subject == subject)) for one in stages.reviews if one.subjects is subjects]
    marks = [mark for asked, answers in said for mark in _marks(asked, answers, text, steps)]
    named = Counter(name for asked, answers in said for name in _named_faults(asked, answers))
    faults = stages.faults[(subjects.of_rows[stages.review_sheet.name] == subject) & stages.ordinary_reviews]
    reviewers = int(np.count_nonzero(~np.isnan(faults)))
    by = "its one reviewer" if reviewers == 1 else f"{np.nansum(faults):.0f} of {plural(reviewers, 'reviewer')}"
    why = f": {joined([name for name, _ in named.most_common()], 4)}" if named else ""
    return Example(item, run.name, passages(text, marks), f"Flagged by {by}{why}.")


def examples(stages: Stages) -> list[Example]:
    found = (_example(stages, subject) for subject in _chosen(stages)) if stages.reviews else ()
    return [one for one in found if one]
