"""The report as JSON, with every number at full precision."""

from typing import Any

import orjson

from evaluation.model import Cell, Figure, ItemLink, Report, Section, Table
from evaluation.statistics.estimate import Estimate


def as_data(report: Report) -> dict[str, Any]:
    return {
        "title": report.title,
        "counts": dict(report.counts),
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


def _section(section: Section) -> dict[str, Any]:
    return {
        "key": section.key,
        "title": section.title,
        "text": list(section.text),
        "finding": section.finding,
        "tables": {block.key: table_data(block) for block in section.blocks if isinstance(block, Table)},
        "figures": {block.key: block.title for block in section.blocks if isinstance(block, Figure)},
    }
