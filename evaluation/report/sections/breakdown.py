"""Scores and agreement by meta field."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from annolect.text import joined
from evaluation.charts import MOST_SERIES, Dots
from evaluation.model import Cell, Column, Figure, Name, Section, Table
from evaluation.report.columns import FLEISS, GWET, ITEMS, RAW_AGREEMENT, WHO
from evaluation.report.scoring import Answerer, Scope, Scoring
from evaluation.report.sections.agreement import TITLES
from evaluation.report.study import Study
from evaluation.statistics.agreement import fleiss_kappa, gwet_ac, krippendorff_alpha, raw_agreement
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Bools, Ints
from evaluation.statistics.ratings import Ratings

MOST_ACROSS = 8
MOST_DOWN = 20
ALL = "All"
ORDERED = ("krippendorff_alpha", "fleiss_kappa_quadratic")


@dataclass(frozen=True)
class Field:
    name: str
    codes: Ints
    values: list[str]

    def slices(self, most: int) -> list[tuple[Name, Bools]]:
        """The `most` values with most items, in their own order. One that reads like the total is quoted."""
        largest = np.sort(np.argsort(-np.bincount(self.codes), kind="stable")[:most])
        names = [(code, self.values[code]) for code in largest]
        return [(Name(f"“{ALL}”" if name == ALL else name, name), self.codes == code) for code, name in names]


def fields_of(study: Study, asked: Sequence[str] | None, usual: Sequence[str]) -> list[Field]:
    """The fields asked for, or else those of `usual` in which the items differ."""
    names = [name for name in usual if name in study.meta_fields] if asked is None else dict.fromkeys(asked)
    fields = [Field(name, *study.groups(name)) for name in names]
    return fields if asked else [field for field in fields if len(field.values) > 1]


def answer_fields(study: Study, asked: Sequence[str] | None, usual: Sequence[str]) -> list[Field]:
    """As `fields_of`, or else the two with fewest values if those are few."""
    few = sorted((len(values), name) for name, values in study.slices.items() if 1 < len(values) <= MOST_ACROSS)
    return fields_of(study, asked, usual) or fields_of(study, asked, [name for _, name in few[:2]])


def _answerers(scoring: Scoring, scope: Scope) -> list[Answerer]:
    """Each gets a row per slice, so only the main ones of the people's answers and of the votes are kept."""
    return [one for one in scoring.people[:2] + scoring.runs + scoring.votes[-1:] if one in scope.answerers]


def _score(scoring: Scoring, answerer: Answerer, items: Bools) -> Estimate:
    return scoring.scored_against(scoring.truth, answerer, items).score(scoring.metric)


def _score_table(scoring: Scoring, scope: Scope, fields: list[Field], most: int, note: str) -> Table:
    """The last field runs across if it fits; the others run down."""
    everything = [(Name(ALL, ALL), scope.items)]
    fits = len(fields[-1].values) <= MOST_ACROSS
    down, across = (fields[:-1], fields[-1].slices(MOST_ACROSS)) if fits else (fields, [])
    rows: list[list[Cell]] = []
    combinations = product(*(field.slices(most) + everything for field in down))
    for one, parts in product(_answerers(scoring, scope), combinations):
        items = np.logical_and.reduce([scope.items, *(mask for _, mask in parts)])
        if items.any():
            cells = [_score(scoring, one, items & mask) for _, mask in across + everything]
            rows += [[one.name, *(str(value) for value, _ in parts), *cells]] if cells[-1].n else []
    columns = [WHO, *(Column(f"by:{field.name}", field.name, "text") for field in down)]
    columns += [Column(f"in:{value}", value, own_n=True) for value, _ in across] + [Column("all", ALL, own_n=True)]
    by = joined([field.name for field in fields])
    title = f"{scoring.metric.title} against {scoring.reference(scoring.metric)} by {by}, on {scope.title}"
    return Table(f"breakdown{scope.suffix}", title, columns, rows, note, folded=scope is not scoring.scopes[-1])


def _figure(scoring: Scoring, scope: Scope, field: Field, index: int) -> Figure:
    answerers, slices = _answerers(scoring, scope), field.slices(MOST_ACROSS)
    series = {
        one.name: [_score(scoring, one, scope.items & mask) for _, mask in slices] for one in answerers[:MOST_SERIES]
    }
    cut = f" The first {MOST_SERIES} of {len(answerers)} are drawn." if len(answerers) > MOST_SERIES else ""
    title = f"{scoring.metric.title} by {field.name}, on {scope.title}"
    chart = Dots([value for value, _ in slices], series, scoring.metric.title)
    return Figure(f"breakdown_plot_{index + 1}", title, chart, f"Lines are 95% intervals.{cut}")


def _agreement_table(scoring: Scoring, fields: list[Field], most: int, note: str) -> list[Table]:
    labels, level, points = scoring.study.labels, scoring.options.level, scoring.points
    statistics: dict[Column, Callable[[Ratings], Estimate]] = {RAW_AGREEMENT: raw_agreement}
    if level != "nominal":
        alpha, weighted = (Column(key, TITLES[key].format(level=level)) for key in ORDERED)
        statistics[alpha] = partial(krippendorff_alpha, level=level, points=points)
        statistics[weighted] = partial(fleiss_kappa, weights="quadratic", points=points)
    statistics |= {FLEISS: fleiss_kappa, GWET: gwet_ac}
    rows: list[list[Cell]] = []
    for field in fields:
        for value, mask in field.slices(most):
            part = labels.take(mask[labels.item])
            if paired := int(np.count_nonzero(part.tally.per_item > 1)):
                rows.append([field.name, value, paired, *(statistic(part) for statistic in statistics.values())])
    columns = [Column("field", "Field", "text"), Column("value", "Value", "text"), ITEMS, *statistics]
    return [Table("breakdown_agreement", "Agreement on labels, by slice", columns, rows, note)] if rows else []


def section(scoring: Scoring, usual: Sequence[str]) -> Section | None:
    """By the fields asked for, or else by those of `usual` that the items have."""
    if not (fields := fields_of(scoring.study, scoring.options.by, usual)):
        return None
    # The rows of two long fields multiply, so even a thorough report lists more of only one.
    long = sum(len(field.values) > MOST_ACROSS for field in fields)
    most = MOST_DOWN * (10 if scoring.options.thorough and long < 2 else 1)
    cut = [
        f"the {most} largest of {len(field.values):,} values of {field.name}"
        for field in fields
        if len(field.values) > most
    ]
    note = f"Listed are {joined(cut)}." if cut else ""
    blocks: list[Table | Figure] = [_score_table(scoring, scope, fields, most, note) for scope in scoring.scopes]
    if scoring.scopes:
        drawn = [field for field in fields if len(field.values) <= MOST_ACROSS]
        blocks += [_figure(scoring, scoring.scopes[-1], field, index) for index, field in enumerate(drawn)]
    blocks += _agreement_table(scoring, fields, most, note)
    return Section("breakdown", "By slice", blocks) if blocks else None
