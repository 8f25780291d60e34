"""Each annotator, and the items that divide them."""

import numpy as np

from annolect.text import joined, plural
from evaluation.model import Cell, Column, ItemLink, Section, Table
from evaluation.report.scoring import Scoring
from evaluation.report.study import Study
from evaluation.statistics.agreement import agreement_with_rest
from evaluation.statistics.consensus import most_disputed
from evaluation.statistics.intervals import clustered_share, median, share
from evaluation.wording import busiest_note

MOST_SHARES = 6
MOST_DISPUTED = 15


def _rater_table(study: Study, most: int | None) -> Table:
    ratings, seconds, blind = study.labels, study.label_seconds, study.label_blind
    with_rest = agreement_with_rest(ratings)
    commonest = np.argsort(-np.bincount(ratings.value), kind="stable")[:MOST_SHARES]
    options = [] if ratings.choices.mixed else sorted(commonest.tolist())
    columns = [Column("rater", "Rater", "text"), Column("labels", "Labels", "count")]
    columns += [Column("agreement", "Agreement with the rest", own_n=True)]
    columns += [Column(f"share:{(name := study.option_names[k]).key}", f"Said “{name}”", "percent") for k in options]
    timed, unblinded = not np.isnan(seconds).all(), not blind.all()
    if timed:
        columns.append(Column("seconds", "Median seconds", "seconds", own_n=True))
    if unblinded:
        columns.append(Column("not_blind", "Not blind", "count"))
    rows = []
    for rater, own in ratings.by_rater(most):
        shared = own[~np.isnan(with_rest[own])]
        agreement = clustered_share(with_rest[shared], ratings.item[shared], empty="no item in common")
        row: list[Cell] = [rater, len(own), agreement, *(share(ratings.value[own] == k) for k in options)]
        if timed:
            row.append(median(seconds[own][~np.isnan(seconds[own])], empty="no times recorded"))
        if unblinded:
            row.append(int(np.count_nonzero(~blind[own])))
        rows.append(row)
    note = (
        "Agreement with the rest is the share of an item's other raters who gave the same label, averaged over items."
    )
    if most and ratings.n_raters > most:
        note += f" {busiest_note(most, ratings.n_raters)} A thorough report has them all."
    return Table("raters", "Each annotator", columns, rows, note, folded=len(rows) > 15)


def _disputed_table(study: Study) -> list[Table]:
    labels, tally = study.labels, study.labels.tally
    ranked = most_disputed(labels)
    extras = [("gold", "Gold", study.gold), ("adjudicated", "Adjudicated", study.adjudicated)]
    extras = [extra for extra in extras if (extra[2] >= 0).any()]
    rows: list[list[Cell]] = []
    for item in ranked[:MOST_DISPUTED]:
        options = [study.option_name(option) for option in study.choices.options(item)]
        entries = range(*np.searchsorted(tally.item, [item, item + 1]))
        votes = [
            f"{tally.count[e]} × “{options[tally.value[e]]}”" for e in sorted(entries, key=lambda e: -tally.count[e])
        ]
        known = [options[answers[item]] if answers[item] >= 0 else None for *_, answers in extras]
        rows.append([ItemLink(study.ids[item]), joined(votes, 6), float(labels.item_agreement[item]), *known])
    columns = [
        Column("item", "Item", "text"),
        Column("labels", "Labels", "text"),
        Column("agreement", "Pairs who agree", "percent"),
    ]
    columns += [Column(key, title, "text") for key, title, _ in extras]
    note = f"People differ on {plural(len(ranked), 'item')} in all."
    return [Table("disputed", "Most disputed items", columns, rows, note)] if rows else []


def blindness_cautions(study: Study) -> list[str]:
    seen = ~study.label_blind
    if not seen.any():
        return []
    names = joined([study.labels.raters[rater] for rater in np.unique(study.labels.rater[seen])])
    return [
        f"Not blind, and counted: {plural(int(seen.sum()), 'label')} by {names}, "
        "given after they had access to gold or to others' answers."
    ]


def section(scoring: Scoring) -> Section | None:
    study = scoring.study
    if not len(study.labels):
        return None
    tables = [_rater_table(study, None if scoring.options.thorough else scoring.most_people), *_disputed_table(study)]
    return Section("people", "Annotators", tables)
