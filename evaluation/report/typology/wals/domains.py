"""Scores per domain, and whether they follow the domain's visibility online."""

import numpy as np
import pandas as pd

from annolect.text import joined, plural
from evaluation.charts import Dots
from evaluation.model import Cell, Column, Figure, Section, Table
from evaluation.report.columns import FEATURES, ITEMS, WHO
from evaluation.report.typology.names import CHANCE_BASELINE, MAJORITY_BASELINE
from evaluation.report.typology.wals.answers import MOST_DRAWN, Answers, Benchmark, members
from evaluation.report.typology.wals.charts import Labelled
from evaluation.report.typology.wals.estimates import chance, mean
from evaluation.report.typology.wals.tables import clean_visibility, feature_rows, take
from evaluation.statistics.correlation import pearson
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Floats, share
from evaluation.wording import phrase

FEWEST_FEATURES = 3
METHODS = (
    "A domain's accuracy weights each feature by its number of languages, as does its relative gain, which is "
    "(accuracy − majority) / majority per feature; the gain's interval treats the majority as fixed."
)
VISIBILITY_METHODS = (
    "Online visibility is the base-10 logarithm of the mean hit count of a domain's features; its Pearson correlation "
    f"with accuracy has Fisher's interval, and leaves out domains of fewer than {FEWEST_FEATURES} features; the "
    "adjusted correlation first subtracts the accuracy expected if each feature's answers were shuffled."
)
NO_VISIBILITY = (
    "To correlate accuracy with online visibility, give the study a table of search hits per feature "
    "(annolect tables STUDY --visibility FILE)."
)


class _Domains:
    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark, self.names, self.items = benchmark, benchmark.domains, members(benchmark.domain)
        self.features = [len(np.unique(benchmark.feature[items])) for items in self.items]
        self.chance = [chance(benchmark.n_options[items]) for items in self.items]
        self.majority = self._accuracy(benchmark.majority)
        self.accuracy = {answers.name: self._accuracy(answers) for answers in benchmark.answerers}
        self.gain = {answers.name: self._gain(answers) for answers in benchmark.answerers}

    def _accuracy(self, answers: Answers) -> list[Estimate]:
        """Weighting features by their languages is the same as pooling their items."""
        return [share(answers.right[items][answers.asked[items]]) for items in self.items]

    def _gain(self, answers: Answers) -> list[Estimate]:
        worth = 1 / self.benchmark.majority.accuracy(self.benchmark.feature)[self.benchmark.feature]
        asked = [items[answers.asked[items]] for items in self.items]
        tops = [worth[items].mean() for items in self.items]
        return [mean((answers.right * worth)[items], top=top, shift=-1) for items, top in zip(asked, tops, strict=True)]

    @property
    def order(self) -> list[int]:
        """Best first, by the first answerer."""
        lead = next(iter(self.accuracy.values()), self.majority)
        return sorted(range(len(self.names)), key=lambda at: -(lead[at].value or 0))


def _table(domains: _Domains) -> Table:
    columns = [Column("domain", "Domain", "text"), FEATURES, ITEMS]
    columns += [Column("chance", "Chance"), Column("majority", "Majority")]
    for answers in domains.benchmark.answerers:
        name, partial = answers.name, not answers.asked.all()
        columns.append(Column(f"accuracy:{name}", f"{name}: accuracy", own_n=partial))
        columns.append(Column(f"gain:{name}", f"{name}: gain", "signed", own_n=partial))
    rows: list[list[Cell]] = [
        [
            *(domains.names[at], domains.features[at], len(domains.items[at])),
            *(domains.chance[at].value, domains.majority[at]),
            *(scores[name][at] for name in domains.accuracy for scores in (domains.accuracy, domains.gain)),
        ]
        for at in domains.order
    ]
    note = (
        "Features are weighted by their number of languages. The gain, (accuracy − majority) / majority, is computed "
        "per feature and then weighted, so it cannot be read off the other columns. "
        "A gain of −0.5 is half the majority's accuracy."
    )
    return Table(
        "wals_domains", "Weighted accuracy, and relative gain over the majority, per domain", columns, rows, note
    )


