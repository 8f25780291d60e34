"""Settling an item that people disagree on."""

from annolect.errors import UserError
from annotation.models import Item, Kind, Member
from annotation.models.people import Adjudication

MAX_COMMENT = 2000


def item_adjudicate(item: Item, value: str, *, member: Member | None = None, comment: str = "") -> Adjudication:
    """Store the settled answer beside the labels, in place of an earlier one."""
    if item.kind != Kind.REGULAR:
        raise UserError("Practice items and attention checks count for nothing, so they are not adjudicated.")
    if value not in item.options:
        raise UserError(f"{value!r} is not an option of {item}. The options are: {', '.join(item.options)}.")
    if len(comment) > MAX_COMMENT or "\0" in comment:
        raise UserError(f"A comment has up to {MAX_COMMENT:,} characters, with no null character.")
    fields = {"value": value, "member": member, "comment": comment.strip()}
    return Adjudication.objects.update_or_create(item=item, defaults=fields)[0]


def adjudication_clear(item: Item) -> None:
    Adjudication.objects.filter(item=item).delete()
