"""The work of an LLM judge: one call for each output, and two for each pair."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Min, Q

from annolect.errors import UserError
from annolect.questions import DefinitionError
from annolect.questions.changes import check_change
from annotation.db import insert_rows, to_json
from annotation.models import Judge, Judgement
from annotation.models.judges import JudgementQuerySet
from annotation.models.runs import Execution
from annotation.services.runs.cases import CaseId, Scope, case_of, reviews_for
from annotation.services.runs.judgements import judge_take_place
from annotation.services.runs.workload import Claimed, Workload
from inference.calls import OK, SAMPLE_SIZE, Asked, Result
from inference.judging.orders import Judged, call_keys, case_key, judgements_from, query_for
from inference.judging.rubric import Rubric

_JSON_COLUMNS = ("answers", "flipped", "details")


class Judging(Workload):
    table, unit = Judgement, "call"

    def __init__(self, execution: Execution, run_ids: Iterable[int] | None = None) -> None:
        """`run_ids` narrows it to some of the judge's runs."""
        super().__init__(execution)
        self.judge: Judge = execution.owner
        self.rubric = Rubric(**self.judge.rubric or {})
        self.scope = Scope(self.judge.study, self.rubric.questionnaire, set(run_ids or self.judge.run_ids))
        self.judgements = Judgement.objects.filter(judge_id=self.judge.pk or 0)  # a draft's judge is not saved yet
        self.row = Execution.objects.filter(pk=execution.pk or 0)

    def _lacking(self, *, retry_failed: bool = False, **where: Any) -> list[CaseId]:
        """The cases with no result yet. A failure stays until its retry replaces it, as a prediction's does."""
        is_settled = Q(status=OK) if retry_failed else Q(status=OK) | Q(attempt=self.execution.attempt)
        stored = self.judgements.filter(is_settled, prediction__in=self.scope.outputs.filter(**where))
        settled = {frozenset((left, right or 0)) for left, right in stored.values_list("prediction", "other")}
        return [one for one in self.scope.ids(**where) if frozenset(one[1:]) not in settled]

    def _halves(self) -> dict[str, Judged]:
        return (self.rubric.preferences and self.row.values_list("halves", flat=True).first()) or {}

    def _keys(self, cases: Iterable[CaseId]) -> list[str]:
        halves = self._halves()
        return [key for one in cases for key in call_keys(str(one), bool(one.right), self.rubric, halves)]

    def _calls(self, keys: Iterable[str]) -> list[Claimed]:
        by_case = defaultdict(list)
        for key in keys:
            by_case[CaseId.parse(key)].append(key)
        cases = ((one, case_of(review)) for one, review in reviews_for(by_case))
        return [(key, query_for(key, case, self.rubric)) for one, case in cases for key in by_case[one]]

    def between(self, after: int, last: int, count: int) -> list[Claimed]:
        keys: list[str] = []
        for _, of_item in groupby(self._keys(self._lacking(item__gt=after, item__lte=last)), self.item_of):
            if len(keys) >= count:
                break
            keys += of_item
        return self._calls(keys)

    def among(self, item_ids: Sequence[int]) -> list[Claimed]:
        return self._calls(self._keys(self._lacking(item__in=item_ids)))

    def item_of(self, key: Any) -> int:
        return CaseId.parse(key).item

    def store(self, results: list[Result]) -> list[str]:
        wanted = set(map(str, self._lacking(item__in={self.item_of(result.key) for result in results})))
        halves = self._halves()
        whole = dict(judgements_from((one for one in results if case_key(one.key) in wanted), halves, self.rubric))
        if self.rubric.preferences:
            self.row.update(halves=halves)
        if whole:
            self._write({CaseId.parse(key): judged for key, judged in whole.items()})
        return [judged["status"] for judged in whole.values()]

    def _write(self, whole: dict[CaseId, Judged]) -> None:
        attempt, cases = self.execution.attempt, {frozenset(one[1:]) for one in whole}
        if attempt:
            failed = self.judgements.filter(prediction__in=set().union(*cases)).exclude(status=OK)
            earlier = failed.values_list("pk", "prediction", "other")
            failed.filter(pk__in=[pk for pk, left, right in earlier if frozenset((left, right or 0)) in cases]).delete()
        stored = [judged | {name: to_json(judged[name]) for name in _JSON_COLUMNS} for judged in whole.values()]
        rows = [
            (self.judge.pk, one.left, one.right or None, attempt, *(judged[name] for name in stored[0]))
            for one, judged in zip(whole, stored, strict=True)
        ]
        insert_rows(Judgement, ["judge", "prediction", "other", "attempt", *stored[0]], rows)

    def span(self) -> dict[str, int | None]:
        return self.scope.outputs.aggregate(first=Min("item"), last=Max("item"))

    def stored(self) -> JudgementQuerySet:
        return self.scope.narrowed(self.judgements.counted())

    def counts(self) -> dict[str, int]:
        settled = self.stored().filter(Q(status=OK) | Q(attempt=self.execution.attempt))
        counts = settled.aggregate(done=Count("pk"), failed=Count("pk", filter=~Q(status=OK)))
        return {"total": max(self.scope.count(), counts["done"]), **counts}

    def sample(self, *, retry_failed: bool) -> tuple[list[Asked], int]:
        keys = self._keys(self._lacking(retry_failed=retry_failed))
        return [query for _, query in self._calls(keys[:: math.ceil(len(keys) / SAMPLE_SIZE) or 1])], len(keys)

    def example(self, position: int) -> Claimed:
        cases = list(islice(self.scope.ids(), position + 1))
        return self._calls([str(cases[-1] if len(cases) > position else cases[0])])[0]

    def failures(self) -> JudgementQuerySet:
        return self.stored().exclude(status=OK)

    def has_answers(self) -> bool:
        return self.judgements.filter(status=OK).exists()

    def store_owner(self) -> None:
        self.judge.save(update_fields=["model", "rubric"])

    def prepare(self, *, retry_failed: bool) -> None:
        try:
            check_change(self.rubric.questionnaire, self.judge.study.questionnaire, lambda question: True)
        except DefinitionError:
            raise UserError(
                f"The study no longer asks the questions that {self.judge.name} was given. Start a new judge."
            ) from None
        if retry_failed:
            with transaction.atomic():
                list(self.row.select_for_update().values_list("pk"))
                self.row.update(halves={key: half for key, half in self._halves().items() if half["status"] == OK})

    def finish(self) -> None:
        if self.judge.replaces and self.has_answers():
            judge_take_place(self.judge, self.judge.replaces)
