"""How well reviewers agree, by the measure that suits each question, and how each of them differs from the rest."""

from itertools import combinations

import numpy as np

from annolect.questions.preference import TIE, Preference
from annolect.questions.spans import Spans
from evaluation.charts import Dots
from evaluation.model import Column, Figure, Linked, Row, Section, Table, table_of
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.rated import Rated
from evaluation.report.answers.stages import Stages
from evaluation.report.coding import numbers
from evaluation.report.columns import (
    ALPHA,
    FLEISS,
    GWET,
    MEASURE,
    OPTION,
    QUESTION,
    RATER,
    RAW_AGREEMENT,
    REVIEWS,
    RUN,
    N,
    counted,
)
from evaluation.report.scoring import Scoring
from evaluation.report.sections.agreement import pairwise_table, scale_level
from evaluation.statistics import agreement as stats
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import clustered_share, median
from evaluation.statistics.means import clustered_mean
from evaluation.statistics.spans import span_agreement, span_scores
from evaluation.wording import FEWEST_FOR_A_FINDING, busiest_note, phrase

MOST_RUNS_WITH_PAIRS = 4  # beyond, the pairwise matrix is for all runs together
SPAN_F1, SPAN_F1_PLAIN = Column("span_f1", "Span F1"), Column("span_f1_without_kinds", "Span F1, without kinds")
ORDINAL_ALPHA = Column("krippendorff_alpha", "Krippendorff's alpha, ordinal")
METHODS = (
    "Agreement among reviewers is Fleiss' kappa, for a scale Krippendorff's ordinal alpha, and for marked words the F1 "
    "of the characters that two reviews of one rationale mark."
)


def _coefficients(rated: Rated) -> dict[Column, Estimate]:
    ratings, question = rated.ratings, rated.asked.question
    found = {RAW_AGREEMENT: stats.raw_agreement(ratings), FLEISS: stats.fleiss_kappa(ratings)}
    if rated.points is None:
        found |= {ALPHA: stats.krippendorff_alpha(ratings), GWET: stats.gwet_ac(ratings)}
    else:
        found[ORDINAL_ALPHA] = stats.krippendorff_alpha(ratings, level=scale_level(rated.asked))
        weighted = stats.gwet_ac(ratings, weights="quadratic", points=rated.points)
        found[Column("gwet_ac2", "Gwet's AC2, quadratic weights")] = weighted
    if isinstance(question, Preference):
        decided = ratings.take(rated.answers.values(lambda side: side != TIE) > 0)
        found[Column("raw_without_ties", "Raw agreement, ties aside", own_n=True)] = stats.raw_agreement(decided)
    if isinstance(question, Spans):
        marks, item = rated.answers.marks(), rated.asked.subjects.item
        found[SPAN_F1] = span_agreement(marks, item)
        if question.options:
            found[SPAN_F1_PLAIN] = span_agreement(marks, item, kinds=False)
    return found


def _run_table(asked: Asked, found: dict[int | None, dict[Column, Estimate]]) -> Table:
    rows: list[Row] = [
        {
            RUN: asked.run_name(run),
            counted(asked.unit): Linked(cells[RAW_AGREEMENT].n, asked.outputs(run=run, show="several")),
            **cells,
        }
        for run, cells in found.items()
    ]
    note = "Kappa, alpha and AC1 are on whether anything was chosen or marked." if asked.question.is_list else ""
    return table_of(asked.key("agreement"), f"Agreement on “{asked.name}”", rows, note, folded=True)


def _span_tables(rated: Rated, most: int) -> list[Table]:
    """The F1 of each kind, and precision and recall between each two of the reviewers with most reviews."""
    asked, item, marks = rated.asked, rated.asked.subjects.item, rated.answers.marks()
    kinds: list[Row] = [
        {
            OPTION: measure.name,
            Column("marks", "Marks", "count"): Linked(len(own.kind), asked.found(measure)),
            Column("span_f1", "Span F1", own_n=True): span_agreement(own, item),
        }
        for at, measure in enumerate(asked.measures if asked.question.options else ())
        if len((own := marks.of_kind(at)).kind)
    ]
    each = {name: rated.answers.take(rows).marks() for name, rows in rated.ratings.by_rater(most)}
    pairs: list[Row] = []
    for first, second in combinations(each, 2):
        for with_kinds in (True, False) if asked.question.options else (True,):
            if (found := span_scores(each[first], each[second], item, kinds=with_kinds)).f1.n:
                row: Row = {Column("reference", "Reference", "text"): first, RATER: second}
                row[Column("kinds", "Kinds", "text")] = ("with" if with_kinds else "without") if kinds else None
                row |= {counted("rationale"): found.f1.n, Column("precision", "Precision"): found.precision}
                pairs.append({**row, Column("recall", "Recall"): found.recall, Column("f1", "F1"): found.f1})
    note = busiest_note(most, rated.ratings.n_raters)
    return [
        table_of(asked.key("kinds"), f"“{asked.name}”: the same characters, kind by kind", kinds, folded=True),
        table_of(asked.key("pairs"), f"“{asked.name}”: the same characters, for each pair", pairs, note, folded=True),
    ]


