"""Making runs, judging their rationales, and choosing which ones people review."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Count

from annolect.errors import UserError
from annotation.models import Prediction, Review, Run, Study
from annotation.models.runs import Execution
from annotation.services.runs.executions import execution_draft, execution_estimate, execution_run, execution_start
from annotation.services.runs.purposes import workload_of
from annotation.services.runs.records import run_forget_record, run_loaded_record
from annotation.services.typology.knowledge import kb_named, kb_names
from annotation.services.work.capacity import reviewed_runs_changed
from inference.calls import Estimate, make_call
from inference.prompts import default_template
from inference.settings import Limits, Settings
from typology.record import CONFIGURATIONS

FAILURES_SHOWN = 50  # on a run's page and in the API
_MAX_NAME = 100
_DELETE_CHUNK = 5000


def run_named(study: Study, name: str) -> Run:
    try:
        return study.runs.get(name=name)
    except Run.DoesNotExist:
        known = ", ".join(study.runs.order_by("name").values_list("name", flat=True)[:20]) or "none"
        raise UserError(f"{study.name} has no run named {name!r}. Its runs: {known}.") from None


def run_execution(run: Run, purpose: str = Execution.Purpose.PREDICT) -> Execution:
    if execution := run.executions.filter(purpose=purpose).first():
        return execution
    raise UserError(f"{run.name} {'has no judge' if purpose == Execution.Purpose.JUDGE else 'was loaded from a file'}.")


def run_variants(name: str, settings: Settings, *, ablation: bool) -> dict[str, Settings]:
    """The run, or with `ablation` one run for each evidence configuration, by name."""
    if settings.is_imputer and (ablation or settings.configuration != "all"):
        raise UserError(f"`{settings.model}` uses the whole knowledge base, so evidence configurations do not apply.")
    variants = {name: settings}
    if ablation:
        variants = {f"{name}-{each}": replace(settings, configuration=each) for each in CONFIGURATIONS}
    if not name or name != name.strip() or not name.isprintable() or max(map(len, variants)) > _MAX_NAME:
        raise UserError(f"A run's name is one line of up to {_MAX_NAME} characters, with no space at either end.")
    return variants


def runs_draft(
    study: Study, name: str, settings: Settings, limits: Limits, *, ablation: bool = False, resume: bool = True
) -> list[Execution]:
    """The executions that this request means, checked but not saved. With `resume`, an existing run is continued."""
    if ablation and not study.items.filter(evidence__isnull=False).exists():
        raise UserError("An ablation needs items with structured evidence, and this study has none.")
    drafts = []
    for each, its_settings in run_variants(name, settings, ablation=ablation).items():
        run = study.runs.filter(name=each).first() or Run(study=study, name=each)
        if run.pk and not (resume and run.executions.filter(purpose=Execution.Purpose.PREDICT).exists()):
            how = " It was loaded from a file, so it cannot be resumed." if resume else ""
            raise UserError(f"There is already a run named {each!r}.{how} Choose another name.")
        run.backend, run.model, run.configuration = settings.backend, settings.model, its_settings.configuration
        drafts.append(execution_draft(run, Execution.Purpose.PREDICT, its_settings, limits))
    workload = workload_of(drafts[0])
    if not workload.in_study(workload.scope).exists():
        raise UserError(f"{study.name} has no items to answer. Load a batch first.")
    if settings.is_imputer:
        _require_cells(study, settings)
    return drafts


def _require_cells(study: Study, settings: Settings) -> None:
    keys = ["language", "feature"] if settings.kb else ["language", "feature", "kb"]
    meta = study.items.filter(meta__has_keys=keys).values_list("meta", flat=True).first()
    if meta is None:
        raise UserError(
            f"`{settings.model}` predicts cells of a knowledge base, and these items name none. "
            "Their meta needs `language`, `feature` and `kb` (or give --kb), as in items from `sample`."
        )
    if (name := settings.kb or str(meta["kb"])) not in kb_names(study):
        kb_named(study, name)  # raises, saying which there are, unless it is a second name for one of them


def runs_save(drafts: list[Execution], *, for_review: bool = False) -> None:
    """Store what is new in the drafts. An existing execution takes its changes when it is started."""
    try:
        with transaction.atomic():
            for draft in drafts:
                draft.run.for_review |= for_review
                draft.run.save()
                if not draft.pk:
                    draft.save()
    except IntegrityError:
        raise UserError("Someone else has just started the same run.") from None
    if for_review and drafts:
        reviewed_runs_changed(drafts[0].run.study)


def runs_start(
    study: Study, name: str, settings: Settings, limits: Limits, *, ablation: bool = False, for_review: bool = False
) -> list[Run]:
    """Make new runs and start them on the workers."""
    drafts = runs_draft(study, name, settings, limits, ablation=ablation, resume=False)
    runs_save(drafts, for_review=for_review)
    for execution in drafts:
        execution_start(execution)
    return [execution.run for execution in drafts]


def run_predict(
    study: Study, name: str, settings: Settings, limits: Limits | None = None, *, for_review: bool = False
) -> Run:
    """Make or resume one run here, and return when it is done."""
    [execution] = drafts = runs_draft(study, name, settings, limits or Limits())
    runs_save(drafts, for_review=for_review)
    execution_run(execution)
    return execution.run


@dataclass(frozen=True)
class Preview:
    estimate: Estimate
    prompt: str  # of one real item; empty for a baseline


def runs_preview(drafts: list[Execution], position: int = 0) -> Preview:
    """The estimate for all the drafts, and the last one's prompt for the item at that position."""
    estimates = [execution_estimate(draft) for draft in drafts]
    workload = workload_of(drafts[-1])
    items = workload.in_study(workload.scope).order_by("key")
    rows = list(workload.rows(items[position : position + 1])) or list(workload.rows(items[:1]))
    prompt = "".join(make_call(*row, Settings(**drafts[-1].settings)).prompt for row in rows)
    return Preview(sum(estimates[1:], estimates[0]), prompt)


