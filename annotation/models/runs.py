"""Runs of a model or baseline, and their predictions."""

from typing import Self

from django.db import models

from annotation.models.items import Batch, Item, Kind, hidden_batches
from annotation.models.studies import Study


class Run(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    name = models.CharField(max_length=100)
    backend = models.CharField(max_length=16, default="file")  # `file` where the predictions were loaded
    model = models.CharField(max_length=200, blank=True)
    configuration = models.CharField(max_length=32, default="all")  # the evidence blocks that it saw
    for_review = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="run_once")]

    def __str__(self) -> str:
        return self.name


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
    verdict = models.CharField(max_length=16, blank=True)  # the checker's; empty until verified
    judge = models.CharField(max_length=200, blank=True)  # the model that judged the rationale
    judge_contradicts = models.BooleanField(null=True, blank=True)
    rationale = models.TextField(blank=True)
    claims = models.JSONField(null=True, blank=True)
    extra = models.JSONField(default=dict, blank=True)  # a file's other fields
    raw = models.TextField(blank=True)
    stop_reason = models.CharField(max_length=64, blank=True)
    input_tokens = models.PositiveIntegerField(null=True, blank=True)
    output_tokens = models.PositiveIntegerField(null=True, blank=True)
    latency = models.FloatField(null=True, blank=True)  # seconds

    objects = PredictionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "item"], name="prediction_once")]
