"""The two purposes of an execution: which items each still has to answer, and where their results go."""

from collections.abc import Iterator

from django.db.models import Exists, F, OuterRef, QuerySet

from annotation.db import insert_rows, to_json
from annotation.models import Item, Judge, Judgement, Prediction
from annotation.models.judges import JudgementQuerySet
from annotation.models.runs import Execution, PredictionQuerySet
from annotation.services.work.capacity import NOTHING_TO_SHOW, predictions_arrived
from inference import judge, prompts
from inference.calls import FAILURES, Result, Stopped

Claimed = tuple[int, prompts.Item]  # an item's primary key, and the item as a back end takes it
_MAX_FAILURES_BEFORE_REPLACING = 20


class Predicting:
    def __init__(self, execution: Execution) -> None:
        self.execution, self.run = execution, execution.run
        self.predictions = Prediction.objects.filter(run_id=self.run.pk or 0)  # a draft's run is not saved yet
        self.scope = self._scope(Item.objects.counted())  # the items to ask about, once narrowed by `in_study`
        self.todo = self._todo()  # those of them that have no result yet

    def _scope(self, items: QuerySet[Item]) -> QuerySet[Item]:
        # Items that came with loaded labels or predictions may have no text to ask about.
        return items if self.execution.settings["backend"] == "baseline" else items.exclude(NOTHING_TO_SHOW)

    def _todo(self) -> QuerySet[Item]:
        # A failure stays until its retry replaces it, so that a report made meanwhile still counts it.
        settled = self.predictions.filter(item=OuterRef("pk"))
        if attempt := self.execution.attempt:
            settled = settled.filter(status=Prediction.OK) | settled.filter(attempt=attempt)
        return self.scope.filter(~Exists(settled))

    def in_study(self, items: QuerySet[Item]) -> QuerySet[Item]:
        return items.filter(study_id=self.run.study_id)

    def after(self, cursor: int, count: int) -> list[Claimed]:
        # With "+ 0" the database walks the primary key from the cursor, and does not sort the whole study each time.
        ours = self.todo.alias(owner=F("study_id") + 0).filter(owner=self.run.study_id)
        found: list[Claimed] = []
        span = 2 * count
        # PostgreSQL may read the whole range before it takes the first few, so the range starts narrow.
        while len(found) < count and cursor < self.execution.last_item:
            end = min(cursor + span, self.execution.last_item)
            found += self.rows(ours.filter(pk__gt=cursor, pk__lte=end).order_by("pk")[: count - len(found)])
            cursor, span = end, 2 * span
        return found

    def rows(self, items: QuerySet[Item]) -> Iterator[Claimed]:
        """Gold is never read, and meta only for the imputers, which find their cells by it."""
        meta = ["meta"] if self.execution.settings["backend"] == "baseline" else []
        for row in items.values("pk", "key", "question", "system", "prompt", "options", "evidence", *meta):
            row["id"] = row.pop("key")
            yield row.pop("pk"), row

    def failures(self) -> PredictionQuerySet:
        return self.predictions.exclude(status=Prediction.OK)

    def has_answers(self) -> bool:
        """Whether there is anything that answers made under other settings would be mixed with."""
        return self.predictions.filter(status=Prediction.OK).exists()

    def reopen_failures(self) -> None:
        """Have the failures asked again. For predictions, a new attempt is enough."""

    def check_start(self, failed: int, last: Result) -> None:
        """Raise Stopped if this many failures show that the work should not go on."""

    def counts(self) -> dict[str, int]:
        """The counters with which an attempt starts. A failure that is to be asked again is neither done nor failed."""
        total, todo = self.in_study(self.scope).count(), self.in_study(self.todo)
        failed = self.failures().filter(~Exists(todo.filter(pk=OuterRef("item")))).count()
        return {"total": total, "done": total - todo.count(), "failed": failed}

    def write(self, results: list[Result]) -> None:
        if attempt := self.execution.attempt:
            self.failures().filter(item__in=[result.key for result in results]).delete()
        stored = [
            {**result.columns(), "confidence": result.confidence or "", "details": to_json(result.details)}
            for result in results
        ]
        rows = [(self.run.pk, result.key, attempt, *row.values()) for result, row in zip(results, stored, strict=True)]
        insert_rows(Prediction, ["run", "item", "attempt", *stored[0]], rows)
        predictions_arrived(self.run, [result.key for result in results])


class Judging(Predicting):
    """A judge that replaces another stores nothing until its first verdict, so a mistyped model loses none."""

    @property
    def _replacing(self) -> QuerySet[Execution]:
        return Execution.objects.filter(pk=self.execution.pk or 0, replaces__isnull=False)

    @property
    def judgements(self) -> JudgementQuerySet:
        return Judgement.objects.filter(prediction__run=self.run.pk).exclude(judge__kind=Judge.Kind.CHECKER)

    def _scope(self, items: QuerySet[Item]) -> QuerySet[Item]:
        return super()._scope(items).filter(Exists(self._judgeable()))

    def _todo(self) -> QuerySet[Item]:
        judged = self.judgements.filter(prediction=OuterRef("pk"))
        return self.scope.filter(Exists(self._replacing) | Exists(self._judgeable().filter(~Exists(judged))))

    def _judgeable(self) -> QuerySet[Prediction]:
        return self.predictions.filter(item=OuterRef("pk"), status=Prediction.OK).exclude(rationale="")

    def rows(self, items: QuerySet[Item]) -> Iterator[Claimed]:
        rows = dict(super().rows(items))
        said = self.predictions.filter(item__in=rows).order_by("item_id").values_list("item", "value", "rationale")
        for pk, value, rationale in said:
            yield pk, judge.judge_item(rows[pk], value or "", rationale, self.run.configuration)

    def failures(self) -> PredictionQuerySet:
        return self.predictions.filter(pk__in=self.judgements.exclude(status=Judgement.OK).values("prediction"))

    def has_answers(self) -> bool:
        return self.execution.replaces is None and self.judgements.filter(status=Judgement.OK).exists()

    def reopen_failures(self) -> None:
        if self.execution.replaces is None:
            self.judgements.exclude(status=Judgement.OK).delete()

    def check_start(self, failed: int, last: Result) -> None:
        if failed >= min(_MAX_FAILURES_BEFORE_REPLACING, self.execution.total) and self._replacing.exists():
            raise Stopped(f"The new judge has given no verdict. {last.error or FAILURES[last.status]}")

    def write(self, results: list[Result]) -> None:
        if self._replacing.exists():
            if all(result.value is None for result in results):
                return
            self.judgements.delete()
            self._replacing.update(replaces=None)
        model = self.execution.settings["model"]
        maker, _ = self.run.study.judges.get_or_create(name=model, defaults={"kind": Judge.Kind.LLM, "model": model})
        ids = dict(self.predictions.filter(item__in=[result.key for result in results]).values_list("item", "pk"))
        audit = ("status", "error", "raw", "stop_reason", "input_tokens", "output_tokens", "latency", "details")
        Judgement.objects.bulk_create(
            Judgement(
                judge=maker,
                prediction_id=ids[result.key],
                answers={} if result.value is None else {"contradicts": result.value == judge.YES},
                reason=result.rationale,
                **{name: getattr(result, name) for name in audit},
            )
            for result in results
        )


def workload_of(execution: Execution) -> Predicting:
    return Judging(execution) if execution.purpose == Execution.Purpose.JUDGE else Predicting(execution)
