"""Settling an item that people disagree on."""

from django.db import transaction

from annolect.errors import UserError
from annotation.models import Item, Kind, Member
from annotation.models.people import Adjudication

MAX_COMMENT = 2000


class AdjudicationConflict(UserError):
    def __init__(self) -> None:
        super().__init__("This item's adjudication was changed while your page was open, so nothing was saved.")


@transaction.atomic
def item_adjudicate(
    item: Item, value: str, *, member: Member | None = None, comment: str = "", shown: str | None = None
) -> Adjudication:
    """Store the settled answer beside the labels, in place of an earlier one.

    A page passes the `version` of the adjudication that it has `shown`, or "" for none, and overwrites no other.
    """
    if item.kind != Kind.REGULAR:
        raise UserError("Practice items and attention checks count for nothing, so they are not adjudicated.")
    if value not in item.options:
        raise UserError(f"{value!r} is not an option of {item}. The options are: {', '.join(item.options)}.")
    if len(comment) > MAX_COMMENT or "\0" in comment:
        raise UserError(f"A comment has up to {MAX_COMMENT:,} characters, with no null character.")
    stored = _locked_adjudication(item)
    if stored and (stored.value, stored.comment) == (value, comment.strip()):
        return stored
    if shown not in (None, stored.version if stored else ""):
        raise AdjudicationConflict
    fields = {"value": value, "member": member, "comment": comment.strip()}
    return Adjudication.objects.update_or_create(item=item, defaults=fields)[0]


@transaction.atomic
def adjudication_clear(item: Item, *, shown: str | None = None) -> None:
    if stored := _locked_adjudication(item):
        if shown not in (None, stored.version):
            raise AdjudicationConflict
        stored.delete()


def _locked_adjudication(item: Item) -> Adjudication | None:
    """The lock is on the item, so that two first adjudications take turns too."""
    Item.objects.select_for_update(no_key=True).filter(pk=item.pk).only("pk").first()
    return Adjudication.objects.filter(item=item).first()
