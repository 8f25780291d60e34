"""How a run or an LLM judge stands now: its counts, its failures, and what it is waiting for."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from annotation.models import Batch, Item, Judge, Judgement, Kind, Prediction, Run
from annotation.models.jobs import Job
from annotation.models.judges import VERDICT
from annotation.models.runs import Execution
from annotation.services.runs.judging import Judging
from annotation.services.runs.predicting import Predicting
from annotation.services.runs.purposes import workload_of
from annotation.services.runs.records import judge_loaded_record, run_loaded_record
from annotation.services.runs.verify import verify_caution

FAILURES_SHOWN = 50  # on a run's page and in the API


@dataclass(frozen=True)
class Standing:
    """An execution with the counts that are true now, though batches may have come or gone since it worked."""

    execution: Execution | None  # None for a judge that is no LLM
    status: str
    total: int
    done: int  # failures included
    failed: int
    waiting_for: str


def standings(executions: Iterable[Execution]) -> list[Standing]:
    totals: dict[tuple[int, bool], int] = {}  # runs on the same items share one count of them
    return [_standing(execution, totals) for execution in executions]


def runs_standings(runs: QuerySet[Run]) -> dict[int, Standing]:
    """By the run's id, for those that were made here."""
    made = list(Execution.objects.filter(run__in=runs).select_related("run"))
    return {execution.owner.pk: standing for execution, standing in zip(made, standings(made), strict=True)}


def _standing(execution: Execution, totals: dict[tuple[int, bool], int]) -> Standing:
    status = execution.status
    if status == Execution.State.RUNNING:
        # Failures that are being asked again are still stored, and listed, though the counter has dropped them.
        failed = workload_of(execution).failures().counted().count() if execution.attempt else execution.failed
        return Standing(execution, status, execution.total, execution.done, failed, _waiting_for(execution))
    if execution.judge:
        return _judge_standing(Judging(execution))
    workload = Predicting(execution)
    key = workload.run.study_id, workload.is_baseline
    total = totals[key] = totals[key] if key in totals else workload.in_study(workload.scope).count()
    counts = run_counts(workload.run)
    return Standing(execution, status, max(total, counts["done"]), counts["done"], counts["failed"], "")


def _judge_standing(workload: Judging) -> Standing:
    execution, counts = workload.execution, _judgement_counts(workload.stored())
    status, total = execution.status, max(workload.scope.count(), counts["done"])
    waiting_for = _waiting_for(execution) if status == Execution.State.RUNNING else ""
    return Standing(execution, status, total, counts["done"], counts["failed"], waiting_for)


def _judgement_counts(judgements: QuerySet[Judgement]) -> dict[str, int]:
    return judgements.aggregate(done=Count("pk"), failed=Count("pk", filter=~Q(status=Judgement.OK)))


def judge_standing(judge: Judge) -> Standing:
    for standing in standings(judge.executions.all()):
        return standing
    counts = _judgement_counts(judge.judgements.counted())
    return Standing(None, Execution.State.DONE, counts["done"], counts["done"], counts["failed"], "")


def judge_flips(judge: Judge) -> tuple[int, int]:
    """How many pairs it answered differently in their two orders, and how many it answered."""
    if not judge.study.questionnaire.reviews_pairs:
        return 0, 0
    pairs = judge.judgements.counted().filter(other__isnull=False, status=Judgement.OK)
    counts = pairs.aggregate(flips=Count("pk", filter=~Q(flipped=[])), pairs=Count("pk"))
    return counts["flips"], counts["pairs"]


def run_judged(run: Run) -> list[tuple[Judge, int]]:
    """The judges of the run, apart from the checker, each with the number of its answers that are about the run."""
    answered = Judgement.objects.filter(status=Judgement.OK).counted()
    sides = ("prediction", "other") if run.study.questionnaire.reviews_pairs else ("prediction",)
    counts = Counter(dict.fromkeys(run.judges.values_list("pk", flat=True), 0))
    for side in sides:
        counts.update(dict(answered.filter(**{f"{side}__run": run}).values_list("judge").annotate(Count("pk"))))
    judges = run.study.judges.filter(pk__in=counts).exclude(kind=Judge.Kind.CHECKER).order_by("name")
    return [(judge, counts[judge.pk]) for judge in judges]


def run_standings(run: Run) -> list[Standing]:
    """Of the making of its predictions, and of its newest LLM judge as far as that is about this run."""
    judging = Execution.objects.filter(judge__runs=run).select_related("judge__study").order_by("-judge_id")[:1]
    return [*standings(run.executions.all()), *(_judge_standing(Judging(one, [run.pk])) for one in judging)]


def run_counts(run: Run) -> dict[str, int]:
    """The run's predictions on the study's regular items, and the failures among them."""
    predictions = run.predictions.counted()
    # That joins each prediction to its item. Usually none would be left out, and the indexes alone give the counts.
    special = run.study.batches.filter(Q(state__in=Batch.HIDDEN) | ~Q(kind=Kind.REGULAR))
    if not special.filter(state__in=Batch.HIDDEN).exists():
        on_special_items = Item.objects.filter(batch__in=special, predictions__run=run)
        if not special.exists() or not on_special_items.exists():
            predictions = run.predictions.all()
    return {"done": predictions.count(), "failed": predictions.exclude(status=Prediction.OK).count()}


