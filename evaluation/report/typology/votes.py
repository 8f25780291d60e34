"""What a plain vote over the evidence achieves, and how closely people and runs follow it."""

import numpy as np

from annolect.text import plural
from evaluation.model import Cell, Column, Section, Table
from evaluation.report.columns import WHO
from evaluation.report.names import ALL_LABELS
from evaluation.report.scoring import Answerer, Scope, Scoring
from evaluation.report.typology.names import VOTE_NAMES
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools, Ints, clustered_share
from evaluation.statistics.ratings import NONE
from evaluation.statistics.scores import ACCURACY
from evaluation.wording import phrase

NEAR_PERFECT = 0.95
FEWEST_FOR_A_WARNING = 50
INTRODUCTION = (
    "A vote takes the commonest value in one block of the evidence. If it does as well as people or a model, the task "
    "needs no reasoning; if it is near perfect, the evidence may give the answer away."
)
METHODS = (
    "An evidence vote is the plurality of one block, with ties going to “{yes}”, or else to the first option; a block "
    "with no known value casts no vote, and that item is left out of its n."
)


def _conflicts(scoring: Scoring) -> Bools:
    nothing = np.full(scoring.study.n_items, NONE)
    family, area = (scoring.study.votes.get(block, nothing) for block in ("family", "area"))
    return (family >= 0) & (area >= 0) & (family != area)


def _score_table(scoring: Scoring, scope: Scope, conflicts: Bools) -> Table:
    parts = [("", "", scope.items), ("conflict_", " in conflict", scope.items & conflicts)]
    columns, answerers = [WHO], scoring.votes + [one for one in scope.answerers if one.kind != "vote"]
    rows: list[list[Cell]] = [[one.name] for one in answerers]
    for prefix, ending, items in (part for part in parts if part[2].any()):
        columns.append(Column(f"{prefix}n", f"Items{ending}", "count"))
        columns += [
            Column(prefix + metric.key, metric.title + ending, own_n=metric.own_n) for metric in scoring.main_metrics
        ]
        for row, one in zip(rows, answerers, strict=True):
            scored = scoring.scored(one, items)
            row += [scored.n, *map(scored.score, scoring.main_metrics)]
    note = f"In conflict: the {plural(int(parts[1][2].sum()), 'item')} on which the family and area votes differ."
    return Table(
        f"votes{scope.suffix}",
        f"Votes against {scoring.truth_name}, on {scope.title}",
        columns,
        rows,
        note,
        folded=bool(scope.suffix),
    )


def _following_table(scoring: Scoring, conflicts: Bools) -> list[Table]:
    labels = scoring.study.labels
    given = [(ALL_LABELS, labels.item, labels.value)] if len(labels) else []
    given += [
        (run.name, np.flatnonzero(run.answer != NONE), run.answer[run.answer != NONE]) for run in scoring.answering
    ]
    parts = [("all", np.ones_like(conflicts))]
    if conflicts.any():
        parts.append(("in conflict", conflicts))
    rows: list[list[Cell]] = [
        [name, part, *(_follows(vote, item[items[item]], answer[items[item]]) for vote in scoring.votes)]
        for name, item, answer in given
        for part, items in parts
    ]
    columns = [WHO, Column("items", "Items", "text")]
    columns += [
        Column(block, name, "percent", own_n=True) for block, name in VOTE_NAMES.items() if block in scoring.study.votes
    ]
    return [Table("votes_followed", "How often an answer equals each vote", columns, rows, folded=True)] if rows else []


def _follows(vote: Answerer, item: Ints, answer: Ints) -> Estimate:
    assert vote.answers is not None
    cast = vote.answers[item] >= 0
    return clustered_share((answer == vote.answers[item])[cast], item[cast], empty="no votes")


def _best(scoring: Scoring) -> tuple[Answerer, Estimate, bool]:
    """The best vote, its score, and whether that is near perfect."""
    items = scoring.scopes[-1].items
    best = max(scoring.votes, key=lambda vote: scoring.scored(vote, items).score(scoring.metric).value or 0)
    score, accuracy = (scoring.scored(best, items).score(metric) for metric in (scoring.metric, ACCURACY))
    return best, score, min(score.value or 0, accuracy.value or 0) >= NEAR_PERFECT and score.n >= FEWEST_FOR_A_WARNING


def warnings(scoring: Scoring) -> list[str]:
    if not (scoring.votes and scoring.scopes):
        return []
    best, _, is_near_perfect = _best(scoring)
    return (
        [f"The {best.name.lower()} is near perfect, so the evidence may give the answer away."]
        if is_near_perfect
        else []
    )


def _finding(scoring: Scoring) -> list[str]:
    best, score, is_near_perfect = _best(scoring)
    if score.value is None:
        return []
    text = f"The best plain vote over the evidence is the {best.name.lower()}: "
    text += f"{scoring.metric.in_words} {phrase(score)}."
    if is_near_perfect:
        text += " That is near perfect: check that the evidence does not give the answer away."
    return [text]


def section(scoring: Scoring) -> Section | None:
    if not scoring.votes:
        return None
    conflicts = _conflicts(scoring)
    tables = [_score_table(scoring, scope, conflicts) for scope in scoring.scopes]
    tables += _following_table(scoring, conflicts)
    findings = _finding(scoring) if scoring.scopes else []
    methods = [METHODS.format(yes=scoring.study.option_name("1"))]
    return Section("votes", "Evidence votes", tables, [INTRODUCTION], findings, methods) if tables else None
