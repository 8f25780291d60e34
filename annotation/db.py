"""Database work for which the ORM is too slow."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models


def to_json(value: object) -> str:
    return orjson.dumps(value).decode()


def literal(value: object) -> str:
    """One of the program's own constants, as SQL."""
    return connections[DEFAULT_DB_ALIAS].schema_editor().quote_value(value)


def has_grown(before: int, after: int) -> bool:
    """Whether a count of new rows has passed 1,024, or a further power of four: time for `statistics_refresh`."""
    return any(before < 4**power <= after for power in range(5, 16))


def statistics_refresh(*tables: type[models.Model]) -> None:
    """Tell PostgreSQL's planner of rows that came in bulk. Until it next looks, it would scan whole studies."""
    connection = connections[DEFAULT_DB_ALIAS]
    for table in tables if connection.vendor == "postgresql" else ():
        narrow = [f for f in table._meta.concrete_fields if not isinstance(f, models.TextField | models.JSONField)]
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {table_with_columns(table, narrow)}")


def table_with_columns(model: type[models.Model], fields: Iterable[Any]) -> str:
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return f"{model._meta.db_table} ({columns})"


def insert_rows(model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows of database values (JSON as text), without the cost of model instances.

    Fields that are not named get their defaults. Call it inside a transaction.
    """
    if not (rows := list(rows)):
        return
    connection = connections[DEFAULT_DB_ALIAS]
    named = [model._meta._forward_fields_map[name] for name in fields]  # type: ignore[attr-defined]
    rest = [field for field in model._meta.concrete_fields if field not in named and not field.primary_key]
    defaults = tuple(field.get_db_prep_save(field.get_default(), connection) for field in rest)
    table = table_with_columns(model, named + rest)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row((*row, *defaults))
        else:
            marks = ", ".join(["%s"] * len(named) + [literal(value) for value in defaults])
            cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
