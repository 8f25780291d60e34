"""What the kill campaign reads in the server's database. Import it once Django is set up."""

from datetime import timedelta

from django.db import connection
from django.db.models import Count, F, Q
from django.db.models.functions import Now

from annotation.models import Batch, Item, Label, Member, Prediction, Review, Revision, State
from annotation.models.jobs import Job
from annotation.models.runs import Execution, Lane
from annotation.services.ops.schema import snapshot
from benchmarks.harness.workload import LABELS_PER_ITEM
from tests.visitors import STUDY


def written(name):
    """How many items of that file are stored, seen or not; -1 before its batch is."""
    batch = Batch.objects.filter(name=name).first()
    return batch.items.count() if batch else -1


def is_hidden(name):
    return Batch.objects.filter(name=name, state=Batch.State.LOADING).exists()


def predicted(run):
    return Prediction.objects.filter(run__name=run).count()


def all_finished():
    waiting = (
        Job.objects.filter(state__in=Job.UNFINISHED),
        Batch.objects.filter(state__in=Batch.HIDDEN),
        Execution.objects.filter(state=Execution.State.RUNNING),
    )
    return not any(rows.exists() for rows in waiting)


def age_heartbeats():
    past = Now() - timedelta(minutes=10)
    Job.objects.filter(state__in=Job.UNFINISHED).update(due=past)
    Batch.objects.filter(heartbeat__isnull=False).update(heartbeat=past)
    Lane.objects.update(due=past)


def check_batches_whole(sizes):
    """Gives the names of the visible batches, each of which has all its items and their predictions."""
    with snapshot():
        items = Item.objects.visible().filter(study__name=STUDY).values_list("batch__name").annotate(Count("pk"))
        items, said = dict(items), Prediction.objects.visible().filter(run__study__name=STUDY)
        first, second = (
            dict(said.filter(run__name=run).values_list("item__batch__name").annotate(Count("pk")))
            for run in ("vote", "second")
        )
    assert items == first == second == {name: sizes[name] for name in items}, (
        f"half a batch: {items}, {first}, {second}"
    )
    return set(items)


def _answers(member):
    return {
        (stage, position): answers
        for stage, rows in (("label", member.labels), ("review", member.reviews))
        for position, answers in rows.filter(state=State.DONE).values_list("position", "answers")
    }


def _expected(acknowledged):
    return {key: answers for key, answers in acknowledged.items() if key[0] != "lock"}


def check_everything(acknowledged, sizes, run_items):
    members = Member.objects.filter(study__name=STUDY, role="annotator").order_by("pk")
    for member, given in zip(members, acknowledged, strict=True):
        assert _answers(member) == _expected(given), f"{member} has answers lost, changed or never given"
        assert member.round == 1 + sum(stage == "lock" for stage, _ in given), f"{member} lost or doubled a lock"
    twice = Q(version__gt=1)
    assert not (Label.objects.filter(twice) or Review.objects.filter(twice) or Revision.objects.all()), "saved twice"
    held = Count("labels", filter=Q(labels__state__in=(State.OPEN, State.DONE)))
    items = Item.objects.filter(study__name=STUDY).annotate(held=held)
    assert not items.exclude(places=LABELS_PER_ITEM - F("held"), places__gte=0).exists(), "places are miscounted"
    assert check_batches_whole(sizes) == set(sizes), list(Job.objects.exclude(error="").values_list("title", "error"))
    for execution in Execution.objects.all():
        stored = execution.run.predictions.filter(status=Prediction.OK).count()
        assert (execution.state, execution.done, stored) == ("done", run_items, run_items), vars(execution)
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            assert cursor.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return {
        "labels and reviews acknowledged, and stored once": sum(len(_expected(given)) for given in acknowledged),
        "batches, all whole": len(sizes),
        "runs, all complete": Execution.objects.count(),
    }
