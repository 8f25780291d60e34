"""Tables of people's answers to any question: all runs together, each run, and each option."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from annolect.questions.scale import Scale
from annolect.text import joined
from evaluation.model import Column, Linked, Row, Table, table_of
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.estimates import NO_SAMPLE, Estimates, Means
from evaluation.report.answers.measures import Measure, point_measures
from evaluation.report.answers.rated import Rated
from evaluation.report.columns import ASSISTED, FLEISS, GWET, OPTION, PEOPLE, QUESTION, REVIEWS, RUN, N, counted
from evaluation.statistics.agreement import fleiss_kappa, gwet_ac
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import clustered_share
from evaluation.statistics.means import clustered_mean
from evaluation.statistics.ratings import Ratings

MAJORITY = Column("majority_flagged", "By a majority", "percent")
AGREEMENT: dict[Column, Callable[[Ratings], Estimate]] = {
    replace(FLEISS, own_n=True): fleiss_kappa,
    replace(GWET, own_n=True): gwet_ac,
}
RANK = Column("rank", "Rank", "count")
AHEAD = Column("ahead_of", "Runs clearly behind it", "count")


def overview_table(key: str, title: str, estimates: Estimates, questions: list[Asked]) -> Table:
    """All runs together, without the options that nobody chose."""
    rows: list[Row] = []
    unchosen = []
    for asked in questions:
        is_summed_up = asked.main and asked.main not in asked.measures and not asked.question.show_if
        for measure in [asked.main, *asked.measures] if asked.main and is_summed_up else asked.measures:
            means = estimates.of(asked, measure)
            if (found := means.people()).value == 0 and measure is not asked.main:
                unchosen.append(f"“{measure.name}”")
                continue
            assisted = means.assisted().estimate if means.is_helped else None
            rows.append(
                {
                    QUESTION: asked.name,
                    OPTION: asked.measure_name(measure),
                    N: Linked(found.n, asked.outputs()),
                    PEOPLE: Linked(found, asked.found(measure)),
                    ASSISTED: assisted,
                }
            )
    notes = [f"Never chosen: {joined(unchosen)}."] if unchosen else []
    if any(one.question.per == "step" for one in questions):
        notes.append("For a question about each step, a rate is the share of a rationale's steps.")
    notes += [f"“{one.name}”: {one.conditions[0].lower()}{one.conditions[1:]}" for one in questions if one.conditions]
    if len(questions) == 1:
        return table_of(key, f"“{questions[0].name}”, answer by answer", rows, " ".join(notes), silent=[QUESTION])
    return table_of(key, title, rows, " ".join(notes))


def ranked(means: Means) -> list[int]:
    """The runs that have a value: the best first or, where the question does not say which is better, the highest."""
    values = {run: value for run in means.asked.runs if (value := means.people(run).value) is not None}
    return sorted(values, key=lambda run: -(means.measure.better or 1) * values[run])


def ranking(means: Means) -> dict[int, Row]:
    """Each run's rank, and how many others it is ahead of by the paired tests."""
    if len(order := ranked(means)) < 2:
        return {}
    values = [round(means.people(run).value or 0, 12) for run in order]
    cells: dict[int, Row] = {run: {RANK: values.index(value) + 1} for run, value in zip(order, values, strict=True)}
    if means.clear_leads is not None:
        winners = [winner for winner, _ in means.clear_leads]
        for run in order:
            cells[run][AHEAD] = winners.count(run)
    return cells


def _run_row(means: Means, run: int | None) -> Row:
    asked, measure, population = means.asked, means.measure, means.population
    rows, found = population.rows(run) & population.answered, means.people(run)
    row: Row = {
        RUN: asked.run_name(run),
        counted(asked.subjects.noun): Linked(found.n, asked.outputs(run=run)),
        REVIEWS: Linked(int(population.reviewers[rows].sum()), asked.outputs(run=run)),
        Column("rate" if measure.is_rate else "mean", asked.measure_name(measure)): Linked(
            found, asked.found(measure, run)
        ),
        ASSISTED: means.assisted(run).estimate if means.is_helped else None,
    }
    if measure.is_rate and asked.question.per != "step":
        most = clustered_share(means.values[rows] > 0.5, population.item[rows], empty=NO_SAMPLE)
        row[MAJORITY] = most
    if len(asked.sample) < len(asked.people):
        values, own = asked.means(asked.people, asked.people.values(measure.of)), asked.subjects.of_run(run)
        mixed = measure.shown(clustered_mean(values[own], asked.subjects.item[own], bounds=measure.bounds))
        row[Column("rate_with_suspicious", "With suspicion queues", own_n=True)] = mixed
    return row


def run_table(means: Means, *, folded: bool) -> Table:
    asked, ranks = means.asked, ranking(means)
    groups = [*ranks, *(run for run in asked.groups if run not in ranks)]
    rows = [_run_row(means, run) | ({} if run is None else ranks.get(run, {})) for run in groups]
    notes = [asked.conditions]
    if ranks:
        first = "lowest" if means.measure.better < 0 else "highest"
        test = "a test of the assisted difference" if means.is_helped else "a paired test"
        notes.append(f"The {first} is first. Clearly means p < 0.05 in {test}, with Holm's correction.")
    if len(asked.sample) < len(asked.people):
        notes.append(
            "Reviews from queues ordered by suspicion are in a column of their own, which therefore runs high."
        )
    silent = [REVIEWS, MAJORITY] if means.population.reviewers.max(initial=0) < 2 else []
    return table_of(asked.key("runs"), f"“{asked.name}”, by run", rows, " ".join(notes), folded=folded, silent=silent)


def options_of(asked: Asked) -> list[Measure]:
    """Those that have a share each. A scale's are its points."""
    if isinstance(asked.question, Scale):
        return point_measures(asked.question)
    return asked.measures if asked.question.options else []


def option_share(asked: Asked, option: Measure, run: int | None) -> Estimate:
    answers = asked.sample.take(asked.subjects.of_run(run)[asked.sample.subject])
    item = asked.subjects.item[answers.subject]
    return option.shown(clustered_share(answers.values(option.of) > 0, item, empty=NO_SAMPLE))


def option_table(asked: Asked) -> Table:
    """How often each option was chosen and, unless they are points of a scale, the agreement on it."""
    rows: list[Row] = []
    share = Column(
        "rate", "Share of steps" if asked.question.per == "step" else f"Share of {asked.question.stage}s", own_n=True
    )
    chosen = {option: asked.people.values(option.of) > 0 for option in options_of(asked)}
    for run in asked.groups if chosen else ():
        subjects = asked.subjects.of_run(run)
        rated, own = Rated(asked, subjects=subjects), subjects[asked.people.subject]
        for option in chosen:
            link, times = asked.found(option, run), int(np.count_nonzero(chosen[option] & own))
            row: Row = {RUN: asked.run_name(run) if asked.runs else None, Column("kind", "Answer", "text"): option.name}
            row |= {
                Column("named", "Times given", "count"): Linked(times, link),
                share: Linked(option_share(asked, option, run), link),
            }
            if rated.points is None:
                ratings = rated.by_option(option)
                row |= {column: statistic(ratings) for column, statistic in AGREEMENT.items()}
            rows.append(row)
    note = asked.conditions
    if asked.passed_over.any():
        note += " Agreement leaves out those who were asked and chose nothing."
    silent = () if Rated(asked).has_pairs else AGREEMENT
    return table_of(
        asked.key("options"), f"“{asked.name}”: counts and agreement", rows, note, folded=True, silent=silent
    )
