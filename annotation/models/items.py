"""Items, and the batches that bring them."""

from hashlib import blake2b
from typing import Self

from django.db import models

from annotation.models.fields import OrderedJSONField, UserJSONField
from annotation.models.studies import UNLIMITED, Study


class Kind(models.TextChoices):
    REGULAR = "regular"
    PRACTICE = "practice"
    CHECK = "check", "Attention check"


class Batch(models.Model):
    """One load. It is written in short transactions, unseen, and appears whole when its state becomes `open`."""

    class State(models.TextChoices):
        LOADING = "loading"
        OPEN = "open"
        PAUSED = "paused"
        REMOVING = "removing"

    HIDDEN = (State.LOADING, State.REMOVING)

    study = models.ForeignKey(Study, models.CASCADE, related_name="batches")
    name = models.CharField(max_length=255)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.REGULAR)
    state = models.CharField(max_length=16, choices=State, default=State.LOADING)
    size = models.PositiveIntegerField(default=0)  # items
    source = models.JSONField(default=dict, blank=True)  # how it was made, and what it brought
    created = models.DateTimeField(auto_now_add=True)
    # When the process that is loading or removing the batch last showed that it is alive.
    heartbeat = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name


def hidden_batches() -> list[int]:
    """The batches being loaded or removed. Nothing that they hold may be seen or counted."""
    return list(Batch.objects.filter(state__in=Batch.HIDDEN).values_list("pk", flat=True))


def shuffle_key(seed: int, key: str) -> int:
    """An item's place in the study's seeded order, which says nothing of its place in the file."""
    return int.from_bytes(blake2b(f"{seed}:{key}".encode(), digest_size=8).digest()) >> 1


class ItemQuerySet(models.QuerySet["Item"]):
    def visible(self) -> Self:
        return self.exclude(batch_id__in=hidden_batches())

    def counted(self) -> Self:
        """The items that statistics are about: no practice and no attention checks."""
        return self.visible().filter(kind=Kind.REGULAR)

    def structured(self) -> Self:
        """The items whose evidence votes and the checker can read."""
        return self.filter(votes__isnull=False)


class Item(models.Model):
    # Narrow columns come first: SQLite reads a row from its start.
    study = models.ForeignKey(Study, models.CASCADE, related_name="items", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="items")
    key = models.CharField(max_length=255)  # the user's id
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.REGULAR)
    shuffle = models.BigIntegerField()
    places = models.IntegerField()  # labels still wanted, less those that people hold
    # How many more people its reviews need at most, less those who hold them. It is counted when someone takes one.
    review_places = models.IntegerField(default=UNLIMITED)
    # How many people the study's plan gives it, where 0 is outside the sample. None for the study's own number.
    wanted = models.PositiveIntegerField(null=True, blank=True)
    gold = models.TextField(null=True, blank=True)
    options = models.JSONField()
    votes = models.JSONField(null=True, blank=True)  # of the evidence blocks, so that reports need not read evidence
    meta = UserJSONField(default=dict, blank=True)
    extra = UserJSONField(default=dict, blank=True)  # the file's other fields; `explanation` is practice feedback
    question = models.TextField(blank=True)
    system = models.TextField(blank=True)
    prompt = models.TextField(blank=True)
    evidence = OrderedJSONField(null=True, blank=True)

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="item_once")]
        indexes = [
            models.Index(fields=["study", "kind", "shuffle"], condition=models.Q(places__gt=0), name="item_pool"),
            models.Index(
                fields=["study", "kind", "shuffle"], condition=models.Q(review_places__gt=0), name="item_review_pool"
            ),
        ]

    def __str__(self) -> str:
        return self.key
