"""What only PostgreSQL needs. Importing this needs psycopg."""

from typing import Any, Self

from psycopg import Cursor


class PreparingCursor(Cursor[Any]):
    """The server parses and plans each statement once per connection. For a small query that is most of its work."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        # Only for this call: while it is on, psycopg keeps the text of the last hundred queries, however large.
        self.connection.prepare_threshold = 0
        try:
            return super().execute(query, params, **options)
        finally:
            self.connection.prepare_threshold = None
