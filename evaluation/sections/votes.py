"""What a plain vote over the evidence achieves, and how closely people and runs follow it."""

import numpy as np

from annolect.text import plural
from evaluation.columns import WHO
from evaluation.intervals import Bools, Ints, clustered_share
from evaluation.model import Cell, Column, Estimate, Section, Table
from evaluation.names import ALL_LABELS, VOTES
from evaluation.panel import Answerer, Panel, Scope
from evaluation.ratings import NONE
from evaluation.scores import ACCURACY
from evaluation.wording import phrase

NEAR_PERFECT = 0.95
INTRODUCTION = (
    "A vote takes the commonest value in one block of the evidence. If it does as well as people or a model, the task "
    "needs no reasoning; if it is near perfect, the evidence may give the answer away."
)
METHODS = (
    "An evidence vote is the plurality of one block, with ties going to “1”, or else to the first option; a block with "
    "no known value casts no vote, and that item is left out of its n."
)


def _conflicts(panel: Panel) -> Bools:
    nothing = np.full(panel.study.n_items, NONE)
    family, area = (panel.study.votes.get(block, nothing) for block in ("family", "area"))
    return (family >= 0) & (area >= 0) & (family != area)


def _score_table(panel: Panel, scope: Scope, conflicts: Bools) -> Table:
    parts = [("", "", scope.items), ("conflict_", " in conflict", scope.items & conflicts)]
    columns, answerers = [WHO], panel.votes + [one for one in scope.answerers if one.kind != "vote"]
    rows: list[list[Cell]] = [[one.name] for one in answerers]
    for prefix, ending, items in (part for part in parts if part[2].any()):
        columns.append(Column(f"{prefix}n", f"Items{ending}", "count"))
        columns += [
            Column(prefix + metric.key, metric.title + ending, own_n=metric.own_n) for metric in panel.main_metrics
        ]
        for row, one in zip(rows, answerers, strict=True):
            scored = panel.scored(one, items)
            row += [scored.n, *map(scored.score, panel.main_metrics)]
    note = f"In conflict: the {plural(int(parts[1][2].sum()), 'item')} on which the family and area votes differ."
    return Table(
        f"votes{scope.suffix}",
        f"Votes against {panel.truth_name}, on {scope.title}",
        columns,
        rows,
        note,
        folded=bool(scope.suffix),
    )


def _following_table(panel: Panel, conflicts: Bools) -> list[Table]:
    labels = panel.study.labels
    given = [(ALL_LABELS, labels.item, labels.value)] if len(labels) else []
    given += [
        (run.name, np.flatnonzero(run.answer != NONE), run.answer[run.answer != NONE]) for run in panel.study.runs
    ]
    parts = [("all", np.ones_like(conflicts))] + [("in conflict", conflicts)] * bool(conflicts.any())
    rows: list[list[Cell]] = [
        [name, part, *(_follows(vote, item[items[item]], answer[items[item]]) for vote in panel.votes)]
        for name, item, answer in given
        for part, items in parts
    ]
    columns = [WHO, Column("items", "Items", "text")]
    columns += [
        Column(block, name, "percent", own_n=True) for block, name in VOTES.items() if block in panel.study.votes
    ]
    return [Table("votes_followed", "How often an answer equals each vote", columns, rows, folded=True)] if rows else []


def _follows(vote: Answerer, item: Ints, answer: Ints) -> Estimate:
    assert vote.answers is not None
    cast = vote.answers[item] >= 0
    return clustered_share((answer == vote.answers[item])[cast], item[cast], empty="no votes")


def _finding(panel: Panel) -> list[str]:
    items = panel.scopes[-1].items
    best = max(panel.votes, key=lambda vote: panel.scored(vote, items).score(panel.metric).value or 0)
    score, accuracy = (panel.scored(best, items).score(metric) for metric in (panel.metric, ACCURACY))
    if score.value is None:
        return []
    warning = " That is near perfect: check that the evidence does not give the answer away."
    text = f"The best plain vote over the evidence is the {best.name.lower()}: {panel.metric.in_words} {phrase(score)}."
    return [text + warning * (min(score.value, accuracy.value or 0) >= NEAR_PERFECT and score.n >= 50)]


def section(panel: Panel) -> Section | None:
    if not panel.votes:
        return None
    conflicts = _conflicts(panel)
    tables = [*(_score_table(panel, scope, conflicts) for scope in panel.scopes), *_following_table(panel, conflicts)]
    findings = _finding(panel) if panel.scopes else []
    return Section("votes", "Evidence votes", tables, [INTRODUCTION], findings, [METHODS]) if tables else None
