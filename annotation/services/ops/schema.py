"""The database's tables and migrations, whichever version of annolect made them."""

import pkgutil
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState

Migration = tuple[str, str]  # app and name

SCHEMA_LOCK = 0x616E6E6F  # any number that is ours alone
RECORDER = MigrationRecorder.Migration._meta.db_table


def migrations_shipped() -> set[Migration]:
    """From the names of their files: importing them would slow every command."""
    found = set()
    for app in apps.get_app_configs():
        package = MigrationLoader.migrations_module(app.label)[0]
        if package and (spec := find_spec(package)):
            found |= {(app.label, module.name) for module in pkgutil.iter_modules(spec.submodule_search_locations)}
    return found


def migrations_applied() -> set[Migration]:
    return set(MigrationRecorder(connection).applied_migrations())


def migrations_unknown(applied: Iterable[Migration]) -> list[str]:
    """Those that a later version brought."""
    on_disk = MigrationLoader(None).disk_migrations
    known = {*on_disk, *(tuple(old) for migration in on_disk.values() for old in migration.replaces)}
    return sorted(f"{app}.{name}" for app, name in applied if (app, name) not in known)


def migrate(only: Container[Migration] | None = None) -> ProjectState:
    """Apply those migrations, or all, and give the models as they then are. Call it inside a transaction."""

    def settle(step: str, *details: object) -> None:
        # PostgreSQL alters no table whose deferred checks are pending.
        if step == "apply_start" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    latest = executor.loader.graph.leaf_nodes()
    plan = [
        step for step in executor.migration_plan(latest) if only is None or (step[0].app_label, step[0].name) in only
    ]
    return executor.migrate(latest, plan)


def our_tables() -> list[str]:
    """A PostgreSQL database may hold other people's tables too."""
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return sorted(name for name in connection.introspection.table_names() if name.startswith(prefixes))


def row_count(table: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT COUNT(*) FROM {connection.ops.quote_name(table)}")
        return cursor.fetchone()[0]


def holds_data() -> bool:
    """Whether there is a study or an account. A server that was only started has neither."""
    return any(row_count(table) for table in {"annotation_study", "auth_user"} & set(our_tables()))


def tables_drop() -> None:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for table in our_tables():
            cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}{cascade}")


@contextmanager
def schema_lock() -> Iterator[None]:
    """One process at a time. On SQLite the lock is a transaction."""
    if connection.vendor == "sqlite":
        with connection.constraint_checks_disabled(), transaction.atomic():
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [SCHEMA_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [SCHEMA_LOCK])


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads inside it see the database at one moment, and hold up nobody."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
            try:
                yield
            finally:
                connection.connection.rollback()
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
