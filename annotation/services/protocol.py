"""Making, changing and deleting a study."""

from django.db import transaction

from annolect.errors import UserError
from annotation.models import Study
from annotation.services.studies import study_ensure


@transaction.atomic
def study_create(name: str, *, title: str = "") -> Study:
    if Study.objects.filter(name=name).exists():
        raise UserError(f"There is already a study named {name!r}.")
    study = study_ensure(name)
    study.title = title
    study.save()
    return study
