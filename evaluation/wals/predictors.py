"""Which facts about languages go with accuracy: rank correlations, and a random forest."""

import numpy as np
import pandas as pd

from evaluation.charts import Dots
from evaluation.model import Cell, Column, Estimate, Figure, Section, Table
from evaluation.wals.answers import MOST_DRAWN, Answers, Benchmark
from evaluation.wals.estimates import spearman
from evaluation.wals.languages import N_LANGUAGES, SCOPE, WHO
from evaluation.wals.tables import KEYS, clean_predictors, language_rows, take
from evaluation.wording import counted, listed, phrase

OPEN = {
    "joshi_class": "Joshi class",
    "wikipedia_size": "Wikipedia size",
    "endangerment": "Endangerment",
    "distance_to_english": "Distance to English",
    "family": "Family",
    "macroarea": "Macroarea",
}
PREDICTOR = Column("predictor", "Predictor", "text")
NO_TABLE = (
    "Further predictors, such as Ethnologue's scales or the size of a treebank, can come from a table of your own "
    "(annolect tables STUDY --predictors FILE)."
)
NO_FOREST = "The random forest takes a few seconds, so only the full report has it."


def _predictors(benchmark: Benchmark) -> tuple[pd.DataFrame, list[str], str]:
    """A row per language, the columns that are the user's, and how well the user's table matched."""
    languages, table = benchmark.languages, benchmark.options.tables.get("predictors")
    ours = languages[list(OPEN)].replace("", None).rename(columns=OPEN)
    if table is None:
        return ours, [], NO_TABLE
    table = clean_predictors(table)
    rows = language_rows(table, languages)
    theirs = take(table.drop(columns=list(KEYS), errors="ignore"), rows)
    theirs = theirs.rename(columns={key: title for key, title in OPEN.items() if title not in theirs})
    matched = (
        f"Your table of predictors matches {np.count_nonzero(rows >= 0):,} of {counted(len(languages), 'language')}"
    )
    if sample := int(languages["sample"].sum()):
        matched += f", and {np.count_nonzero(rows[languages['sample']] >= 0):,} of the {sample:,} in the sample"
    return pd.concat([ours.drop(columns=theirs.columns, errors="ignore"), theirs], axis=1), list(theirs), matched + "."


def _varying(predictors: pd.DataFrame) -> pd.DataFrame:
    return predictors.loc[:, predictors.nunique() > 1]


def _overview(benchmark: Benchmark, predictors: pd.DataFrame, theirs: list[str]) -> Table:
    chosen, scope = benchmark.comparable(max(benchmark.answerers, key=lambda answers: answers.asked.sum()))
    accuracies = [
        np.where(chosen & benchmark.comparable(answers)[0], answers.accuracy(benchmark.language), np.nan)
        for answers in benchmark.answerers
    ]
    rows: list[list[Cell]] = []
    for name, values in predictors.items():
        numeric, source = pd.api.types.is_float_dtype(values), "your table" if name in theirs else "open data"
        used = "no: it does not vary" if values[chosen].nunique() < 2 else "as a number" if numeric else "as a category"
        rhos = [spearman(values.to_numpy(), accuracy).estimate if numeric else None for accuracy in accuracies]
        rows.append([str(name), source, used, int(values[chosen].count()), *rhos])
    columns = [
        PREDICTOR,
        Column("source", "From", "text"),
        Column("used", "Used", "text"),
        Column("n", "Languages with it", "count"),
    ]
    columns += [Column(f"rho:{one.name}", f"{one.name}: rho", own_n=not one.asked.all()) for one in benchmark.answerers]
    note = f"Among {scope} ({np.count_nonzero(chosen):,}). Spearman's rho is with accuracy; a category has none."
    return Table("wals_predictors", "Predictors of a language's accuracy", columns, rows, note)


