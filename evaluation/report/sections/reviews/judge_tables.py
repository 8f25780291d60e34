"""The detail on each judge and question, by run: its rates, its scores against people, and the alt-test."""

from dataclasses import dataclass, replace

import numpy as np

from annolect.questions.preference import Preference
from annolect.questions.spans import Spans
from evaluation.model import Column, Linked, Row, Table, table_of
from evaluation.report.answers.asked import Asked, Judged
from evaluation.report.answers.estimates import Estimates
from evaluation.report.answers.measures import Measure
from evaluation.report.answers.rated import NO_YES, UNDECIDED, Rated
from evaluation.report.columns import COHEN, FAILED_COLUMN, JUDGE, OPTION, RUN, counted
from evaluation.report.sections.comparison import ALT_COLUMNS, alt_cells, alt_note
from evaluation.statistics.agreement import cohen_kappa
from evaluation.statistics.alt_test import AltTest, alt_test
from evaluation.statistics.correlation import auroc, kendall, spearman
from evaluation.statistics.estimate import Estimate, Rate
from evaluation.statistics.intervals import Floats, Ints, clustered_share
from evaluation.statistics.means import clustered_mean, rationale_means
from evaluation.statistics.ratings import FAILED, NONE
from evaluation.statistics.scores import ACCURACY, Scored, class_metrics
from evaluation.statistics.spans import span_scores

UNDECIDED_COLUMN = Column("undecided", "Undecided", "count")
FLIPPED = Column("flipped", "Flips with the order", own_n=True)
YES_SCORES = [replace(one, title="F1") if key == "f1" else one for key, one in class_metrics(NO_YES, 1).items()]
AltTests = dict[int | None, dict[str, AltTest]]  # by run, then by judge


@dataclass(frozen=True)
class Bias:
    """A judge's mean and people's, on what both answered."""

    measure: Measure
    judge: Estimate
    people: Estimate
    difference: Estimate


def _mean(
    asked: Asked, measure: Measure, values: Floats, run: int | None, bounds: tuple[float, float] | None = None
) -> Estimate:
    """From a value per subject. A preference counts for the run that is asked about."""
    if isinstance(asked.question, Preference):
        values = np.where(asked.subjects.other == run, -values if bounds else 1 - values, values)
    rows = asked.subjects.of_run(run)
    return measure.shown(clustered_mean(values[rows], asked.subjects.item[rows], bounds=bounds or measure.bounds))


def bias(asked: Asked, judge: Judged, measure: Measure, run: int | None) -> Bias:
    ours, theirs = (asked.means(answers, answers.values(measure.of)) for answers in (judge.answers, asked.sample))
    gap, span = ours - theirs, measure.bounds[1] - measure.bounds[0]
    said, found = (_mean(asked, measure, np.where(np.isnan(gap), np.nan, values), run) for values in (ours, theirs))
    return Bias(measure, said, found, _mean(asked, measure, gap, run, (-span, span)))


def flips(asked: Asked, judge: Judged, run: int | None) -> Estimate | None:
    if judge.flipped is None:
        return None
    own = judge.answers.subject[asked.subjects.of_run(run)[judge.answers.subject]]
    return Rate.of(clustered_share(judge.flipped[own], asked.subjects.item[own], empty="no pairs"))


def _rate_row(estimates: Estimates, asked: Asked, judge: Judged, measure: Measure, run: int | None) -> Row:
    rows, values = asked.subjects.of_run(run), asked.means(judge.answers, judge.answers.values(measure.of))
    alone = _mean(asked, measure, values, run)
    row: Row = {RUN: asked.run_name(run), JUDGE: judge.name, OPTION: None if measure is asked.main else measure.name}
    row[counted(asked.subjects.noun)] = int(rows.sum())
    row[Column("undecided", "No answer", "count")] = int(rows.sum()) - alone.n
    alone = alone if alone.n else Estimate.undefined("the machine decided no rationale")
    row[Column("machine_rate", "Judge alone", own_n=True)] = Linked(
        alone, asked.found(measure, run, "machine", judge=judge.name)
    )
    if len(asked.people):
        means = estimates.of(asked, measure)
        row[Column("people_rate", "People alone", own_n=True)] = Linked(means.people(run), asked.found(measure, run))
        row[Column("combined_rate", "Assisted by all judges", own_n=True)] = means.assisted(run).estimate
        row[Column("bias", "Judge less people", "signed", own_n=True)] = bias(asked, judge, measure, run).difference
    return {**row, FLIPPED: flips(asked, judge, run)}


def rate_table(estimates: Estimates, asked: Asked) -> Table:
    """Each run by the question's main measure, and all runs together by every option too."""
    about = {one.name: one.failed | one.undecided | (asked.raters(one.answers) > 0) for one in asked.judges}
    runs = {name: asked.runs_in(subjects) for name, subjects in about.items()}
    groups: list[int | None] = [*sorted({run for some in runs.values() for run in some})]
    if len(groups) > 1 and not isinstance(asked.question, Preference):
        groups.append(None)
    parts = [(run, asked.main) for run in groups if asked.main]
    parts += [(run, measure) for run in groups[-1:] for measure in asked.measures if measure is not asked.main]
    rows = [
        _rate_row(estimates, asked, judge, measure, run)
        for run, measure in parts
        for judge in asked.judges
        if run is None or run in runs[judge.name]
    ]
    note = (
        "A judge's own figure is of what it answered, and carries its errors. The difference is on what both answered."
    )
    return table_of(asked.key("machine_rates"), f"“{asked.name}”: what each judge finds", rows, note, folded=True)


