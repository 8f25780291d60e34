"""Database work for which the ORM is too slow."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models


def to_json(value: object) -> str:
    return orjson.dumps(value).decode()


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
    columns = ", ".join(connection.ops.quote_name(field.column) for field in named + rest)
    table = f"{model._meta.db_table} ({columns})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row((*row, *defaults))
        else:
            marks = ", ".join(["%s"] * (len(named) + len(rest)))
            cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", [(*row, *defaults) for row in rows])
