"""Checking a run's rationales against the evidence that the run saw."""

from collections import Counter
from typing import Any

from django.db import transaction

from annolect.errors import UserError
from annolect.evidence import facts_of_line
from annotation.models import Prediction, Run, Study
from annotation.models.jobs import Job
from annotation.models.judges import with_verdicts
from annotation.models.runs import PredictionQuerySet
from annotation.services.ops.jobs import job, job_start
from annotation.services.runs.judgements import checker_ensure, findings_replace
from annotation.services.runs.records import run_loaded_record
from annotation.tables.rows import Progress
from inference.judge import Case, Output, checker
from inference.prompts import uses
from inference.settings import Settings

_CHUNK = 500  # predictions per transaction, so that annotators' writes never wait long
_JOB = "verify-run"


def _answered(run: Run) -> PredictionQuerySet:
    return Prediction.objects.visible().filter(run=run, status=Prediction.OK)


def has_answers_to_verify(run: Run) -> bool:
    return _answered(run).exists()


def run_verify(run: Run, *, progress: Progress | None = None) -> Counter[str]:
    """Store a verdict and its claims on each prediction that is not a failure. Returns the number of each verdict."""
    answered = _answered(run)
    keys = list(answered.order_by("pk").values_list("pk", flat=True))
    if not keys:
        raise UserError(f"{run.name} has no answers to verify.")
    verdicts: Counter[str] = Counter()
    for start in range(0, len(keys), _CHUNK):
        verdicts.update(_verify(run, keys[start : start + _CHUNK]))
        if progress:
            progress(verdicts.total(), len(keys))
    return verdicts


def verify_start(run: Run) -> Job:
    """Have a worker verify the run, unless one has been asked to already."""
    if not has_answers_to_verify(run):
        raise UserError(f"{run.name} has no answers to verify.")
    if (latest := verify_latest(run)) and not latest.finished:
        return latest
    return job_start(run.study, f"Checking the rationales of {run.name}", verify_job, run=run.pk)


def verify_latest(run: Run) -> Job | None:
    return run.study.jobs.filter(name=_JOB, arguments__run=run.pk).order_by("pk").last()


@job(_JOB)
def verify_job(study: Study, progress: Progress, *, run: int) -> dict[str, Any]:
    if not (found := study.runs.filter(pk=run).first()):
        raise UserError("The run was deleted.")
    verdicts = run_verify(found, progress=progress)
    return {"lines": [verdicts_line(found, verdicts)], "notices": list(filter(None, [verify_caution(found)]))}


def verdicts_line(run: Run, verdicts: Counter[str]) -> str:
    counts = ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in checker().VERDICTS)
    return f"{run.name}: {counts}, of {verdicts.total():,}."


def verify_caution(run: Run) -> str:
    """Why the run may never have seen the evidence that it is checked against. Empty where it is known to have."""
    made = run.executions.values("settings").first()
    if not (record := made or run_loaded_record(run)):
        why = "This run was loaded from a file, so it may never have seen the evidence that the study holds."
    elif (settings := Settings(**record["settings"])).is_imputer:
        why = "An imputer works from the whole knowledge base, not from the evidence that the study holds."
    elif settings.template and not uses(settings.template, "evidence"):
        why = "This run's template left out the evidence that the study holds."
    else:
        return ""
    if not run.study.items.structured().exists():
        return ""
    return f"{why} A contradicted claim differs from that evidence, and may still be true of what the run was given."


def _verify(run: Run, keys: list[int]) -> list[str]:
    fields = ("pk", "rationale", "value", "item__evidence", "item__options")
    judge, questions, findings = checker().judge, run.study.questionnaire, {}
    for pk, rationale, value, evidence, options in Prediction.objects.filter(pk__in=keys).values_list(*fields):
        facts = facts_of_line({"evidence": evidence, "options": options}, run.configuration)
        findings[pk] = judge(Case(facts, Output(rationale, value)), questions)
    with transaction.atomic():
        # Locked, so that two checks of one run store in turn, and no prediction is deleted meanwhile.
        locked = Prediction.objects.filter(pk__in=keys).select_for_update(no_key=True).order_by("pk")
        kept = {pk: findings[pk] for pk in locked.values_list("pk", flat=True)}
        findings_replace(checker_ensure(run.study), kept)
    return [finding.details["verdict"] for finding in findings.values()]


def run_contradictions(run: Run, limit: int) -> list[tuple[str, str, str]]:
    """For the first contradicted rationales: the item's id, the false words, and the true fact."""
    rows = with_verdicts(_answered(run)).filter(verdict="contradicted").order_by("item_id")[:limit]
    return [
        (key, rationale[claim["start"] : claim["end"]], claim["fact"])
        for key, rationale, claims in rows.values_list("item__key", "rationale", "claims")
        for claim in claims or ()
        if claim["status"] == "contradicted"
    ]
