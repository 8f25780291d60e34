"""Files attached to a study's guidelines. They live in the database, so every host and backup has them."""

from typing import IO

from django.db import transaction
from django.db.models import F, QuerySet

from annolect.errors import UserError
from annotation.models import Study
from annotation.models.people import AidSheet

MAX_BYTES = 20 * 2**20
MAX_SHEETS = 50


def aid_sheets(study: Study) -> QuerySet[AidSheet]:
    return study.aid_sheets.defer("content").order_by("name")


@transaction.atomic
def aid_sheet_attach(study: Study, name: str, file: IO[bytes]) -> AidSheet:
    """Attach a file, in place of one with the same name."""
    content = file.read(MAX_BYTES + 1)
    if not 0 < len(content) <= MAX_BYTES:
        raise UserError(f"{name} is {'too large' if content else 'empty'}. An aid sheet holds up to 20 MB.")
    if len(name) > 200 or not name.isprintable():
        raise UserError("An aid sheet's name has up to 200 printable characters.")
    if study.aid_sheets.exclude(name=name).count() >= MAX_SHEETS:
        raise UserError(f"A study has up to {MAX_SHEETS} aid sheets. Remove one first.")
    fields = {"content": content, "size": len(content)}
    study.aid_sheets.update_or_create(
        name=name, defaults=fields | {"version": F("version") + 1}, create_defaults=fields
    )
    return aid_sheets(study).get(name=name)


def aid_sheet_remove(study: Study, name: str) -> None:
    if not study.aid_sheets.filter(name=name).delete()[0]:
        raise UserError(f"{study.name} has no aid sheet named {name!r}.")
