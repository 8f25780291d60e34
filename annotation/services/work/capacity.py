"""Keeping `Item.places` true when something other than labelling changes the pool."""

from collections.abc import Iterable
from itertools import islice

from django.db import transaction
from django.db.models import Case, Count, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce

from annotation.models import Batch, Item, Kind, Label, State, Study

CHUNK = 2000
# Such items come from files of ratings or predictions alone.
NOTHING_TO_SHOW = Q(prompt="", question="", evidence__isnull=True)


def places_recount(study: Study, item_ids: Iterable[int] | None = None) -> None:
    """Recount the items' places: after labels are loaded or erased, someone is excluded, or N changes.

    Works in short transactions, so that people can go on labelling. Do not call it inside another: it would lock items
    and then members, and a `turn` locks them the other way round.
    """
    ids = iter(sorted(study.items.values_list("pk", flat=True) if item_ids is None else item_ids))
    while chunk := list(islice(ids, CHUNK)):
        # Someone who holds one item may want another, so waiting for theirs with others locked could deadlock.
        for busy in set(chunk) - _recount(study, chunk, wait=False):
            _recount(study, [busy], wait=True)
    queues_reset(study)


@transaction.atomic
def _recount(study: Study, ids: list[int], *, wait: bool) -> set[int]:
    """Returns the ids that it could lock. With the lock, no claim is in flight whose label the count would miss."""
    items = Item.objects.filter(pk__in=ids).select_for_update(no_key=True, skip_locked=not wait)
    locked = set(items.values_list("pk", flat=True))
    labels = Label.objects.filter(item=OuterRef("pk"), state__in=(State.OPEN, State.DONE), member__excluded=False)
    labels = labels.exclude(batch__in=Batch.objects.filter(state=Batch.State.REMOVING))
    taken = Coalesce(Subquery(labels.values("item").annotate(n=Count("*")).values("n")), 0)
    places = Case(When(NOTHING_TO_SHOW, then=0), default=study.places - taken)
    Item.objects.filter(pk__in=locked, kind=Kind.REGULAR).update(places=places)
    return locked


def queues_reset(study: Study, *, only_grown: bool = False) -> None:
    """Make people look at the pool afresh: after a batch is published, paused, resumed or removed.

    Where it has only grown, those whose end is still far off need not, which spares a crowd from all looking at once.
    """
    members = study.members.filter(user__isnull=False)
    (members.filter(expected__isnull=False) if only_grown else members).update(queue=[], cursor=-1)
