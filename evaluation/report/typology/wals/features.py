"""Scores per feature, and their unweighted means: the benchmark's headline figures."""

from dataclasses import replace
from functools import partial

import numpy as np

from annolect.text import plural
from evaluation.charts import Dots
from evaluation.model import Cell, Column, Figure, Section, Table
from evaluation.report.columns import FEATURES, ITEMS, LANGUAGES, WHO
from evaluation.report.typology.names import CHANCE
from evaluation.report.typology.wals.answers import Answers, Benchmark, members
from evaluation.report.typology.wals.estimates import chance
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import proportion
from evaluation.statistics.scores import ACCURACY, MACRO_F1, SMALL_SET, macro_f1
from evaluation.wording import FEWEST_FOR_A_FINDING, best_of, number, phrase

METHODS = (
    "Benchmark scores are accuracy and macro-F1 per feature, averaged over features without weights, and mean "
    "accuracy has Wilson's interval at Kish's effective sample size; chance is one "
    "over the number of options, and the majority baseline gives each feature's most frequent gold value in the study."
)
# A feature with one value throughout counts with that value's F1. Leaving it out would drop mostly perfect scores.
F1_OF_OCCURRING = replace(MACRO_F1, formula=partial(macro_f1, fewest=1))


def _means(benchmark: Benchmark, answers: Answers) -> list[Cell]:
    """Features, items, mean accuracy and mean macro-F1."""
    right, asked = answers.counts(benchmark.feature)
    right, asked, n = right[asked > 0], asked[asked > 0], int(asked.sum())
    # Wilson's interval at Kish's effective n holds even with one item per feature, where a bootstrap sees no variance.
    effective = len(asked) ** 2 / (1 / asked).sum()
    accuracy = replace(proportion(np.mean(right / asked) * effective, effective), n=n)
    if np.median(asked) < SMALL_SET:
        return [len(asked), n, accuracy, Estimate.undefined(f"most features have fewer than {SMALL_SET} answers", n)]
    return [len(asked), n, accuracy, benchmark.scored(answers).score(F1_OF_OCCURRING)]


def _overall(benchmark: Benchmark) -> Table:
    guessing = chance(benchmark.n_options[[items[0] for items in members(benchmark.feature)]], benchmark.n)
    rows: list[list[Cell]] = [[CHANCE, len(benchmark.features), benchmark.n, guessing, None]]
    for answers in [benchmark.majority, *benchmark.answerers]:
        rows.append([answers.name, *_means(benchmark, answers)])
    columns = [WHO, FEATURES, ITEMS]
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
    columns += [LANGUAGES, Column("chance", "Chance"), Column("majority", "Majority")]
    for answers in benchmark.answerers:
        columns += [
            Column(f"{metric.key}:{answers.name}", f"{answers.name}: {metric.in_words}", own_n=not answers.asked.all())
            for metric in (ACCURACY, MACRO_F1)
        ]
    return Table("wals_features", "Scores per feature", columns, rows, folded=True)


def section(benchmark: Benchmark) -> Section:
    overall = _overall(benchmark)
    names = overall.names()
    accuracies = [cell for row in overall.rows if isinstance(cell := row[3], Estimate)]
    guessing, majority = (number(found.value or 0) for found in accuracies[:2])
    features = plural(len(benchmark.features), "feature")
    finding = f"Averaged over {features}, chance has an accuracy of {guessing} and the majority {majority}."
    blocks: list[Table | Figure] = [overall]
    if benchmark.answerers:
        lead = benchmark.answerers[0]
        complete = [benchmark.mean_accuracy(answers) for answers in benchmark.answerers if answers.complete]
        standing = f", {best_of(complete)}," if len(complete) > 1 else "" if complete else ", which is incomplete,"
        if complete or lead.asked.sum() >= FEWEST_FOR_A_FINDING:
            finding = f"{finding.removesuffix('.')}; {lead.name}{standing} has {phrase(accuracies[2])}."
        chart = Dots(names, {"Mean accuracy": accuracies}, "Mean accuracy over features")
        blocks.append(Figure("wals_overall_plot", "Mean accuracy over features", chart, "Lines are 95% intervals."))
    blocks.append(_per_feature(benchmark))
    return Section("wals_features", "Benchmark: by feature", blocks, (), [finding], [METHODS])
