"""How well people agree on labels, on confidence and on the other questions of the label stage."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from annolect.text import plural
from evaluation.charts import Dots
from evaluation.model import Cell, Column, Figure, Row, Section, Table, table_of
from evaluation.options import Level
from evaluation.report.answers.asked import Asked
from evaluation.report.answers.rated import Rated
from evaluation.report.columns import FLEISS, GWET, ITEMS, OPTION, RAW_AGREEMENT
from evaluation.report.scoring import Scoring
from evaluation.statistics import agreement as stats
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Floats, clustered_share
from evaluation.statistics.ratings import Ratings
from evaluation.statistics.scores import SMALL_SET
from evaluation.wording import busiest_note, number, phrase

MOST_CATEGORIES = 50
SKEWED = 0.85
TITLES = {
    "raw_agreement": "Raw agreement",
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha, {level}",
    "gwet_ac1": "Gwet's AC1",
    "brennan_prediger": "Brennan–Prediger kappa",
    "cohen_kappa": "Cohen's kappa",
    "cohen_kappa_linear": "Cohen's kappa, linear weights",
    "cohen_kappa_quadratic": "Cohen's kappa, quadratic weights",
    "fleiss_kappa_quadratic": "Fleiss' kappa, quadratic weights",
    "gwet_ac2": "Gwet's AC2, quadratic weights",
}
METHODS = (
    "Agreement is given as the share of agreeing pairs, Fleiss' kappa (with Gwet's rule for missing ratings), "
    "Krippendorff's alpha and Gwet's AC1; a missing rating is left out and is never a category."
)
MIXED = (
    "Items have different options, so chance agreement is worked out within each option set, and the sets are then "
    f"weighted by their items. In a set with under {SMALL_SET} items, chance is an even choice among its options."
)


def coefficients(ratings: Ratings, level: Level = "nominal", points: Floats | None = None) -> dict[str, Estimate]:
    """Every coefficient that suits the ratings, under the keys of TITLES."""
    found = {
        "raw_agreement": stats.raw_agreement(ratings),
        "fleiss_kappa": stats.fleiss_kappa(ratings),
        "krippendorff_alpha": stats.krippendorff_alpha(ratings, level=level, points=points),
        "gwet_ac1": stats.gwet_ac(ratings),
        "brennan_prediger": stats.brennan_prediger(ratings),
    }
    if level != "nominal":
        found["fleiss_kappa_quadratic"] = stats.fleiss_kappa(ratings, weights="quadratic", points=points)
        found["gwet_ac2"] = stats.gwet_ac(ratings, weights="quadratic", points=points)
    if ratings.n_raters == 2:
        a, b = (ratings.answers(rows) for _, rows in ratings.by_rater())
        found["cohen_kappa"] = stats.cohen_kappa(ratings.choices, a, b)
        for weights in stats.WEIGHTS if level != "nominal" else ():
            found[f"cohen_kappa_{weights}"] = stats.cohen_kappa(ratings.choices, a, b, weights=weights, points=points)
    return found


def coefficient_table(
    key: str, title: str, found: dict[str, Estimate], level: Level, note: str = "", *, folded: bool = False
) -> Table:
    columns = [Column("statistic", "Statistic", "text"), ITEMS, Column("value", "Value")]
    rows: list[list[Cell]] = [
        [TITLES[name].format(level=level), one.n, one, _reading(name, one)] for name, one in found.items()
    ]
    return Table(key, title, [*columns, Column("reading", "In words", "text")], rows, note, folded)


def _reading(name: str, found: Estimate) -> str:
    return stats.kappa_in_words(found.value) if found.value is not None and name.startswith(("fleiss", "cohen")) else ""


def category_table(key: str, ratings: Ratings, options: Sequence[str]) -> list[Table]:
    """Label shares and kappa per option; none where the options differ by item or are too many to read."""
    if ratings.choices.mixed or len(options) > MOST_CATEGORIES:
        return []
    rows: list[list[Cell]] = []
    for index, option in enumerate(options):
        chosen = ratings.value == index
        kappa = stats.category_kappa(ratings, index) if chosen.any() else Estimate.undefined("nobody chose the option")
        rows.append([option, int(chosen.sum()), clustered_share(chosen, ratings.item), kappa])
    columns = [
        Column("label", "Label", "text"),
        Column("ratings", "Times given", "count"),
        Column("share", "Share", "percent", own_n=True),
        Column("fleiss_kappa", "Fleiss' kappa against the rest", own_n=True),
    ]
    return [Table(key, "Agreement per label", columns, rows)]


def pairwise_table(
    key: str, what: str, ratings: Ratings, most: int, weights: stats.Weights | None = None, points: Floats | None = None
) -> list[Table]:
    """Cohen's kappa for each pair among the `most` people with most ratings; none for fewer than three people."""
    if ratings.n_raters < 3:
        return []
    busiest = dict(ratings.by_rater(most))
    names, answers = list(busiest), [ratings.answers(rows) for rows in busiest.values()]
    cells: list[list[Cell]] = [[None] * (len(names) - 1) for _ in names]
    for a, b in combinations(range(len(names)), 2):
        cells[b][a] = stats.cohen_kappa(
            ratings.choices, answers[a], answers[b], weights=weights, points=points, cluster=ratings.cluster
        )
    columns = [Column("rater", "Rater", "text"), *(Column(f"with:{name}", name, own_n=True) for name in names[:-1])]
    note = busiest_note(most, ratings.n_raters)
    title = f"Cohen's kappa on {what} for each pair" + (f", {weights} weights" if weights else "")
    rows = [[name, *row] for name, row in zip(names, cells, strict=True)]
    return [Table(key, title, columns, rows[1:], note, folded=True)]


