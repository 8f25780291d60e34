"""What people say: labels, reviews, and the earlier versions of both."""

from typing import Self

from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce

from annotation.models.fields import UserJSONField
from annotation.models.items import Batch, Item, Kind, hidden_batches
from annotation.models.runs import Prediction
from annotation.models.studies import Member


class State(models.TextChoices):
    OPEN = "open"  # handed out, not answered yet
    DONE = "done"
    SKIPPED = "skipped"
    LAPSED = "lapsed"  # returned to the pool while its person is away; they get it back if it is still wanted
    BYPASSED = "bypassed"  # of a label only: the item was handed out for review, and can now never be labelled


# The states in which a label or review fills one of the places that its item has.
HOLDS_A_PLACE = (State.OPEN, State.DONE)


class Answer(models.Model):
    """A row is made when the work is handed out, and filled when it is answered."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="%(class)ss", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, blank=True, related_name="+")  # if loaded from a file
    position = models.PositiveIntegerField(null=True, blank=True)  # in the person's sequence; None if loaded
    round = models.PositiveIntegerField(default=1)
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    version = models.PositiveIntegerField(default=0)  # how many times it was saved
    seconds = models.FloatField(null=True, blank=True)  # on screen, over all visits
    saved = models.DateTimeField(null=True, blank=True)
    by_suspicion = models.BooleanField(default=False)  # handed out suspicious first, so no random sample
    answers = UserJSONField(default=dict, blank=True)  # by key, for each question that was asked
    comment = models.TextField(blank=True)  # or the reason for a skip

    class Meta:
        abstract = True


class LabelQuerySet(models.QuerySet["Label"]):
    def visible(self) -> Self:
        hidden = hidden_batches()
        return self.exclude(batch_id__in=hidden).exclude(item__batch_id__in=hidden)

    def counted(self) -> Self:
        """The labels that statistics are about."""
        return self.visible().filter(state=State.DONE, item__kind=Kind.REGULAR, member__excluded=False)


class Label(Answer):
    item = models.ForeignKey(Item, models.CASCADE, related_name="labels", db_index=False)
    blind = models.BooleanField(default=True)

    objects = LabelQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "member"], name="label_once"),
            models.UniqueConstraint(fields=["member", "position"], name="label_position_once"),
        ]


class ReviewQuerySet(models.QuerySet["Review"]):
    def visible(self) -> Self:
        hidden = hidden_batches()
        return self.exclude(batch_id__in=hidden).exclude(prediction__item__batch_id__in=hidden)

    def counted(self) -> Self:
        """The reviews that statistics are about. Catch trials are among them, with `planted` set."""
        return self.visible().filter(state=State.DONE, prediction__item__kind=Kind.REGULAR, member__excluded=False)


class Review(Answer):
    prediction = models.ForeignKey(Prediction, models.CASCADE, related_name="reviews", db_index=False)
    # In a review of a pair, the output that stood on the right. `prediction` stood on the left.
    other = models.ForeignKey(Prediction, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    labelled = models.BooleanField(null=True, blank=True)  # whether the person labelled the item first; None if unknown
    saw_verdict = models.BooleanField(default=False)
    planted = models.TextField(blank=True)  # a catch trial: the rationale as shown, with its false statement

    objects = ReviewQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "prediction", "member", Coalesce("other", 0, output_field=models.BigIntegerField()), name="review_once"
            ),
            models.UniqueConstraint(fields=["member", "position"], name="review_position_once"),
        ]
        indexes = [
            models.Index(fields=["member", "position"], condition=Q(state="open"), name="review_open"),
            models.Index(fields=["other"], condition=Q(other__isnull=False), name="review_other"),
        ]


class Revision(models.Model):
    """A version of a label or review that its author has since replaced."""

    label = models.ForeignKey(Label, models.CASCADE, null=True, blank=True, related_name="revisions")
    review = models.ForeignKey(Review, models.CASCADE, null=True, blank=True, related_name="revisions")
    version = models.PositiveIntegerField()
    saved = models.DateTimeField(null=True, blank=True)
    content = models.JSONField()
