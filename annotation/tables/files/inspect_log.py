"""The samples of an Inspect AI log, whether it is an .eval archive or one JSON object."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from annotation.tables import limits
from annotation.tables.json_text import DECODER
from annotation.tables.rows import Progress, Row, TableError, check_value

HEADERS = ("header.json", "_journal/start.json")  # a log of a run that was stopped has only the second
KEPT = ("id", "epoch", "input", "choices", "target", "metadata", "output", "scores", "error")  # most of a log is events
ZSTANDARD = 93  # the zip method that Inspect uses, which Python reads only from 3.14
DAMAGED = "The file is not an Inspect log that can be read. It may have been cut short."


def is_eval_archive(archive: zipfile.ZipFile) -> bool:
    return not set(HEADERS).isdisjoint(archive.namelist())


def is_json_log(document: dict[str, Any]) -> bool:
    return isinstance(document.get("eval"), dict) and "model" in document["eval"] and "version" in document


def read_eval_archive(file: BinaryIO, archive: zipfile.ZipFile, progress: Progress) -> Iterator[Row]:
    entries = {entry.filename: entry for entry in archive.infolist()}  # a sample that was retried is there twice
    if sum(entry.file_size for entry in entries.values()) > 5 * limits.FILE_BYTES:
        raise TableError(f"The log unpacks to more than the limit of {5 * limits.FILE_BYTES // 2**30} GB.")
    log = _entry(file, archive, next(entries[name] for name in HEADERS if name in entries))
    samples = [entry for name, entry in entries.items() if name.startswith("samples/") and name.endswith(".json")]
    for number, entry in enumerate(samples, 1):
        yield _row(number, _entry(file, archive, entry), log)
        progress(number, len(samples))


def json_log_rows(log: dict[str, Any]) -> list[Row]:
    samples = log["samples"] if isinstance(log.get("samples"), list) else []
    return [_row(number, sample, log) for number, sample in enumerate(samples, 1)]


def _row(number: int, sample: Any, log: dict[str, Any]) -> Row:
    if not isinstance(sample, dict) or not isinstance(log.get("eval"), dict):
        raise TableError(DAMAGED)
    values = {key: sample.get(key) for key in KEPT}
    values["eval"] = {key: log["eval"].get(key) for key in ("task", "model")}
    check_value(values, number)
    return Row(number, values)


def _entry(file: BinaryIO, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> dict[str, Any]:
    import zstandard

    if entry.file_size > limits.RECORD_CHARS:
        raise TableError(f"A sample is longer than the limit of {limits.RECORD_CHARS:,} characters.")
    try:
        if entry.compress_type == ZSTANDARD:
            file.seek(entry.header_offset + 26)
            file.seek(sum(struct.unpack("<HH", file.read(4))), 1)  # past the entry's name and extra field
            packed = file.read(entry.compress_size)
            content = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True).read(entry.file_size)
        else:
            content = archive.read(entry)
        return dict(DECODER.decode(content.decode()))
    except (zipfile.BadZipFile, zlib.error, zstandard.ZstdError, struct.error, ValueError, TypeError, RuntimeError):
        raise TableError(DAMAGED) from None
