"""Accuracy per language: by digital status, the best and the worst, and on a map."""

import numpy as np

from annolect.text import plural
from evaluation.model import Cell, Column, Figure, Section, Table
from evaluation.report.columns import LANGUAGES, WHO
from evaluation.report.typology.wals.answers import FEWEST_ANSWERS, MOST_DRAWN, SAMPLE, Answers, Benchmark
from evaluation.report.typology.wals.charts import Boxes, WorldMap
from evaluation.report.typology.wals.estimates import mean
from evaluation.statistics.correlation import spearman
from evaluation.statistics.intervals import Bools, Floats, median, proportion
from evaluation.wording import phrase

RANKED = 10
METHODS = (
    "A language's accuracy is the share of its features answered rightly. Its Spearman correlation with the digital "
    "status class of Joshi et al. (2020) has Bonett and Wright's interval; the adjusted correlation first subtracts, "
    "from each answer, its chance of being right under shuffling and then the feature's mean of what remains."
)
SCOPE = Column("languages", "Of", "text")


def _scopes(benchmark: Benchmark) -> list[tuple[str, str, Bools]]:
    """The key, name and languages of each set that has Joshi classes."""
    known, sample = benchmark.languages["joshi_class"].notna().to_numpy(), benchmark.languages["sample"].to_numpy()
    scopes = [] if sample.all() else [("all", "all languages", known)]
    scopes.append(("sample", SAMPLE, known & sample))
    return [scope for scope in scopes if scope[2].any()]


def _adjusted(benchmark: Benchmark, answers: Answers) -> Floats:
    """Skill above what the language's features lead one to expect: sparse languages have only certain ones."""
    skill = benchmark.skill(answers)
    return answers.mean(skill - answers.mean(skill, benchmark.feature)[benchmark.feature], benchmark.language)


def _correlations(benchmark: Benchmark) -> tuple[Table, list[str]]:
    rows: list[list[Cell]] = []
    findings = []
    for answers in benchmark.answerers:
        accuracy, adjusted = answers.accuracy(benchmark.language), _adjusted(benchmark, answers)
        for _, scope, chosen in _scopes(benchmark):
            status = benchmark.languages["joshi_class"].where(chosen).to_numpy()
            found = spearman(status, accuracy)
            rows.append([answers.name, scope, found.estimate.n, *found, spearman(status, adjusted).estimate])
            if answers is benchmark.answerers[0] and found.estimate.value is not None:
                rho = phrase(found.estimate)
                findings = [f"For {answers.name}, in {scope}, Spearman's rho with digital status is {rho}."]
    columns = [WHO, SCOPE, LANGUAGES, Column("rho", "Spearman's rho"), Column("p", "p", "p")]
    columns.append(Column("adjusted", "Adjusted rho"))
    unknown = int(benchmark.languages["joshi_class"].isna().sum())
    note = (
        "The adjusted rho allows for which features each language is documented for, and how usual its values are. "
        f"{unknown:,} of {len(benchmark.languages):,} languages have no Joshi class and are left out."
    )
    return Table("wals_status", "Accuracy per language against digital status", columns, rows, note), findings


def _distributions(benchmark: Benchmark) -> list[Table | Figure]:
    status, rows, figures = benchmark.languages["joshi_class"].to_numpy(), list[list[Cell]](), []
    for key, scope, chosen in _scopes(benchmark):
        classes, series = np.unique(status[chosen]), {}
        for answers in benchmark.answerers:
            accuracy = answers.accuracy(benchmark.language)
            groups = [accuracy[chosen & (status == level) & ~np.isnan(accuracy)] for level in classes]
            series[answers.name] = [group.tolist() for group in groups]
            for level, group in zip(classes, groups, strict=True):
                if len(group):
                    rows.append([answers.name, scope, f"{level:g}", len(group), mean(group), median(group)])
        names = [f"{level:g}\n({np.count_nonzero(chosen & (status == level)):,})" for level in classes]
        axis = "Digital status, from 0 (very low) to 5 (dominant), and number of languages"
        chart = Boxes(names, dict(list(series.items())[:MOST_DRAWN]), axis, "Accuracy per language")
        note = "Boxes hold the middle half of the languages, and lines the middle 90%."
        figures.append(Figure(f"wals_status_plot_{key}", f"Accuracy by digital status, in {scope}", chart, note))
    columns = [WHO, SCOPE, Column("class", "Joshi class", "text"), LANGUAGES]
    columns += [Column("mean", "Mean accuracy"), Column("median", "Median accuracy")]
    return [*figures, Table("wals_classes", "Accuracy per language, by digital status", columns, rows, folded=True)]


