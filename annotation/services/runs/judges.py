"""Finding a study's judges, setting up an LLM judge, and renaming or deleting any."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import takewhile

from django.db import IntegrityError, transaction

from annolect.errors import UserError
from annolect.text import joined, listed, quoted
from annotation.models import Judge, Run, Study
from annotation.models.runs import Execution
from annotation.services.runs.cases import Scope
from annotation.services.runs.executions import (
    LimitChanges,
    execution_begin_again,
    execution_estimate,
    execution_set_limits,
    execution_start,
)
from annotation.services.runs.judgements import judgements_delete, numbered_names
from annotation.services.runs.judging import Judging
from annotation.services.runs.managing import refuse_open_batches
from annotation.services.runs.runs import Preview
from inference.calls import make_call
from inference.judging.rubric import Rubric
from inference.loop import batches_outstanding
from inference.settings import Settings

MAX_NAME = 200


def judge_named(study: Study, name: str) -> Judge:
    if judge := study.judges.filter(name=name).first():
        return judge
    known = listed(study.judges.order_by("name").values_list("name", flat=True)) or "none"
    raise UserError(f"{study.name} has no judge named {quoted(name)}. Its judges: {known}.")


def judge_execution(judge: Judge) -> Execution:
    if execution := judge.executions.first():
        return execution
    raise UserError(f"{judge.name} is no LLM judge of this study's own, so it makes no calls.")


def run_judge(run: Run) -> Judge:
    """The newest of the run's LLM judges."""
    if judge := run.judges.order_by("pk").last():
        return judge
    raise UserError(f"{run.name} has no judge.")


def runs_to_judge(study: Study, runs: Sequence[Run] = ()) -> list[Run]:
    """Without any, those that are chosen for review."""
    if runs := list(runs or study.runs.filter(for_review=True).order_by("name")):
        return runs
    raise UserError(f"No run of {study.name} is chosen for review, so name the runs to judge.")


def check_judge_name(name: str) -> None:
    if not name or name != name.strip() or not name.isprintable() or len(name) > MAX_NAME:
        raise UserError(f"A judge's name is one line of up to {MAX_NAME} characters, with no space at either end.")


def check_judge_settings(settings: Settings) -> None:
    if settings.backend == "baseline":
        raise UserError("A judge is an LLM, and no baseline. The checker is the judge that needs no model.")


def study_rubric(study: Study, instructions: str = "") -> Rubric:
    """What a new judge would be given."""
    return Rubric.of(study.questionnaire, study.guidelines, instructions)


def rubric_changes(judge: Judge) -> list[str]:
    """Which of the study's `guidelines` and `questions` differ from those that the judge was given."""
    study, kept = judge.study, judge.rubric or {}
    now = {"guidelines": study.guidelines, "questions": study.questionnaire.review and study_rubric(study).questions}
    return [name for name, value in now.items() if name in kept and kept[name] != value]


def scope_checked(study: Study, rubric: Rubric, runs: Sequence[Run]) -> Scope:
    scope = Scope(study, rubric.questionnaire, [run.pk for run in runs])
    if not scope.count():
        things = "rationales" if rubric.questionnaire.reviews_outputs else "pairs of outputs"
        has = "has" if len(runs) == 1 else "have"
        raise UserError(
            f"{joined([run.name for run in runs])} {has} no {things} to judge, on items whose text is in the study."
        )
    return scope


@dataclass(frozen=True)
class JudgeRequest:
    settings: Settings
    limits: LimitChanges
    runs: Sequence[Run] = ()  # without any, those that are chosen for review
    name: str = ""  # without one, the model's
    instructions: str = ""

    @property
    def wanted_name(self) -> str:
        return self.name or self.settings.model.strip()


@dataclass(frozen=True)
class Draft:
    """The execution that a request means, checked but not saved."""

    execution: Execution
    cautions: list[str] = field(default_factory=list)


def judge_draft(study: Study, request: JudgeRequest, *, resume: bool = False, replace: bool = False) -> Draft:
    """A request that an earlier judge meets exactly goes on with that judge, so that repeating it costs nothing.

    With `resume`, as on the command line, the study's guidelines and wording may have changed since. With `replace`,
    a judge that has finished these runs is not gone on with, and the new one takes its place when it finishes.
    """
    runs, rubric = runs_to_judge(study, request.runs), study_rubric(study, request.instructions)
    check_judge_settings(request.settings)
    check_judge_name(request.wanted_name)
    scope_checked(study, rubric, runs)
    run_ids, judges = {run.pk for run in runs}, {judge.name: judge for judge in study.judges.all()}
    namesakes = [judges[name] for name in takewhile(judges.__contains__, numbered_names(request.wanted_name))]
    if request.name and not replace:
        namesakes = namesakes[:1]
    executions = [execution for judge in namesakes for execution in judge.executions.all()]
    same = [one for one in executions if _is_same(one, request.settings, rubric, wording_counts=not resume)]
    if replace:
        same = [one for one in same if one.owner.replaces_id or run_ids.isdisjoint(one.owner.run_ids)]
    if same:
        execution = same[0]
        execution.owner.run_ids |= run_ids
    else:
        if not (unused := next(filter(is_unused, executions), None)) and not replace:
            _refuse_namesakes(request, namesakes, run_ids if resume else set())
        name = next(name for name in numbered_names(request.wanted_name) if name not in judges)
        execution = unused or Execution(judge=Judge(study=study, name=name, kind=Judge.Kind.LLM))
        _begin(execution, request.settings, rubric, run_ids)
    if replace:
        execution.owner.replaces = _earlier(study, execution.owner, request.name, run_ids)
    execution_set_limits(execution, request.limits)
    return Draft(execution, _cautions(execution.owner))


