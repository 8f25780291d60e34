"""Everything in one file, and back again, on either kind of database.

A backup is a zip archive: `manifest.json`, and for each table a JSON Lines file whose first line names the columns.
The manifest lists the migrations that the tables had. Restoring builds the tables as they were then, fills them, and
applies the later migrations, so a backup from any earlier version restores.
"""

import io
import os
import tempfile
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import orjson
from django.conf import settings
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction

from annolect import __version__
from annolect.errors import UserError
from annolect.secret import secret_key_replace
from annotation.services import schema
from annotation.templating import plural

Progress = Callable[[int, int], None]

FORMAT, MANIFEST = "annolect-backup-1", "manifest.json"
# The queue is left out, since the worker queues unfinished jobs and runs again by itself.
SKIPPED = (schema.RECORDER, "django_tasks_")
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


@dataclass
class Restored:
    manifest: Manifest
    kept: Path | None  # a backup of what was replaced
    key_differs: bool  # from ANNOLECT_SECRET_KEY, so that everyone has to sign in again


def backup_write(path: Path, *, replace: bool = False, progress: Progress | None = None) -> Manifest:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file, such as {path / 'annolect.zip'}.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}.")
    if path.exists() and not (replace and _is_backup(path)):
        advice = "Add --replace to overwrite it." if _is_backup(path) else "It is not a backup, so choose another name."
        raise UserError(f"{path} exists. {advice}")
    with (
        _whole_or_absent(path.resolve()) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        schema.snapshot(),
    ):
        manifest = _manifest_now()
        advance = _counter(manifest, progress)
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


def backup_restore(path: Path, *, replace: bool = False, progress: Progress | None = None) -> Restored:
    """All or nothing: on any failure the database stays as it was."""
    with _opened(path) as (archive, manifest), schema.schema_lock():
        if schema.migrations_unknown(manifest.migrations):
            raise UserError(f"{path} was made by annolect {manifest.version}. Upgrade this annolect to restore it.")
        if (occupied := holds_data()) and not replace:
            raise UserError("The database holds data already. Add --replace to back that up and then replace it.")
        kept = backup_keep("restore") if occupied else None
        with transaction.atomic():
            schema.tables_drop()
            _fill(archive, manifest, _counter(manifest, progress))
            schema.migrate()
    key, fixed = manifest.secret_key, bool(os.environ.get("ANNOLECT_SECRET_KEY"))
    if key and not fixed:
        secret_key_replace(settings.HOME, key)  # people's sessions are signed with it
    return Restored(manifest, kept, key_differs=fixed and key not in (None, settings.SECRET_KEY))


def holds_data() -> bool:
    """Whether there is a study or an account. A server that was only started has neither."""
    return any(_count(table) for table in {"annotation_study", "auth_user"} & set(schema.our_tables()))


def _manifest_now() -> Manifest:
    return Manifest(
        format=FORMAT,
        version=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        migrations=sorted(schema.migrations_applied()),
        rows={table: _count(table) for table in schema.our_tables() if not table.startswith(SKIPPED)},
        secret_key=None if os.environ.get("ANNOLECT_SECRET_KEY") else settings.SECRET_KEY,
    )


def _count(table: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT COUNT(*) FROM {connection.ops.quote_name(table)}")
        return cursor.fetchone()[0]


def _counter(manifest: Manifest, progress: Progress | None) -> Callable[[int], None]:
    done, total = 0, sum(manifest.rows.values())

    def advance(rows: int) -> None:
        nonlocal done
        done += rows
        if progress:
            progress(done, total)

    return advance


@contextmanager
def _whole_or_absent(path: Path) -> Iterator[IO[bytes]]:
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".partial")  # owner only
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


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
        with _opened(path):
            return True
    except UserError:
        return False


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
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


def _fill(archive: ZipFile, manifest: Manifest, advance: Callable[[int], None]) -> None:
    then = schema.migrate(manifest.migrations).apps.get_models(include_auto_created=True)
    filled = [model for model in then if not model._meta.db_table.startswith(SKIPPED)]
    try:
        for model in filled:
            table = model._meta.db_table
            with io.BufferedReader(archive.open(f"{table}.jsonl"), 1 << 16) as lines:  # type: ignore[type-var]
                _load(model, lines, advance)
            if _count(table) != manifest.rows[table]:
                raise BadZipFile
        connection.check_constraints()
    except (DataError, IntegrityError, KeyError, ValueError, TypeError, IndexError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"The backup does not fit this database ({cause}). Nothing was changed.") from None
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), filled):
            cursor.execute(statement)
        if connection.vendor == "postgresql":  # its planner would take the tables for empty for a minute or so
            cursor.execute(f"ANALYZE {', '.join(connection.ops.quote_name(m._meta.db_table) for m in filled)}")


def _load(model: type[models.Model], lines: IO[bytes], advance: Callable[[int], None]) -> None:
    fields = {field.column: field for field in model._meta.concrete_fields}
    columns = orjson.loads(lines.readline())
    if odd := fields.keys() ^ set(columns):
        raise ValueError(f"columns of {model._meta.db_table}: {', '.join(sorted(map(str, odd)))}")
    decoders = [(at, decode) for at, name in enumerate(columns) if (decode := _decoder(fields[name]))]
    while chunk := lines.readlines(CHUNK_BYTES // 8):
        rows = list(map(orjson.loads, chunk))
        for at, decode in decoders:
            for row in rows:
                if row[at] is not None:
                    row[at] = decode(row[at])
        _insert(model._meta.db_table, columns, rows)
        advance(len(rows))


def _decoder(field: "models.Field[Any, Any]") -> Callable[[str], Any] | None:
    if isinstance(field, models.BinaryField):
        return b64decode
    if isinstance(field, models.DateTimeField) and connection.vendor == "sqlite":
        # As Django writes it there, since SQLite compares times as text.
        return lambda text: str(datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None))
    return None


def _insert(table: str, columns: list[str], rows: list[list[Any]]) -> None:
    target = f"{connection.ops.quote_name(table)} ({', '.join(map(connection.ops.quote_name, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", rows)
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
