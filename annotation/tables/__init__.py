"""Users' files in and out: CSV, TSV, JSON, JSONL, xlsx and Parquet. Imports no Django and nothing heavy."""

from annotation.tables.readers import read_rows
from annotation.tables.rows import Row, TableError
from annotation.tables.writers import FORMATS, encode_rows, write_rows

__all__ = ["FORMATS", "Row", "TableError", "encode_rows", "read_rows", "write_rows"]