def _begin(execution: Execution, settings: Settings, rubric: Rubric, run_ids: set[int]) -> None:
    judge = execution.owner
    judge.model, judge.rubric, judge.run_ids = settings.model, asdict(rubric), run_ids
    execution_begin_again(execution, settings)


def _is_same(execution: Execution, settings: Settings, rubric: Rubric, *, wording_counts: bool) -> bool:
    kept = Rubric(**execution.owner.rubric)
    if Settings(**execution.settings) != settings or kept.instructions != rubric.instructions:
        return False
    return kept == rubric or not (wording_counts or is_unused(execution))


def is_unused(execution: Execution) -> bool:
    """Whether a judge has nothing to lose by other settings: it is not running, and has answered nothing."""
    busy = execution.status == Execution.State.RUNNING or batches_outstanding(execution.ledger)
    return not busy and not execution.owner.judgements.filter(status="ok").exists()


def _refuse_namesakes(request: JudgeRequest, namesakes: Sequence[Judge], run_ids: set[int]) -> None:
    """A name that was given must be free. A line that repeats a judge's model and runs may have lost an option."""
    for judge in namesakes:
        if not request.name and run_ids.isdisjoint(judge.run_ids):
            continue
        if not (execution := judge.executions.first()):
            raise UserError(f"There is already a judge named {quoted(judge)}. Choose another name.")
        changes = ", ".join(request.settings.changes_from(execution.settings))
        others = f"settings: {changes}" if changes else "instructions, guidelines or questions"
        raise UserError(
            f"The judge {quoted(judge)} was started with other {others}. Repeat those to resume it, or give the new "
            "judge another name."
        )


def _earlier(study: Study, judge: Judge, name: str, run_ids: set[int]) -> Judge | None:
    """The one to replace: the judge of that name, or else the newest other LLM judge of these runs."""
    others = study.judges.filter(runs__in=run_ids).exclude(pk=judge.pk or 0).order_by("pk")
    return (others.filter(name=name) if name else others).last()


def _cautions(judge: Judge) -> list[str]:
    if not (changes := rubric_changes(judge)):
        return []
    return [
        f"The study's {joined(changes)} differ from what {judge.name} was given when it started, and it keeps its "
        "own. For a judge with the new ones, give it another name."
    ]


def judge_save(draft: Draft) -> Execution:
    """Store what is new in the draft. An existing execution takes its changes when it is started."""
    execution, judge = draft.execution, draft.execution.owner
    try:
        with transaction.atomic():
            judge.save(update_fields=["replaces"] if judge.pk else None)
            judge.runs.set(judge.run_ids)
            if not execution.pk:
                execution.save()
    except IntegrityError:
        raise UserError("Someone else has just started the same judge.") from None
    return execution


def judge_start(study: Study, request: JudgeRequest, *, instead_of: Judge | None = None) -> Judge:
    """Start a judge on the workers. `instead_of` is one that was set up wrongly, and has answered nothing."""
    execution = judge_save(judge_draft(study, request))
    execution_start(execution, take_over=True)
    if instead_of and instead_of != execution.owner:
        judge_delete(instead_of)
    return execution.owner


def judge_preview(draft: Draft, position: int = 0) -> Preview:
    """What the judge would take, and one of its prompts."""
    execution = draft.execution
    call = make_call(*Judging(execution).example(position), Settings(**execution.settings))
    goes_on = execution.pk and not is_unused(execution)
    notes = [f"This goes on with {execution.owner.name}, which was set up in the same way."] if goes_on else []
    return Preview(execution_estimate(execution), call.prompt, [*notes, *draft.cautions])


def judge_rename(judge: Judge, name: str) -> None:
    check_judge_name(name)
    try:
        with transaction.atomic():
            Judge.objects.filter(pk=judge.pk).update(name=name)
    except IntegrityError:
        raise UserError(f"There is already a judge named {quoted(name)}. Choose another name.") from None
    judge.name = name


def judge_delete(judge: Judge) -> None:
    for execution in judge.executions.all():
        refuse_open_batches(execution)
    judge.executions.all().delete()
    judgements_delete(judge.judgements.all())
    judge.delete()
