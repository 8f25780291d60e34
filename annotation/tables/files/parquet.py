"""Parquet, a few rows at a time."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from annotation.tables import limits
from annotation.tables.cells import text
from annotation.tables.rows import Progress, Row, TableError, check_value

TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def read_parquet(file: BinaryIO, progress: Progress) -> Iterator[Row]:
    number = size = 0
    try:
        table = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        if table.metadata.num_rows > limits.ROWS or table.metadata.num_columns > limits.COLUMNS:
            raise TableError(f"The file is past the limit of {limits.ROWS:,} rows or {limits.COLUMNS:,} columns.")
        for batch in table.iter_batches(batch_size=250, use_threads=False):
            # Through JSON, so that dates, decimals and NaN arrive as they would from a JSON file.
            encoded = orjson.dumps(batch.to_pylist(), default=_as_text)
            if (size := size + len(encoded)) > limits.FILE_BYTES:
                raise TableError(
                    f"The file unpacks to more than the limit of {limits.FILE_BYTES // 2**30} GB. Split it."
                )
            needs_check = len(encoded) > limits.FIELD_CHARS or b"\\u0000" in encoded
            for values in orjson.loads(encoded):
                number += 1
                if needs_check:
                    check_value(values, number)
                yield Row(number, values)
            progress(number, table.metadata.num_rows)
    except (pa.ArrowException, OSError, ValueError, TypeError, OverflowError):
        raise TableError("The file is not Parquet that can be read. It may have been cut short.") from None


def _as_text(value: Any) -> str:
    """Some writers do not mark a column of text as such, so it comes as bytes."""
    try:
        return value.decode() if isinstance(value, bytes) else str(value)
    except UnicodeDecodeError:
        return f"({len(value):,} bytes that are not text)"


def encode_parquet(columns: Mapping[str, type], chunks: Iterable[list[Sequence[Any]]]) -> Iterator[bytes]:
    schema = pa.schema([(name, TYPES.get(kind, pa.string())) for name, kind in columns.items()])
    sink = _Sink()
    with pq.ParquetWriter(sink, schema, compression="zstd") as writer:
        for chunk in chunks:
            arrays = [
                values if kind in TYPES else [v if v is None or isinstance(v, str) else text(v) for v in values]
                for kind, values in zip(columns.values(), zip(*chunk, strict=True), strict=True)
            ]
            writer.write_batch(pa.record_batch(arrays, schema=schema))
            yield sink.drain()
    yield sink.drain()


class _Sink(io.RawIOBase):
    """A file that hands on what was written to it."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        parts, self.parts = self.parts, []
        return b"".join(parts)
