"""Bringing a backup back, into either kind of database.

The tables are built as they were then, and filled. The later migrations follow, so a backup of any earlier version
restores.
"""

import io
import os
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import orjson
from django.conf import settings
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction

from annolect.errors import UserError
from annolect.secret import secret_key_replace
from annotation.db import insert_rows, statistics_refresh
from annotation.models.installation import Installation
from annotation.services.ops import schema
from annotation.services.ops.backups import CHUNK_BYTES, SKIPPED, Manifest, backup_keep, backup_opened
from annotation.tables.rows import Progress


@dataclass
class Restored:
    manifest: Manifest
    kept: Path | None  # a backup of what was replaced
    key_differs: bool  # from ANNOLECT_SECRET_KEY, so that everyone has to sign in again


def backup_restore(path: Path, *, replace: bool = False, progress: Progress | None = None) -> Restored:
    """All or nothing: on any failure the database stays as it was."""
    with backup_opened(path) as (archive, manifest), schema.schema_lock():
        if schema.migrations_unknown(manifest.migrations):
            raise UserError(f"{path} was made by annolect {manifest.version}. Upgrade this annolect to restore it.")
        if (occupied := schema.holds_data()) and not replace:
            raise UserError("The database holds data already. Add --replace to back that up and then replace it.")
        kept = backup_keep("restore") if occupied else None
        with transaction.atomic():
            schema.tables_drop()
            _fill(archive, manifest, manifest.counter(progress))
            schema.migrate()
    key, fixed = manifest.secret_key, bool(os.environ.get("ANNOLECT_SECRET_KEY"))
    if key and not fixed:
        secret_key_replace(settings.HOME, key)  # people's sessions are signed with it
        Installation.objects.create(pk=1, secret_key=key)
    return Restored(manifest, kept, key_differs=fixed and key not in (None, settings.SECRET_KEY))


def _fill(archive: ZipFile, manifest: Manifest, advance: Callable[[int], None]) -> None:
    then = schema.migrate(manifest.migrations).apps.get_models(include_auto_created=True)
    filled = [model for model in then if not model._meta.db_table.startswith(SKIPPED)]
    try:
        for model in filled:
            table = model._meta.db_table
            with io.BufferedReader(archive.open(f"{table}.jsonl"), 1 << 16) as lines:  # type: ignore[type-var]
                _load(model, lines, advance)
            if schema.row_count(table) != manifest.rows[table]:
                raise BadZipFile
        connection.check_constraints()
    except (DataError, IntegrityError, KeyError, ValueError, TypeError, IndexError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"The backup does not fit this database ({cause}). Nothing was changed.") from None
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), filled):
            cursor.execute(statement)
    statistics_refresh(*filled)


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
        insert_rows(model, [fields[column].attname for column in columns], rows)
        advance(len(rows))


def _decoder(field: "models.Field[Any, Any]") -> Callable[[str], Any] | None:
    if isinstance(field, models.BinaryField):
        return b64decode
    if isinstance(field, models.DateTimeField) and connection.vendor == "sqlite":
        # As Django writes it there, since SQLite compares times as text.
        return lambda text: str(datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None))
    return None
