"""Batches: pausing and removing them, and the short transactions in which they are written and deleted unseen."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from annolect.errors import UserError
from annolect.text import listed, plural, quoted
from annotation.models import Batch, Item, Judgement, Label, Member, Prediction, Review, State, Study
from annotation.models.items import hidden_batches
from annotation.models.jobs import Job
from annotation.models.studies import UNLIMITED
from annotation.services.ops.jobs import job, job_start
from annotation.services.planning.sample import sample_extend
from annotation.services.runs.judgements import judges_prune
from annotation.services.work.capacity import places_recount, queues_reset
from annotation.tables.rows import Progress, printable

# SQLite has one writer, so a long write holds the lock for a moment at a time.
HOLD_SECONDS = 0.04
LONG_HOLD_SECONDS = 0.3  # while nobody has an item or a rationale open
DELETE_CHUNK, QUICK_ROWS = 400, 2000
DEPENDANTS: dict[Any, list[tuple[Any, str]]] = {
    Item: [(Label, "item"), (Prediction, "item")],
    Prediction: [(Review, "prediction"), (Review, "other"), (Judgement, "prediction"), (Judgement, "other")],
}
ABANDONED = timedelta(seconds=60)


class TakenOver(UserError):
    """Another process found this one silent for too long, and is clearing up after it."""


@dataclass
class Holdings:
    """What would go with a batch."""

    items: int
    labels: int
    predictions: int
    reviews: int
    judgements: int

    def __str__(self) -> str:
        counts = asdict(self).items()
        return ", ".join(plural(count, name[:-1]) for name, count in counts if count or name != "judgements")


def batches_of(study: Study) -> QuerySet[Batch]:
    return study.batches.exclude(state__in=Batch.HIDDEN).order_by("pk")


def batch_named(study: Study, name: str) -> Batch:
    """By its name, or by its number in `annolect batch STUDY`."""
    batches = list(batches_of(study))
    found = [batch for batch in batches if str(batch.pk) == name] or [batch for batch in batches if batch.name == name]
    if len(found) > 1:
        numbers = ", ".join(str(batch.pk) for batch in found)
        raise UserError(f"Several batches are named {quoted(name)}. Give the number of one: {numbers}.")
    if not found:
        raise UserError(f"{study.name} has no batch {quoted(name)}. Its batches are: {listed(batches) or 'none'}.")
    return found[0]


def batches_with_contents(study: Study) -> list[tuple[Batch, str]]:
    """Each batch, and what it still holds. Its answers go when their items' batch or their run is removed."""
    batches = list(batches_of(study))
    counts = {"item": {batch.pk: batch.size for batch in batches}}
    for noun, rows in (
        ("label", Label.objects.visible()),
        ("prediction", Prediction.objects.visible()),
        ("review", Review.objects.visible().exclude(prediction__batch_id__in=hidden_batches())),
        ("judgement", Judgement.objects.visible()),
    ):
        counts[noun] = dict(rows.filter(batch__in=batches).values_list("batch").annotate(Count("pk")))

    def contents(batch: Batch) -> str:
        held = [plural(count, noun) for noun, by_batch in counts.items() if (count := by_batch.get(batch.pk))]
        return ", ".join(held) or "nothing any more"

    return [(batch, contents(batch)) for batch in batches]


def batch_rename(batch: Batch, name: str) -> None:
    name = printable(name).strip()
    if not 0 < len(name) <= 255:
        raise UserError("A batch's name has 1 to 255 characters.")
    if not batches_of(batch.study).filter(pk=batch.pk).update(name=name):
        raise UserError(f"The batch {quoted(batch)} is being loaded or removed.")
    batch.name = name


def batch_pause(batch: Batch, paused: bool = True) -> None:
    """A paused batch is handed to nobody. Its items and answers stay in reports and exports."""
    state = Batch.State.PAUSED if paused else Batch.State.OPEN
    with transaction.atomic():
        if not batches_of(batch.study).filter(pk=batch.pk).update(state=state):
            raise UserError(f"The batch {quoted(batch)} is being loaded or removed.")
        queues_reset(batch.study)
    batch.state = state


def batch_holdings(batch: Batch) -> Holdings:
    """Its items with everything said about them, and the answers that it brought for other batches' items."""
    labels, reviews = Label.objects.filter(state=State.DONE), Review.objects.filter(state=State.DONE)
    on_its_items = Q(prediction__item__batch=batch)
    on_its_outputs = Q(batch=batch) | Q(prediction__batch=batch) | Q(other__batch=batch)
    return Holdings(
        items=batch.items.count(),
        labels=labels.filter(item__batch=batch).count() + labels.filter(batch=batch).exclude(item__batch=batch).count(),
        predictions=Prediction.objects.filter(item__batch=batch).count()
        + Prediction.objects.filter(batch=batch).exclude(item__batch=batch).count(),
        reviews=reviews.filter(on_its_items).count() + reviews.filter(on_its_outputs).exclude(on_its_items).count(),
        judgements=Judgement.objects.filter(on_its_items).count()
        + Judgement.objects.filter(on_its_outputs).exclude(on_its_items).count(),
    )


def batch_hide(batch: Batch) -> None:
    """The moment of removal: from here on nothing of the batch is seen or counted. `batch_remove` frees its rows."""
    with transaction.atomic():
        Batch.objects.filter(pk=batch.pk).update(state=Batch.State.REMOVING, heartbeat=Now())
        queues_reset(batch.study)