def _forests(benchmark: Benchmark, predictors: pd.DataFrame) -> Section:
    from evaluation.wals import forest

    def fit(answers: Answers) -> forest.Forest:
        chosen, _ = benchmark.comparable(answers)
        groups, usable = (
            forest.accuracy_groups(answers.accuracy(benchmark.language)[chosen]),
            _varying(predictors[chosen]),
        )
        if np.bincount(groups, minlength=len(forest.GROUPS)).min() < forest.FOLDS:
            return forest.Forest(
                Estimate.undefined(f"an accuracy group has fewer than {forest.FOLDS} languages", len(groups)), {}, {}
            )
        if usable.empty:
            return forest.Forest(Estimate.undefined("no predictor varies", len(groups)), {}, {})
        return forest.fit_forest(usable, groups)

    fitted = {answers.name: fit(answers) for answers in benchmark.answerers[:MOST_DRAWN]}
    scopes = {answers.name: benchmark.comparable(answers)[1] for answers in benchmark.answerers}
    rows: list[list[Cell]] = [[name, scopes[name], found.mcc.n, found.mcc] for name, found in fitted.items()]
    note = "Languages are split into thirds by accuracy. An MCC of 0 is guessing."
    if others := [name for name in scopes if name not in fitted]:
        note += f" No forest was grown for {listed(others)}: it is grown for the first {MOST_DRAWN}."
    table = Table(
        "wals_forest",
        "A random forest that predicts the accuracy group",
        [WHO, SCOPE, N_LANGUAGES, Column("mcc", f"MCC, {forest.FOLDS}-fold")],
        rows,
        note,
    )
    grown = {name: found for name, found in fitted.items() if found.impurity}
    if not grown:
        return Section("", "", [table])
    name, first = next(iter(grown.items()))
    finding = f"A random forest predicts the accuracy group of a language for {name} with MCC {phrase(first.mcc)}."
    methods = (
        f"A random forest (scikit-learn, {forest.TREES} trees) predicted each language's accuracy third from "
        f"{listed(list(first.impurity), 40)}; MCC pools the held-out predictions of {forest.FOLDS} stratified folds, "
        f"permutation importance is its fall over {forest.SHUFFLES} shuffles, and impurity importance has a jackknife interval."
    )
    permutation, impurity = ({n: getattr(f, kind) for n, f in grown.items()} for kind in ("permutation", "impurity"))
    return Section("", "", [table, *_importances(permutation, impurity)], (), [finding], [methods])


def _importances(
    permutation: dict[str, dict[str, Estimate]], impurity: dict[str, dict[str, Estimate]]
) -> list[Table | Figure]:
    """Both are by answerer, then by predictor."""
    rows: list[list[Cell]] = [
        [who, name, found.n, found, impurity[who][name]]
        for who, falls in permutation.items()
        for name, found in sorted(falls.items(), key=lambda pair: -(pair[1].value or 0))
    ]
    columns = [
        WHO,
        PREDICTOR,
        N_LANGUAGES,
        Column("permutation", "Permutation", "signed"),
        Column("impurity", "Impurity"),
    ]
    note = (
        "Permutation importance is the fall in held-out MCC when the predictor is shuffled; predictors that overlap share "
        "it. Impurity importance sums to 1 even where nothing is predictable, and favours predictors with many values."
    )
    names, unused = list(dict.fromkeys(str(row[1]) for row in rows)), Estimate.undefined("it does not vary")
    blocks: list[Table | Figure] = []
    for kind, found, axis in (
        ("permutation", permutation, "Fall in MCC"),
        ("impurity", impurity, "Share of the fall in impurity"),
    ):
        chart = Dots(
            names, {who: [values.get(name, unused) for name in names] for who, values in found.items()}, axis, 0
        )
        blocks.append(Figure(f"wals_{kind}_plot", f"{kind.capitalize()} importance", chart, "Lines are 95% intervals."))
    return [*blocks, Table("wals_importances", "Importance of each predictor", columns, rows, note)]


def section(benchmark: Benchmark) -> Section:
    predictors, theirs, matched = _predictors(benchmark)
    more = _forests(benchmark, predictors) if benchmark.options.thorough else Section("", "", text=[NO_FOREST])
    blocks = [_overview(benchmark, predictors, theirs), *more.blocks]
    return Section(
        "wals_predictors", "Benchmark: predictors", blocks, [matched, *more.text], more.findings, more.methods
    )
