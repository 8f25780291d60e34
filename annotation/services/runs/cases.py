"""What a judge of some runs is to judge: their outputs, and the pairs in which those stand."""

from collections.abc import Collection, Iterable, Iterator
from itertools import combinations, groupby
from math import comb
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q

from annolect.questions import Questionnaire
from annotation.models import Item, Prediction, Review, Study
from annotation.models.items import hidden_batches
from annotation.models.judges import JudgementQuerySet
from annotation.services.work.capacity import NOTHING_TO_SHOW
from annotation.services.work.subjects import review_facts
from inference.judge import Case, Output
from inference.judging.files import Names

_CHUNK = 500


class CaseId(NamedTuple):
    """Primary keys. `right` is 0 for a single output."""

    item: int
    left: int
    right: int

    def __str__(self) -> str:
        return f"{self.item}-{self.left}-{self.right}"

    @classmethod
    def parse(cls, key: str) -> "CaseId":
        return cls(*map(int, key.split("-")[:3]))


class Scope:
    """A pair has one output of these runs, and another of them or of a run that is chosen for review."""

    def __init__(self, study: Study, questions: Questionnaire, run_ids: Collection[int]) -> None:
        self.questions, self.own = questions, set(run_ids)
        chosen = study.runs.filter(for_review=True).values_list("pk", flat=True) if questions.reviews_pairs else ()
        self.runs = {*run_ids, *chosen}
        items = Item.objects.counted().filter(pk=OuterRef("item"))
        if study.questionnaire.label:
            items = items.exclude(NOTHING_TO_SHOW)  # nobody can label those, so nobody reviews them
        made = Prediction.objects.filter(Exists(items), run__in=self.runs, status=Prediction.OK)
        self.outputs = made.exclude(rationale="").exclude(batch_id__in=hidden_batches())

    def ids(self, **where: Any) -> Iterator[CaseId]:
        """Of the cases whose outputs meet these conditions on their item, in the order of the items."""
        rows = self.outputs.filter(**where).order_by("item_id", "run_id").values_list("item", "pk", "run")
        for item, group in groupby(list(rows), itemgetter(0)):
            outputs = [(pk, run in self.own) for _, pk, run in group]
            if self.questions.reviews_outputs:
                yield from (CaseId(item, pk, 0) for pk, is_own in outputs if is_own)
            if self.questions.reviews_pairs:
                yield from (CaseId(item, a, b) for (a, a_own), (b, b_own) in combinations(outputs, 2) if a_own or b_own)

    def count(self) -> int:
        if not self.questions.reviews_pairs:
            return self.outputs.count()
        sizes = self.outputs.values("item").annotate(every=Count("pk"), own=Count("pk", filter=Q(run__in=self.own)))
        return sum(
            comb(every, 2) - comb(every - own, 2) + (own if self.questions.reviews_outputs else 0)
            for every, own in sizes.values_list("every", "own")
        )

    def narrowed(self, judgements: JudgementQuerySet) -> JudgementQuerySet:
        """To those that are about these runs."""
        if not self.questions.reviews_pairs:
            return judgements.filter(prediction__run__in=self.own)
        pair = Q(prediction__run__in=self.runs, other__run__in=self.own)
        return judgements.filter(pair | Q(Q(other=None) | Q(other__run__in=self.runs), prediction__run__in=self.own))


def reviews_for(ids: Iterable[CaseId]) -> Iterator[tuple[CaseId, Review]]:
    """For each case that is still there, the unsaved review in which a person would meet it."""
    ids = list(ids)
    for start in range(0, len(ids), _CHUNK):
        some = ids[start : start + _CHUNK]
        items = Item.objects.only("key", "question", "system", "prompt", "options", "evidence")
        outputs = Prediction.objects.select_related("run").defer("raw", "extra", "details")
        by_item = items.in_bulk({one.item for one in some})
        by_id = outputs.in_bulk({pk for one in some for pk in (one.left, one.right)})
        for one in some:
            if one.item in by_item and one.left in by_id and (not one.right or one.right in by_id):
                by_id[one.left].item = by_item[one.item]
                yield one, Review(prediction=by_id[one.left], other=by_id.get(one.right))


def case_of(review: Review) -> Case:
    """Exactly what its reviewer is shown."""

    def shown(prediction: Prediction) -> Output:
        return Output(prediction.rationale, prediction.value, prediction.confidence, prediction.steps)

    return Case(review_facts(review), shown(review.prediction), shown(review.other) if review.other else None)


def cases_named(scope: Scope) -> Iterator[tuple[Names, Case]]:
    """For a file, from which judgements can be loaded back."""
    for _, review in reviews_for(scope.ids()):
        left, right = review.prediction, review.other
        yield Names(left.item.key, left.run.name, right.run.name if right else None), case_of(review)