def _size(rated: Rated, judge: Judged, run: int | None, n: int) -> Row:
    return {counted(rated.asked.unit): Linked(n, rated.asked.outputs(rated.option, run, judge=judge.name))}


def _class_scores(rated: Rated, judge: Judged, run: int | None, said: Ints) -> Row:
    ratings, truth = rated.ratings, rated.majority
    scored = Scored.of(ratings.choices, truth, said)
    row: Row = {**_size(rated, judge, run, scored.n), FAILED_COLUMN: scored.failed}
    row[UNDECIDED_COLUMN] = int(np.count_nonzero((truth >= 0) & (said == NONE)))
    for metric in (*YES_SCORES, ACCURACY) if rated.is_yes_no else (ACCURACY,):
        row[Column(metric.key, metric.title, own_n=metric.own_n)] = scored.score_by_cluster(metric, rated.cluster)
    row[COHEN] = cohen_kappa(ratings.choices, truth, said, cluster=rated.cluster)
    if (probability := rated.probabilities(judge)) is not None:
        row[Column("auroc", "AUROC", own_n=True)] = auroc(
            probability, np.where(truth >= 0, truth, np.nan), rated.cluster
        )
    return row


def _scale_scores(rated: Rated, judge: Judged, run: int | None, said: Ints) -> Row:
    ratings, ours = rated.ratings, rated.points_by(judge)
    # Rounded, so that equal means stay tied in whatever order their ratings were added.
    theirs = rationale_means(rated.as_points(ratings.value), ratings.item, ratings.n_items).round(12)
    return {
        **_size(rated, judge, run, int(np.count_nonzero(said >= 0))),
        FAILED_COLUMN: int(np.count_nonzero(said == FAILED)),
        Column("spearman", "Spearman's rho"): spearman(theirs, ours, rated.cluster).estimate,
        Column("kendall", "Kendall's tau-b"): kendall(theirs, ours, rated.cluster),
    }


def _span_scores(rated: Rated, judge: Judged) -> Row:
    asked, marks = rated.asked, [rated.answers.marks(), judge.answers.marks()]
    if rated.option:
        marks = [side.of_kind(asked.measures.index(rated.option)) for side in marks]
    found = span_scores(marks[0], marks[1], asked.subjects.item)
    row: Row = {
        Column("span_precision", "Span precision"): found.precision,
        Column("span_recall", "Span recall"): found.recall,
    }
    row[Column("span_f1", "Span F1", own_n=True)] = found.f1
    if asked.question.options and not rated.option:
        plain = span_scores(marks[0], marks[1], asked.subjects.item, kinds=False)
        row[Column("span_f1_without_kinds", "Span F1, without kinds")] = plain.f1
    return row


def score_table(asked: Asked) -> Table:
    parts: list[tuple[int | None, Measure | None]] = [(run, None) for run in asked.groups]
    if asked.question.is_list and asked.question.options:
        parts += [(asked.pooled, measure) for measure in asked.measures]
    rows: list[Row] = []
    for run, measure in parts:
        rated = Rated(asked, measure, asked.subjects.of_run(run))
        for judge in asked.judges:
            if not ((said := rated.said_by(judge)) >= 0).any() and not (said == UNDECIDED).any():
                continue
            said = np.where(said == UNDECIDED, NONE, said)
            row: Row = {RUN: asked.run_name(run), JUDGE: judge.name, OPTION: measure.name if measure else None}
            row |= (_class_scores if rated.points is None else _scale_scores)(rated, judge, run, said)
            if isinstance(asked.question, Spans):
                row |= _span_scores(rated, judge)
            rows.append(row)
    note = (
        "Against people's mean rating, without the failed calls."
        if asked.question.type == "scale"
        else "Against the human majority. A failed call is a wrong answer. Scores leave out what the judge did not "
        "decide, and what the reviewers are tied on."
    )
    return table_of(asked.key("machine_scores"), f"“{asked.name}”: each judge's scores", rows, note, folded=True)


def alt_tests(asked: Asked, epsilon: float) -> AltTests:
    """A reviewer must decide everything, so a judge that would stand in for one loses what it cannot decide."""
    tests: AltTests = {}
    for run in [None] if asked.subjects.are_pairs else asked.groups:
        rated = Rated(asked, subjects=asked.subjects.of_run(run))
        for judge in asked.judges:
            if ((said := rated.said_by(judge)) >= 0).any() or (said == UNDECIDED).any():
                said = np.where(said == UNDECIDED, FAILED, said)
                tests.setdefault(run, {})[judge.name] = alt_test(
                    rated.ratings, said, epsilon=epsilon, points=rated.points
                )
    return tests


def alt_table(asked: Asked, tests: AltTests, epsilon: float) -> Table:
    rows = [
        [asked.run_name(run), name, *alt_cells(test)]
        for run, by_judge in tests.items()
        for name, test in by_judge.items()
    ]
    note = alt_note(epsilon)
    if asked.question.is_list:
        note = f"The answer tested is whether anything was chosen or marked. {note}"
    title = f"“{asked.name}”: can a judge stand in for a reviewer?"
    return Table(asked.key("machine_alt_test"), title, [RUN, JUDGE, *ALT_COLUMNS], rows, note, folded=True)
