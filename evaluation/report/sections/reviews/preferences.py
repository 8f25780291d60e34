"""Which of two runs' outputs people prefer."""

from itertools import combinations

import numpy as np

from annolect.questions.preference import Preference
from annolect.text import plural
from evaluation.model import Column, Figure, Linked, Row, Section, Table, table_of
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.estimates import Estimates, Means
from evaluation.report.columns import ASSISTED, QUESTION, RUN, counted
from evaluation.report.sections.question_figures import run_figure
from evaluation.report.sections.question_tables import ranked
from evaluation.statistics.estimate import Estimate, Rate
from evaluation.statistics.intervals import Bools, Floats
from evaluation.statistics.means import clustered_mean
from evaluation.statistics.preferences import TIE, Preferences, bradley_terry, side_bias
from evaluation.wording import FEWEST_FOR_A_FINDING, phrase

PAIRS = counted("pair")
OUTCOMES = {1: Column("won", "Won", "count"), TIE: Column("tied", "Tied", "count"), 0: Column("lost", "Lost", "count")}
METHODS = (
    "A win rate is the mean over a run's pairs of the mean over their reviewers, with a tie as half a win. "
    "Bradley–Terry strengths are maximum-likelihood log odds from every preference, with sandwich intervals by item."
)
NOT_DRAWN = (
    "The sides of loaded preferences may not have been drawn at random, and then a better run can look like a bias."
)


def _as_shown(means: Means) -> Preferences:
    """Each preference with the sides that its reviewer saw."""
    asked, answers = means.asked, means.asked.sample
    left, right = asked.sheet.run[answers.row], asked.sheet.other[answers.row]
    outcome = answers.values(means.measure.of)
    outcome = np.where(left == asked.subjects.run[answers.subject], outcome, 1 - outcome)
    return Preferences(left, right, outcome, asked.sheet.item[answers.row], len(asked.study.runs))


def _outcomes(shown: Preferences, run: int, rows: Bools) -> Row:
    won: Floats = np.where(shown.first == run, shown.outcome, 1 - shown.outcome)[rows]
    return {column: int(np.count_nonzero(won == outcome)) for outcome, column in OUTCOMES.items()}


def _best_first(means: Means, strengths: list[Estimate]) -> list[int]:
    """By strength, which allows for whom each run met; by win rate if some run has no strength."""
    order = ranked(means)
    if any(strengths[run].value is None for run in order):
        return order
    return sorted(order, key=lambda run: -round(strengths[run].value or 0, 9))


def _win_table(means: Means, shown: Preferences, strengths: list[Estimate], order: list[int]) -> Table:
    asked = means.asked
    rows: list[Row] = [
        {
            RUN: asked.run_name(run),
            PAIRS: Linked(means.people(run).n, asked.outputs(run=run)),
            **_outcomes(shown, run, (shown.first == run) | (shown.second == run)),
            Column("win_rate", "Win rate"): Linked(means.people(run), asked.outputs(run=run)),
            ASSISTED: means.assisted(run).estimate if means.is_helped else None,
            Column("strength", "Bradley–Terry strength", "signed", own_n=True): strengths[run],
        }
        for run in order
    ]
    note = "Won, tied and lost count each reviewer. A win rate depends on whom the run met; a strength allows for that."
    return table_of(asked.key("wins"), f"“{asked.name}”, by run", rows, note)


def _meeting_table(means: Means, shown: Preferences, order: list[int]) -> Table:
    asked, population = means.asked, means.population
    rows: list[Row] = []
    for first, second in combinations(order, 2):
        own = population.rows(first) & population.answered & asked.subjects.of_run(second)[population.subject]
        if own.any():
            met = np.isin(shown.first, (first, second)) & np.isin(shown.second, (first, second))
            found = Rate.of(clustered_mean(means.values[own], population.item[own]))
            row: Row = {
                Column("first", "Run A", "text"): asked.run_name(first),
                Column("second", "Run B", "text"): asked.run_name(second),
            }
            rows.append(
                {**row, PAIRS: found.n, **_outcomes(shown, first, met), Column("win_rate", "A's win rate"): found}
            )
    return table_of(asked.key("meetings"), f"“{asked.name}”, run against run", rows, folded=True)


def _side_row(asked: Asked, shown: Preferences) -> Row:
    return {
        QUESTION: asked.name,
        Column("n", "Preferences", "count"): Linked(len(shown.outcome), asked.outputs()),
        Column("ties", "Ties", "percent"): clustered_mean((shown.outcome == TIE).astype(float), shown.item),
        Column("left", "Won by the left, ties aside", "percent", own_n=True): side_bias(shown),
    }


def _finding(means: Means, shown: Preferences, order: list[int]) -> str:
    asked, order = means.asked, [run for run in order if means.people(run).n >= FEWEST_FOR_A_FINDING]
    if len(order) < 2:
        return f"“{asked.name}” has answers on {plural(means.people().n, 'pair')}, too few for a ranking."
    best, worst = (f"{asked.run_name(run)}" for run in (order[0], order[-1]))
    text = f"Asked “{asked.name}”, reviewers rank {best} first, with a win rate of "
    text += f"{phrase(means.people(order[0]))}, and {worst} last, with {phrase(means.people(order[-1]))}."
    bias = side_bias(shown)
    if "review" in asked.study.frames.drawn_at_random and bias.n and not (bias.low or 0) <= TIE <= (bias.high or 0):
        text += f" They lean to one side: ties aside, the left output wins {phrase(bias, 'percent')}."
    return text


def section(estimates: Estimates) -> Section | None:
    blocks: list[Table | Figure] = []
    sides, findings = [], []
    for asked in estimates.stages.reviews:
        if isinstance(asked.question, Preference) and len(asked.sample):
            means = estimates.of(asked, asked.measures[0])
            shown = _as_shown(means)
            strengths = bradley_terry(shown)
            order = _best_first(means, strengths)
            blocks += [
                run_figure(means, order),
                _win_table(means, shown, strengths, order),
                _meeting_table(means, shown, order),
            ]
            sides.append(_side_row(asked, shown))
            findings.append(_finding(means, shown, order))
    note = "" if "review" in estimates.stages.study.frames.drawn_at_random else NOT_DRAWN
    blocks.append(
        table_of("side_bias", "Ties, and the bias to one side", sides, f"50% is no bias. {note}", folded=True)
    )
    return Section("preferences", "Preferences", blocks, (), findings, [METHODS])
