"""Runs against each other, and against the people they might replace."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from annolect.text import joined
from evaluation.model import Cell, Column, RunName, Section, Table
from evaluation.report.columns import ITEMS, RUN
from evaluation.report.scoring import Answerer, Scoring
from evaluation.statistics.alt_test import ALT_TEST_ITEMS, AltTest, Verdict, alt_test
from evaluation.statistics.comparison import difference
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools
from evaluation.statistics.ratings import FAILED, NONE
from evaluation.statistics.scores import SPEARMAN, Metric
from evaluation.statistics.significance import holm, mcnemar

ALL_PAIRS_UP_TO = 8
PAIRED = (
    "Runs are compared on the items that both were asked, by paired bootstrap and by the exact McNemar test on "
    "right and wrong answers, with Holm's correction over the pairs."
)
VERDICTS = {
    Verdict.PASSES: "{} can stand in for a person",
    Verdict.FAILS: "{} cannot stand in for a person",
    Verdict.CONSTANT: "always giving the commonest answer does as well as {}",
    Verdict.UNDECIDED: "there are too few labels to tell whether {} can stand in for a person",
}
ALT_COLUMNS = [
    Column("result", "Result", "text"),
    Column("people", "People tested", "count"),
    Column("beaten", "Good enough for", "count"),
    Column("winning_rate", "Winning rate", "percent"),
    Column("advantage", "Advantage probability", own_n=True),
    Column("gain", "Over the commonest answer", "signed", own_n=True),
    Column("failed", "Lost for no answer", "count"),
    Column("unreached", "Not reached", "count"),
]


def alt_cells(test: AltTest) -> list[Cell]:
    rate = test.beaten / test.people if test.people else None
    return [test.verdict.value, test.people, test.beaten, rate, test.advantage, test.gain, test.failed, test.unreached]


def alt_note(epsilon: float) -> str:
    return (
        f"The alt-test (Calderon, Reichart and Dror 2025) asks, for each person with {ALT_TEST_ITEMS} items or more, "
        f"whether the machine matches the other people at least as well, allowing epsilon = {epsilon:g}; its winning "
        "rate is the share of people for whom that is shown, after Benjamini–Yekutieli correction at 0.05. A machine "
        "passes with a winning rate of 50%, if it also beats always giving the commonest answer, and fails only if "
        "people are shown to lead it by more than epsilon. It loses an item to which it gave no usable answer; only "
        "items that it has not reached are left out."
    )


def _alt_finding(tests: dict[RunName, AltTest], epsilon: float) -> str:
    named = {verdict: [name for name, test in tests.items() if test.verdict is verdict] for verdict in Verdict}
    clauses = [VERDICTS[verdict].format(joined(names)) for verdict, names in named.items() if names]
    text = f"By the alt-test (epsilon = {epsilon:g}), {'; '.join(clauses)}."
    if partial := [f"{name} ({tests[name].unreached:,})" for name in named[Verdict.PASSES] if tests[name].unreached]:
        text += f" Items not reached are left out for {joined(partial)}."
    return text


def _asked(scoring: Scoring, first: Answerer, second: Answerer) -> Bools:
    return scoring.known & (first.answers != NONE) & (second.answers != NONE)


def paired_difference(scoring: Scoring, first: Answerer, second: Answerer, metric: Metric, items: Bools) -> Estimate:
    """The first's score less the second's, on those of the items that both answered."""
    items = items & _asked(scoring, first, second)
    if metric is SPEARMAN:
        items &= (first.answers != FAILED) & (second.answers != FAILED)
    return difference(scoring.scored(first, items), scoring.scored(second, items), metric)


def _pairs(scoring: Scoring) -> tuple[Sequence[tuple[Answerer, ...]], str]:
    ranked = scoring.ranked(scoring.known, scoring.metric)
    if len(ranked) <= ALL_PAIRS_UP_TO * (3 if scoring.options.thorough else 1):
        return list(combinations(ranked, 2)), ""
    return [(ranked[0], run) for run in ranked[1:]], " Only the best run's pairs are listed."


def _pair_table(scoring: Scoring) -> list[Table]:
    pairs, note = _pairs(scoring)
    rows: list[list[Cell]] = []
    p_values = []
    for first, second in pairs:
        if (items := _asked(scoring, first, second)).any():
            a, b = scoring.scored(first, items), scoring.scored(second, items)
            only = int(np.count_nonzero(a.right & ~b.right)), int(np.count_nonzero(b.right & ~a.right))
            p_values.append(mcnemar(*only))
            differences = [paired_difference(scoring, first, second, metric, items) for metric in scoring.main_metrics]
            rows.append([first.name, second.name, a.n, *differences, *only])
    # The best run was picked from all the pairs, so those not listed still count in the correction.
    unlisted = [1.0] * (len(scoring.runs) * (len(scoring.runs) - 1) // 2 - len(pairs))
    by_holm = holm(np.array(p_values + unlisted)).tolist()
    rows = [[*row, p, corrected] for row, p, corrected in zip(rows, p_values, by_holm, strict=False)]
    columns = [Column("first", "Run A", "text"), Column("second", "Run B", "text"), ITEMS]
    columns += [Column(metric.key, f"{metric.title}, A − B", "signed", metric.own_n) for metric in scoring.main_metrics]
    columns += [Column("only_first", "Only A right", "count"), Column("only_second", "Only B right", "count")]
    columns += [Column("p", "McNemar p, exact", "p"), Column("p_holm", "Holm p", "p")]
    if scoring.on_scale:
        note += " McNemar's test counts exact matches only; on a scale, read the difference in Spearman's rho."
    title = f"Differences between runs, against {scoring.reference(scoring.metric)}"
    return (
        [Table("run_pairs", title, columns, rows, f"The intervals are not corrected for the number of pairs.{note}")]
        if rows
        else []
    )


def section(scoring: Scoring) -> Section | None:
    tables = _pair_table(scoring)
    methods, findings = [PAIRED] if tables else [], []
    labels, epsilon = scoring.study.labels, scoring.options.epsilon
    if scoring.runs and (labels.tally.per_item > 1).any():
        points = None if scoring.options.level in ("nominal", "ordinal") else scoring.points
        tests = {run.name: alt_test(labels, run.answer, epsilon=epsilon, points=points) for run in scoring.answering}
        rows = [[name, *alt_cells(test)] for name, test in tests.items()]
        columns = [RUN, *ALT_COLUMNS]
        tables.append(Table("alt_test", "Can a run stand in for a person?", columns, rows, alt_note(epsilon)))
        methods.append(alt_note(epsilon))
        if any(test.people for test in tests.values()):
            findings.append(_alt_finding(tests, epsilon))
    return Section("comparison", "Comparing runs", tables, (), findings, methods) if tables else None
