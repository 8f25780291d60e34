"""Setting the database up, and bringing it up to date after an upgrade."""

import os
import sys
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction

from annolect import __version__
from annolect.errors import UserError
from annolect.secret import secret_key_replace
from annotation.models.installation import Installation
from annotation.services.ops import schema

NETWORK_FILESYSTEMS = ("nfs", "cifs", "smb", "afs", "lustre", "gpfs", "beegfs", "ceph", "fuse.sshfs", "fuse.glusterfs")


def database_prepare() -> None:
    """Safe to run in many processes at once. A migration is all or nothing, and a backup goes before it."""
    if warning := storage_warning():
        print(f"annolect: {warning}", file=sys.stderr)
    if schema.migrations_applied() != schema.migrations_shipped():
        _migrate()
    _agree_on_key()


def _agree_on_key() -> None:
    """Machines with different keys would refuse each other's sessions and API tokens. A key that is given wins."""
    shared = Installation.objects.get_or_create(pk=1, defaults={"secret_key": settings.SECRET_KEY})[0].secret_key
    if shared == settings.SECRET_KEY:
        return
    if os.environ.get("ANNOLECT_SECRET_KEY"):
        Installation.objects.update(secret_key=settings.SECRET_KEY)
    else:
        secret_key_replace(settings.HOME, shared)  # for the processes that this one starts
        settings.SECRET_KEY = shared


def _migrate() -> None:
    from annotation.services.ops.backups import backup_keep

    with schema.schema_lock():
        applied = schema.migrations_applied()  # another process may have done it while this one waited
        if unknown := schema.migrations_unknown(applied):
            raise UserError(
                f"The database is from a newer annolect than this one, {__version__} (it has {unknown[-1]}). "
                "Upgrade, or go back with `annolect restore --replace` and a backup from before that upgrade."
            )
        if schema.migrations_shipped() <= applied:
            return
        if schema.holds_data():
            print("annolect: Backing the database up before upgrading it.", file=sys.stderr)
            print(f"annolect: The backup is {backup_keep('upgrade')}", file=sys.stderr)
        with transaction.atomic():
            schema.migrate()


def database_place() -> str:
    """Where the data is, for a message."""
    name = connection.settings_dict["NAME"]
    return str(name) if connection.vendor == "sqlite" else f"the PostgreSQL database {name}"


def storage_warning() -> str | None:
    if connection.vendor != "sqlite":
        return None
    path = Path(connection.settings_dict["NAME"])
    if not (kind := _filesystem(path)).startswith(NETWORK_FILESYSTEMS):
        return None
    return (
        f"Warning: {path} is on a network filesystem ({kind}), where SQLite can be corrupted, above all if two "
        "machines use it. Put ANNOLECT_HOME on a local disk, or use PostgreSQL."
    )


def _filesystem(path: Path) -> str:
    import psutil

    if path.drive.startswith("\\\\"):
        return "smb"
    kinds = {Path(part.mountpoint): part.fstype for part in psutil.disk_partitions(all=True)}
    return next((kinds[folder] for folder in path.parents if folder in kinds), "")
