"""The work of a run: one call for each item."""

import math
from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, F, Max, Min, OuterRef, QuerySet

from annotation.db import insert_rows, to_json
from annotation.models import Item, Prediction, Run
from annotation.models.runs import Execution, PredictionQuerySet
from annotation.services.runs.workload import Claimed, Workload
from annotation.services.work.capacity import NOTHING_TO_SHOW, predictions_arrived
from inference.calls import SAMPLE_SIZE, Asked, Result


class Predicting(Workload):
    table, unit = Prediction, "item"

    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self.run: Run = execution.owner
        self.is_baseline = execution.settings["backend"] == "baseline"
        self.predictions = Prediction.objects.filter(run_id=self.run.pk or 0)  # a draft's run is not saved yet
        # The items to ask about, once narrowed by `in_study`. Those that came with loaded answers may have no text.
        self.scope = Item.objects.counted() if self.is_baseline else Item.objects.counted().exclude(NOTHING_TO_SHOW)
        # A failure stays until its retry replaces it, so that a report made meanwhile still counts it.
        settled = self.predictions.filter(item=OuterRef("pk"))
        if attempt := execution.attempt:
            settled = settled.filter(status=Prediction.OK) | settled.filter(attempt=attempt)
        self.todo = self.scope.filter(~Exists(settled))

    def in_study(self, items: QuerySet[Item]) -> QuerySet[Item]:
        return items.filter(study_id=self.run.study_id)

    def between(self, after: int, last: int, count: int) -> list[Claimed]:
        # With "+ 0" the database walks the primary key from the cursor, and does not sort the whole study each time.
        ours = self.todo.alias(owner=F("study_id") + 0).filter(owner=self.run.study_id)
        return self._calls(ours.filter(pk__gt=after, pk__lte=last).order_by("pk")[:count])

    def among(self, item_ids: Sequence[int]) -> list[Claimed]:
        return self._calls(self.todo.filter(pk__in=item_ids))

    def _calls(self, items: QuerySet[Item]) -> list[Claimed]:
        """Gold is never read, and meta only for the imputers, which find their cells by it."""
        meta = ["meta"] if self.is_baseline else []
        rows = items.values("pk", "key", "question", "system", "prompt", "options", "evidence", *meta)
        return [(row.pop("pk"), {"id": row.pop("key"), **row}) for row in rows]

    def item_of(self, key: Any) -> int:
        return key

    def store(self, results: list[Result]) -> list[str]:
        wanted = set(self.todo.filter(pk__in=[result.key for result in results]).values_list("pk", flat=True))
        if not (results := [result for result in results if result.key in wanted]):
            return []
        if attempt := self.execution.attempt:
            self.failures().filter(item__in=wanted).delete()
        stored = [
            {**result.columns(), "confidence": result.confidence or "", "details": to_json(result.details)}
            for result in results
        ]
        rows = [(self.run.pk, result.key, attempt, *row.values()) for result, row in zip(results, stored, strict=True)]
        insert_rows(Prediction, ["run", "item", "attempt", *stored[0]], rows)
        predictions_arrived(self.run, [result.key for result in results])
        return [result.status for result in results]

    def span(self) -> dict[str, int | None]:
        return self.in_study(self.scope).aggregate(first=Min("pk"), last=Max("pk"))

    def counts(self) -> dict[str, int]:
        total, todo = self.in_study(self.scope).count(), self.in_study(self.todo)
        failed = self.failures().filter(~Exists(todo.filter(pk=OuterRef("item")))).count()
        return {"total": total, "done": total - todo.count(), "failed": failed}

    def sample(self, *, retry_failed: bool) -> tuple[list[Asked], int]:
        ids = list(self.in_study(self.todo if self.execution.pk else self.scope).values_list("pk", flat=True))
        if retry_failed and self.execution.pk:
            ids = sorted({*ids, *self.failures().values_list("item", flat=True)})
        calls = self._calls(self.scope.filter(pk__in=ids[:: math.ceil(len(ids) / SAMPLE_SIZE) or 1]))
        return [item for _, item in calls], len(ids)

    def example(self, position: int) -> Claimed:
        items = self.in_study(self.scope).order_by("key")
        return (self._calls(items[position : position + 1]) or self._calls(items[:1]))[0]

    def failures(self) -> PredictionQuerySet:
        return self.predictions.exclude(status=Prediction.OK)

    def has_answers(self) -> bool:
        return self.predictions.filter(status=Prediction.OK).exists()

    def store_owner(self) -> None:
        self.run.save(update_fields=["backend", "model", "configuration"])
