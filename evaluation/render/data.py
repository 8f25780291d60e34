"""The report as JSON, with every number at full precision."""

from typing import Any

import orjson

from evaluation.model import Cell, Example, Figure, Headline, ItemLink, Report, Section, Table
from evaluation.statistics.estimate import Estimate
from evaluation.wording import precision


def as_data(report: Report) -> dict[str, Any]:
    return {
        "title": report.title,
        "counts": dict(report.counts),
        "headlines": [_headline(headline) for headline in report.headlines],
        "runs": [{"name": run.key, "title": str(run), "kind": run.kind or None} for run in report.runs],
        "examples": [_example(example) for example in report.examples],
        "summary": list(report.summary),
        "cautions": list(report.cautions),
        "methods": report.methods,
        "methods_missing": [what for paragraph in report.paragraphs for what in paragraph.missing],
        "sections": [_section(section) for section in report.sections],
    }


def to_json(data: object) -> bytes:
    return orjson.dumps(data, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)


def cell_data(cell: Cell) -> Any:
    if isinstance(cell, Estimate):
        why = {"reason": cell.reason} if cell.value is None else {}
        return {"value": cell.value, "low": cell.low, "high": cell.high, "n": cell.n, **why}
    return cell.id if isinstance(cell, ItemLink) else cell


def table_data(table: Table) -> dict[str, Any]:
    columns = {column.key: column.title for column in table.columns}
    rows = [{key: cell_data(cell) for key, cell in record.items()} for record in table.records()]
    return {"title": table.title, "note": table.note, "columns": columns, "rows": rows}


def _headline(headline: Headline) -> dict[str, Any]:
    figure = headline.key_figure
    return {
        "key": headline.key,
        "question": headline.question,
        "answer": headline.answer,
        "estimate": cell_data(figure.estimate) if figure else None,
        "precision": precision(figure) if figure else None,
        "basis": headline.basis,
        "warnings": list(headline.warnings),
        "table": headline.table,
        "figure": headline.figure.key if headline.figure else None,
    }


def _example(example: Example) -> dict[str, Any]:
    passages = [{"text": one.text, "marked": one.is_marked, "kinds": list(one.kinds)} for one in example.passages]
    return {"item": example.item, "run": example.run.key, "verdict": example.verdict, "passages": passages}


def _section(section: Section) -> dict[str, Any]:
    return {
        "key": section.key,
        "title": section.title,
        "text": list(section.text),
        "finding": section.finding,
        "tables": {block.key: table_data(block) for block in section.blocks if isinstance(block, Table)},
        "figures": {block.key: block.title for block in section.blocks if isinstance(block, Figure)},
    }