def _ranking(benchmark: Benchmark, answers: Answers, index: int) -> list[Table]:
    chosen, scope = benchmark.comparable(answers)
    (right, asked), names = answers.counts(benchmark.language), benchmark.languages["language_name"].tolist()
    order = sorted(np.flatnonzero(chosen), key=lambda at: (-right[at] / asked[at], names[at]))
    shown = min(RANKED, len(order) // 2)
    rows: list[list[Cell]] = [
        [
            rank + 1,
            *(cell for at in (order[rank], order[-1 - rank]) for cell in (names[at], proportion(right[at], asked[at]))),
        ]
        for rank in range(shown)
    ]
    columns = [
        Column("rank", "Rank", "count"),
        Column("top", "Highest", "text"),
        Column("top_accuracy", "Accuracy", own_n=True),
    ]
    columns += [Column("bottom", "Lowest", "text"), Column("bottom_accuracy", "Accuracy", own_n=True)]
    title, note = f"Top and bottom languages: {answers.name}", f"Among {scope} ({len(order):,})."
    return [Table(f"wals_ranking_{index}", title, columns, rows, note, folded=index > 1)] if rows else []


def _map_note(firm: int, faint: int) -> str:
    enough = f"{plural(firm, 'language')} with {FEWEST_ANSWERS} or more answers"
    few = f"{plural(faint, 'language')} with fewer than {FEWEST_ANSWERS} answers"
    return f"Large dots: {enough}. Small: {few}." if firm and faint else f"Dots: {enough if firm else few}."


def _maps(benchmark: Benchmark) -> list[Figure]:
    dots = {}
    for answers in benchmark.answerers[:MOST_DRAWN]:
        points = np.column_stack([benchmark.languages[["lon", "lat"]], answers.accuracy(benchmark.language)]).round(3)
        placed, dense = ~np.isnan(points).any(axis=1), answers.counts(benchmark.language)[1] >= FEWEST_ANSWERS
        if placed.any():
            dots[answers.name] = points[placed & dense].tolist(), points[placed & ~dense].tolist()
    # One scale for all the maps, over the reliable values, which would otherwise share a narrow band of colour.
    low, high = np.percentile([point[2] for firm, _ in dots.values() for point in firm] or [0, 1], [2, 98])
    limits = (np.floor(low * 10) / 10, np.ceil(high * 10) / 10) if high > low else (0, 1)
    return [
        Figure(
            f"wals_map_{index}",
            f"Accuracy per language: {name}",
            WorldMap(firm, faint, "Accuracy", limits),
            _map_note(len(firm), len(faint)),
        )
        for index, (name, (firm, faint)) in enumerate(dots.items(), 1)
    ]


def _everyone(benchmark: Benchmark) -> Table:
    fields = {"language": "Id", "language_name": "Language", "glottocode": "Glottocode", "iso": "ISO 639-3"}
    counts = [zip(*answers.counts(benchmark.language), strict=True) for answers in benchmark.answerers]
    rows = [
        [*about, *(proportion(right, asked) for right, asked in scores)]
        for about, *scores in zip(benchmark.languages[list(fields)].to_numpy().tolist(), *counts, strict=True)
    ]
    columns = [Column(key, title, "text") for key, title in fields.items()]
    columns += [Column(f"accuracy:{answers.name}", answers.name, own_n=True) for answers in benchmark.answerers]
    return Table("wals_languages", "Accuracy of every language", columns, rows, folded=True)


def section(benchmark: Benchmark) -> Section:
    blocks: list[Table | Figure] = []
    findings: list[str] = []
    text = ["No item has a Joshi class in its meta, so accuracy is not shown by digital status."]
    if _scopes(benchmark):
        (table, findings), text = _correlations(benchmark), []
        blocks += [table, *_distributions(benchmark)]
    for index, answers in enumerate(benchmark.answerers, 1):
        blocks += _ranking(benchmark, answers, index)
    blocks += _maps(benchmark)
    if benchmark.options.thorough:
        blocks.append(_everyone(benchmark))
    return Section("wals_languages", "Benchmark: by language", blocks, text, findings, [METHODS])
