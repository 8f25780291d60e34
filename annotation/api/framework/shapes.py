"""Serializers for what the API sends, made from type hints. They send the fields that they name, and no others."""

from dataclasses import is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from rest_framework import serializers
from rest_framework.fields import Field

Shape = type[serializers.Serializer[Any]]

_PLAIN: dict[Any, type[Field[Any, Any, Any, Any]]] = {
    str: serializers.CharField,
    int: serializers.IntegerField,
    float: serializers.FloatField,
    bool: serializers.BooleanField,
    datetime: serializers.DateTimeField,
    dict: serializers.DictField,
}


def shape(name: str, /, **hints: Any) -> Shape:
    """Each field is given by a type hint, another shape, or a ready field such as `via` makes."""
    fields = {key: hint if isinstance(hint, Field) else field(hint) for key, hint in hints.items()}
    return type(name, (serializers.Serializer,), fields)


@cache
def shape_of(kind: Any) -> Shape:
    """The shape of a dataclass or a TypedDict."""
    optional = getattr(kind, "__optional_keys__", ())
    hints = get_type_hints(kind)
    return shape(kind.__name__, **{key: field(hint, required=key not in optional) for key, hint in hints.items()})


def via(source: str, hint: Any) -> Field[Any, Any, Any, Any]:
    """A field that is read from another attribute, or from a dotted path."""
    return field(hint, source=source)


def field(hint: Any, **options: Any) -> Field[Any, Any, Any, Any]:
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (UnionType, Union):
        [kind] = set(inner) - {NoneType}
        return field(kind, allow_null=True, **options)
    if origin in (list, tuple):
        return serializers.ListField(child=field(inner[0]), **options)
    if origin is dict:
        return serializers.DictField(child=field(inner[1]), **options)
    if origin is Literal or issubclass(hint, Enum):
        return serializers.ChoiceField(inner or [member.value for member in hint], **options)
    if is_dataclass(hint) or is_typeddict(hint):
        return shape_of(hint)(**options)
    return _PLAIN.get(hint, hint)(**options)


class WithAnswers(serializers.Serializer[Any]):
    """Beside its named fields, it sends each entry of the thing's `answers` under that entry's own key."""

    def to_representation(self, instance: Any) -> Any:
        answers = instance["answers"] if isinstance(instance, dict) else instance.answers
        return super().to_representation(instance) | answers


def shape_with_answers(name: str, /, **hints: Any) -> Shape:
    return type(name, (shape(name, **hints), WithAnswers), {})
