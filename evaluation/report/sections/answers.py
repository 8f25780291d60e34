"""Every question's rates and means in tables of one shape: by run, by slice, and as differences between runs."""

from collections.abc import Sequence
from itertools import combinations

from annolect.questions.preference import Preference
from annolect.text import joined
from evaluation.model import Column, Linked, Name, Row, Section, Table, table_of
from evaluation.options import Options
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.estimates import Estimates, Means
from evaluation.report.answers.measures import Measure
from evaluation.report.columns import ASSISTED, OPTION, PEOPLE, QUESTION, RUN, N
from evaluation.report.sections.breakdown import MOST_DOWN, Field, answer_fields
from evaluation.report.sections.question_findings import finding
from evaluation.report.sections.question_tables import option_table, overview_table, ranked

MOST_DIFFERENCES = 150  # rows; ten times as many in a thorough report
ASSISTED_NOTE = "People is for what they answered at random. Assisted is for all rationales or items, answered or not."
PAIRED = (
    "Two runs' answers are compared on the items where both were reviewed, by the paired t-test or, where each is a "
    "single yes or no, the exact McNemar test, with Holm's correction over the pairs of runs."
)


def _groups(asked: Asked) -> list[int | None]:
    """All runs together and then each. Together they always win half of their pairs."""
    return [*asked.runs] if isinstance(asked.question, Preference) else [None, *asked.runs]


def _about(asked: Asked, measure: Measure, run: int | None) -> Row:
    """A run is under the name that it was given, even where the report's own rows have the same."""
    name = Name(asked.run_name(run) if asked.runs else "", None if run is None else asked.study.runs[run].key)
    return {QUESTION: asked.name, RUN: name, OPTION: measure.name}


def _answer_table(estimates: Estimates, questions: list[Asked]) -> Table:
    rows: list[Row] = []
    for asked in questions:
        for run, measure in ((run, measure) for run in _groups(asked) for measure in asked.measures):
            means = estimates.of(asked, measure)
            found = means.people(run)
            row: Row = {N: Linked(found.n, asked.outputs(run=run)), PEOPLE: Linked(found, asked.found(measure, run))}
            rows.append({**_about(asked, measure, run), **row, ASSISTED: means.assisted(run).estimate})
    return table_of("answers", "Every question, by run", rows, ASSISTED_NOTE, folded=True)


def _slice_table(estimates: Estimates, questions: list[Asked], fields: list[Field], most: int) -> Table:
    """Each run by a question's main measure, and all runs together by every option too."""
    rows: list[Row] = []
    slices = [(field.name, value, items) for field in fields for value, items in field.slices(most)]
    for asked, measure in ((one, measure) for one in questions for measure in one.all_measures):
        means, by_run = estimates.of(asked, measure), measure is asked.main and len(asked.runs) > 1
        for run in _groups(asked) if by_run else _groups(asked)[:1]:
            for field, value, items in slices:
                if (found := means.people(run, items)).n:
                    where = f"{field}={value.key}"
                    row: Row = {Column("field", "Field", "text"): field, Column("value", "Value", "text"): value}
                    row[N] = Linked(found.n, asked.outputs(run=run, where=where))
                    row[PEOPLE] = Linked(found, asked.found(measure, run, where=where))
                    rows.append({**_about(asked, measure, run), **row, ASSISTED: means.assisted(run, items).estimate})
    cut = [
        f"the {most} largest of {len(one.values):,} values of {one.name}" for one in fields if len(one.values) > most
    ]
    note = f"{ASSISTED_NOTE} Listed are {joined(cut)}." if cut else ASSISTED_NOTE
    return table_of("answers_by_slice", "Every question, by slice", rows, note, folded=True)


def _difference_rows(means: Means) -> list[Row]:
    asked, order = means.asked, ranked(means)
    pairs = list(combinations(order, 2)) if means.has_few_runs else [(order[0], run) for run in order[1:]]
    return [
        {
            QUESTION: asked.name,
            OPTION: means.measure.name,
            Column("first", "Run A", "text"): asked.run_name(one.first),
            Column("second", "Run B", "text"): asked.run_name(one.second),
            Column("n", "Items", "count"): one.estimate.n,
            Column("people", "A − B", "signed"): one.estimate,
            Column("p", "p", "p"): one.p,
            Column("p_holm", "Holm p", "p"): one.p_holm,
            Column("assisted", "A − B, assisted", "signed", own_n=True): means.assisted_difference(one).estimate,
        }
        for one in means.differences(pairs)
    ]


def _difference_table(estimates: Estimates, questions: list[Asked], most: int) -> Table:
    """Every question's main measure, and as many of their options as there is room for."""
    compared = [one for one in questions if len(one.runs) > 1 and not one.subjects.are_pairs]
    every = [estimates.of(asked, measure) for asked in compared for measure in asked.all_measures]
    rows: list[Row] = []
    note = "The intervals are not corrected for the number of pairs."
    for means in sorted(every, key=lambda means: means.measure is not means.asked.main):
        if len(rows) >= most and means.measure is not means.asked.main:
            note += f" The options that would take the table beyond {most:,} rows are left out."
            break
        if len(ranked(means)) > 1 and (means.people().value or means.measure is means.asked.main):
            rows += _difference_rows(means)
    if not all(means.has_few_runs for means in every):
        note += " Only the first run's pairs are listed."
    return table_of("answer_differences", "Differences between runs", rows, note, folded=True)


def section(estimates: Estimates, options: Options, usual: Sequence[str]) -> Section | None:
    stages, scale = estimates.stages, 10 if options.thorough else 1
    questions = [*stages.labels, *stages.reviews]
    # The item's own question and its confidence have sections of their own.
    others = [one for one in stages.labels if not one.question.asks_item and one.question.key != "confidence"]
    others = others if len(stages.study.labels) else [one for one in stages.labels if not one.question.asks_item]
    tables = [
        overview_table("label_overview", "What people answered at the label stage", estimates, others),
        _answer_table(estimates, questions),
        _slice_table(estimates, questions, answer_fields(stages.study, options.by, usual), MOST_DOWN * scale),
        differences := _difference_table(estimates, stages.reviews, MOST_DIFFERENCES * scale),
        *(option_table(one) for one in others if one.question.type == "scale"),
    ]
    findings = [finding(estimates, asked) for asked in others[:1]]
    return Section("answers", "All answers", tables, (), findings, [PAIRED] if differences.rows else [])
