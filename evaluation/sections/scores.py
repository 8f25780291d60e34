"""People, runs and evidence votes against gold, and runs against people."""

from collections.abc import Sequence

import numpy as np

from annolect.text import joined, plural
from evaluation.agreement import cohen_kappa
from evaluation.charts import Dots
from evaluation.columns import COHEN, FAILED_COLUMN, ITEMS, WHO, metric_columns
from evaluation.consensus import ties
from evaluation.model import Cell, Column, Estimate, Figure, Section, Table
from evaluation.names import MEAN_PERSON
from evaluation.panel import Panel, Scope
from evaluation.ratings import FAILED, NONE
from evaluation.scores import ACCURACY, SMALL_SET, Metric, Scored, class_metrics, positive_class
from evaluation.sections.agreement import MOST_CATEGORIES
from evaluation.wording import FEWEST_FOR_A_FINDING, best_of, number, phrase

MOST_CLASS_ROWS = 400
FAILURES = "A failed prediction is scored as a wrong answer; of two options, as the other one."
TIES = "An item on which the people's vote is tied has no majority: it is counted, and left out of the majority's n."
MIXED = (
    "Items have different options, so macro-F1, balanced accuracy and MCC are unweighted means over the option sets "
    f"that have at least {SMALL_SET} scored items and for which they are defined; their n counts the items of "
    "those sets."
)


def score_table(
    key: str,
    title: str,
    named: Sequence[tuple[str, Scored]],
    metrics: Sequence[Metric],
    note: str = "",
    *,
    folded: bool = False,
) -> Table:
    rows: list[list[Cell]] = [[name, one.n, one.failed, *map(one.score, metrics)] for name, one in named if one.n]
    return Table(key, title, [WHO, ITEMS, FAILED_COLUMN, *metric_columns(metrics)], rows, note, folded)


def _scope_blocks(panel: Panel, scope: Scope) -> list[Table | Figure]:
    named = [(one.name, panel.scored(one, scope.items)) for one in scope.answerers]
    title = f"Scores against gold, on {scope.title}"
    table = score_table(f"scores{scope.suffix}", title, named, list(panel.metrics.values()), _note(panel, scope))
    return [table, _figure(panel, table), *_class_table(panel, f"classes{scope.suffix}", scope.title, named)]


def _figure(panel: Panel, table: Table) -> Figure:
    records = table.records()
    values = [found for record in records if isinstance(found := record[panel.metric.key], Estimate)]
    chart = Dots([f"{record['who']}" for record in records], {panel.metric.title: values}, panel.metric.title)
    title = table.title.replace("Scores", panel.metric.title, 1)
    return Figure(f"{table.key}_plot", title, chart, "Lines are 95% intervals; the table gives each n.")


def _note(panel: Panel, scope: Scope) -> str:
    notes = []
    if (k := positive_class(panel.study.choices)) is not None:
        notes.append(f"Sensitivity and specificity are of “{panel.study.choices.sets[0][k]}”.")
    majority = panel.majority
    if scope.answerers[0].kind == "people" and (tied := int(np.count_nonzero(scope.items & (majority == NONE)))):
        right = np.count_nonzero(scope.items & (majority == panel.truth)) / np.count_nonzero(scope.items)
        notes.append(
            f"The human majority leaves out {plural(tied, 'tie')}; "
            f"as errors, they would make its accuracy {number(right)}."
        )
    if any(panel.scored(one, scope.items).n < np.count_nonzero(scope.items) for one in panel.runs + panel.votes):
        notes.append("Rows with fewer items did not answer them all, so compare them with care.")
    return " ".join(notes)


