"""Renaming a run, choosing it for review, and deleting it."""

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from annolect.errors import UserError
from annolect.text import plural
from annotation.models import Prediction, Review, Run, State
from annotation.models.runs import Execution
from annotation.services.runs.judgements import judges_prune
from annotation.services.runs.records import run_move_record
from annotation.services.work.capacity import reviewed_runs_changed

MAX_NAME = 100
_DELETE_CHUNK = 5000
_UNANSWERED = (State.OPEN, State.LAPSED)


def check_name(name: str, what: str = "name") -> None:
    if not name or name != name.strip() or not name.isprintable() or len(name) > MAX_NAME:
        raise UserError(f"A run's {what} is one line of up to {MAX_NAME} characters, with no space at either end.")


def run_rename(run: Run, *, name: str | None = None, display_name: str | None = None) -> None:
    """What is None stays as it is. An empty display name removes it."""
    name = run.name if name is None else name
    display_name = run.display_name if display_name is None else display_name
    if name != run.name:
        check_name(name)
    if display_name:
        check_name(display_name, "display name")
    title = display_name or name
    if any(other.title == title and other.name != name for other in run.study.runs.exclude(pk=run.pk)):
        raise UserError(f"Another run is shown as {title!r}, and readers could not tell the two apart.")
    try:
        with transaction.atomic():
            Run.objects.filter(pk=run.pk).update(name=name, display_name=display_name)
            run_move_record(run, name)
    except IntegrityError:
        raise UserError(f"There is already a run named {name!r}. Choose another name.") from None
    run.name, run.display_name = name, display_name


def run_set_review(run: Run, chosen: bool) -> None:
    run.for_review = chosen
    run.save(update_fields=["for_review"])
    reviewed_runs_changed(run.study)


def _reviews_of(run: Run) -> QuerySet[Review]:
    """Of its outputs alone, and on either side of a pair."""
    own = run.predictions.values("pk")
    return Review.objects.filter(Q(prediction__in=own) | Q(other__in=own))


def run_reviews_made(run: Run) -> int:
    """The reviews that people have answered or skipped. Those that are only handed out do not count."""
    return _reviews_of(run).exclude(state__in=_UNANSWERED).count()


def refuse_open_batches(execution: Execution) -> None:
    if execution.settings["batch_api"] and execution.state == Execution.State.RUNNING:
        raise UserError(f"Pause {execution.owner.name} first, so that its batches are cancelled and not charged for.")


def run_delete(run: Run) -> None:
    """Refused once people have reviewed it, as their work would go with it."""
    for execution in Execution.objects.filter(Q(run=run) | Q(judge__runs=run)):
        refuse_open_batches(execution)
    with transaction.atomic():
        Run.objects.filter(pk=run.pk).update(for_review=False)
        # Locked, so that none is answered between being counted and being deleted.
        handed_out = _reviews_of(run).filter(state__in=_UNANSWERED).select_for_update(of=["self"])
        list(handed_out.values_list("pk"))
        if reviews := run_reviews_made(run):
            raise UserError(
                f"People have made {plural(reviews, 'review')} of {run.name}, so it cannot be deleted. "
                "Withdraw it from review instead."
            )
        handed_out.delete()
    run.executions.all().delete()
    while ids := list(run.predictions.values_list("pk", flat=True)[:_DELETE_CHUNK]):
        Prediction.objects.filter(pk__in=ids).only("pk").delete()
    run_move_record(run, None)
    run.delete()
    judges_prune(run.study)
    reviewed_runs_changed(run.study)
