"""Runs of a model or baseline, and their predictions."""

from typing import Any, Self

from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from annotation.models.fields import UserJSONField
from annotation.models.items import Batch, Item, Kind, hidden_batches
from annotation.models.leases import Leased
from annotation.models.studies import Study
from inference.settings import Limits


class Run(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    name = models.CharField(max_length=100)  # in files, commands and the API
    display_name = models.CharField(max_length=100, blank=True)  # for readers, such as "Llama 3.1 70B"
    backend = models.CharField(max_length=16, default="file")  # `file` where the predictions were loaded
    model = models.CharField(max_length=200, blank=True)
    configuration = models.CharField(max_length=32, default="all")  # the evidence blocks that it saw
    for_review = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="run_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        """What to call the run in headings, tables and figures."""
        return self.display_name or self.name

    @property
    def url(self) -> str:
        return f"{self.study.url}runs/{self.pk}/"

    @property
    def label(self) -> str:
        """What made the predictions, for staff."""
        return f"{self.model} (baseline, no LLM)" if self.backend == "baseline" else self.model or "from a file"


class PredictionQuerySet(models.QuerySet["Prediction"]):
    def visible(self) -> Self:
        hidden = hidden_batches()
        return self.exclude(batch_id__in=hidden).exclude(item__batch_id__in=hidden)

    def counted(self) -> Self:
        return self.visible().filter(item__kind=Kind.REGULAR)


class Prediction(models.Model):
    OK = "ok"

    run = models.ForeignKey(Run, models.CASCADE, related_name="predictions", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="predictions")
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, blank=True, related_name="+")  # if loaded from a file
    status = models.CharField(max_length=32, default=OK)  # or the failure
    value = models.TextField(null=True, blank=True)
    confidence = models.CharField(max_length=16, blank=True)
    probability = models.FloatField(null=True, blank=True)  # of `value`
    rationale = models.TextField(blank=True)
    steps = UserJSONField(null=True, blank=True)  # as texts; without them, the rationale is split
    expected = UserJSONField(null=True, blank=True)  # on a practice item or a check: the right review answers, by key
    extra = UserJSONField(default=dict, blank=True)  # a file's other fields
    raw = models.TextField(blank=True)
    stop_reason = models.CharField(max_length=64, blank=True)
    input_tokens = models.PositiveIntegerField(null=True, blank=True)
    output_tokens = models.PositiveIntegerField(null=True, blank=True)
    latency = models.FloatField(null=True, blank=True)  # seconds
    attempt = models.PositiveIntegerField(default=0)  # `Execution.attempt` when it was made
    error = models.TextField(blank=True)  # why it failed, in the server's or the parser's words
    details = UserJSONField(null=True, blank=True)  # the model that the server named, cached tokens, and so on

    objects = PredictionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "item"], name="prediction_once")]
        indexes = [models.Index(fields=["run", "item"], condition=~models.Q(status="ok"), name="prediction_failed")]


class Execution(models.Model):
    """The making of a run's predictions, or of an LLM judge's judgements. Loading a file makes none."""

    class State(models.TextChoices):
        NEW = "new"
        RUNNING = "running"
        STOPPED = "stopped"  # by an error or a cap; see `message`
        CANCELLED = "cancelled"  # by a person; pages call it "paused"
        DONE = "done"

    # It has one of these two.
    run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="executions", db_index=False)
    judge = models.ForeignKey("Judge", models.CASCADE, null=True, blank=True, related_name="executions", db_index=False)
    state = models.CharField(max_length=16, choices=State, default=State.NEW)
    foreground = models.BooleanField(default=False)  # in a command, not on the workers
    attempt = models.PositiveIntegerField(default=0)  # failures of earlier attempts are to be done again
    cursor = models.BigIntegerField(default=0)  # items up to this id have been handed to lanes
    last_item = models.BigIntegerField(default=0)
    # These three are kept true only while it runs. `services.runs.progress` counts afresh for showing.
    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)  # failures included
    failed = models.PositiveIntegerField(default=0)
    input_tokens = models.BigIntegerField(default=0)  # all that was spent, also on replies since replaced
    output_tokens = models.BigIntegerField(default=0)
    started = models.DateTimeField(null=True, blank=True)  # or when it was last resumed
    paused_until = models.DateTimeField(null=True, blank=True)  # while the model's server asks us to wait
    done_at_start = models.PositiveIntegerField(default=0)
    message = models.TextField(blank=True)
    settings = models.JSONField()  # inference.settings.Settings
    limits = models.JSONField()  # inference.settings.Limits
    provenance = models.JSONField()  # versions and templates
    ledger = models.JSONField(default=dict, blank=True)  # the Batch API's notes
    halves = models.JSONField(default=dict, blank=True)  # a judge's results on pairs whose other order is still to come

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run"], name="execution_once"),
            models.UniqueConstraint(fields=["judge"], name="judge_execution_once"),
        ]

    @property
    def owner(self) -> Any:
        """Its run or its judge."""
        return self.judge or self.run

    @property
    def purpose(self) -> str:
        return "judge" if self.judge else "predict"

    @property
    def status(self) -> str:
        """The state, or `interrupted` where the command that was running it has died."""
        if self.state == self.State.RUNNING and self.foreground and not self.lanes.filter(due__gt=Now()).exists():
            return "interrupted"
        return self.state

    @property
    def waiting(self) -> bool:
        return bool(self.paused_until and self.paused_until > timezone.now())

    @property
    def cost(self) -> float | None:
        return Limits(**self.limits).cost(self.input_tokens, self.output_tokens)

    @property
    def seconds_left(self) -> float | None:
        if self.state != self.State.RUNNING or not self.started or self.done <= self.done_at_start:
            return None
        each = (timezone.now() - self.started).total_seconds() / (self.done - self.done_at_start)
        return each * max(self.total - self.done, 0)


class Lane(Leased):
    """One worker's share of an execution: a lease, and the items held under it."""

    execution = models.ForeignKey(Execution, models.CASCADE, related_name="lanes")
    held = models.JSONField(default=list)  # ids of items that it has taken and may not have answered
