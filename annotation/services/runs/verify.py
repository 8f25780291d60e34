"""Checking a run's rationales against the evidence that the run saw."""

from collections import Counter

from django.db import connection, transaction
from django.db.models import QuerySet

from annolect.errors import UserError
from annotation.db import to_json
from annotation.models import Prediction, Run
from annotation.tables.rows import Progress
from typology.claims import check
from typology.record import restrict

_CHUNK = 500  # predictions per transaction, so that annotators' writes never wait long


def _answered(run: Run) -> QuerySet[Prediction]:
    return Prediction.objects.visible().filter(run=run, status=Prediction.OK)


def run_verify(run: Run, *, progress: Progress | None = None) -> Counter[str]:
    """Store a verdict and its claims on each prediction that is not a failure. Returns the number of each verdict."""
    answered = _answered(run)
    keys = list(answered.order_by("pk").values_list("pk", flat=True))
    if not keys:
        raise UserError(f"{run.name} has no answers to verify.")
    verdicts: Counter[str] = Counter()
    for start in range(0, len(keys), _CHUNK):
        verdicts.update(_verify(keys[start : start + _CHUNK], run.configuration))
        if progress:
            progress(verdicts.total(), len(keys))
    return verdicts


def _verify(keys: list[int], configuration: str) -> list[str]:
    fields = ("pk", "rationale", "value", "item__evidence", "item__options")
    rows = []
    for pk, rationale, value, evidence, options in Prediction.objects.filter(pk__in=keys).values_list(*fields):
        result = check(rationale, restrict(evidence, configuration) if evidence else None, value, options)
        rows.append((result.verdict, to_json(result.claims), pk))
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {Prediction._meta.db_table} SET verdict = %s, claims = %s WHERE id = %s", rows)
    return [verdict for verdict, _, _ in rows]


def run_contradictions(run: Run, limit: int) -> list[tuple[str, str, str]]:
    """For the first contradicted rationales: the item's id, the false words, and the true fact."""
    rows = _answered(run).filter(verdict="contradicted").order_by("item_id")[:limit]
    return [
        (key, rationale[claim["start"] : claim["end"]], claim["fact"])
        for key, rationale, claims in rows.values_list("item__key", "rationale", "claims")
        for claim in claims or ()
        if claim["status"] == "contradicted"
    ]
