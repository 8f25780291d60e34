"""Keeping each item's places true: how many more labels it takes, and how many more reviewers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from django.db import transaction
from django.db.models import Case, Count, Exists, F, IntegerField, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce

from annotation.models import Batch, Item, Kind, Label, Member, Review, Run, State, Study
from annotation.models.answers import HOLDS_A_PLACE
from annotation.models.studies import UNLIMITED
from annotation.prepared import execute, update_rows
from annotation.services.work.review_needs import review_needs, review_places_store

CHUNK = 2000
Wanted = Mapping[int, int | None]  # by item, its `wanted`
# Such items come from files of ratings or predictions alone.
NOTHING_TO_SHOW = Q(prompt="", question="", evidence__isnull=True)
# Items whose `review_places` depend on what there is to review. Outside a plan's sample they are 0 whatever happens.
_COUNTED_REVIEWS = ~Q(review_places=UNLIMITED) & ~Q(wanted=0)


def people_wanted(study: Study, path: str = "wanted") -> Coalesce:
    """In a query, how many people an item takes: the number that a plan gave it, or else the study's."""
    return Coalesce(path, study.places, output_field=IntegerField())


def place_take(item_id: int) -> bool:
    """Take one of the item's places for a label, if any is left."""
    return bool(execute(f"UPDATE {Item._meta.db_table} SET places = places - 1 WHERE id = %s AND places > 0", item_id))


def place_return(item_id: int) -> None:
    Item.objects.filter(pk=item_id).update(places=F("places") + 1)


def places_recount(study: Study, item_ids: Iterable[int] | None = None, *, wanted: Wanted | None = None) -> None:
    """Recount the items' places: after answers are loaded or erased, someone is excluded, or the protocol changes.

    Works in short transactions, so that people can go on. Do not call it inside another: it would lock items and then
    members, and a person's own request locks them the other way round. With `wanted`, each item is
    first given its number from there.
    """
    ids = iter(sorted(set(study.items.values_list("pk", flat=True) if item_ids is None else item_ids)))
    while chunk := list(islice(ids, CHUNK)):
        # Someone who holds one item may want another, so waiting for theirs with others locked could deadlock.
        for busy in set(chunk) - chunk_recount(study, chunk, wait=False, wanted=wanted):
            chunk_recount(study, [busy], wait=True, wanted=wanted)
    queues_reset(study)


@transaction.atomic
def chunk_recount(study: Study, ids: Sequence[int], *, wait: bool, wanted: Wanted | None = None) -> set[int]:
    """Returns the ids that it could lock. With the lock, no claim is in flight that the count would miss."""
    items = Item.objects.filter(pk__in=ids).select_for_update(no_key=True, skip_locked=not wait).order_by("pk")
    locked = set(items.values_list("pk", flat=True))
    if wanted is not None:
        by_number = defaultdict(list)
        for pk in locked:
            by_number[wanted[pk]].append(pk)
        for number, some in by_number.items():
            update_rows(Item, some, wanted=number)
    labels = Label.objects.filter(item=OuterRef("pk"), state__in=HOLDS_A_PLACE, member__excluded=False)
    labels = labels.exclude(batch__in=Batch.objects.filter(state=Batch.State.REMOVING))
    taken = Coalesce(Subquery(labels.values("item").annotate(n=Count("*")).values("n")), 0)
    places = Case(When(NOTHING_TO_SHOW, then=0), default=people_wanted(study) - taken)
    review_places = Case(When(wanted=0, then=0), default=UNLIMITED)
    Item.objects.filter(pk__in=locked, kind=Kind.REGULAR).update(places=places, review_places=review_places)
    reviewed = Review.objects.filter(prediction__item__in=locked).values_list("prediction__item", flat=True)
    review_places_store(review_needs(study, list(reviewed.distinct())))
    return locked


def reviewed_runs_changed(study: Study) -> None:
    """After a change in what is reviewed: the runs, the questions or the cap. Call it outside any transaction."""
    unanswered = Review.objects.filter(member__study=study, state__in=(State.OPEN, State.LAPSED))
    questions, tested = study.questionnaire, Q(prediction__expected__isnull=False) | Q(other__expected__isnull=False)
    unanswered.filter(Q(prediction__run__for_review=False) | Q(other__run__for_review=False)).exclude(tested).delete()
    for is_asked, of_one in ((questions.reviews_outputs, True), (questions.reviews_pairs, False)):
        if not is_asked:
            unanswered.filter(other__isnull=of_one).delete()
    places_recount(study, study.items.filter(_COUNTED_REVIEWS).values_list("pk", flat=True))


def predictions_arrived(run: Run, item_ids: Sequence[int]) -> None:
    """Inside the transaction that stores a run's new predictions: offer them to those who have had their items."""
    if not Run.objects.filter(pk=run.pk, for_review=True).exists():
        return
    locked_labels = Label.objects.filter(item__in=item_ids, member=OuterRef("pk"), position__lte=OuterRef("locked"))
    Member.objects.filter(Exists(locked_labels), study=run.study_id).update(stale=True)
    items = Item.objects.filter(pk__in=item_ids)
    list(items.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    items.filter(_COUNTED_REVIEWS).update(review_places=UNLIMITED)


def queues_reset(study: Study, *, only_grown: bool = False) -> None:
    """Make people look at the pool afresh: after a batch is published, paused, resumed or removed.

    Where it has only grown, those whose end is still far off need not, which spares a crowd from all looking at once.
    """
    members = study.members.filter(user__isnull=False)
    (members.filter(expected__isnull=False) if only_grown else members).update(stale=True)
