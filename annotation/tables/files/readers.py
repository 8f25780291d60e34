"""The one way in: any supported file as rows."""

import io
import os
from collections.abc import Generator, Iterator
from pathlib import Path

from annotation.tables import limits
from annotation.tables.files.delimited import read_delimited
from annotation.tables.files.documents import read_json
from annotation.tables.rows import NOT_UTF8, Progress, Row, TableError

UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "This is an old or password-protected Excel file. Save it as .xlsx, without a password.",
    b"\x1f\x8b": "The file is compressed. Unpack it first.",
    b"%PDF": "This is a PDF. Give CSV, TSV, JSON, JSONL, xlsx or Parquet.",
}


def read_rows(
    path: str | Path, *, sheet: str | None = None, progress: Progress | None = None
) -> Generator[Row, None, None]:
    """The rows of a CSV, TSV, JSON, JSONL, xlsx or Parquet file, told apart by content. Raises TableError."""
    try:
        with Path(path).open("rb") as file:
            for count, row in enumerate(_read(file, Path(path).suffix.lower(), sheet, progress or _ignore), 1):
                if count > limits.ROWS:
                    raise TableError(f"The file has more than the limit of {limits.ROWS:,} rows. Split it.")
                yield row
    except UnicodeDecodeError:
        raise TableError(NOT_UTF8) from None
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror or error}.") from None


def check_file_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise TableError(f"The file is larger than the limit of {limits.FILE_BYTES // 2**30} GB. Split it.")


def _read(file: io.BufferedReader, suffix: str, sheet: str | None, progress: Progress) -> Iterator[Row]:
    size = os.fstat(file.fileno()).st_size
    check_file_size(size)
    head = file.peek(4096)
    for magic, message in UNSUPPORTED.items():
        if head.startswith(magic):
            raise TableError(message)
    if head.startswith(b"PK\x03\x04"):
        from annotation.tables.files.workbook import read_workbook

        return read_workbook(file, sheet, progress)
    if head.startswith(b"PAR1\x15"):
        from annotation.tables.files.parquet import read_parquet

        return read_parquet(file, progress)
    is_json = head.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"[", b"{") and suffix not in (".csv", ".tsv")
    return _read_text(file, is_json or suffix in (".json", ".jsonl", ".ndjson"), size, progress)


def _read_text(file: io.BufferedReader, is_json: bool, size: int, progress: Progress) -> Iterator[Row]:
    with io.TextIOWrapper(file, encoding="utf-8-sig") as decoded:
        for count, row in enumerate(read_json(decoded) if is_json else read_delimited(decoded), 1):
            if size and not count % 1000:
                progress(file.tell(), size)
            yield row


def _ignore(done: int, total: int) -> None:
    pass
