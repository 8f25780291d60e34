"""Serializers for what the API receives. Fields come from the pages' forms, so no limit is stated twice."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from django import forms
from django.http import QueryDict
from django.utils.choices import flatten_choices
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.fields import Field

from annotation.api.framework.shapes import Shape
from annotation.forms.studies.protocol import LinesField

F = TypeVar("F", bound=forms.Form)
AnyField = Field[Any, Any, Any, Any]

_JSON_TYPES: dict[type, tuple[str, tuple[type, ...]]] = {
    serializers.BooleanField: ("true or false", (bool,)),
    serializers.IntegerField: ("a whole number", (int, float)),
    serializers.FloatField: ("a number", (int, float)),
    serializers.CharField: ("a string", (str,)),
    serializers.ChoiceField: ("a string", (str,)),
}


class Input(serializers.Serializer[Any]):
    """Refuses a misspelt field, and JSON of the wrong type: either would otherwise pass for something else."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            known = ", ".join(self.fields) or "none"
            errors = {name[:100]: [f"No such field. The fields: {known}."] for name in data if name not in self.fields}
            if isinstance(data, QueryDict):
                data = data.dict()  # DRF would take it for an HTML form, where an absent box means false
            else:
                errors |= {
                    name: [fault] for name, field in self.fields.items() if (fault := _fault(field, data.get(name)))
                }
            if errors:
                raise ValidationError(errors)
        return super().to_internal_value(data)


class Answering(Input):
    """Any field that it does not name is an answer to one of the study's questions, and is gathered in `answers`."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return super().to_internal_value(data)
        own = super().to_internal_value({name: value for name, value in data.items() if name in self.fields})
        return own | {"answers": {name: value for name, value in data.items() if name not in self.fields}}


def _fault(field: Any, value: Any) -> str | None:
    if hasattr(field, "child") and isinstance(value, list | dict):
        values = value.values() if isinstance(value, dict) else value
        return next(filter(None, (_fault(field.child, each) for each in values)), None)
    words, types = _JSON_TYPES.get(type(field), ("", (type(value),)))
    return None if value is None or type(value) in types else f"Give {words}."


def inputs(
    name: str,
    form: type[forms.Form] = forms.Form,
    /,
    *,
    without: Iterable[str] = (),
    defaults: bool = True,
    **own: Any,
) -> Shape:
    """The form's fields, and its `own`, which replace those of the same name.

    With `defaults`, a field that is left out has the value that the page shows before anyone touches it.
    """
    taken = {key: field for key, field in form.base_fields.items() if key not in (*without, *own)}
    return type(name, (Input,), {key: _from_form(field, defaults) for key, field in taken.items()} | own)


def _from_form(field: forms.Field, defaults: bool) -> AnyField:
    choices = [value for value, _ in flatten_choices(getattr(field, "choices", ()))]
    default = choices[0] if choices and field.required and field.initial is None else field.initial
    options: dict[str, Any] = {"default": default} if defaults and default is not None else {"required": field.required}
    options["help_text"] = ". ".join(str(words) for words in (field.label, field.help_text) if words)
    if isinstance(field, forms.MultipleChoiceField):
        return serializers.ListField(child=serializers.ChoiceField(choices), **options)
    if isinstance(field, LinesField):
        return serializers.ListField(child=serializers.CharField(), required=False)
    if choices:
        return serializers.ChoiceField(list(filter(None, choices)), allow_blank="" in choices, **options)
    if isinstance(field, forms.IntegerField):
        number = serializers.FloatField if isinstance(field, forms.FloatField) else serializers.IntegerField
        return number(validators=field.validators, allow_null=not field.required, **options)
    if isinstance(field, forms.FileField):
        return serializers.FileField(**options)
    if isinstance(field, forms.BooleanField):
        return serializers.BooleanField(**options)
    return text(validators=field.validators, allow_blank=not field.required, **options)


def text(**options: Any) -> serializers.CharField:
    """Optional unless it says otherwise, and kept as typed."""
    options = {"required": False, "allow_blank": True, "trim_whitespace": False, **options}
    return serializers.CharField(**options)


def valid(form: F) -> F:
    """For a form that has rules beyond those of its single fields."""
    if not form.is_valid():
        raise ValidationError({name: list(map(str, errors)) for name, errors in form.errors.items()})
    return form
