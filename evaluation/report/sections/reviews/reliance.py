"""The item's question asked again after the rationale: does reading it help people, or mislead them?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from annolect.text import joined, plural
from evaluation.charts import Dots
from evaluation.model import Column, Figure, Linked, Name, Row, Section, table_of
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.stages import Stages
from evaluation.report.coding import translate
from evaluation.report.columns import RUN
from evaluation.statistics.estimate import Estimate, Rate
from evaluation.statistics.intervals import Bools, Floats, Ints
from evaluation.statistics.means import clustered_mean
from evaluation.statistics.ratings import NONE
from evaluation.wording import FEWEST_FOR_A_FINDING, phrase

MODEL = Column("model", "The model was", "text")
RIGHT, WRONG, EITHER = Name("right", "right"), Name("wrong", "wrong"), Name("either", None)
REVIEWS = Column("n", "Reviews", "count")
BEFORE, AFTER = Column("right_before", "Right before"), Column("right_after", "Right after")
TO_RIGHT, TO_WRONG = Column("to_right", "Moved to the right answer"), Column("to_wrong", "Moved to a wrong one")
CHANGE = Column("change", "After less before", "signed")
TO_MODEL, WITH_MODEL = (
    Column("to_model", "Moved to the model's answer"),
    Column("with_model", "End on the model's answer"),
)
METHODS = (
    "Reliance compares each person's blind label with their own answer after reading a rationale. A move to a wrong "
    "answer is one away from the right answer. Shares are of all such reviews."
)
SEVERAL = "Someone who read several rationales on one item is compared with the same blind label each time."


@dataclass(frozen=True)
class _Answers:
    """An entry per review. `before` is NONE for someone who did not label the item."""

    subject: Ints
    item: Ints
    gold: Ints
    model: Ints
    before: Ints
    after: Ints

    def share(self, values: Bools | Floats, rows: Bools, lowest: int = 0) -> Estimate:
        return Rate.of(clustered_mean(values[rows].astype(float), self.item[rows], bounds=(lowest, 1)))


def _answers(asked: Asked) -> _Answers:
    study, given, labels = asked.study, asked.sample, asked.study.labels
    item, run = asked.subjects.item[given.subject], asked.subjects.run[given.subject]
    rater = translate(given.rater, asked.sheet.raters, labels.raters)
    place = pd.Index(labels.rater * study.n_items + labels.item).get_indexer(rater * study.n_items + item)
    before, model = np.append(labels.value, NONE)[place], np.array([one.answer for one in study.runs])[run, item]
    return _Answers(given.subject, item, study.gold[item], model, before, asked.positions(given))


def _cells(said: _Answers, rows: Bools, *, has_gold: bool, has_labels: bool) -> dict[Column, Estimate]:
    was, is_now, cells = said.before == said.gold, said.after == said.gold, {}
    if has_gold and has_labels:
        cells = {BEFORE: said.share(was, rows), AFTER: said.share(is_now, rows)}
        cells |= {TO_RIGHT: said.share(~was & is_now, rows), TO_WRONG: said.share(was & ~is_now, rows)}
        cells[CHANGE] = said.share(is_now.astype(float) - was, rows, lowest=-1)
    elif has_gold:
        cells = {AFTER: said.share(is_now, rows)}
    if (said.model[rows] >= 0).any():
        follows = said.after == said.model
        cells[TO_MODEL if has_labels else WITH_MODEL] = said.share(follows & (said.before != said.model), rows)
    return cells


def _finding(found: dict[Name, dict[Column, Estimate]], reviews: int) -> list[str]:
    if reviews < FEWEST_FOR_A_FINDING:
        return [f"The item's question was asked again in {plural(reviews, 'review')}, too few for a figure."]
    moves = {RIGHT: (TO_RIGHT, "to the right answer"), WRONG: (TO_WRONG, "from the right answer to a wrong one")}
    clauses = [
        f"{words} in {phrase(found[model][column])} of reviews where the model is {model}"
        for model, (column, words) in moves.items()
        if column in found.get(model, {})
    ]
    if clauses:
        return [f"After reading the rationale, people move {joined(clauses)}."]
    plain = {
        TO_RIGHT: "move to the right answer",
        AFTER: "are right",
        TO_MODEL: "move to the model's answer",
        WITH_MODEL: "give the model's answer",
    }
    clauses = [
        f"{words} in {phrase(found[EITHER][column])} of reviews"
        for column, words in plain.items()
        if column in found[EITHER]
    ]
    return [f"After reading the rationale, people {joined(clauses)}."] if clauses else []


def _figure(found: dict[Name, dict[Column, Estimate]]) -> list[Figure]:
    columns = [one for one in (BEFORE, AFTER) if one in found[EITHER]] or list(found[EITHER])
    names = ["All reviews" if model is EITHER else f"The model was {model}" for model in found]
    chart = Dots(names, {one.title: [cells[one] for cells in found.values()] for one in columns}, "Share of reviews")
    title = "People's answers before and after the rationale" if BEFORE in columns else columns[0].title
    return [Figure("reliance_plot", title, chart, "Lines are 95% intervals.")]


def section(stages: Stages) -> Section | None:
    asked = next((one for one in stages.reviews if one.question.asks_item and one.question.per == "output"), None)
    if not asked or not len(asked.sample):
        return None
    said = _answers(asked)
    has_labels = bool((said.before >= 0).any())
    usable = (said.before >= 0) | (not has_labels)
    has_gold = bool((said.gold[usable] >= 0).any())
    usable &= (said.gold >= 0) | (not has_gold)
    parts = {EITHER: usable}
    if has_gold:
        parts = {RIGHT: said.model == said.gold, WRONG: (said.model >= 0) & (said.model != said.gold), **parts}
    rows: list[Row] = []
    for run in asked.groups:
        own, found = usable & asked.subjects.of_run(run)[said.subject], {}
        for model, part in parts.items():
            if (own & part).any():
                found[model] = _cells(said, own & part, has_gold=has_gold, has_labels=has_labels)
                reviews = Linked(int((own & part).sum()), asked.outputs(run=run) if model is EITHER else None)
                rows.append(
                    {RUN: asked.run_name(run), MODEL: model if has_gold else None, REVIEWS: reviews, **found[model]}
                )
    if not found[EITHER]:
        return None
    note = SEVERAL if has_labels and len(asked.runs) > 1 else ""
    if left_out := int((~usable).sum()):
        note += f" Left out, for want of gold or of a blind label by the same person: {plural(left_out, 'review')}."
    table = table_of("reliance", "People's own answers, after reading the rationale", rows, note)
    findings = _finding(found, int(usable.sum()))
    return Section("reliance", "Reliance", [*_figure(found), table], (), findings, [METHODS] if has_labels else [])
