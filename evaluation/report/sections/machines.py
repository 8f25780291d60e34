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
from evaluation.statistics.sampling.stratified import stratified_rate
from evaluation.statistics.scores import ACCURACY, Scored, class_metrics
from evaluation.wording import FEWEST_FOR_A_FINDING, phrase

MACHINE = Column("machine", "Machine rater", "text")
COMBINED = (
    "The combined contradiction rate is prediction-powered: people's rate within each of the machine's verdicts, on "
    "the rationales that they reviewed at random, weighted by how often the machine gave that verdict in the run."
)
NARROWER = 0.95  # a machine is credited once the combined interval is at most this much of the people's own
Judged = tuple[Reviewed, str, Ints]


def _combined(one: Reviewed, answers: Ints) -> Estimate:
    return stratified_rate(one.flagged_share(one.random)[one.written], np.maximum(answers[one.written], NONE) - NONE)


def _rate_table(judged: list[Judged], sliced: bool) -> Table:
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
    title = f"Contradiction rate of the whole {'slice' if sliced else 'run'}"
    return Table("machine_rates", title, columns, rows, note)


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


def _width(found: Estimate) -> float:
    return (found.high or 0) - (found.low or 0)


def _findings(judged: list[Judged], sliced: bool) -> list[str]:
    """For the first run of which people reviewed only a sample: whether its best machine rater added to theirs."""
    for one in {id(one): one for one, *_ in judged}.values():
        written, alone = int(one.written.sum()), rate(one, one.random)
        combined = {name: _combined(one, answers) for reviewed, name, answers in judged if reviewed is one}
        name, found = min(combined.items(), key=lambda pair: _width(pair[1]))
        if found.value is None or not FEWEST_FOR_A_FINDING <= found.n < written:
            continue
        machines = {name: f"the {name.lower() if name == CHECKER else name}" for name in combined}
        if _width(found) > NARROWER * _width(alone):
            return [f"The reviewers' rate for {one.run.name} is no surer with {joined([*machines.values()])}."]
        scope = f"all {written:,} rationales of {one.run.name}{' in this slice' if sliced else ''}"
        return [f"For {scope}, reviewers and {machines[name]} together put the rate at {phrase(found, 'percent')}."]
    return []


def _only_failed(answers: Ints) -> bool:
    return bool((answers == FAILED).any() and not (answers >= 0).any())


def cautions(reviews: Reviews) -> list[str]:
    silent, failed = list[str](), list[str]()
    for one in reviews.runs:
        for name, answers in one.machines.items():
            if bad := np.count_nonzero(answers == FAILED):
                text = f"{bad:,} of {np.count_nonzero(answers != NONE):,} by the {name} on {one.run.name}"
                (silent if _only_failed(answers) else failed).append(text)
    found = [f"Not scored, as every call failed: {joined(silent)}."] if silent else []
    if failed:
        found.append(f"Failed calls gave no judgement, and are scored as wrong: {joined(failed)}.")
    return found


def section(scoring: Scoring, reviews: Reviews) -> Section | None:
    judged = [(one, name, answers) for one in reviews.runs for name, answers in one.machines.items()]
    if not judged:
        return None
    sliced = bool(scoring.options.where)
    tables = [_rate_table(judged, sliced)]
    if both := [entry for entry in judged if len(entry[0].ratings) and not _only_failed(entry[2])]:
        tables += [_score_table(both), _alt_table(both, scoring.options.epsilon)]
    findings = _findings(both, sliced)
    return Section("machines", "Machine raters", tables, (), findings, [COMBINED] if both else [])