def batch_remove(batch: Batch, progress: Progress | None = None) -> None:
    batch_hide(batch)
    _recount_older_items(batch)
    try:
        in_short_transactions(_delete_steps(batch, progress), [batch.pk], Batch.State.REMOVING)
    except TakenOver:
        return  # another process has just finished the same removal
    queues_reset(batch.study)


def batch_start_removal(batch: Batch) -> Job:
    """Hide the batch now, and have its rows deleted: at once if they are few, else by a worker."""
    holdings = batch_holdings(batch)
    batch_hide(batch)
    quick = sum(asdict(holdings).values()) <= QUICK_ROWS
    return job_start(batch.study, f"Remove {batch}", remove_batch, now=quick, batch=batch.pk, holdings=str(holdings))


@job("remove-batch")
def remove_batch(study: Study, progress: Progress, *, batch: int, holdings: str) -> dict[str, list[str]]:
    for found in study.batches.filter(pk=batch):
        batch_remove(found, progress)
    return {"lines": [f"Removed {holdings}."]}


def batches_abandoned(silence: timedelta = ABANDONED) -> QuerySet[Batch]:
    """Batches whose process died: hidden ones, and published ones whose items' places were not yet recounted."""
    return Batch.objects.filter(heartbeat__lt=Now() - silence)


def batch_recover(batch: Batch, silence: timedelta = ABANDONED) -> None:
    """Finish what a dead process left: a load is undone, a removal is completed."""
    abandoned = batches_abandoned(silence).filter(pk=batch.pk)
    if abandoned.filter(state__in=Batch.HIDDEN).update(state=Batch.State.REMOVING, heartbeat=Now()):
        batch_remove(batch)
    elif abandoned.exists():
        batch_settle(batch)


def batch_settle(batch: Batch) -> None:
    """The last step of a load, once the batch is published."""
    _recount_older_items(batch)
    for study in Study.objects.filter(pk=batch.study_id):
        sample_extend(study)
    Batch.objects.filter(pk=batch.pk).exclude(state__in=Batch.HIDDEN).update(heartbeat=None)


def _recount_older_items(batch: Batch) -> None:
    """The places that its answers take or give back, and the reviews that its predictions need on older items."""
    if not (study := Study.objects.filter(pk=batch.study_id).first()):
        return
    predictions = Prediction.objects.filter(batch=batch, item__batch_id__lt=batch.pk, run__for_review=True)
    items = {*predictions.exclude(item__review_places=UNLIMITED).values_list("item", flat=True)}
    if study.has_quota:
        items.update(Label.objects.filter(batch=batch, item__batch_id__lt=batch.pk).values_list("item", flat=True))
        items.update(Review.objects.filter(batch=batch).values_list("prediction__item", flat=True))
    if items:
        places_recount(study, items)
    elif predictions.exists():
        queues_reset(study)


def in_short_transactions(steps: Iterator[object], batch_ids: Sequence[int] = (), state: str = "") -> None:
    """Run a generator that writes a little between its yields, while the batches stay in that state."""
    finished = False
    while not finished:
        at_work = Member.objects.filter(held_until__gt=timezone.now(), position__gt=0).exists()
        with transaction.atomic():
            if Batch.objects.filter(pk__in=batch_ids, state=state).update(heartbeat=Now()) < len(batch_ids):
                raise TakenOver("Nothing was loaded: the load stalled and was cleared away. Load the file again.")
            deadline = time.monotonic() + (HOLD_SECONDS if at_work else LONG_HOLD_SECONDS)
            finished = not any(time.monotonic() > deadline for _ in steps)


def _delete_steps(batch: Batch, progress: Progress | None) -> Iterator[None]:
    done, total = 0, batch.source.get("rows", batch.size)
    for model in (Judgement, Review, Label, Prediction, Item):
        for ids in _chunks(model.objects.filter(batch=batch)):
            yield from _delete_rows(model, ids)
            done += len(ids)
            if progress:
                progress(done, max(done, total))
    yield from _delete_unused(batch)
    Batch.objects.filter(pk=batch.pk).delete()


def _chunks(rows: QuerySet[Any]) -> Iterator[list[int]]:
    """The ids of a few rows at a time, until the caller has deleted them all."""
    return iter(lambda: list(rows.values_list("pk", flat=True)[:DELETE_CHUNK]), [])


def _delete_rows(model: Any, ids: list[int]) -> Iterator[None]:
    """What hangs on the rows goes first, in chunks of its own: a cascade could take thousands in one step."""
    for dependant, field in DEPENDANTS.get(model, ()):
        for some in _chunks(dependant.objects.filter(**{f"{field}__in": ids})):
            yield from _delete_rows(dependant, some)
    model.objects.filter(pk__in=ids).only("pk").delete()
    yield


def _delete_unused(batch: Batch) -> Iterator[None]:
    """The raters, runs and judges that came from its files, if nothing else refers to them."""
    raters = batch.source.get("raters", [])
    for start in range(0, len(raters), DELETE_CHUNK):
        named = batch.study.members.filter(pseudonym__in=raters[start : start + DELETE_CHUNK], user=None)
        named.filter(labels=None, reviews=None).delete()
        yield
    batch.study.runs.filter(name__in=batch.source.get("runs", []), predictions=None, executions=None).delete()
    judges_prune(batch.study)
