"""Applying a plan to a study, replacing it and removing it."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from annolect.errors import UserError
from annolect.text import listed, plural, quoted
from annotation.models import Study
from annotation.models.jobs import Job
from annotation.models.studies import Design
from annotation.services.planning.plans import AGREEMENT_PEOPLE, Plan
from annotation.services.planning.sample import design_store, sample_follow_now, strata_of
from annotation.services.planning.wording import shortage
from annotation.services.studies.progress import progress_forget
from annotation.services.studies.protocol import is_large
from annotation.services.work.capacity import NOTHING_TO_SHOW

MOST_VALUES = 50  # of a meta field that is offered to stratify by
LOOKED_AT = 500  # items, to find such fields
_ASKED = ("question", "option", "margin", "difference", "strata", "stop")


class PlanConflict(UserError):
    """The study follows another plan than the one that the caller knew of."""

    status = 409


def strata_offered(study: Study) -> list[str]:
    """The meta fields that have a few values each."""
    values = defaultdict(set)
    for meta in study.items.counted().order_by("shuffle").values_list("meta", flat=True)[:LOOKED_AT]:
        for name, value in meta.items():
            values[name].add(str(value))
    return sorted(name for name, found in values.items() if 1 < len(found) <= MOST_VALUES)


def plan_apply(
    study: Study,
    plan: Plan,
    *,
    strata: Sequence[str] = (),
    stop: bool = False,
    replaces: str = "",
    background: bool = False,
) -> bool:
    """Hand out only the plan's work from now on. Returns False if the study already follows this very plan.

    `replaces` is the `applied` of the plan that it is to take the place of. Without that, a plan for the same goal is
    left as it is, and any other raises PlanConflict. With `background`, a worker draws a large study's sample.
    """
    design = _design(study, plan, sorted(set(strata)), stop)
    _check(study, plan, design)
    with transaction.atomic():
        current = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        is_known = current.design.get("applied", "") == replaces
        same = (*_ASKED, "items", "agreement_items", "population", "stopped") if is_known else _ASKED
        if current.design and all(current.design.get(key) == design.get(key) for key in same):
            study.refresh_from_db()
            return False
        if not is_known:
            raise PlanConflict("The study follows another plan." if current.design else "The plan has been removed.")
        if current.suspicious_first:
            raise UserError("A plan needs reviews in a random order. Turn off “Suspicious rationales first”.")
        queued = design_store(study, design)
    _follow(study, queued, background)
    return True


def plan_remove(study: Study, *, applied: str | None = None, background: bool = False) -> bool:
    """Go back to the study's own number of people on every item. Returns whether there was a plan.

    With `applied`, it raises PlanConflict rather than remove a plan that was applied at another time.
    """
    with transaction.atomic():
        current = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        if not current.design:
            return False
        if applied not in (None, current.design["applied"]):
            raise PlanConflict("The study follows another plan.")
        queued = design_store(study, {})
    _follow(study, queued, background)
    return True


def _design(study: Study, plan: Plan, strata: list[str], stop: bool) -> Design:
    assumed = {name: plan.assumptions.get(name) for name in ("correlation", "gain", "clustering")}
    return {
        "question": plan.question,
        "option": plan.option,
        "is_rate": plan.is_rate,
        "margin": plan.margin if plan.difference is None else None,
        "difference": plan.difference,
        "assumptions": {"variance": plan.variance}
        | {name: 1.0 if one is None or one.value is None else one.value for name, one in assumed.items()},
        "strata": strata,
        "seed": study.seed,
        "population": plan.loaded_items,
        "items": plan.items,
        "agreement_items": plan.agreement_items,
        "agreement_people": AGREEMENT_PEOPLE,
        "stop": stop,
        "applied": timezone.now().isoformat(),
        "stopped": None,
        "look": {},
    }


def obstacle_to(study: Study, plan: Plan) -> str:
    """Why the plan cannot be applied to the study as it stands; empty if it can."""
    if not plan.reachable:
        return shortage(plan)
    if unchosen := list(study.runs.filter(name__in=plan.runs, for_review=False).values_list("name", flat=True)):
        return f"The plan counts on reviews of {listed(sorted(unchosen))}. Choose each of them for review first."
    if study.questionnaire.label and not study.items.counted().exclude(NOTHING_TO_SHOW).exists():
        return "The items have no prompt or evidence to show, so they cannot be handed out."
    return ""


def _check(study: Study, plan: Plan, design: Design) -> None:
    if obstacle := obstacle_to(study, plan):
        raise UserError(obstacle)
    if design["stop"] and plan.difference is not None:
        raise UserError("Work can stop early at a margin only. Stopping once a difference shows would spoil its test.")
    if not design["strata"]:
        return
    combinations = {key[:-1] for key in strata_of(study.items.counted(), design["strata"])}
    for name, values in zip(design["strata"], zip(*combinations, strict=True), strict=True):
        if set(values) == {str(None)}:
            offered = listed(strata_offered(study)) or "none"
            raise UserError(f"No item has the meta field {quoted(name)}. The fields to stratify by are: {offered}.")
    if len(combinations) > plan.items:
        raise UserError(
            f"Those fields make {len(combinations):,} strata, and the plan draws only {plural(plan.items, 'item')}. "
            "Stratify by fewer fields, or by fields with fewer values."
        )


def _follow(study: Study, queued: Job, background: bool) -> None:
    if not (background and is_large(study)):
        sample_follow_now(study, queued)
    progress_forget(study)
