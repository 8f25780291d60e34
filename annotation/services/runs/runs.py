"""Finding runs, making and resuming them, and correcting one that has no answers yet."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q

from annolect.errors import UserError
from annolect.evidence import configurations
from annolect.text import joined
from annotation.models import Run, Study
from annotation.models.runs import Execution
from annotation.services.runs.executions import (
    LimitChanges,
    execution_draft,
    execution_estimate,
    execution_run,
    execution_start,
)
from annotation.services.runs.managing import check_name, run_rename, run_set_review
from annotation.services.runs.predicting import Predicting
from annotation.services.typology.knowledge import kb_named
from inference.applicability import check_applies
from inference.backends.base import Knowledge
from inference.calls import Estimate, make_call
from inference.prompts import default_template, default_templates, facts_left_out
from inference.settings import Limits, Settings

MAX_BASE_NAME = 80  # leaves room for an ablation's endings


def run_named(study: Study, name: str) -> Run:
    try:
        return study.runs.get(name=name)
    except Run.DoesNotExist:
        known = ", ".join(study.runs.order_by("name").values_list("name", flat=True)[:20]) or "none"
        raise UserError(f"{study.name} has no run named {name!r}. Its runs: {known}.") from None


def run_execution(run: Run) -> Execution:
    if execution := run.executions.first():
        return execution
    raise UserError(f"{run.name} was loaded from a file.")


def run_variants(name: str, settings: Settings, *, ablation: bool) -> dict[str, Settings]:
    """The run, or with `ablation` one run for each evidence configuration, by name."""
    if settings.is_imputer and (ablation or settings.configuration != "all"):
        raise UserError(f"`{settings.model}` uses the whole knowledge base, so evidence configurations do not apply.")
    variants = {name: settings}
    if ablation:
        variants = {f"{name}-{each}": replace(settings, configuration=each) for each in configurations()}
    for each in {name, *variants}:
        check_name(each)
    return variants


@dataclass(frozen=True)
class Drafts:
    """The executions that a request means, checked but not saved."""

    executions: list[Execution]
    cautions: list[str] = field(default_factory=list)


def runs_draft(
    study: Study, name: str, settings: Settings, limits: LimitChanges, *, ablation: bool = False, resume: bool = True
) -> Drafts:
    """With `resume`, an existing run is continued. Otherwise the run is new, and by default named after its model."""
    if ablation and not study.items.structured().exists():
        raise UserError("An ablation needs items with structured evidence, and this study has none.")
    if not resume:
        name = name or _default_name(settings.model)
    executions = []
    for each, its_settings in run_variants(name, settings, ablation=ablation).items():
        run = study.runs.filter(name=each).first() or Run(study=study, name=each)
        if run.pk and not (resume and run.executions.exists()):
            how = " It was loaded from a file, so it cannot be resumed." if resume else ""
            raise UserError(f"There is already a run named {each!r}.{how} Choose another name.")
        run.backend, run.model, run.configuration = settings.backend, settings.model, its_settings.configuration
        executions.append(execution_draft(run, its_settings, limits))
    workload = Predicting(executions[0])
    if not workload.in_study(workload.scope).exists():
        raise UserError(f"{study.name} has no items to answer. Load a batch first.")
    return Drafts(executions, _check_applies(study, strictest(settings, ablation=ablation)))


def _default_name(model: str) -> str:
    return model[:MAX_BASE_NAME].strip()


def strictest(settings: Settings, *, ablation: bool) -> Settings:
    """The settings that decide whether a request can apply. An ablation of the vote needs only its fullest run to."""
    if not ablation:
        return settings
    return replace(settings, configuration="all" if settings.backend == "baseline" else "base")


def _check_applies(study: Study, settings: Settings) -> list[str]:
    """Reads only the items and columns that the check for these settings looks at."""
    rows: Any
    if settings.is_imputer:
        rows = study.items.visible().values("meta").iterator()
    elif settings.backend == "baseline":
        rows = study.items.counted().structured().values("evidence", "options").iterator(50)
    else:
        texts = study.items.counted().filter(Q(prompt__contains="\n\n") | Q(prompt=""), question="")
        fields = texts.values_list("key", "prompt", "evidence").iterator(50)
        rows = ({"id": key, "prompt": prompt, "evidence": evidence} for key, prompt, evidence in fields)
    return check_applies(settings, Knowledge(rows, partial(kb_named, study)))


def runs_save(drafts: Drafts, *, for_review: bool = False) -> None:
    """Store what is new in the drafts. An existing execution takes its changes when it is started."""
    try:
        with transaction.atomic():
            for execution in drafts.executions:
                if not execution.owner.pk:
                    execution.owner.save()
                if not execution.pk:
                    execution.save()
    except IntegrityError:
        raise UserError("Someone else has just started the same run.") from None
    if for_review:
        for execution in drafts.executions:
            run_set_review(execution.owner, True)


def runs_start(
    study: Study, name: str, settings: Settings, limits: Limits, *, ablation: bool = False, for_review: bool = False
) -> list[Run]:
    """Make new runs and start them on the workers."""
    drafts = runs_draft(study, name, settings, asdict(limits), ablation=ablation, resume=False)
    runs_save(drafts, for_review=for_review)
    for execution in drafts.executions:
        execution_start(execution)
    return [execution.owner for execution in drafts.executions]


def run_predict(study: Study, name: str, settings: Settings, *, for_review: bool = False) -> Run:
    """Make or resume one run here, and return when it is done."""
    drafts = runs_draft(study, name, settings, {})
    runs_save(drafts, for_review=for_review)
    [execution] = drafts.executions
    execution_run(execution)
    return execution.owner


def run_correctable(execution: Execution) -> bool:
    """Whether the settings may still change: an LLM's run that is not running, and has not answered anything."""
    idle = execution.settings["backend"] != "baseline" and execution.status != Execution.State.RUNNING
    return idle and not Predicting(execution).has_answers()


