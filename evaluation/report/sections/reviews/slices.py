"""The first review question by meta field, with a column for each run."""

from evaluation.charts import MOST_SERIES, Dots, Series
from evaluation.model import Column, Figure, Linked, Row, Table, table_of
from evaluation.report.answers.estimates import Means
from evaluation.report.sections.breakdown import MOST_ACROSS, MOST_DOWN, Field

FIELD, VALUE = Column("field", "Field", "text"), Column("value", "Value", "text")


def _groups(means: Means) -> list[int | None]:
    return means.asked.groups if len(means.asked.runs) <= MOST_SERIES else [None]


def _table(means: Means, fields: list[Field]) -> Table:
    asked, rows = means.asked, list[Row]()
    for field in fields:
        for value, items in field.slices(MOST_DOWN):
            row: Row = {FIELD: field.name, VALUE: value}
            for run in _groups(means):
                name = asked.run_name(run)
                column = Column("all" if run is None else f"run:{name.key}", name, own_n=True)
                link = asked.found(means.measure, run, where=f"{field.name}={value.key}")
                row[column] = Linked(found, link) if (found := means.people(run, items)).n else None
            rows.append(row)
    note = (
        f"{asked.measure_name(means.measure)}, by people alone. “Every question, by slice” has the assisted estimates."
    )
    if any(len(field.values) > MOST_DOWN for field in fields):
        note += f" Of a field's values, the {MOST_DOWN} largest are listed."
    return table_of("faults_by_slice", f"“{asked.name}”, by slice", rows, note, folded=len(rows) > MOST_DOWN)


def _figure(means: Means, field: Field, number: int) -> Figure:
    asked, slices = means.asked, field.slices(MOST_ACROSS)
    runs = asked.runs if len(asked.runs) <= MOST_SERIES else _groups(means)
    series: Series = {asked.run_name(run): [means.people(run, items) for _, items in slices] for run in runs}
    axis = f"{means.measure.name}: share of {asked.unit}s" if means.measure.is_rate else means.measure.name
    chart = Dots([value for value, _ in slices], series, axis)
    return Figure(
        f"faults_by_slice_plot_{number}", f"“{asked.name}”, by {field.name}", chart, "Lines are 95% intervals."
    )


def blocks(means: Means, fields: list[Field]) -> list[Table | Figure]:
    drawn = [field for field in fields if len(field.values) <= MOST_ACROSS]
    return [_table(means, fields), *(_figure(means, field, number) for number, field in enumerate(drawn, 1))]
