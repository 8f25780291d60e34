"""Keeping `Item.places` true when something other than labelling changes the pool."""

from collections.abc import Iterable
from itertools import islice

from django.db import transaction
from django.db.models import Case, Count, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce

from annotation.models import Item, Kind, Label, State, Study

CHUNK = 2000
# Such items come from files of ratings or predictions alone.
NOTHING_TO_SHOW = Q(prompt="", question="", evidence__isnull=True)


def places_recount(study: Study, item_ids: Iterable[int] | None = None) -> None:
    """Recount the items' places: after labels are loaded or erased, someone is excluded, or N changes.

    Works in short transactions, so that people can go on labelling.
    """
    if item_ids is None:
        item_ids = study.items.values_list("pk", flat=True)
    labels = Label.objects.filter(item=OuterRef("pk"), state__in=(State.OPEN, State.DONE), member__excluded=False)
    taken = Coalesce(Subquery(labels.values("item").annotate(n=Count("*")).values("n")), 0)
    ids = iter(sorted(item_ids))
    while chunk := list(islice(ids, CHUNK)):
        with transaction.atomic():
            items = Item.objects.filter(pk__in=chunk, kind=Kind.REGULAR)
            # Waiting for claims in flight first lets the count see their labels.
            list(items.select_for_update(no_key=True).order_by("pk").values_list("pk"))
            items.update(places=Case(When(NOTHING_TO_SHOW, then=0), default=study.places - taken))
    queues_reset(study)


def queues_reset(study: Study, *, only_grown: bool = False) -> None:
    """Make people look at the pool afresh: after a batch is published, paused, resumed or removed.

    Where it has only grown, those whose end is still far off need not, which spares a crowd from all looking at once.
    """
    members = study.members.filter(user__isnull=False)
    (members.filter(expected__isnull=False) if only_grown else members).update(queue=[], cursor=-1)
