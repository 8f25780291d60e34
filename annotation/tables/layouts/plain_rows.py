"""Step 2 for one file: choosing its layout, and giving its rows in the plain form."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from annotation.tables.layouts import layout_of
from annotation.tables.layouts.base import HEAD_ROWS, NESTED, Head, Layout, Long, at_path, objects
from annotation.tables.reading import Reading
from annotation.tables.rows import Faults, Row, TableError
from annotation.tables.schema.columns import find_column, require_column, several_columns
from annotation.tables.schema.fields import Schema
from annotation.tables.sources import Source


class PlainRows:
    """`layout` is None if the file has no rows. A row that cannot be read is left out, and added to `faults`."""

    def __init__(self, source: Source, reading: Reading, schema: Schema, faults: Faults) -> None:
        self.account, self.faults = source.account, faults
        self.layout: Layout | None = None
        self.paths: dict[str, str] = {}  # a mapped name that is no plain column -> where it is in the file's own row
        self._rest = self._sound(source.rows)
        if not (rows := list(islice(self._rest, HEAD_ROWS))):
            return
        head = Head(rows, reading, schema, source.account, source.path)
        kind = layout_of(head)
        self.account.layout, self.account.layout_title = kind.name, kind.title
        self.layout = kind(head)
        self._first = list(self._converted(self.layout, rows))
        self._find_mapped(self.layout, head)

    def __iter__(self) -> Iterator[Row]:
        if not self.layout:
            return iter(())
        if type(self.layout) is Long and not self.paths:
            return chain((plain for _, plain in self._first), self._rest)
        return map(self._with_paths, chain(self._first, self._converted(self.layout, self._rest)))

    def _sound(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if row.fault:
                self.faults.add(TableError(row.fault, row.number, file=self.account.file))
            else:
                yield row

    def _converted(self, layout: Layout, rows: Iterable[Row]) -> Iterator[tuple[Row, Row]]:
        """Each plain row, after the file's own that it came from."""
        for row in rows:
            try:
                for values in layout.convert(row):
                    yield row, Row(row.number, values)
            except TableError as error:
                self.faults.add(TableError(error.cause, row.number, error.column, self.account.file))

    def _with_paths(self, pair: tuple[Row, Row]) -> Row:
        own, plain = pair
        if not self.paths:
            return plain
        return Row(plain.number, plain.values | {name: at_path(own.values, path) for name, path in self.paths.items()})

    def _find_mapped(self, layout: Layout, head: Head) -> None:
        """Each name in the mapping is a plain column, a key of nested answers, or a dotted path in the file's row."""
        rows = [plain.values for _, plain in self._first]
        inner = (
            key for values in rows[:20] for column in NESTED for one in _entries(values.get(column)) for key in one
        )
        columns = list(dict.fromkeys([*chain.from_iterable(rows), *inner]))
        mapping = dict(layout.reading.mapping)
        for field, named in mapping.items():
            parent, _, key = named.partition(".")
            if (
                parent in NESTED
                and field != "gold"
                and find_column(columns, key)
                and isinstance(head.rows[0].values.get(parent), list)
            ):
                mapping[field] = named = key
            for name in several_columns(columns, named) or filter(None, [named]):
                if rows and not find_column(columns, name):
                    path = find_column(head.all_columns, name) or name
                    if all(at_path(row.values, path) is None for row in head.rows):
                        require_column(list(layout.columns(head.rows[0].values)), name)
                    self.paths[name] = path
        for name in head.reading.ignore:
            require_column([*columns, *head.all_columns, *layout.unused, *layout.columns(head.rows[0].values)], name)
        # The object that a path leads into is not also read whole, unless it is mapped too.
        parents = [path.partition(".")[0] for path in self.paths.values() if path not in head.all_columns]
        ignore = [*layout.reading.ignore, *(name for name in parents if name not in mapping.values())]
        layout.reading = replace(layout.reading, mapping=mapping, ignore=ignore)


def _entries(value: object) -> list[dict[str, object]]:
    return [value, *objects(list(value.values()))] if isinstance(value, dict) else objects(value)
