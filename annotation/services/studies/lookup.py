"""Listing studies, and finding and making them by name."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from annolect.errors import UserError
from annotation.models import Role, Study


def studies_of(user: User) -> QuerySet[Study]:
    """Each with the user's `role` in it. A server admin has them all."""
    studies = Study.objects.all() if user.is_superuser else Study.objects.filter(members__user=user)
    role = Subquery(user.members.filter(study=OuterRef("pk")).values("role"))
    return studies.annotate(role=Coalesce(role, Value(Role.ADMIN.value)))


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
