"""Everything in one file, from either kind of database.

A backup is a zip archive: `manifest.json`, and for each table a JSON Lines file whose first line names the columns.
The manifest lists the migrations that the tables had.
"""

import os
import zlib
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import orjson
from django.conf import settings
from django.db import connection

from annolect import __version__
from annolect.errors import UserError
from annolect.files import whole_file
from annolect.text import plural
from annotation.services.ops import schema
from annotation.tables.rows import Progress

FORMAT, MANIFEST = "annolect-backup-1", "manifest.json"
# The queue is left out, since the worker queues unfinished jobs and runs again by itself.
SKIPPED = (schema.RECORDER, "django_tasks_", "annotation_installation")  # the key goes in the manifest
CHUNK_BYTES, CHUNK_ROWS = 4 << 20, 2000


@dataclass
class Manifest:
    format: str
    version: str
    created: str
    migrations: list[schema.Migration]
    rows: dict[str, int]
    secret_key: str | None  # None where it came from the environment, whose owner keeps it

    @property
    def summary(self) -> str:
        studies, items = (self.rows.get(f"annotation_{name}", 0) for name in ("study", "item"))
        return f"{plural(studies, 'study', 'studies')} with {plural(items, 'item')}"

    def counter(self, progress: Progress | None) -> Callable[[int], None]:
        """A function to call with the number of rows just copied."""
        done, total = 0, sum(self.rows.values())

        def advance(rows: int) -> None:
            nonlocal done
            done += rows
            if progress:
                progress(done, total)

        return advance


def backup_write(path: Path, *, replace: bool = False, progress: Progress | None = None) -> Manifest:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file, such as {path / 'annolect.zip'}.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}.")
    if path.exists() and not (replace and _is_backup(path)):
        advice = "Add --replace to overwrite it." if _is_backup(path) else "It is not a backup, so choose another name."
        raise UserError(f"{path} exists. {advice}")
    with (
        whole_file(path, private=True) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        schema.snapshot(),
    ):
        manifest = _manifest_now()
        advance = manifest.counter(progress)
        for table in manifest.rows:
            with archive.open(f"{table}.jsonl", "w", force_zip64=True) as member:
                _dump(table, member, advance)
        archive.writestr(MANIFEST, orjson.dumps(asdict(manifest), option=orjson.OPT_INDENT_2))
    return manifest


def backup_keep(occasion: str, progress: Progress | None = None) -> Path:
    """A backup in the data folder, made unasked before a step that changes everything."""
    folder = settings.HOME / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    path = folder / f"before-{occasion}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.zip"
    backup_write(path, progress=progress)
    return path


def _manifest_now() -> Manifest:
    return Manifest(
        format=FORMAT,
        version=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        migrations=sorted(schema.migrations_applied()),
        rows={table: schema.row_count(table) for table in schema.our_tables() if not table.startswith(SKIPPED)},
        secret_key=None if os.environ.get("ANNOLECT_SECRET_KEY") else settings.SECRET_KEY,
    )


def _dump(table: str, member: IO[bytes], advance: Callable[[int], None]) -> None:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_NAIVE_UTC
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
        member.write(orjson.dumps([column[0] for column in cursor.description], option=options))
        count = 1
        while rows := cursor.fetchmany(count):
            chunk = b"".join([orjson.dumps(row, _base64, options) for row in rows])
            member.write(chunk)
            advance(len(rows))
            # A row may be a whole file, so the next fetch goes by the size of this one.
            count = max(1, min(2 * count, CHUNK_ROWS, count * CHUNK_BYTES // len(chunk)))


def _base64(content: bytes) -> str:
    return b64encode(content).decode()


def _is_backup(path: Path) -> bool:
    try:
        with backup_opened(path):
            return True
    except UserError:
        return False


@contextmanager
def backup_opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    try:
        with ZipFile(path) as archive:
            yield archive, _manifest_in(archive)
    except (BadZipFile, zlib.error, EOFError, orjson.JSONDecodeError):
        raise UserError(f"{path} is not an annolect backup, or is damaged. Nothing was changed.") from None


def _manifest_in(archive: ZipFile) -> Manifest:
    fields = orjson.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise BadZipFile
    try:
        manifest = Manifest(**{name: fields[name] for name in Manifest.__annotations__})
        manifest.migrations = [(app, name) for app, name in manifest.migrations]
    except (KeyError, TypeError, ValueError):
        raise BadZipFile from None
    return manifest
