"""How well people agree on labels and on confidence."""

from itertools import combinations

import numpy as np

from annolect.text import plural
from evaluation.model import Cell, Column, Section, Table
from evaluation.options import CONFIDENCE, Level
from evaluation.report.columns import ITEMS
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


def coefficient_table(key: str, title: str, found: dict[str, Estimate], level: Level, note: str = "") -> Table:
    columns = [Column("statistic", "Statistic", "text"), ITEMS, Column("value", "Value")]
    rows: list[list[Cell]] = [
        [TITLES[name].format(level=level), one.n, one, _reading(name, one)] for name, one in found.items()
    ]
    return Table(key, title, [*columns, Column("reading", "In words", "text")], rows, note)


def _reading(name: str, found: Estimate) -> str:
    return stats.kappa_in_words(found.value) if found.value is not None and name.startswith(("fleiss", "cohen")) else ""


def category_table(key: str, ratings: Ratings) -> list[Table]:
    """Label shares and kappa per option; none where the options differ by item or are too many to read."""
    options = ratings.choices.sets[0]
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
        cells[b][a] = stats.cohen_kappa(ratings.choices, answers[a], answers[b], weights=weights, points=points)
    columns = [Column("rater", "Rater", "text"), *(Column(f"with:{name}", name, own_n=True) for name in names[:-1])]
    note = busiest_note(most, ratings.n_raters)
    title = f"Cohen's kappa on {what} for each pair" + (f", {weights} weights" if weights else "")
    rows = [[name, *row] for name, row in zip(names, cells, strict=True)]
    return [Table(key, title, columns, rows[1:], note, folded=True)]


def skew_note(ratings: Ratings) -> str:
    counts = np.bincount(ratings.value)
    if ratings.choices.mixed or not len(ratings) or counts.max() < SKEWED * len(ratings):
        return ""
    share, label = number(counts.max() / len(ratings), "percent"), ratings.choices.sets[0][counts.argmax()]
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


def confidence_tables(confidence: Ratings, pairs: int) -> list[Table]:
    if not (confidence.tally.per_item > 1).any():
        return []
    found = coefficients(confidence, "ordinal")
    return [
        coefficient_table("agreement_confidence", "Agreement on confidence", found, "ordinal", skew_note(confidence)),
        *pairwise_table("pairs_confidence", "confidence", confidence, pairs, "quadratic"),
    ]


def section(scoring: Scoring) -> Section | None:
    labels, options = scoring.study.labels, scoring.options
    if not len(labels):
        return None
    found = coefficients(labels, options.level, scoring.points)
    weights: stats.Weights | None = None if options.level == "nominal" else "quadratic"
    tables = [
        coefficient_table("agreement", "Agreement on labels", found, options.level, skew_note(labels)),
        *pairwise_table("pairs", "labels", labels, options.pairs, weights, scoring.points),
        *confidence_tables(labels.recoded(scoring.study.label_confidence, CONFIDENCE), options.pairs),
        *category_table("agreement_per_label", labels),
    ]
    single = int(np.count_nonzero(labels.tally.per_item == 1))
    labelled = plural(int(scoring.labelled.sum()), "labelled item")
    text = [f"Items with only one label so far: {single:,} of {labelled}."] if single else []
    mixed = [MIXED] if labels.choices.mixed else []
    findings = [finding(found, options.level)]
    return Section("agreement", "Agreement", tables, text + mixed, findings, [METHODS, *mixed])
