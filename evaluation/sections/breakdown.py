"""Scores and agreement by meta field: with the paper's two fields, its main table."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from annolect.text import joined
from evaluation.agreement import fleiss_kappa, gwet_ac, raw_agreement
from evaluation.charts import Dots
from evaluation.columns import FLEISS, GWET, ITEMS, RAW_AGREEMENT, WHO
from evaluation.intervals import Bools, Ints
from evaluation.model import Cell, Column, Figure, Section, Table
from evaluation.panel import Answerer, Panel, Scope

PAPER_FIELDS = ("resource_group", "feature_type")
MOST_ACROSS = 8
MOST_DOWN = 20
ALL = "All"


@dataclass(frozen=True)
class _Field:
    name: str
    codes: Ints
    values: list[str]

    def slices(self, most: int) -> list[tuple[str, Bools]]:
        """The `most` values with most items, in their own order. One that reads like the total is quoted."""
        largest = np.sort(np.argsort(-np.bincount(self.codes), kind="stable")[:most])
        return [(f"“{ALL}”" if self.values[code] == ALL else self.values[code], self.codes == code) for code in largest]


def _fields(panel: Panel) -> list[_Field]:
    asked = panel.options.by
    usual = [name for name in PAPER_FIELDS if name in panel.study.meta_fields]
    names = usual if asked is None else dict.fromkeys(asked)
    fields = [_Field(name, *panel.study.groups(name)) for name in names]
    return fields if asked else [field for field in fields if len(field.values) > 1]


def _answerers(panel: Panel, scope: Scope) -> list[Answerer]:
    """Every row multiplies here, so of the people's answers and of the votes only the main ones are kept."""
    return [one for one in panel.people[:2] + panel.runs + panel.votes[-1:] if one in scope.answerers]


def _score_table(panel: Panel, scope: Scope, fields: list[_Field], most: int, note: str) -> Table:
    """The last field runs across if it fits; the others run down."""
    everything = [(ALL, scope.items)]
    fits = len(fields[-1].values) <= MOST_ACROSS
    down, across = (fields[:-1], fields[-1].slices(MOST_ACROSS)) if fits else (fields, [])
    rows: list[list[Cell]] = []
    for one, parts in product(_answerers(panel, scope), product(*(field.slices(most) + everything for field in down))):
        items = np.logical_and.reduce([scope.items, *(mask for _, mask in parts)])
        if items.any():
            cells = [
                panel.scored_against(panel.truth, one, items & mask).score(panel.metric)
                for _, mask in across + everything
            ]
            rows += [[one.name, *(value for value, _ in parts), *cells]] if cells[-1].n else []
    columns = [WHO, *(Column(f"by:{field.name}", field.name, "text") for field in down)]
    columns += [Column(f"in:{value}", value, own_n=True) for value, _ in across] + [Column("all", ALL, own_n=True)]
    title = f"{panel.metric.title} against {panel.truth_name} by {joined([f.name for f in fields])}, on {scope.title}"
    return Table(f"breakdown{scope.suffix}", title, columns, rows, note, folded=scope is not panel.scopes[-1])


def _figure(panel: Panel, scope: Scope, field: _Field, index: int) -> Figure:
    answerers = _answerers(panel, scope)[:MOST_DOWN]
    series = {
        value: [panel.scored_against(panel.truth, one, scope.items & mask).score(panel.metric) for one in answerers]
        for value, mask in field.slices(MOST_ACROSS)
    }
    title = f"{panel.metric.title} by {field.name}, on {scope.title}"
    chart = Dots([one.name for one in answerers], series, panel.metric.title)
    return Figure(f"breakdown_plot_{index + 1}", title, chart, "Lines are 95% intervals.")


def _agreement_table(panel: Panel, fields: list[_Field], most: int, note: str) -> list[Table]:
    labels = panel.study.labels
    rows: list[list[Cell]] = []
    for field in fields:
        for value, mask in field.slices(most):
            part = labels.take(mask[labels.item])
            if (raw := raw_agreement(part)).n:
                rows.append([field.name, value, raw.n, raw, fleiss_kappa(part), gwet_ac(part)])
    columns = [Column("field", "Field", "text"), Column("value", "Value", "text"), ITEMS, RAW_AGREEMENT, FLEISS, GWET]
    return [Table("breakdown_agreement", "Agreement on labels, by slice", columns, rows, note)] if rows else []


def section(panel: Panel) -> Section | None:
    if not (fields := _fields(panel)):
        return None
    # The rows of two long fields multiply, so even a thorough report lists more of only one.
    long = sum(len(field.values) > MOST_ACROSS for field in fields)
    most = MOST_DOWN * (10 if panel.options.thorough and long < 2 else 1)
    cut = [
        f"the {most} largest of {len(field.values):,} values of {field.name}"
        for field in fields
        if len(field.values) > most
    ]
    note = f"Listed are {joined(cut)}." if cut else ""
    blocks: list[Table | Figure] = [_score_table(panel, scope, fields, most, note) for scope in panel.scopes]
    if panel.scopes:
        drawn = [field for field in fields if len(field.values) <= MOST_ACROSS]
        blocks += [_figure(panel, panel.scopes[-1], field, index) for index, field in enumerate(drawn)]
    blocks += _agreement_table(panel, fields, most, note)
    return Section("breakdown", "By slice", blocks) if blocks else None
