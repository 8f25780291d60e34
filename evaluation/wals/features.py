"""Scores per feature, and their unweighted means: the benchmark's headline figures."""

import numpy as np

from evaluation.charts import Dots
from evaluation.intervals import proportion
from evaluation.model import Cell, Column, Estimate, Figure, Section, Table
from evaluation.scores import ACCURACY, MACRO_F1
from evaluation.wals.answers import Benchmark, members
from evaluation.wals.estimates import chance
from evaluation.wording import counted, number, phrase

METHODS = (
    "Benchmark scores are accuracy and macro-F1 per feature, averaged over features without weights; chance is one "
    "over the number of options, and the majority baseline gives each feature's most frequent gold value in the study."
)


def _overall(benchmark: Benchmark) -> Table:
    guessing = chance(benchmark.n_options[[items[0] for items in members(benchmark.feature)]], benchmark.n)
    rows: list[list[Cell]] = [["Chance", len(benchmark.features), benchmark.n, guessing, None]]
    for answers in [benchmark.majority, *benchmark.answerers]:
        scored, features = benchmark.scored(answers), np.count_nonzero(answers.counts(benchmark.feature)[1])
        rows.append([answers.name, int(features), scored.n, scored.score(ACCURACY), scored.score(MACRO_F1)])
    columns = [Column("who", "Who", "text"), Column("features", "Features", "count"), Column("n", "Items", "count")]
    columns += [Column("accuracy", "Mean accuracy"), Column("macro_f1", "Mean macro-F1")]
    note = (
        "Unweighted means over features. A failed prediction is wrong. Chance is exact. The majority is read off these "
        "very items, so it flatters itself where a feature has few."
    )
    return Table("wals_overall", "Mean scores over features", columns, rows, note)


def _per_feature(benchmark: Benchmark) -> Table:
    rows: list[list[Cell]] = []
    for about, items in zip(benchmark.features.to_numpy().tolist(), members(benchmark.feature), strict=True):
        majority = proportion(benchmark.majority.right[items].sum(), len(items))
        scored = (benchmark.scored(answers, items) for answers in benchmark.answerers)
        scores = [one.score(metric) for one in scored for metric in (ACCURACY, MACRO_F1)]
        rows.append([*about, len(items), 1 / int(benchmark.n_options[items[0]]), majority, *scores])
    columns = [Column("feature", "Feature", "text"), Column("name", "Name", "text"), Column("domain", "Domain", "text")]
    columns += [Column("n", "Languages", "count"), Column("chance", "Chance"), Column("majority", "Majority")]
    for answers in benchmark.answerers:
        columns += [
            Column(f"{metric.key}:{answers.name}", f"{answers.name}: {metric.in_words}", own_n=not answers.asked.all())
            for metric in (ACCURACY, MACRO_F1)
        ]
    return Table("wals_features", "Scores per feature", columns, rows, folded=True)


def section(benchmark: Benchmark) -> Section:
    overall = _overall(benchmark)
    names = [str(row[0]) for row in overall.rows]
    accuracies = [cell for row in overall.rows if isinstance(cell := row[3], Estimate)]
    guessing, majority = (number(found.value or 0) for found in accuracies[:2])
    features = counted(len(benchmark.features), "feature")
    finding = f"Averaged over {features}, chance has an accuracy of {guessing} and the majority {majority}."
    blocks: list[Table | Figure] = [overall]
    if benchmark.answerers:
        best = ", the most accurate," * (len(benchmark.answerers) > 1)
        finding = f"{finding.removesuffix('.')}; {names[2]}{best} has {phrase(accuracies[2])}."
        chart = Dots(names, {"Mean accuracy": accuracies}, "Mean accuracy over features")
        blocks.append(Figure("wals_overall_plot", "Mean accuracy over features", chart, "Lines are 95% intervals."))
    blocks.append(_per_feature(benchmark))
    return Section("wals_features", "Benchmark: by feature", blocks, (), [finding], [METHODS])