def skew_note(ratings: Ratings, names: Sequence[str] = ()) -> str:
    counts = np.bincount(ratings.value)
    if ratings.choices.mixed or not len(ratings) or counts.max() < SKEWED * len(ratings):
        return ""
    share, label = (
        number(counts.max() / len(ratings), "percent"),
        (names or ratings.choices.sets[0])[int(counts.argmax())],
    )
    return f"{share} of the ratings are “{label}”. Kappa and alpha run low on such data, so read them beside AC1."


def finding(found: dict[str, Estimate], level: Level) -> str:
    raw, kappa = found["raw_agreement"], found["fleiss_kappa"]
    if raw.value is None:
        return "No item has two labels yet, so agreement cannot be measured."
    opening = f"Two people give the same label in {phrase(raw, 'percent')} of cases"
    if level != "nominal":
        return f"{opening}; Krippendorff's {level} alpha is {phrase(found['krippendorff_alpha'])}."
    words = "" if kappa.value is None else f", conventionally read as {stats.kappa_in_words(kappa.value)}"
    if kappa.low is not None and kappa.high is not None and kappa.low < 0 < kappa.high:
        words = ", which cannot be told from chance"
    return f"{opening}; Fleiss' kappa is {phrase(kappa)}{words}."


def scale_level(asked: Asked) -> Level:
    """The points of a scale are taken to be in order, and nothing is assumed of the distances between them."""
    return "ordinal" if asked.question.type == "scale" else "nominal"


def _question_tables(asked: Asked, pairs: int) -> list[Table]:
    """For a question other than the items' own. Of a list, each option is a yes or no."""
    what = "confidence" if asked.question.key == "confidence" else f"“{asked.name}”"
    if not (rated := Rated(asked)).has_pairs:
        return []
    if asked.question.is_list:
        each = {measure.name: Rated(asked, measure).ratings for measure in asked.measures}
        rows: list[Row] = [
            {
                OPTION: name,
                ITEMS: (raw := stats.raw_agreement(one)).n,
                RAW_AGREEMENT: raw,
                FLEISS: stats.fleiss_kappa(one),
                GWET: stats.gwet_ac(one),
            }
            for name, one in each.items()
            if one.value.any()
        ]
        return [table_of(asked.key("agreement"), f"Agreement on {what}", rows, folded=True)]
    level, ratings = scale_level(asked), rated.ratings
    found = coefficients(ratings, level, rated.points)
    return [
        coefficient_table(
            asked.key("agreement"), f"Agreement on {what}", found, level, skew_note(ratings), folded=True
        ),
        *pairwise_table(
            asked.key("pairs"), what, ratings, pairs, "quadratic" if level == "ordinal" else None, rated.points
        ),
    ]


def _figure(found: dict[str, Estimate], level: Level) -> Figure:
    shown = ("raw_agreement", "fleiss_kappa", "krippendorff_alpha", "gwet_ac1")
    chart = Dots([TITLES[key].format(level=level) for key in shown], {"": [found[key] for key in shown]}, "Agreement")
    return Figure("agreement_plot", "Agreement on labels", chart, "Lines are 95% intervals; the table gives each n.")


def section(scoring: Scoring, questions: Sequence[Asked]) -> Section | None:
    """`questions` are those of the label stage."""
    labels, options = scoring.study.labels, scoring.options
    others = [
        table for one in questions if not one.question.asks_item for table in _question_tables(one, options.pairs)
    ]
    if not len(labels):
        return Section("agreement", "Agreement", [replace(others[0], folded=False), *others[1:]]) if others else None
    found, skew = coefficients(labels, options.level, scoring.points), skew_note(labels, scoring.study.option_names)
    weights: stats.Weights | None = None if options.level == "nominal" else "quadratic"
    blocks: list[Table | Figure] = [
        coefficient_table("agreement", "Agreement on labels", found, options.level, skew),
        *([_figure(found, options.level)] if found["raw_agreement"].n else []),
        *pairwise_table("pairs", "labels", labels, options.pairs, weights, scoring.points),
        *others,
        *category_table("agreement_per_label", labels, scoring.study.option_names),
    ]
    single = int(np.count_nonzero(labels.tally.per_item == 1))
    labelled = plural(int(scoring.labelled.sum()), "labelled item")
    text = [f"Items with only one label so far: {single:,} of {labelled}."] if single else []
    mixed = [MIXED] if labels.choices.mixed else []
    findings = [finding(found, options.level)]
    return Section("agreement", "Agreement", blocks, text + mixed, findings, [METHODS, *mixed])