def _waiting_for(execution: Execution) -> str:
    """Why a running execution is giving no answers just now. Empty while it is giving them."""
    if execution.paused_until and execution.waiting:
        seconds = (execution.paused_until - timezone.now()).total_seconds()
        when = f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
        return f"{execution.message or 'The server has asked it to wait.'} The next try is in {when}."
    if not execution.foreground and not _being_worked_on().filter(pk=execution.pk).exists():
        return f"Waiting for a worker. {_what_workers_do(execution.owner.study_id)}"
    if execution.message or execution.done > execution.done_at_start:
        return execution.message
    return "Getting ready." if execution.settings["backend"] == "baseline" else "Waiting for the model's first replies."


def _being_worked_on() -> QuerySet[Execution]:
    """Executions with a lane that a worker has taken and still holds."""
    held = Execution.objects.filter(foreground=False, lanes__lease__gt=0, lanes__due__gt=Now())
    return held.exclude(paused_until__gt=Now())


def _what_workers_do(study: int) -> str:
    """Other studies' work is not named."""
    executions, jobs = _being_worked_on(), Job.objects.filter(state=Job.State.RUNNING)
    if other := executions.filter(Q(run__study=study) | Q(judge__study=study)).first():
        return f"One is busy with {other.owner.title}."
    if job := jobs.filter(study=study).first():
        return f"One is busy: {job.title}."
    if executions.exists() or jobs.exists():
        return "One is busy with another study."
    return "If this lasts, none is running, and the server's operator should start one."


def run_rationales(run: Run) -> QuerySet[Prediction]:
    """The predictions that people, the checker and a judge have something to read in."""
    return run.predictions.visible().filter(status=Prediction.OK).exclude(rationale="")


def run_statuses(run: Run) -> dict[str, int]:
    """Predictions per status, most common first."""
    return dict(run_tally(run).statuses.most_common())


@dataclass
class Tally:
    """What a run's page counts."""

    statuses: Counter[str] = field(default_factory=Counter)
    rationales: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)  # the checker's, with "" for answers that it has not seen


def run_tally(run: Run) -> Tally:
    tally, predictions = Tally(), run.predictions.visible()
    groups = predictions.values_list("status").annotate(Count("pk"), explained=Count("pk", filter=~Q(rationale="")))
    for status, count, explained in groups:
        tally.statuses[status] = count
        if status == Prediction.OK:
            tally.rationales = explained
            tally.verdicts[""] = count
    if checker := run.study.judges.filter(kind=Judge.Kind.CHECKER).first():
        checked = checker.judgements.filter(prediction__in=predictions.filter(status=Prediction.OK))
        for verdict, count in checked.annotate(verdict=VERDICT).values_list("verdict").annotate(Count("pk")):
            tally.verdicts[""] -= count
            tally.verdicts[verdict] += count
    return tally


def run_failures(run: Run, limit: int | None = None) -> list[dict[str, str]]:
    """Each failed item's id, with the kind of failure, its cause and the raw reply."""
    failures = run.predictions.visible().exclude(status=Prediction.OK).order_by("item_id")
    return _failure_rows(failures[:limit], item="item__key")


def judge_failures(judge: Judge, run: Run | None = None, limit: int | None = None) -> list[dict[str, str]]:
    """The same for a judge, with the run and the `other` run of a pair."""
    failures = judge.judgements.counted().exclude(status=Judgement.OK).order_by("prediction__item_id", "pk")
    if run:
        failures = failures.filter(Q(prediction__run=run) | Q(other__run=run))
    names = {"item": "prediction__item__key", "run": "prediction__run__name", "other": "other__run__name"}
    return _failure_rows(failures[:limit], **names)


def _failure_rows(failures: QuerySet[Any], **names: str) -> list[dict[str, str]]:
    names |= {name: name for name in ("status", "error", "raw")}
    return [dict(zip(names, row, strict=True)) for row in failures.values_list(*names.values())]


def run_record(run: Run) -> dict[str, Any]:
    """All that is known of how the run was made and how far it has got, as plain data."""
    record = _fields(run, "name", "display_name", "backend", "model", "configuration", "for_review")
    record |= {one.execution.purpose: _execution_record(one) for one in run_standings(run) if one.execution}
    if "predict" not in record and (loaded := run_loaded_record(run)):
        record["loaded"] = loaded
    return {**record, "statuses": run_statuses(run), "checker_caution": verify_caution(run)}


def judge_record(judge: Judge, *, with_counts: bool = True) -> dict[str, Any]:
    """All that is known of what the judge was given and how far it has got, as plain data."""
    record = _fields(judge, "name", "kind", "model") | {"runs": [run.name for run in judge_runs(judge)]}
    if execution := judge.executions.first():
        record |= _fields(execution, "settings", "limits") | execution.provenance | {"rubric": judge.rubric}
    else:
        record |= judge_loaded_record(judge) or {}
    if with_counts:
        record |= _execution_record(judge_standing(judge)) if execution else {}
        statuses = judge.judgements.counted().values_list("status").annotate(count=Count("pk")).order_by("-count")
        record["statuses"] = dict(statuses)
    return record


def judge_runs(judge: Judge) -> list[Run]:
    """Those that an LLM judge is to judge, and for any other, those that it has judged."""
    if judge.kind == Judge.Kind.LLM:
        return list(judge.runs.order_by("name"))
    own = judge.judgements.visible()
    ids = {pk for side in ("prediction__run", "other__run") for pk in own.values_list(side, flat=True).distinct()}
    return list(judge.study.runs.filter(pk__in=ids - {None}).order_by("name"))


def _execution_record(standing: Standing) -> dict[str, Any]:
    return {
        **_fields(standing, "status", "total", "done", "failed", "waiting_for"),
        **_fields(standing.execution, "message", "input_tokens", "output_tokens", "settings", "limits"),
        **(standing.execution.provenance if standing.execution else {}),
    }


def _fields(holder: object, *names: str) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in names}
