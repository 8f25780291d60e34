"""The one way in: any supported file as rows. Its format is told from its content."""

import codecs
import io
import os
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from annotation.tables import limits
from annotation.tables.files.decoding import find_encoding
from annotation.tables.files.delimited import read_delimited
from annotation.tables.files.documents import read_json
from annotation.tables.files.inspect_log import is_eval_archive, read_eval_archive
from annotation.tables.messages import Message
from annotation.tables.reading import Opening
from annotation.tables.rows import NAME_ENCODING, Progress, Row, TableError, printable
from annotation.tables.sources import Account, Source

ZIP, PARQUET = b"PK\x03\x04", b"PAR1\x15"  # how they start
UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "This is an old or password-protected Excel file. Save it as .xlsx, without a password.",
    b"\x1f\x8b": "The file is compressed. Unpack it first.",
    b"%PDF": "This is a PDF. Give CSV, TSV, JSON, JSONL, xlsx or Parquet.",
}
NOT_A_WORKBOOK = (
    "The file is not an xlsx workbook or an Inspect log that can be read. If it is a zip file, unpack it first. "
    "Otherwise open it in Excel and save it again, as .xlsx or CSV."
)


class _OfKnownColumns(Opening):
    """The caller looks for its own columns, and will say so if they are not in the likeliest header."""

    stops_in_doubt = False


def open_source(path: Path, opening: Opening, name: str = "", progress: Progress | None = None) -> Source:
    """Nothing is read until the first row is asked for."""
    account = Account(printable(name or path.name))
    return Source(account, _rows(path, opening, account, progress or _ignore), path)


def read_rows(path: str | Path, **opening: Any) -> Generator[Row, None, None]:
    """For a small table that is no load. Takes the fields of an `Opening`, and raises TableError at the first fault."""
    with closing(_rows(Path(path), _OfKnownColumns(**opening), Account(""), _ignore)) as rows:
        for row in rows:
            if row.fault:
                raise TableError(row.fault, row.number)
            yield row


def is_packed(path: Path) -> bool:
    """Whether it is a workbook, a log or Parquet, any of which may hold far more than its size."""
    with path.open("rb") as file:
        return file.read(8).startswith((ZIP, PARQUET))


def check_file_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise TableError(f"The file is larger than the limit of {limits.FILE_BYTES // 2**30} GB. Split it.")


def _rows(path: Path, opening: Opening, account: Account, progress: Progress) -> Generator[Row, None, None]:
    try:
        with path.open("rb") as file:
            for count, row in enumerate(_read(file, path.suffix.lower(), opening, account, progress), 1):
                if count > limits.ROWS:
                    raise TableError(f"The file has more than the limit of {limits.ROWS:,} rows. Split it.")
                yield row
    except UnicodeError:
        raise TableError(Message(f"Part of the file is not {account.encoding} text. ", NAME_ENCODING)) from None
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror or error}.") from None


def _read(
    file: io.BufferedReader, suffix: str, opening: Opening, account: Account, progress: Progress
) -> Iterator[Row]:
    check_file_size(os.fstat(file.fileno()).st_size)
    head = file.peek(4096)
    for magic, message in UNSUPPORTED.items():
        if head.startswith(magic):
            raise TableError(message)
    if head.startswith(ZIP):
        return _read_archive(file, opening, account, progress)
    if head.startswith(PARQUET):
        from annotation.tables.files.parquet import read_parquet

        account.format = "Parquet"
        return read_parquet(file, progress)
    return _read_text(file, suffix, opening, account, progress)


def _read_archive(file: io.BufferedReader, opening: Opening, account: Account, progress: Progress) -> Iterator[Row]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise TableError(NOT_A_WORKBOOK) from None
    if is_eval_archive(archive):
        account.format = "Inspect log"
        return read_eval_archive(file, archive, progress)
    if "xl/workbook.xml" not in archive.namelist():
        raise TableError(NOT_A_WORKBOOK)
    from annotation.tables.files.workbook import read_workbook

    account.format = "xlsx"
    return read_workbook(file, archive, opening, account, progress)


def _read_text(
    file: io.BufferedReader, suffix: str, opening: Opening, account: Account, progress: Progress
) -> Iterator[Row]:
    account.encoding = opening.encoding or find_encoding(file, account)
    codec = "utf-8-sig" if codecs.lookup(account.encoding).name == "utf-8" else account.encoding
    start = file.peek(4096).decode(codec, "ignore").lstrip("\ufeff \t\r\n")[:1]
    is_json = suffix in (".json", ".jsonl", ".ndjson") or (start in ("[", "{") and suffix not in (".csv", ".tsv"))
    account.format = "JSON" if is_json else "CSV"
    size = os.fstat(file.fileno()).st_size
    with io.TextIOWrapper(file, encoding=codec, newline=None if is_json else "") as decoded:
        rows = read_json(decoded, account) if is_json else read_delimited(decoded, opening, account)
        for count, row in enumerate(rows, 1):
            if size and not count % 1000:
                progress(file.tell(), size)
            yield row


def _ignore(done: int, total: int) -> None:
    pass
