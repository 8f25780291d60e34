"""Agreement for a plain table of ratings, with no study around it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from annolect.errors import UserError
from annolect.text import joined, plural
from evaluation.exported import tidied
from evaluation.frames import Frames
from evaluation.model import Report
from evaluation.options import CONFIDENCE, Level, Options
from evaluation.report.answers.stages import Stages
from evaluation.report.coding import factorize
from evaluation.report.methods import methods_paragraphs
from evaluation.report.scoring import Scoring, as_numbers
from evaluation.report.sections import agreement, people, scores
from evaluation.report.study import Study
from evaluation.statistics.estimate import Estimate


@dataclass(frozen=True)
class Agreement:
    coefficients: dict[str, Estimate]
    report: Report


def measure_agreement(
    ratings: pd.DataFrame,
    *,
    level: Level = "nominal",
    order: Sequence[str] = (),
    pairs: int = Options.pairs,
    title: str = "Agreement",
    cautions: Sequence[str] = (),
) -> Agreement:
    """`ratings` has the columns item, rater and label, and may have confidence and gold. `order` lists the scale.

    Blank labels are left out. Someone who rated an item more than once counts once, with their commonest answer.
    """
    given = ratings[factorize(ratings["label"])[0] >= 0]
    labels, repeats, undecided = _once_each(given)
    items = _items(ratings)
    items["options"] = [_scale(given, items, level, order)] * len(items)
    scoring = Scoring(Study(tidied(Frames(items, labels))), Options(level=level, pairs=pairs))
    coded = scoring.study.labels
    counts = {"items": int(scoring.labelled.sum()), "raters": len(coded.raters), "ratings": len(coded)}
    counts |= {"blank": len(ratings) - len(given), "repeated": repeats}
    found = agreement.section(scoring, Stages(scoring.study).labels), scores.section(scoring), people.section(scoring)
    sections = list(filter(None, found))
    raters = plural(counts["raters"], "rater")
    overview = f"{plural(len(coded), 'rating')} of {plural(counts['items'], 'item')} by {raters}."
    cautions = [*cautions, *_cautions(counts["blank"], repeats, undecided)]
    summary = [overview, *(line for section in sections for line in section.findings)]
    methods = methods_paragraphs([overview, *cautions], sections)
    report = Report(title, summary, cautions, sections, methods, counts)
    return Agreement(agreement.coefficients(coded, level, scoring.points), report)


def _once_each(ratings: pd.DataFrame) -> tuple[pd.DataFrame, int, int]:
    """A row per item and rater; how many rows were repeats; and how many raters tied with themselves on an item."""
    who = ["item", "rater"]
    repeated = ratings.duplicated(who, keep=False)
    if not repeated.any():
        return ratings, 0, 0
    votes = ratings[repeated].groupby([*who, "label"]).size().rename("times").reset_index()
    leading = votes[votes["times"] == votes.groupby(who)["times"].transform("max")]
    decided = leading.drop_duplicates(who, keep=False)
    pairs = len(votes.drop_duplicates(who))
    return pd.concat([ratings[~repeated], decided[[*who, "label"]]]), int(repeated.sum()) - pairs, pairs - len(decided)


def _items(ratings: pd.DataFrame) -> pd.DataFrame:
    """Gold is for scoring classes, so it is set aside where the labels are measurements."""
    items = pd.DataFrame({"id": ratings["item"].unique()})
    if "gold" in ratings and ratings["label"].nunique() + ratings["gold"].nunique() <= 2 * agreement.MOST_CATEGORIES:
        known = ratings[["item", "gold"]].dropna().drop_duplicates()
        if (twice := known["item"].duplicated()).any():
            raise UserError(f"The item {known['item'][twice].iloc[0]!r} has two different gold answers.")
        items["gold"] = items["id"].map(known.set_index("item")["gold"])
    return items


def _scale(ratings: pd.DataFrame, items: pd.DataFrame, level: Level, order: Sequence[str]) -> tuple[str, ...]:
    found = list(
        dict.fromkeys(factorize(ratings["label"])[1] + (factorize(items["gold"])[1] if "gold" in items else []))
    )
    if not found:
        raise UserError("There are no ratings: every label is blank.")
    if order:
        if len(set(order)) < len(order):
            raise UserError("The order lists a label twice.")
        if missing := sorted(set(found) - set(order)):
            raise UserError(f"The order leaves out {joined([repr(label) for label in missing])}.")
        return tuple(order)
    if (values := as_numbers(found)) is not None:
        return tuple(found[index] for index in np.argsort(values, kind="stable"))
    if level == "nominal":
        return tuple(found)
    if set(found) <= set(CONFIDENCE):
        return CONFIDENCE
    raise UserError(
        f"The {level} level needs numbers or an order, and the labels are {joined([repr(label) for label in found])}. "
        "List them from lowest to highest with --order A,B,C."
    )


def _cautions(blank: int, repeats: int, undecided: int) -> list[str]:
    cautions = [f"Left out: {plural(blank, 'blank rating')}."] if blank else []
    if repeats:
        tied = f", or not at all where their own answers are tied ({undecided:,})" if undecided else ""
        cautions.append(
            f"Repeats of an item by the same rater: {plural(repeats, 'row')}. "
            f"A rater counts once for an item, with their commonest answer{tied}."
        )
    return cautions
