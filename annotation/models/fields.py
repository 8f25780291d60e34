"""Fields of our own."""

from typing import Any

import orjson
from django.db import models
from django.db.models.fields.json import KeyTransform


class UserJSONField(models.JSONField):
    """JSON from users' files, read by orjson.

    That is quicker, and it gives 3e23 back as a float where PostgreSQL has spelled it out as a whole number.
    """

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        if value is None or isinstance(expression, KeyTransform):
            return super().from_db_value(value, expression, connection)
        return orjson.loads(value)

    def deconstruct(self) -> Any:
        name, _, args, options = super().deconstruct()
        return name, "django.db.models.JSONField", args, options  # the column is the same


class OrderedJSONField(UserJSONField):
    """JSON whose keys keep their order, as a table's columns must. PostgreSQL's own JSON type would sort them.

    There it is text, so no query can look inside it.
    """

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return orjson.dumps(value).decode()
