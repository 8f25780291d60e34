"""Reviews that find a fault, by any question: whether they go with wrong answers, and catch what was planted."""

import numpy as np

from annolect.text import joined
from evaluation.model import Column, Name, Row, Table, table_of
from evaluation.report.answers.stages import Stages
from evaluation.report.columns import ITEMS, WHO, metric_columns
from evaluation.report.scoring import Answerer, Scoring
from evaluation.statistics.intervals import clustered_share, share
from evaluation.statistics.ratings import Ratings
from evaluation.statistics.scores import Scored
from evaluation.wording import busiest_note

SUBSET = Column("subset", "Rationales", "text")
CLASSES = Column("classes", "True classes", "text")
CATCH = "A catch trial has one planted false statement. Someone who flags everything catches all, so read both columns."


def _class_counts(scoring: Scoring, scored: Scored) -> str:
    if scoring.study.choices.mixed:
        return "options differ"
    options = scoring.study.option_names
    counts = np.bincount(scored.truth, minlength=len(options))
    return joined([f"{n:,} × “{option}”" for option, n in zip(options, counts, strict=True)], 5)


def score_table(scoring: Scoring, stages: Stages) -> Table:
    metrics = [metric for key, metric in scoring.metrics.items() if key != "mcc"]
    rows: list[Row] = []
    for number, run in enumerate(scoring.study.runs):
        flagged, own = np.full(scoring.study.n_items, np.nan), stages.rationales.run == number
        flagged[stages.rationales.item[own]] = stages.flagged_share[own]
        if np.isnan(flagged).all() or not (run.answer >= 0).any():
            continue
        for subset, items in (("flagged by a majority", flagged > 0.5), ("flagged by nobody", flagged == 0)):
            for answerer in (Answerer(run.name, "run", run.answer), *scoring.people[:2]):
                scored = scoring.scored_against(scoring.truth, answerer, items)
                if scored.n or answerer.kind == "run":
                    row: Row = {SUBSET: Name(f"{run.name}: {subset}", f"{run.name.key}: {subset}"), WHO: answerer.name}
                    row |= {ITEMS: scored.n, CLASSES: _class_counts(scoring, scored) if scored.group is None else None}
                    rows.append(row | dict(zip(metric_columns(metrics), map(scored.score, metrics), strict=True)))
    title = f"Scores against {scoring.truth_name}, by whether the rationale was flagged"
    return table_of("scores_by_flag", title, rows if any(row[ITEMS] for row in rows) else [], folded=True)


def catch_table(scoring: Scoring, stages: Stages) -> Table:
    sheet, most = stages.review_sheet, None if scoring.options.thorough else scoring.most_people
    given = ~np.isnan(stages.faults)
    catch, flagged, item = sheet.catch[given], stages.faults[given] == 1, sheet.item[given]
    reviews = Ratings(item, sheet.rater[given], flagged.astype(np.int64), sheet.raters, scoring.study.choices)
    rows: list[Row] = []
    for rater, own in reviews.by_rater(most) if catch.any() else ():
        trials, ordinary = own[catch[own]], own[~catch[own]]
        others = clustered_share(flagged[ordinary], item[ordinary], empty="no ordinary reviews")
        rows.append(
            {
                Column("rater", "Reviewer", "text"): rater,
                Column("trials", "Catch trials", "count"): len(trials),
                Column("hit_rate", "Caught", "percent"): share(flagged[trials], empty="no catch trials"),
                Column("flag_rate", "Ordinary rationales flagged", "percent", own_n=True): others,
            }
        )
    note = CATCH
    if most and reviews.n_raters > most:
        note += f" {busiest_note(most, reviews.n_raters)} A thorough report has them all."
    return table_of("catch_trials", "Catch trials", rows, note, folded=len(rows) > 15)