def _figures(domains: _Domains) -> list[Figure]:
    def dots(series: dict[str, list[Estimate]], axis: str, reference: float | None = None) -> Dots:
        ordered = {name: [found[at] for at in domains.order] for name, found in series.items()}
        return Dots([domains.names[at] for at in domains.order], ordered, axis, reference)

    accuracy, gain = (dict(list(scores.items())[:MOST_DRAWN]) for scores in (domains.accuracy, domains.gain))
    accuracy |= {MAJORITY_BASELINE: domains.majority, CHANCE_BASELINE: domains.chance}
    note = "Lines are 95% intervals."
    return [
        Figure("wals_domains_plot", "Weighted accuracy per domain", dots(accuracy, "Weighted accuracy"), note),
        Figure(
            "wals_gain_plot", "Relative gain over the majority", dots(gain, "Relative gain over the majority", 0), note
        ),
    ]


def _visibility(domains: _Domains, table: pd.DataFrame) -> tuple[Floats, str]:
    """Log mean hits per domain, NaN for one left out; and a note on what was matched."""
    features = domains.benchmark.features
    hits = take(table, feature_rows(table, features))["hits"].astype(float)
    means = hits.groupby(features["domain"]).mean().reindex(domains.names).to_numpy()
    usable = (means > 0) & (np.array(domains.features) >= FEWEST_FEATURES)
    note = f"Your table has hits for {hits.count():,} of {plural(len(features), 'feature')}."
    if left_out := [name for name, used in zip(domains.names, usable, strict=True) if not used]:
        note += f" Left out, for no hits or fewer than {FEWEST_FEATURES} features: {joined(left_out)}."
    return np.log10(np.where(usable, means, np.nan)), note


def _visibility_figure(domains: _Domains, visibility: Floats, name: str, index: int) -> Figure:
    points = zip(domains.names, visibility.tolist(), domains.accuracy[name], strict=True)
    drawn = [(domain, x, y) for domain, x, y in points if y.n and not np.isnan(x)]
    chart = Labelled(drawn, "Online visibility (log10 of mean hits)", "Weighted accuracy")
    note = "Lines are 95% intervals; the dashed line is the least-squares fit. The legend is in order of visibility."
    return Figure(f"wals_visibility_plot_{index}", f"Accuracy and online visibility: {name}", chart, note)


def _visibility_blocks(domains: _Domains, table: pd.DataFrame) -> tuple[list[Table | Figure], list[str]]:
    visibility, note = _visibility(domains, table)
    values = {name: np.array([one.value for one in found], dtype=float) for name, found in domains.accuracy.items()}
    found = {name: pearson(visibility, accuracy) for name, accuracy in values.items()}
    benchmark = domains.benchmark
    adjusted = [pearson(visibility, one.mean(benchmark.skill(one), benchmark.domain)) for one in benchmark.answerers]
    rows: list[list[Cell]] = [
        [name, r.n, r, p, other.estimate] for (name, (r, p)), other in zip(found.items(), adjusted, strict=True)
    ]
    note += " The adjusted r is of accuracy above that of shuffled answers, as some domains are easier to guess."
    columns = [WHO, Column("n", "Domains", "count")]
    columns += [Column("r", "Pearson's r"), Column("p", "p", "p"), Column("adjusted", "Adjusted r")]
    defined = [name for name in found if found[name].p is not None][:MOST_DRAWN]
    figures = [_visibility_figure(domains, visibility, name, index) for index, name in enumerate(defined, 1)]
    findings = [
        f"For {name}, Pearson's r between a domain's accuracy and online visibility is {phrase(found[name].estimate)}."
        for name in defined[:1]
    ]
    title = "Domain accuracy against log online visibility"
    return [Table("wals_visibility", title, columns, rows, note), *figures], findings


def section(benchmark: Benchmark) -> Section:
    domains = _Domains(benchmark)
    blocks: list[Table | Figure] = [_table(domains), *(_figures(domains) if benchmark.answerers else ())]
    table = benchmark.options.tables.get("visibility")
    if table is None or not benchmark.answerers:
        text = [NO_VISIBILITY] if table is None else []
        return Section("wals_domains", "Benchmark: by domain", blocks, text, (), [METHODS])
    more, findings = _visibility_blocks(domains, clean_visibility(table))
    return Section("wals_domains", "Benchmark: by domain", blocks + more, (), findings, [METHODS, VISIBILITY_METHODS])
