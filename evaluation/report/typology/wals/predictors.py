"""Which facts about languages go with accuracy, from open data and from the user's table."""

import numpy as np
import pandas as pd

from annolect.text import plural
from evaluation.model import Cell, Column, Section, Table
from evaluation.report.typology.wals.answers import FEWEST_ANSWERS, Benchmark
from evaluation.report.typology.wals.tables import KEYS, clean_predictors, language_rows, take
from evaluation.statistics.correlation import spearman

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
TOO_FEW = f"Predictors need languages with {FEWEST_ANSWERS} or more answers each, and there are none yet."
NO_FOREST = "The random forest takes a few seconds, so only a thorough report has it."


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
        f"Your table of predictors matches {np.count_nonzero(rows >= 0):,} of {plural(len(languages), 'language')}"
    )
    if sample := int(languages["sample"].sum()):
        matched += f", and {np.count_nonzero(rows[languages['sample']] >= 0):,} of the {sample:,} in the sample"
    return pd.concat([ours.drop(columns=theirs.columns, errors="ignore"), theirs], axis=1), list(theirs), matched + "."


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


def section(benchmark: Benchmark) -> tuple[Section, pd.DataFrame | None]:
    """The section, and a row of predictors per language unless no language has enough answers to be predicted."""
    if not any(benchmark.comparable(answers)[0].any() for answers in benchmark.answerers):
        return Section("wals_predictors", "Benchmark: predictors", text=[TOO_FEW]), None
    predictors, theirs, matched = _predictors(benchmark)
    text = [matched] if benchmark.options.thorough else [matched, NO_FOREST]
    table = _overview(benchmark, predictors, theirs)
    return Section("wals_predictors", "Benchmark: predictors", [table], text), predictors
