"""Finding and making studies by name."""

from django.core.exceptions import ValidationError

from annolect.errors import UserError
from annotation.models import Study


def study_named(name: str) -> Study:
    try:
        return Study.objects.get(name=name)
    except Study.DoesNotExist:
        known = ", ".join(Study.objects.order_by("name").values_list("name", flat=True)[:20])
        hint = f"The studies are: {known}." if known else "`annolect load` makes one."
        raise UserError(f"There is no study named {name!r}. {hint}") from None


def study_ensure(name: str) -> Study:
    """The study with that name, made if new."""
    try:
        Study._meta.get_field("name").clean(name, None)
    except ValidationError:
        raise UserError(f"{name!r} cannot name a study: use up to 64 letters, digits, - and _.") from None
    return Study.objects.get_or_create(name=name)[0]
