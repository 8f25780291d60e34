"""Questions about each step: how the answers run along a chain, and where it first goes wrong."""

import numpy as np

from annolect.text import plural
from evaluation.charts import MOST_SERIES, Dots, Series
from evaluation.model import Column, Figure, Linked, Name, Row, Section, Table, table_of
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.measures import Measure
from evaluation.report.answers.stages import Stages
from evaluation.report.columns import OPTION, QUESTION, RUN
from evaluation.statistics.estimate import Estimate, Rate
from evaluation.statistics.intervals import Bools, Floats, Ints
from evaluation.statistics.means import clustered_mean, rationale_means
from evaluation.wording import FEWEST_FOR_A_FINDING, phrase

LAST = 10  # the steps from this one on share a row
NO_FAULT = -1
POSITION = Column("step", "Step", "text")
STEPS = Column("n", "Steps", "count")
VALUE = Column("people", "People")
METHODS = (
    "A figure for steps counts each step once, with the mean over its reviewers. The first faulty step is the first at "
    "which a reviewer's answer to any question about steps reports a fault."
)


def _position(step: int) -> Name:
    if step == NO_FAULT:
        return Name("None", "none")
    return Name(f"Step {step + 1}", str(step + 1)) if step < LAST - 1 else Name(f"Step {LAST} or later", f"{LAST}+")


class _Steps:
    """One measure for each step that people answered about, as the mean over its reviewers."""

    def __init__(self, asked: Asked, measure: Measure) -> None:
        self.asked, self.measure, answers = asked, measure, asked.sample
        _, first, unit = np.unique(answers.keys, return_index=True, return_inverse=True)
        self.values = rationale_means(answers.values(measure.of), unit, len(first))
        self.subject, self.position = answers.subject[first], np.minimum(answers.step[first], LAST - 1)
        self.positions: list[int] = np.unique(self.position).tolist()

    def mean(self, run: int | None, position: int | None = None) -> Estimate:
        rows = self.asked.subjects.of_run(run)[self.subject]
        rows = rows if position is None else rows & (self.position == position)
        item = self.asked.subjects.item[self.subject[rows]]
        return self.measure.shown(clustered_mean(self.values[rows], item, bounds=self.measure.bounds))

    def anywhere(self, run: int | None) -> Estimate:
        """The share of rationales in which a reviewer gives the answer at one step or more."""
        answers = self.asked.sample
        review, subject = answers.reviews
        found = np.bincount(review, answers.values(self.measure.of), len(subject)) > 0
        return _share(self.asked, found, subject, run)

    def row(self, run: int | None) -> Row:
        return {QUESTION: self.asked.name, OPTION: self.measure.name, RUN: self.asked.run_name(run)}


def _share(asked: Asked, found: Bools, subject: Ints, run: int | None) -> Estimate:
    """From a flag per review: the mean over rationales of the share of their reviewers."""
    values, rows = rationale_means(found.astype(float), subject, len(asked.subjects)), asked.subjects.of_run(run)
    return Rate.of(clustered_mean(values[rows], asked.subjects.item[rows]))


def _silent(all_steps: list[_Steps]) -> list[Column]:
    return [RUN] if all(len(steps.asked.runs) == 1 for steps in all_steps) else []


def _step_table(all_steps: list[_Steps]) -> Table:
    rows: list[Row] = []
    for steps, run in ((one, run) for one in all_steps for run in one.asked.groups):
        found, link = steps.mean(run), steps.asked.found(steps.measure, run)
        row = {**steps.row(run), STEPS: found.n, Column("people", "Of all steps"): Linked(found, link)}
        if steps.measure.is_rate:
            row[Column("any_step", "Rationales with such a step", own_n=True)] = Linked(steps.anywhere(run), link)
        rows.append(row)
    note = "Here every step counts the same, so long chains weigh more than in the mean over rationales."
    return table_of("steps", "All steps together", rows, note, folded=len(rows) > 15, silent=_silent(all_steps))


def _position_table(all_steps: list[_Steps]) -> Table:
    rows: list[Row] = [
        {**steps.row(run), POSITION: _position(position), STEPS: found.n, VALUE: found}
        for steps in all_steps
        for run in steps.asked.groups
        for position in steps.positions
        if (found := steps.mean(run, position)).n
    ]
    return table_of(
        "steps_by_position", "Each question by the step's position", rows, folded=True, silent=_silent(all_steps)
    )


def _first_faults(questions: list[Asked]) -> tuple[Ints, Ints]:
    """Per review, its rationale and the position of its first faulty step."""
    sheet, subjects = questions[0].sheet, questions[0].subjects
    first: Floats = np.full(len(sheet), np.nan)
    for asked in questions:
        is_faulty = asked.sample.values(asked.question.finds_fault) > 0
        np.fmin.at(first, asked.sample.row, np.where(is_faulty, np.minimum(asked.sample.step, LAST - 1), np.inf))
    rows = ~np.isnan(first)
    return subjects.of_rows[sheet.name][rows], np.where(np.isinf(first), NO_FAULT, first)[rows].astype(np.int64)


def _first_fault_blocks(questions: list[Asked]) -> tuple[list[Table | Figure], list[str]]:
    asked, (subject, first) = questions[0], _first_faults(questions)
    positions = [*np.unique(first[first >= 0]).tolist(), NO_FAULT]
    shares = {run: {at: _share(asked, first == at, subject, run) for at in positions} for run in asked.groups}
    rows: list[Row] = [
        {RUN: asked.run_name(run), POSITION: _position(at), Column("people", "Share of rationales", own_n=True): found}
        for run in shares
        for at, found in shares[run].items()
        if found.value or at == NO_FAULT
    ]
    drawn = asked.runs if len(asked.runs) <= MOST_SERIES else [None]
    series: Series = {asked.run_name(run): list(shares[run].values()) for run in drawn}
    chart = Dots([_position(at) for at in positions], series, "Share of rationales", reference=0)
    blocks: list[Table | Figure] = [
        Figure("first_faulty_step_plot", "The first faulty step", chart, "Lines are 95% intervals."),
        table_of("first_faulty_step", "The first faulty step", rows, folded=True),
    ]
    if (faulty := _share(asked, first >= 0, subject, None)).n < FEWEST_FOR_A_FINDING:
        return blocks, [f"Steps were judged in {plural(faulty.n, 'rationale')} drawn at random, too few for a figure."]
    text = f"Reviewers find a faulty step in {phrase(faulty)} of the rationales."
    if len(positions) > 1:
        at = max(positions[:-1], key=lambda at: shares[asked.pooled][at].value or 0)
        text += f" The first is most often {_position(at).lower()}, in {phrase(shares[asked.pooled][at])} of them all."
    return blocks, [text]


def _position_figure(steps: _Steps) -> Figure:
    values = [steps.mean(None, position) for position in steps.positions]
    chart = Dots([_position(at) for at in steps.positions], {"People": values}, steps.measure.name)
    return Figure("steps_plot", f"“{steps.asked.name}”, by the step's position", chart, "Lines are 95% intervals.")


def section(stages: Stages) -> Section | None:
    questions = [one for one in stages.reviews if one.question.per == "step" and len(one.sample)]
    all_steps = [_Steps(one, measure) for one in questions for measure in ([one.main] if one.main else one.measures)]
    if not all_steps:
        return None
    about_faults = [one for one in questions if one.question.fine_answer is not None]
    blocks, findings = _first_fault_blocks(about_faults) if about_faults else ([], [])
    blocks += [_position_figure(all_steps[0]), _step_table(all_steps), _position_table(all_steps)]
    return Section("steps", "Steps", blocks, (), findings, [METHODS])