def correction_draft(run: Run, changes: Mapping[str, Any], limits: LimitChanges) -> Drafts:
    """The run with some of its settings changed, such as a mistyped model."""
    execution = run_execution(run)
    if not run_correctable(execution):
        raise UserError(
            "Only an LLM's run that has stopped without any answer can be corrected. Start a run under another name."
        )
    return runs_draft(run.study, run.name, replace(Settings(**execution.settings), **changes), limits)


def run_correct(run: Run, changes: Mapping[str, Any], limits: LimitChanges) -> Execution:
    """The corrected execution, ready to start. A run that was named after its mistyped model takes the new name."""
    [execution] = correction_draft(run, changes, limits).executions
    name = _default_name(execution.settings["model"])
    if run.name == _default_name(run.model) and not run.study.runs.filter(name=name).exists():
        run_rename(execution.owner, name=name)
    return execution


@dataclass(frozen=True)
class Preview:
    estimate: Estimate
    prompt: str  # of one real item; empty for a baseline
    cautions: list[str]


def runs_preview(drafts: Drafts, position: int = 0) -> Preview:
    """The estimate for all the drafts, and the last one's prompt for the item at that position."""
    estimates = [execution_estimate(execution) for execution in drafts.executions]
    workload, settings = Predicting(drafts.executions[-1]), Settings(**drafts.executions[-1].settings)
    call = make_call(*workload.example(position), settings)
    cautions = list(drafts.cautions)
    if settings.template and (names := facts_left_out(settings.template, call.item)):
        placeholders = joined([f"{{{{ {name} }}}}" for name in names])
        cautions.append(f"The template leaves out {placeholders}, which reviewers and judges will be shown.")
    return Preview(sum(estimates[1:], estimates[0]), call.prompt, cautions)


def runs_preview_new(
    study: Study, name: str, settings: Settings, limits: Limits, *, ablation: bool = False, position: int = 0
) -> Preview:
    """What `runs_start` would take, and ask."""
    return runs_preview(runs_draft(study, name, settings, asdict(limits), ablation=ablation, resume=False), position)


def study_template(study: Study) -> str:
    """The default template for the study's items, as a start for one's own."""
    first = study.items.order_by("key").values("question", "prompt", "options", "evidence").first()
    return default_template(first) if first else default_templates()["text"]