def _pair_tables(asked: Asked, most: int) -> list[Table]:
    tables = []
    for number, run in enumerate(
        asked.runs if len(asked.runs) <= MOST_RUNS_WITH_PAIRS and not asked.subjects.are_pairs else [None], 1
    ):
        rated = Rated(asked, subjects=asked.subjects.of_run(run))
        what = f"“{asked.name}”" if run is None else f"“{asked.name}” in {asked.run_name(run)}"
        weights: stats.Weights | None = None if rated.points is None else "quadratic"
        if rated.has_pairs:
            tables += pairwise_table(f"{asked.key('pairs')}_{number}", what, rated.ratings, most, weights, rated.points)
    return tables


def _reviewer_table(scoring: Scoring, asked: Asked) -> Table:
    rated, measure = Rated(asked), asked.main
    with_rest, seconds = stats.agreement_with_rest(rated.ratings), numbers(asked.sheet.frame, "seconds")
    item, values = asked.sheet.item[rated.answers.row], rated.answers.values(measure.of) if measure else None
    rows: list[Row] = []
    for name, own in rated.ratings.by_rater(scoring.most_people):
        reviews, shared = np.unique(rated.answers.row[own]), own[~np.isnan(with_rest[own])]
        row: Row = {RATER: name, REVIEWS: len(reviews)}
        if measure and values is not None and not isinstance(asked.question, Preference):
            found = clustered_mean(values[own], item[own], bounds=measure.bounds)
            row[Column("value", measure.name)] = measure.shown(found)
        if rated.has_pairs:
            found = clustered_share(with_rest[shared], item[shared], empty="no rationale in common")
            row[Column("agreement", "Agreement with the rest", own_n=True)] = found
        if not np.isnan(seconds).all():
            found = median(seconds[reviews][~np.isnan(seconds[reviews])], empty="no times recorded")
            row[Column("seconds", "Median seconds", "seconds", own_n=True)] = found
        rows.append(row)
    note = busiest_note(scoring.most_people, rated.ratings.n_raters)
    return table_of("reviewers", f"Each reviewer, on “{asked.name}”", rows, note, folded=True)


def _finding(asked: Asked, column: Column, cells: dict[Column, Estimate]) -> list[str]:
    if (found := cells[column]).value is None or found.n < FEWEST_FOR_A_FINDING:
        return []
    if column is SPAN_F1:
        return [
            f"On “{asked.name}”, two reviewers mark the same characters with an F1 of {phrase(found)}; on whether to "
            f"mark anything, Fleiss' kappa is {phrase(cells[FLEISS])}."
        ]
    raw = phrase(cells[RAW_AGREEMENT], "percent")
    name = "Krippendorff's ordinal alpha" if column is ORDINAL_ALPHA else column.title
    return [f"On “{asked.name}”, two reviewers give the same answer in {raw} of cases; {name} is {phrase(found)}."]


def section(scoring: Scoring, stages: Stages) -> Section | None:
    rows: list[Row] = []
    details, findings, drawn = [], [], {}
    for asked in stages.reviews:
        rated = Rated(asked)
        if not rated.has_pairs and asked is not stages.reviews[0]:
            continue
        found = {run: _coefficients(Rated(asked, subjects=asked.subjects.of_run(run))) for run in asked.groups}
        if not rated.has_pairs:
            details.append(_run_table(asked, found))
            continue
        cells = found[asked.pooled]
        # A follow-up list is rated only where something was chosen or nothing was asked, which repeats its condition.
        repeats = asked.question.is_list and asked.question.show_if
        column = next(one for one in (SPAN_F1, ORDINAL_ALPHA, FLEISS) if one in cells)
        if column is SPAN_F1 or not repeats:
            rows.append(
                {
                    QUESTION: asked.name,
                    MEASURE: column.title,
                    N: Linked(cells[column].n, asked.outputs(show="several")),
                    Column("value", "Value"): cells[column],
                    RAW_AGREEMENT: None if column is SPAN_F1 else cells[RAW_AGREEMENT],
                }
            )
            drawn[f"{asked.name} ({column.title})"] = cells[column]
            findings += _finding(asked, column, cells)
            details.append(_run_table(asked, found))
        if column is SPAN_F1:
            details += _span_tables(rated, scoring.options.pairs)
        elif not repeats and (scoring.options.thorough or asked is stages.reviews[0]):
            details += _pair_tables(asked, scoring.options.pairs)
    if not stages.reviews:
        return None
    blocks: list[Table | Figure] = [
        table_of("review_agreement", "Agreement among reviewers, in all runs together", rows)
    ]
    if drawn:
        chart = Dots(list(drawn), {"Agreement": list(drawn.values())}, "Agreement", reference=0)
        blocks.append(Figure("review_agreement_plot", "Agreement among reviewers", chart, "Lines are 95% intervals."))
    blocks += [*details, _reviewer_table(scoring, stages.reviews[0])]
    text = [] if rows else ["Nothing has two reviews, so agreement cannot be measured."]
    return Section("reviewers", "Reviewers", blocks, text, findings[:1], [METHODS] if rows else [])
