"""The one way out: rows as a stream of CSV, JSONL, xlsx or Parquet bytes."""

import csv
import io
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from annolect.files import whole_file
from annotation.tables.cells import RISKY_STARTS, guard, text, verbatim
from annotation.tables.rows import TableError

FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/jsonl; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
# Name -> str, int, float, bool, list or dict; names alone mean text. A list or dict may come as its JSON text.
Columns = Sequence[str] | Mapping[str, type]
Rows = Iterable[Sequence[Any]]
Chunks = Iterable[list[Sequence[Any]]]
CHUNK_CELLS, PARQUET_CHUNK_CELLS = 5_000, 50_000  # a Parquet chunk is a row group, which should not be tiny
XLSX_ROWS, XLSX_COLUMNS, XLSX_CHARS = 1_048_576, 16_384, 32_767


def encode_rows(columns: Columns, rows: Rows, format: str) -> Iterator[bytes]:
    """Each row has a value, or None, per column."""
    types = dict(columns) if isinstance(columns, Mapping) else dict.fromkeys(columns, str)
    remaining = iter(rows)
    size = (PARQUET_CHUNK_CELLS if format == "parquet" else CHUNK_CELLS) // len(types) + 1
    chunks = iter(lambda: list(islice(remaining, size)), [])
    if format == "parquet":
        from annotation.tables.files.parquet import encode_parquet

        return encode_parquet(types, chunks)
    return {"csv": _csv, "jsonl": _jsonl, "xlsx": _xlsx}[format](types, chunks)


def write_rows(out: str | Path | BinaryIO, columns: Columns, rows: Rows, format: str | None = None) -> None:
    """Write to a stream, or to a path, whose suffix gives the default format. A failure leaves the path as it was."""
    if not isinstance(out, str | Path):
        out.writelines(encode_rows(columns, rows, format or "csv"))
        return
    path = Path(out)
    try:
        with whole_file(path) as file:
            file.writelines(encode_rows(columns, rows, format or format_of(path)))
    except OSError as error:
        raise TableError(f"Cannot write {path}: {error.strerror or error}.") from None


def format_of(path: str | Path) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    return suffix if suffix in FORMATS else "jsonl" if suffix in ("json", "ndjson") else "csv"


def _csv(columns: Mapping[str, type], chunks: Chunks) -> Iterator[bytes]:
    header: list[Sequence[Any]] = [list(columns)]
    for chunk in chain([header], chunks):
        buffer = io.StringIO()
        csv.writer(buffer).writerows(zip(*map(_csv_column, zip(*chunk, strict=True)), strict=True))
        yield buffer.getvalue().encode()


def _csv_column(values: Sequence[Any]) -> Sequence[Any]:
    """Most columns need nothing done to them, and a look at a whole column is far quicker than a call per cell."""
    types = set(map(type, values))
    if types & {bool, list, dict}:
        spelled = {key: text(value) for key, value in dict(zip(map(id, values), values, strict=True)).items()}
        values = [spelled[key] for key in map(id, values)]
    if str in types and any(v[:1] in RISKY_STARTS for v in set(values) if isinstance(v, str)):
        return [guard(v) if isinstance(v, str) else v for v in values]
    return values


def _jsonl(columns: Mapping[str, type], chunks: Chunks) -> Iterator[bytes]:
    nested = [name for name, kind in columns.items() if kind in (list, dict)]
    for chunk in chunks:
        records = [dict(zip(columns, row, strict=True)) for row in chunk]
        for name in nested:
            for record in records:
                if isinstance(record[name], str):
                    record[name] = orjson.Fragment(record[name])
        yield b"".join(orjson.dumps(record, default=str, option=orjson.OPT_APPEND_NEWLINE) for record in records)


def _xlsx(columns: Mapping[str, type], chunks: Chunks) -> Iterator[bytes]:
    import xlsxwriter

    if len(columns) > XLSX_COLUMNS:
        raise TableError(f"Excel holds at most {XLSX_COLUMNS:,} columns. Choose another format.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.xlsx")
        with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            for index, row in enumerate(chain([list(columns)], chain.from_iterable(chunks))):
                _xlsx_row(sheet, index, columns, row)
        with path.open("rb") as file:
            yield from iter(lambda: file.read(2**18), b"")


def _xlsx_row(sheet: Any, index: int, columns: Iterable[str], row: Sequence[Any]) -> None:
    if index == XLSX_ROWS:
        raise TableError(f"Excel holds at most {XLSX_ROWS:,} rows. Choose another format.")
    for place, (name, value) in enumerate(zip(columns, row, strict=True)):
        if isinstance(value, bool):
            sheet.write_boolean(index, place, value)
        elif isinstance(value, int | float) and abs(value) < 1e15:
            sheet.write_number(index, place, value)
        elif value := verbatim(value):
            if len(value) >= XLSX_CHARS:
                cause = f"Excel holds at most {XLSX_CHARS:,} characters in a cell. Choose another format."
                raise TableError(cause, index + 1, name)
            sheet.write_string(index, place, value)
