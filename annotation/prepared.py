"""Statements for the annotation path, whose SQL is built once.

The ORM spends several times longer building a small query than the database spends answering it, and an answer takes
a dozen. These are still defined by querysets and model fields, so they suit any database. Use the ORM everywhere else.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.utils import CursorWrapper
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.sql import Query

from annotation.db import literal, table_with_columns, to_json

M = TypeVar("M", bound=Model)


class Param(Expression):
    """In a prepared queryset, stands for the keyword argument of that name."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class IdList(Param):
    """For an `__in` lookup. The ids come as one JSON text, so that the SQL is the same for any number of them."""

    SQL = {
        "sqlite": "(SELECT value FROM json_each(%s))",
        "postgresql": "(SELECT unnest(translate(%s, '[]', '{}')::bigint[]))",
    }

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return self.SQL[connection.vendor], (self,)


class Statement(NamedTuple):
    compiler: Any
    sql: str
    names: list[str]  # of its parameters, in order
    converters: Any


class Prepared(Generic[M]):
    """A queryset to run many times: of whole models with their `select_related` ones, or a `values_list`."""

    def __init__(self, queryset: QuerySet[M, Any]) -> None:
        self.query = queryset.query
        self._statements: dict[int | None, Statement] = {}

    def rows(self, *, limit: int | None = None, **values: Any) -> list[Any]:
        """Each limit makes a statement of its own, so use few."""
        compiler, sql, names, converters = self._statement(limit)
        with _cursor() as cursor:
            cursor.execute(sql, [values[name] for name in names])
            return list(compiler.apply_converters(cursor.fetchall(), converters))

    def first(self, **values: Any) -> M | None:
        rows = self.rows(limit=1, **values)
        return self._build(rows[0]) if rows else None

    @cached_property
    def _build(self) -> Callable[[Sequence[Any]], M]:
        compiler = self._statement(1).compiler
        return _builder(compiler.klass_info, compiler.select)

    def _statement(self, limit: int | None) -> Statement:
        if limit not in self._statements:
            query = self.query.clone()
            query.set_limits(high=limit)
            self._statements[limit] = _compile(query)
        return self._statements[limit]


def _compile(query: Query) -> Statement:
    """Constants go into the text, where a plan that is made once can match them with a partial index."""
    compiler: Any = query.get_compiler(DEFAULT_DB_ALIAS)
    sql, params = compiler.as_sql()
    return Statement(
        compiler,
        # The driver formats the text once more, so its percent signs must stay doubled.
        sql.replace("%%", "%%%%") % tuple(map(_inlined, params)),
        [param.name for param in params if isinstance(param, Param)],
        compiler.get_converters([column for column, *_ in compiler.select]),
    )


def _inlined(param: object) -> str:
    return "%s" if isinstance(param, Param) else literal(param).replace("%", "%%")


def _cursor() -> CursorWrapper:
    connection = connections[DEFAULT_DB_ALIAS]
    cursor = connection.cursor()
    if connection.vendor == "postgresql":
        from annolect.postgres import PreparingCursor

        cursor.cursor = PreparingCursor(connection.connection)
    return cursor


def _builder(info: dict[str, Any], select: list[Any]) -> Callable[[Sequence[Any]], Any]:
    """Makes a model from a row, following the compiler's plan of which columns belong to which model."""
    model, indexes = info["model"], info["select_fields"]
    names = [select[index][0].target.attname for index in indexes]
    key = indexes[names.index(model._meta.pk.attname)]
    related = [(each["local_setter"], _builder(each, select)) for each in info.get("related_klass_infos", ())]

    def build(row: Sequence[Any]) -> Any:
        if row[key] is None:  # an optional relation that is empty
            return None
        instance = model.from_db(DEFAULT_DB_ALIAS, names, [row[index] for index in indexes])
        for attach, build_related in related:
            attach(instance, build_related(row))
        return instance

    return build


def execute(sql: str, *params: Any) -> int:
    """Returns the number of rows changed."""
    with _cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.rowcount


def update(instance: Model, **values: Any) -> None:
    """Set and store these fields."""
    sql, fields = _update_sql(type(instance), tuple(values))
    vars(instance).update(values)
    execute(sql, *_database_values(instance, fields), instance.pk)


def update_rows(model: type[Model], ids: Sequence[int], **values: int | str | None) -> None:
    """Set plain columns of these rows."""
    connection = connections[DEFAULT_DB_ALIAS]
    changes = ", ".join(f'"{name}" = %s' for name in values)
    sql = f"UPDATE {model._meta.db_table} SET {changes} WHERE id IN {IdList.SQL[connection.vendor]}"
    execute(sql, *values.values(), to_json(ids))


def insert(instance: Model) -> None:
    """Store a new row. The instance does not learn its id."""
    sql, fields = _insert_sql(type(instance))
    execute(sql, *_database_values(instance, fields))


def _database_values(instance: Model, fields: list[Any]) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(instance, field.attname), connection) for field in fields]


@cache
def _update_sql(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Any]]:
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", fields


@cache
def _insert_sql(model: type[Model]) -> tuple[str, list[Any]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    marks = ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {table_with_columns(model, fields)} VALUES ({marks})", fields
