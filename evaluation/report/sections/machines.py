"""The checker and LLM judges as raters of rationales, kept apart from people."""

import numpy as np

from annolect.text import joined
from evaluation.model import Cell, Column, Section, Table
from evaluation.report.columns import COHEN, FAILED_COLUMN, RATIONALES, RUN, metric_columns
from evaluation.report.reviews import CHECKER, JUDGEMENTS, UNDECIDED, Reviewed, Reviews
from evaluation.report.scoring import Scoring
from evaluation.report.sections.comparison import ALT_COLUMNS, alt_cells, alt_note
from evaluation.report.sections.rationales import rate
from evaluation.statistics.agreement import cohen_kappa
from evaluation.statistics.alt_test import alt_test
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Ints, share
from evaluation.statistics.ratings import FAILED, NONE
from evaluation.statistics.scores import ACCURACY, Scored, class_metrics
from evaluation.statistics.stratified import stratified_rate
from evaluation.wording import FEWEST_FOR_A_FINDING, phrase

MACHINE = Column("machine", "Machine rater", "text")
COMBINED = (
    "The combined contradiction rate is prediction-powered: people's rate within each of the machine's verdicts, on "
    "the rationales that they reviewed at random, weighted by how often the machine gave that verdict in the run."
)
Judged = tuple[Reviewed, str, Ints]


def _combined(one: Reviewed, answers: Ints) -> Estimate:
    return stratified_rate(one.flagged_share(one.random)[one.written], np.maximum(answers[one.written], NONE) - NONE)


def _rate_table(judged: list[Judged]) -> Table:
    reviewed = any(len(one.ratings) for one, *_ in judged)
    rows: list[list[Cell]] = []
    for one, name, answers in judged:
        said = answers[one.written]
        alone = share(
            said[said >= 0] == 1, empty="the machine decided no rationale" if len(said) else "the run has no rationales"
        )
        row: list[Cell] = [one.run.name, name, len(said), int(np.count_nonzero(said < 0)), alone]
        rows.append([*row, rate(one, one.random), _combined(one, answers)] if reviewed else row)
    columns = [
        RUN,
        MACHINE,
        RATIONALES,
        Column("undecided", "Undecided", "count"),
        Column("machine_rate", "Machine alone", "percent", own_n=True),
    ]
    both = [
        Column("people_rate", "People alone", "percent", own_n=True),
        Column("combined_rate", "Combined", "percent", own_n=True),
    ]
    note = "The machine's own rate is of the rationales that it decided, and carries its errors."
    if reviewed:
        columns, note = columns + both, f"{note} {COMBINED}"
    return Table("machine_rates", "Contradiction rate of the whole run", columns, rows, note)


def _score_table(judged: list[Judged]) -> Table:
    metrics = [*class_metrics(JUDGEMENTS, 1).values(), ACCURACY]
    rows: list[list[Cell]] = []
    for one, name, answers in judged:
        decided = np.where(answers == UNDECIDED, NONE, answers)
        scored = Scored.of(one.ratings.choices, one.majority, decided)
        undecided = int(np.count_nonzero((one.majority >= 0) & (decided == NONE)))
        kappa = cohen_kappa(one.ratings.choices, one.majority, decided)
        rows.append([one.run.name, name, scored.n, scored.failed, undecided, *map(scored.score, metrics), kappa])
    columns = [RUN, MACHINE, RATIONALES, FAILED_COLUMN, Column("undecided", "Undecided", "count")]
    columns += metric_columns(metrics)
    note = (
        "A failed call is a wrong judgement. Scores leave out the rationales on which the machine is undecided or the "
        "reviewers are tied."
    )
    title = "Machine raters against the human majority"
    return Table("machine_scores", title, [*columns, COHEN], rows, note)


def _alt_table(judged: list[Judged], epsilon: float) -> Table:
    """A reviewer must decide every rationale, so a machine that would stand in for one loses those that it cannot."""
    rows = [
        [
            one.run.name,
            name,
            *alt_cells(alt_test(one.ratings, np.where(answers == UNDECIDED, FAILED, answers), epsilon=epsilon)),
        ]
        for one, name, answers in judged
    ]
    return Table(
        "machine_alt_test",
        "Can a machine stand in for a reviewer?",
        [RUN, MACHINE, *ALT_COLUMNS],
        rows,
        alt_note(epsilon),
    )


def _findings(judged: list[Judged]) -> list[str]:
    """Only where the machine adds something: it saw rationales that people did not."""
    for one, name, answers in judged:
        written, found = int(one.written.sum()), _combined(one, answers)
        if found.value is not None and FEWEST_FOR_A_FINDING <= found.n < written:
            machine = name.lower() if name == CHECKER else name
            return [
                f"For all {written:,} rationales of {one.run.name}, reviewers and the {machine} "
                f"together put the rate at {phrase(found, 'percent')}."
            ]
    return []


def cautions(reviews: Reviews) -> list[str]:
    failed = [
        f"{bad:,} of {np.count_nonzero(answers != NONE):,} by the {name} on {one.run.name}"
        for one in reviews.runs
        for name, answers in one.machines.items()
        if (bad := np.count_nonzero(answers == FAILED))
    ]
    return [f"Failed calls gave no judgement, and are scored as wrong: {joined(failed)}."] if failed else []


def section(scoring: Scoring, reviews: Reviews) -> Section | None:
    judged = [(one, name, answers) for one in reviews.runs for name, answers in one.machines.items()]
    if not judged:
        return None
    tables = [_rate_table(judged)]
    if both := [entry for entry in judged if len(entry[0].ratings)]:
        tables += [_score_table(both), _alt_table(both, scoring.options.epsilon)]
    return Section("machines", "Machine raters", tables, (), _findings(both), [COMBINED] if both else [])