def study_template(study: Study) -> str:
    """The default template for the study's items, as a start for one's own."""
    return default_template(study.items.order_by("key").values("evidence").first() or {})


def judge_prepare(run: Run, settings: Settings, limits: Limits, *, replace_judge: bool = False) -> Execution:
    """The LLM judge of the run's rationales, ready to start or resume. `replace_judge` drops earlier verdicts first."""
    if settings.backend == "baseline" or settings.template:
        raise UserError("The judge is an LLM with a fixed question: it takes no baseline and no template.")
    with transaction.atomic():
        if replace_judge:
            _refuse_open_batches(judges := run.executions.filter(purpose=Execution.Purpose.JUDGE))
            judges.delete()
            run.predictions.exclude(judge="").update(judge="", judge_contradicts=None, judge_reply=None)
        execution = execution_draft(run, Execution.Purpose.JUDGE, settings, limits)
        _require_rationales(execution)
        runs_save([execution])
    return execution


def judge_start(run: Run, settings: Settings, limits: Limits) -> None:
    """Start a new judge on the workers, in place of any earlier one."""
    execution_start(judge_prepare(run, settings, limits, replace_judge=True))


def judge_preview(run: Run, settings: Settings, limits: Limits) -> Preview:
    """What a new judge of all the run's rationales would take, and be asked."""
    draft = Execution(run=run, purpose=Execution.Purpose.JUDGE, settings=asdict(settings), limits=asdict(limits))
    _require_rationales(draft)
    return runs_preview([draft])


def _require_rationales(judge: Execution) -> None:
    workload = workload_of(judge)
    if not workload.in_study(workload.scope).exists():
        raise UserError(f"{judge.run.name} has no rationales to judge, on items whose text is in the study.")


def _refuse_open_batches(executions: Iterable[Execution]) -> None:
    if any(each.settings["batch_api"] and each.state == Execution.State.RUNNING for each in executions):
        raise UserError("Cancel it first, so that its batches are not charged for.")


def run_set_review(run: Run, chosen: bool) -> None:
    run.for_review = chosen
    run.save(update_fields=["for_review"])
    reviewed_runs_changed(run.study)


def run_delete(run: Run) -> None:
    """Refused once people have reviewed it, as their work would go with it."""
    if reviews := Review.objects.filter(prediction__run=run).count():
        raise UserError(f"{run.name} has {reviews:,} reviews, made or handed out, so it cannot be deleted.")
    _refuse_open_batches(run.executions.all())
    run_set_review(run, False)
    run.executions.all().delete()
    while ids := list(run.predictions.values_list("pk", flat=True)[:_DELETE_CHUNK]):
        Prediction.objects.filter(pk__in=ids).only("pk").delete()
    run_forget_record(run)
    run.delete()


def run_statuses(run: Run) -> dict[str, int]:
    """Predictions per status, most common first."""
    rows = run.predictions.visible().values_list("status").annotate(n=Count("*")).order_by("-n")
    return dict(rows)


def run_failures(run: Run, purpose: str = Execution.Purpose.PREDICT, limit: int | None = None) -> list[dict[str, str]]:
    """Each failed item's id, with the kind of failure, its cause and the raw reply."""
    failures = (
        workload_of(Execution(run=run, purpose=purpose, settings={"backend": run.backend}))
        .failures()
        .order_by("item_id")
    )
    rows = failures.values("item__key", "status", "error", "raw", "judge_reply")[:limit]
    said = ((row["item__key"], (purpose == Execution.Purpose.JUDGE and row["judge_reply"]) or row) for row in rows)
    return [{"item": key, **{name: reply[name] for name in ("status", "error", "raw")}} for key, reply in said]


def run_record(run: Run) -> dict[str, Any]:
    """All that is known of how the run was made and how far it has got, as plain data."""
    record = {name: getattr(run, name) for name in ("name", "backend", "model", "configuration", "for_review")}
    shown = ("status", "message", "total", "done", "failed", "input_tokens", "output_tokens", "settings", "limits")
    for execution in run.executions.all():
        record[execution.purpose] = {**{name: getattr(execution, name) for name in shown}, **execution.provenance}
    if "predict" not in record and (loaded := run_loaded_record(run)):
        record["loaded"] = loaded
    return {**record, "statuses": run_statuses(run)}
