"""The random forest's section: how well facts about a language predict its accuracy, and which of them do."""

import numpy as np
import pandas as pd

from annolect.text import joined
from evaluation.charts import Dots
from evaluation.model import Cell, Column, Figure, Section, Table
from evaluation.report.columns import LANGUAGES, WHO
from evaluation.report.typology.wals.answers import MOST_DRAWN, Answers, Benchmark
from evaluation.report.typology.wals.forest import (
    FOLDS,
    GROUPS,
    LEAF,
    SHUFFLES,
    TREES,
    Forest,
    accuracy_groups,
    fit_forest,
)
from evaluation.report.typology.wals.languages import SCOPE
from evaluation.report.typology.wals.predictors import PREDICTOR
from evaluation.statistics.estimate import Estimate
from evaluation.wording import phrase

METHODS = (
    f"A random forest (scikit-learn, {TREES} trees, leaves of {LEAF} or more) predicted each language's third by "
    f"accuracy from {{}}; MCC pools the held-out predictions of {FOLDS} stratified folds, permutation importance is "
    f"its fall over {SHUFFLES} shuffles, and impurity importance has a jackknife interval over the folds."
)
IMPORTANCE_NOTE = (
    "Permutation importance is the fall in held-out MCC when the predictor is shuffled; predictors that overlap "
    "share it. Impurity importance sums to 1 even where nothing is predictable, and favours those with many values."
)


def _fit(benchmark: Benchmark, answers: Answers, predictors: pd.DataFrame) -> Forest:
    chosen, _ = benchmark.comparable(answers)
    groups, known = accuracy_groups(answers.accuracy(benchmark.language)[chosen]), predictors[chosen]
    varying = known.loc[:, known.nunique() > 1]
    if np.bincount(groups, minlength=len(GROUPS)).min() < FOLDS:
        return Forest(Estimate.undefined(f"an accuracy group has fewer than {FOLDS} languages", len(groups)), {}, {})
    if varying.empty:
        return Forest(Estimate.undefined("no predictor varies", len(groups)), {}, {})
    return fit_forest(varying, groups)


def _scores(benchmark: Benchmark, fitted: dict[str, Forest]) -> Table:
    scopes = {answers.name: benchmark.comparable(answers)[1] for answers in benchmark.answerers}
    rows: list[list[Cell]] = [[name, scopes[name], found.mcc.n, found.mcc] for name, found in fitted.items()]
    note = "An MCC of 0 is guessing. Intervals take the fitted forests as given, so they are somewhat too narrow."
    if others := [name for name in scopes if name not in fitted]:
        note += f" Forests are grown for the {MOST_DRAWN} most accurate, so not for {joined(others)}."
    columns = [WHO, SCOPE, LANGUAGES, Column("mcc", f"MCC, {FOLDS}-fold")]
    return Table("wals_forest", "Predicting high, middle or low accuracy", columns, rows, note)


def _importances(grown: dict[str, Forest]) -> Table:
    rows: list[list[Cell]] = [
        [who, name, fall.n, fall, forest.impurity[name]]
        for who, forest in grown.items()
        for name, fall in sorted(forest.permutation.items(), key=lambda pair: -(pair[1].value or 0))
    ]
    kinds = [Column("permutation", "Permutation", "signed"), Column("impurity", "Impurity")]
    columns = [WHO, PREDICTOR, LANGUAGES, *kinds]
    return Table("wals_importances", "Importance of each predictor", columns, rows, IMPORTANCE_NOTE, len(grown) > 1)


def _figure(grown: dict[str, Forest], names: list[str], kind: str, axis: str) -> Figure:
    unused = Estimate.undefined("it does not vary")
    series = {who: [getattr(forest, kind).get(name, unused) for name in names] for who, forest in grown.items()}
    chart = Dots(names, series, axis, 0)
    return Figure(f"wals_{kind}_plot", f"{kind.capitalize()} importance", chart, "Lines are 95% intervals.")


def section(benchmark: Benchmark, predictors: pd.DataFrame) -> Section:
    fitted = {answers.name: _fit(benchmark, answers, predictors) for answers in benchmark.answerers[:MOST_DRAWN]}
    blocks: list[Table | Figure] = [_scores(benchmark, fitted)]
    findings, methods = [], []
    if grown := {name: forest for name, forest in fitted.items() if forest.impurity}:
        table, (who, first) = _importances(grown), next(iter(grown.items()))
        names = list(dict.fromkeys(str(row[1]) for row in table.rows))
        blocks.append(_figure(grown, names, "permutation", "Fall in MCC when shuffled"))
        blocks += [_figure(grown, names, "impurity", "Share of the fall in impurity"), table]
        findings = [f"For {who}, a random forest on facts about each language has an MCC of {phrase(first.mcc)}."]
        methods = [METHODS.format(joined(names, len(names)))]
    return Section("wals_forest", "Benchmark: random forest", blocks, (), findings, methods)
