"""People, runs and evidence votes against gold, and runs against people."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from annolect.text import joined, plural
from evaluation.charts import Dots
from evaluation.model import Cell, Column, Figure, Section, Table
from evaluation.report.columns import COHEN, FAILED_COLUMN, ITEMS, WHO, metric_columns
from evaluation.report.names import MEAN_PERSON, MEAN_RATING
from evaluation.report.scoring import Scope, Scoring, as_numbers
from evaluation.report.sections.agreement import MOST_CATEGORIES
from evaluation.statistics.agreement import cohen_kappa
from evaluation.statistics.consensus import ties
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.ratings import FAILED, NONE
from evaluation.statistics.scores import ACCURACY, SMALL_SET, Metric, Scored, class_metrics, positive_class
from evaluation.wording import FEWEST_FOR_A_FINDING, best_of, busiest_note, number, phrase

MOST_CLASS_ROWS = 400
MOST_CLASS_ROWS_THOROUGH = 10_000
AGAINST_PEOPLE = ("spearman", "rmse", "f1", "macro_f1", "accuracy")
SCALE = (
    "Runs are ranked by {metric}. Spearman's rho and the root mean squared error (RMSE) treat the options as a scale; "
    "they leave out failed predictions, and where people are the reference, they take the mean rating for the majority."
)
UNSCALED = (
    "The options are numbers, but only an exact match counts. If they are points on a scale, set the level of the "
    "labels to ordinal or interval, and runs are ranked by correlation."
)
FAILURES = "A failed prediction is scored as a wrong answer; of two options, as the other one."
TIES = "An item on which the people's vote is tied has no majority: it is counted, and left out of the majority's n."
MIXED = (
    "Items have different options, so macro-F1, balanced accuracy and MCC are unweighted means over the option sets "
    f"that have at least {SMALL_SET} scored items and for which they are defined; their n counts the items of "
    "those sets."
)


def _any(scored: Scored) -> bool:
    return bool(scored.n or (scored.scale and scored.scale.n))


def score_table(
    key: str,
    title: str,
    named: Iterable[tuple[str, Scored]],
    metrics: Sequence[Metric],
    note: str = "",
    *,
    folded: bool = False,
) -> Table:
    rows: list[list[Cell]] = [[name, one.n, one.failed, *map(one.score, metrics)] for name, one in named if one.n]
    columns = [WHO, ITEMS, FAILED_COLUMN, *metric_columns(metrics)]
    return Table(key, title, columns, rows, note, folded, silent=_unless_failed(rows))


def _unless_failed(rows: list[list[Cell]]) -> list[Column]:
    """The column of failures, which is the third, where there are none."""
    return [] if any(row[2] for row in rows) else [FAILED_COLUMN]


def _scope_blocks(scoring: Scoring, scope: Scope) -> list[Table | Figure]:
    named = [(one.name, scoring.scored(one, scope.items)) for one in scope.answerers]
    title = f"Scores against gold, on {scope.title}"
    table = score_table(f"scores{scope.suffix}", title, named, list(scoring.metrics.values()), _note(scoring, scope))
    return [table, _figure(scoring, table), *_class_table(scoring, f"classes{scope.suffix}", scope.title, named)]


def _figure(scoring: Scoring, table: Table) -> Figure:
    values = [found for record in table.records() if isinstance(found := record[scoring.metric.key], Estimate)]
    chart = Dots(table.names(), {scoring.metric.title: values}, scoring.metric.title)
    title = table.title.replace("Scores", scoring.metric.title, 1)
    title = title.replace(scoring.truth_name, scoring.reference(scoring.metric))
    return Figure(f"{table.key}_plot", title, chart, "Lines are 95% intervals; the table gives each n.")


def _note(scoring: Scoring, scope: Scope) -> str:
    notes = []
    if (k := positive_class(scoring.study.choices)) is not None:
        notes.append(f"Sensitivity and specificity are of “{scoring.study.option_names[k]}”.")
    majority = scoring.majority
    if scope.answerers[0].kind == "people" and (tied := int(np.count_nonzero(scope.items & (majority == NONE)))):
        right = np.count_nonzero(scope.items & (majority == scoring.truth)) / np.count_nonzero(scope.items)
        notes.append(
            f"The human majority leaves out {plural(tied, 'tie')}; "
            f"as errors, they would make its accuracy {number(right)}."
        )
    if any(scoring.scored(one, scope.items).n < np.count_nonzero(scope.items) for one in scoring.runs + scoring.votes):
        notes.append("Rows with fewer items did not answer them all, so compare them with care.")
    return " ".join(notes)


def _class_table(
    scoring: Scoring, key: str, title: str, named: Iterable[tuple[str, Scored]], note: str = ""
) -> list[Table]:
    """Each answerer's confusion matrix, with the scores of each class beside its row."""
    options = scoring.study.option_names
    if scoring.study.choices.mixed or len(options) > MOST_CATEGORIES:
        return []
    named = [(name, one) for name, one in named if one.n and one.group is None]
    most = MOST_CLASS_ROWS_THOROUGH if scoring.options.thorough else MOST_CLASS_ROWS
    shown = named[: max(most // len(options), 1)]
    metrics = [list(class_metrics(options, k).values()) for k in range(len(options))]
    rows: list[list[Cell]] = [
        [name, options[k], int(counts.sum()), *counts.tolist(), *map(one.score, metrics[k])]
        for name, one in shown
        for k, counts in enumerate(one.confusion())
    ]
    said = [Column(f"said:{option.key}", f"Said “{option}”", "count") for option in options]
    scores = [Column("f1", "F1", own_n=True), *metric_columns(metrics[0][1:])]
    columns = [WHO, Column("class", "True class", "text"), ITEMS, *said, FAILED_COLUMN, *scores]
    if len(shown) < len(named):
        note = f"{note} Only the first {len(shown):,} of {len(named):,} are listed.".strip()
    return [Table(key, f"Confusion matrices and scores per class: {title}", columns, rows, note, folded=True)]


def _person_tables(scoring: Scoring) -> list[Table]:
    labels, metrics = scoring.study.labels, list(scoring.metrics.values())
    labels = labels.take(scoring.truth[labels.item] >= 0)
    note = busiest_note(scoring.most_people, labels.n_raters)

    def named() -> Iterator[tuple[str, Scored]]:
        """One at a time, as each person's bootstrap draws take 80 KB."""
        for name, rows in labels.by_rater(scoring.most_people):
            yield name, scoring.scored_rows(scoring.truth, labels.item[rows], labels.value[rows])

    table = score_table("scores_people", "Each person against gold", named(), metrics, note, folded=True)
    return [table, *_class_table(scoring, "classes_people", "each person", named(), note)] if table.rows else []


def _against_people(scoring: Scoring) -> Table:
    metrics = [metric for key, metric in scoring.metrics.items() if key in (*AGAINST_PEOPLE, scoring.metric.key)]
    rows: list[list[Cell]] = []
    for one in scoring.runs + scoring.votes:
        assert one.answers is not None
        scored = scoring.scored_against(scoring.consensus, one, scoring.labelled | (scoring.consensus >= 0))
        kappa = cohen_kappa(scoring.study.choices, scoring.consensus, one.answers)
        rows += [[one.name, scored.n, scored.failed, *map(scored.score, metrics), kappa]] if _any(scored) else []
    columns = [WHO, ITEMS, FAILED_COLUMN, *metric_columns(metrics), COHEN]
    tied = ties(scoring.study.labels, scoring.consensus)
    note = f"Left out: {plural(tied, 'item')} on which people are tied." if tied else ""
    if scoring.on_scale and scoring.consensus is scoring.majority:
        note = f"{note} Spearman's rho and RMSE are against {MEAN_RATING}, and leave out no tie.".strip()
    title = f"Scores against {scoring.consensus_name}"
    return Table("scores_against_people", title, columns, rows, note, silent=_unless_failed(rows))


def _findings(scoring: Scoring, scope: Scope) -> list[str]:
    metric = scoring.metric
    undefined = all(scoring.scored(one, scope.items).score(metric).value is None for one in scope.answerers)
    if undefined and not scoring.on_scale:
        metric = ACCURACY
    scores = {one: scoring.scored(one, scope.items).score(metric) for one in scope.answerers}
    ranked = scoring.ranked(scope.items, metric)
    complete = [scores[run].value for run in ranked if scoring.complete(run, scope.items)]
    standing = f", {best_of(complete)}" if len(complete) > 1 else "" if complete else ", so far"
    parts = [f"{phrase(scores[one])} for {_in_words(scoring, one.name)}" for one in scoring.people[:2] if one in scores]
    best_model = [one for one in ranked if not one.is_baseline][:1]
    parts += [
        f"{phrase(scores[one])} for the run {one.name}{standing if one is ranked[0] else ''}"
        for one in dict.fromkeys([*best_model, *ranked[:1]])
        if scores[one].value is not None and (complete or scores[one].n >= FEWEST_FOR_A_FINDING)
    ]
    opening = "On all items" if scope.suffix else f"Against {scoring.reference(metric)}"
    found = [f"{opening}, {metric.in_words} is {joined(parts)}."] if parts else []
    found += incomplete(scoring, scope)
    return [" ".join(found)] if found else []


def incomplete(scoring: Scoring, scope: Scope) -> list[str]:
    runs = [
        f"{run.name} ({scoring.reached(run, scope.items):,} of {plural(scoring.scorable(scope.items), 'item')})"
        for run in scoring.runs
        if not scoring.complete(run, scope.items)
    ]
    return [f"Incomplete, and so not ranked: {joined(runs)}."] if runs else []


def _in_words(scoring: Scoring, name: str) -> str:
    if name == MEAN_PERSON:
        return "the mean person"
    tied = np.count_nonzero(scoring.scopes[0].items & (scoring.consensus == NONE))
    return scoring.consensus_name + (f" (leaving out {plural(int(tied), 'tie')})" if tied else "")


def failure_cautions(scoring: Scoring) -> list[str]:
    counts = [
        (run.name, np.count_nonzero(run.answer == FAILED), np.count_nonzero(run.answer != NONE))
        for run in scoring.study.runs
    ]
    cautions = []
    if silent := [f"{name} ({plural(int(bad), 'failure')})" for name, bad, asked in counts if 0 < bad == asked]:
        cautions.append(f"Not scored, for giving no usable answer: {joined(silent)}.")
    if failed := [f"{bad:,} of {asked:,} in {name}" for name, bad, asked in counts if 0 < bad < asked]:
        scale = ", and left out of Spearman's rho and RMSE" if scoring.on_scale else ""
        cautions.append(f"Failed predictions are scored as wrong{scale}: {joined(failed)}.")
    unwritten = [
        (run.name, run.asked & ~run.usable & ~scoring.study.has_options, run.asked) for run in scoring.study.runs
    ]
    if failed := [f"{bad.sum():,} of {asked.sum():,} in {name}" for name, bad, asked in unwritten if bad.any()]:
        cautions.append(f"Failed predictions have no text to review, and are left out: {joined(failed)}.")
    return cautions


def looks_like_a_scale(scoring: Scoring) -> bool:
    choices = scoring.study.choices
    numbered = not choices.mixed and choices.sizes[0] > 2 and as_numbers(choices.sets[0]) is not None
    return bool(numbered and scoring.runs and not scoring.on_scale)


def section(scoring: Scoring) -> Section | None:
    blocks: list[Table | Figure] = []
    if scoring.has_gold:
        blocks += [block for scope in scoring.scopes for block in _scope_blocks(scoring, scope)]
        blocks += _person_tables(scoring)
    if (against := _against_people(scoring)).rows:
        blocks.append(against)
        if not scoring.has_gold:
            named = [(one.name, scoring.scored(one, scoring.scopes[0].items)) for one in scoring.scopes[0].answerers]
            blocks.append(_figure(scoring, against))
            blocks += _class_table(scoring, "classes", f"against {scoring.truth_name}", named)
    if not blocks:
        return None
    mixed = [MIXED] if scoring.study.choices.mixed else []
    made_by = scoring.study.frames.models
    models = [f"{made_by[run.key]} (run “{run.name}”)" for run in scoring.answering if made_by.get(run.key)]
    text = [f"Predictions come from {joined(models, 30)}.", *mixed] if models else mixed
    methods = [TIES] if len(scoring.study.labels) else []
    if scoring.runs:
        methods.append(FAILURES)
    if scoring.on_scale:
        text.append(SCALE.format(metric=scoring.metric.in_words))
    methods += text
    if scoring.people:
        methods.append("The mean person's score is the unweighted mean of each person's score, where that is defined.")
    findings = [line for scope in scoring.scopes for line in _findings(scoring, scope)]
    if looks_like_a_scale(scoring):
        findings.append(UNSCALED)
    return Section("scores", "Scores", blocks, text, findings, methods)