def _class_table(panel: Panel, key: str, title: str, named: Sequence[tuple[str, Scored]]) -> list[Table]:
    """Each answerer's confusion matrix, with the scores of each class beside its row."""
    options = panel.study.choices.sets[0]
    if panel.study.choices.mixed or len(options) > MOST_CATEGORIES:
        return []
    named = [(name, one) for name, one in named if one.n and one.group is None]
    shown = named if panel.options.thorough else named[: max(MOST_CLASS_ROWS // len(options), 1)]
    metrics = [list(class_metrics(options, k).values()) for k in range(len(options))]
    rows: list[list[Cell]] = [
        [name, options[k], int(counts.sum()), *counts.tolist(), *map(one.score, metrics[k])]
        for name, one in shown
        for k, counts in enumerate(one.confusion())
    ]
    said = [Column(f"said:{option}", f"Said “{option}”", "count") for option in options]
    scores = [Column("f1", "F1", own_n=True), *metric_columns(metrics[0][1:])]
    columns = [WHO, Column("class", "True class", "text"), ITEMS, *said, FAILED_COLUMN, *scores]
    note = (
        f"The first {len(shown)} of {len(named):,}; a thorough report has them all." if len(shown) < len(named) else ""
    )
    return [Table(key, f"Confusion matrices and scores per class: {title}", columns, rows, note, folded=True)]


def _person_tables(panel: Panel) -> list[Table]:
    labels = panel.study.labels
    named = [
        (name, Scored(labels.choices, labels.item[rows], panel.truth[labels.item[rows]], labels.value[rows]))
        for name, rows in labels.by_rater()
    ]
    table = score_table("scores_people", "Each person against gold", named, list(panel.metrics.values()), folded=True)
    return [table, *_class_table(panel, "classes_people", "each person", named)] if table.rows else []


def _against_people(panel: Panel) -> Table:
    metrics = [
        metric for key, metric in panel.metrics.items() if key in ("f1", "macro_f1", "accuracy", panel.metric.key)
    ]
    rows: list[list[Cell]] = []
    for one in panel.runs + panel.votes:
        assert one.answers is not None
        scored = panel.scored_against(panel.consensus, one, panel.consensus >= 0)
        kappa = cohen_kappa(panel.study.choices, panel.consensus, one.answers)
        rows += [[one.name, scored.n, scored.failed, *map(scored.score, metrics), kappa]] if scored.n else []
    columns = [WHO, ITEMS, FAILED_COLUMN, *metric_columns(metrics), COHEN]
    tied = ties(panel.study.labels, panel.consensus)
    note = f"Left out: {plural(tied, 'item')} on which people are tied." if tied else ""
    return Table("scores_against_people", f"Scores against {panel.consensus_name}", columns, rows, note)


def _findings(panel: Panel, scope: Scope) -> list[str]:
    metric = panel.metric
    if all(panel.scored(one, scope.items).score(metric).value is None for one in scope.answerers):
        metric = ACCURACY
    scores = {one: panel.scored(one, scope.items).score(metric) for one in scope.answerers}
    ranked = panel.ranked(scope.items, metric)
    complete = [scores[run].value for run in ranked if panel.complete(run, scope.items)]
    standing = f", {best_of(complete)}" if len(complete) > 1 else "" if complete else ", so far"
    parts = [f"{phrase(scores[one])} for {_in_words(panel, one.name)}" for one in panel.people[:2] if one in scores]
    parts += [
        f"{phrase(scores[one])} for the run {one.name}{standing}"
        for one in ranked[:1]
        if scores[one].value is not None and (complete or scores[one].n >= FEWEST_FOR_A_FINDING)
    ]
    opening = "On all items" if scope.suffix else f"Against {panel.truth_name}"
    found = [f"{opening}, {metric.in_words} is {joined(parts)}."] * bool(parts) + _incomplete(panel, scope)
    return [" ".join(found)] if found else []


def _incomplete(panel: Panel, scope: Scope) -> list[str]:
    runs = [
        f"{run.name} ({panel.scored(run, scope.items).n:,} of {plural(int(scope.items.sum()), 'item')})"
        for run in panel.runs
        if not panel.complete(run, scope.items)
    ]
    return [f"Incomplete, and so not ranked: {joined(runs)}."] if runs else []


def _in_words(panel: Panel, name: str) -> str:
    if name == MEAN_PERSON:
        return "the mean person"
    tied = np.count_nonzero(panel.scopes[0].items & (panel.consensus == NONE))
    return panel.consensus_name + (f" (leaving out {plural(int(tied), 'tie')})" if tied else "")


def failure_cautions(panel: Panel) -> list[str]:
    counts = [
        (run.name, np.count_nonzero(run.answer == FAILED), np.count_nonzero(run.answer != NONE))
        for run in panel.study.runs
    ]
    failed = [f"{bad:,} of {asked:,} in {name}" for name, bad, asked in counts if bad]
    return [f"Failed predictions are scored as wrong: {joined(failed)}."] if failed else []


def section(panel: Panel) -> Section | None:
    blocks: list[Table | Figure] = []
    if panel.has_gold:
        blocks += [block for scope in panel.scopes for block in _scope_blocks(panel, scope)]
        blocks += _person_tables(panel)
    if (against := _against_people(panel)).rows:
        blocks.append(against)
        if not panel.has_gold:
            named = [(one.name, panel.scored(one, panel.scopes[0].items)) for one in panel.scopes[0].answerers]
            blocks += [_figure(panel, against), *_class_table(panel, "classes", f"against {panel.truth_name}", named)]
    if not blocks:
        return None
    mixed = [MIXED] if panel.study.choices.mixed else []
    made_by = panel.study.frames.models
    models = [
        f"{made_by[run.key]} (run “{run.name}”)"
        for run in panel.study.runs
        if made_by.get(run.key) and (run.answer >= 0).any()
    ]
    text = [f"Predictions come from {joined(models, 30)}."] * bool(models) + mixed
    methods = [TIES] * bool(len(panel.study.labels)) + [FAILURES] * bool(panel.runs) + text
    if panel.people:
        methods.append("The mean person's score is the unweighted mean of each person's score, where that is defined.")
    return Section(
        "scores", "Scores", blocks, text, [line for scope in panel.scopes for line in _findings(panel, scope)], methods
    )
