"""Looking at a planned study's margin every so often, and closing its sample once the margin is reached.

A worker does the looking, so that no annotator's request waits for it.
"""

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.cache import cache
from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone
from django_tasks import task

from annolect.errors import UserError
from annotation.models import Batch, Judgement, Label, Prediction, Review, State, Study
from annotation.services.planning.sample import design_store, is_being_drawn, sample_follow_now
from annotation.services.reports.certainty import question_certainty
from evaluation.statistics.estimate import Estimate

LOOK_SECONDS = 30  # at least, between two looks
# A large study rests longer: this many times as long as a look took, and as counting its answers took.
REST_AFTER_LOOK, REST_AFTER_COUNT = 20, 200


@dataclass
class Target:
    """How far a planned study has come. It holds no estimate, so whoever sees it stays blind."""

    question: str
    option: str | None
    is_rate: bool
    margin: float | None  # the margin that the plan aims for
    difference: float | None
    present: float | None  # the further end of the interval from the estimate; None while there is none
    n: int  # the items, outputs or pairs that it rests on
    looked: datetime | None
    stop: bool
    stopped: bool
    being_drawn: bool  # the plan has not reached every item yet, so the work left is not known


def target_of(study: Study) -> Target | None:
    if not (design := study.design):
        return None
    look = design["look"]
    return Target(
        question=design["question"],
        option=design["option"],
        is_rate=design["is_rate"],
        margin=design["margin"],
        difference=design["difference"],
        present=look.get("margin"),
        n=look.get("n", 0),
        looked=datetime.fromisoformat(look["at"]) if look else None,
        stop=design["stop"],
        stopped=bool(design["stopped"]),
        being_drawn=is_being_drawn(study),
    )


def margins_look_if_due() -> None:
    """Have a worker look at each planned study whose answers have changed. It is cheap enough to call often."""
    for study in Study.objects.filter(design__has_key="applied"):
        key, look = f"margin:{study.pk}:{study.design['applied']}", study.design["look"]
        if cache.get(key):
            continue
        start = time.monotonic()
        if _counts(study) != look.get("counts"):
            look_at_margin.enqueue(study.pk)
        rests = REST_AFTER_LOOK * look.get("seconds", 0), REST_AFTER_COUNT * (time.monotonic() - start)
        cache.set(key, True, max(LOOK_SECONDS, *rests))


@task()
def look_at_margin(pk: int) -> None:
    if study := Study.objects.filter(pk=pk, design__has_key="applied").first():
        margin_look(study)


def margin_look(study: Study) -> None:
    """Note the present margin and, if the plan says so and it is reached, hand out no more work."""
    from evaluation.statistics.sampling.planning import LOOK_EVERY, margin_reached

    design, counts = study.design, _counts(study)
    if counts == design["look"].get("counts"):
        return
    start = time.process_time()
    try:
        found = question_certainty(study, design["question"], design["option"]).estimate
    except UserError as error:  # its option, or the items that had it, are gone
        found = Estimate.undefined(str(error))
    # Each decision is one more chance to stop on a lucky interval, so they come no oftener than was measured.
    decided = design["look"].get("decided", 0)
    decides = abs(found.n - decided) >= LOOK_EVERY and found.n >= 2 * LOOK_EVERY
    look = {
        "at": timezone.now().isoformat(),
        "margin": _margin(found),
        "n": found.n,
        "decided": found.n if decides else decided,
        "counts": counts,
        "seconds": time.process_time() - start,
    }
    stops = design["stop"] and decides and margin_reached(found, design["margin"] or 0)
    with transaction.atomic():
        current = Study.objects.select_for_update(no_key=True).filter(pk=study.pk).first()
        if not current or current.design.get("applied") != design["applied"]:
            return
        current.design["look"] = look
        # A batch that arrived during the look is no part of the estimate.
        if not stops or current.design["stopped"] or _items(study) != counts[0]:
            current.save(update_fields=["design"])
            return
        current.design["stopped"] = timezone.now().isoformat()
        queued = design_store(study, current.design)
    sample_follow_now(study, queued)


def _margin(found: Estimate) -> float | None:
    if found.value is None or found.low is None or found.high is None:
        return None
    return max(found.value - found.low, found.high - found.value)


def _items(study: Study) -> int:
    return sum(study.batches.exclude(state__in=Batch.HIDDEN).values_list("size", flat=True))


def _counts(study: Study) -> list[Any]:
    """Numbers that change whenever the estimate may have: of items, answers, revisions, outputs and judgements."""
    model = Label if study.questionnaire.by_key[study.design["question"]].stage == "label" else Review
    answers = model.objects.visible().filter(member__study=study, member__excluded=False, state=State.DONE)
    return [
        _items(study),
        *answers.aggregate(Count("pk"), Sum("version")).values(),
        Prediction.objects.filter(run__study=study).count(),
        Judgement.objects.filter(judge__study=study).count(),
        study.batches.filter(state__in=Batch.HIDDEN).count(),
    ]
