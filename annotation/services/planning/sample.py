"""Making each item's `wanted` follow the study's plan: drawing the sample, closing it, and letting it go."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from annotation.models import Item, Label, Review, State, Study
from annotation.models.answers import HOLDS_A_PLACE
from annotation.models.jobs import Job
from annotation.models.studies import Design
from annotation.services.ops.jobs import job, job_start
from annotation.services.planning.basis import fewest_outputs
from annotation.services.work.capacity import places_recount
from annotation.services.work.review_needs import REVIEWABLE
from annotation.tables.rows import Progress

# A label row of this kind stands for an item that was handed to somebody, who did not give it back.
HANDED_OUT = Q(position__isnull=False, state__in=(*HOLDS_A_PLACE, State.BYPASSED))


def design_store(study: Study, design: Design) -> Job:
    """Call it in a transaction. The job brings the items in line, in case this process does not get that far."""
    Study.objects.filter(pk=study.pk).update(design=design)
    study.refresh_from_db()
    return job_start(study, "Apply the change of plan to every item", sample_follow)


def sample_follow_now(study: Study, queued: Job) -> None:
    """Do the work of the job that `design_store` queued, once its transaction has ended."""
    sample_follow(study)
    study.jobs.filter(pk=queued.pk, state=Job.State.QUEUED).delete()


def is_being_drawn(study: Study) -> bool:
    """Whether a worker is still bringing the items in line with the plan, or with its removal."""
    return study.jobs.filter(name="follow-plan", state__in=Job.UNFINISHED).exists()


@job("follow-plan")
def sample_follow(study: Study, progress: Progress | None = None) -> None:
    """Bring every item in line with the plan as it now stands, and do so again if the plan changes meanwhile."""
    followed = None
    study.refresh_from_db()
    while followed != (followed := _version(study)):
        if not study.design:
            wanted: dict[int, Any] = dict.fromkeys(study.items.values_list("pk", flat=True))
        elif study.design["stopped"]:
            wanted = _closed(study)
        else:
            wanted = _drawn(study, study.items.counted())
        places_recount(study, wanted, wanted=wanted)
        study.refresh_from_db()


def sample_extend(study: Study) -> None:
    """Draw the items that were loaded after the plan was applied. A margin that was reached is open again."""
    if not study.design or not (new := study.items.counted().filter(wanted=None)).exists():
        return
    with transaction.atomic():
        study = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        if study.design.get("stopped"):
            study.design["stopped"], study.design["look"] = None, {}
            study.save(update_fields=["design"])
    if not study.design:
        return
    followed, wanted = _version(study), _drawn(study, new)
    places_recount(study, wanted, wanted=wanted)
    study.refresh_from_db()
    if _version(study) != followed:
        sample_follow(study)


def _version(study: Study) -> tuple[str | None, str | None]:
    return study.design.get("applied"), study.design.get("stopped")


def strata_of(items: QuerySet[Item], fields: Sequence[str]) -> dict[tuple[Any, ...], list[int]]:
    """The items of each batch and combination of meta values, in the study's seeded order."""
    strata = defaultdict(list)
    rows = items.values_list("shuffle", "pk", "batch", *(["meta"] if fields else []))
    for _, pk, batch, *meta in sorted(rows, key=lambda row: row[:2]):
        strata[(*(str(meta[0].get(name)) for name in fields), batch)].append(pk)
    return strata


def _drawn(study: Study, items: QuerySet[Item]) -> dict[int, int]:
    """How many people each of the items gets."""
    design = study.design
    question = study.questionnaire.by_key[design["question"]]
    at_random, by_suspicion = _people_so_far(study, question.stage)
    groups = [members for _, members in sorted(strata_of(items, design["strata"]).items())]
    if fewest := fewest_outputs(question):
        # Items that have no outputs yet are drawn apart, so that the plan's number falls on those that have.
        outputs = REVIEWABLE.filter(run__study=study).values_list("item").annotate(Count("pk"))
        ready = {item for item, count in outputs if count >= fewest}
        groups = [[pk for pk in members if (pk in ready) == first] for first in (True, False) for members in groups]
    rng = random.Random(f"{design['seed']}:sample:{sum(map(len, groups))}")
    drawn = list(shares([len(members) for members in groups], design["items"], design["population"], rng))
    doubled = shares(drawn, design["agreement_items"], design["items"], rng)
    wanted = {}
    for members, some, few in zip(groups, drawn, doubled, strict=True):
        members.sort(key=lambda pk: -min(at_random[pk], design["agreement_people"]))
        for place, pk in enumerate(members):
            people = design["agreement_people"] if place < few else 1
            # Reviews that a suspicion chose are no part of the sample, so they must not fill its places.
            wanted[pk] = people + by_suspicion[pk] if place < some else 0
    return wanted


def shares(sizes: Sequence[int], part: int, whole: int, rng: random.Random) -> Iterator[int]:
    """`part` in `whole` of each size, rounded up or down at random so that every member has exactly that chance."""
    carried = rng.randrange(whole)
    for size in sizes:
        share, carried = divmod(carried + size * part, whole)
        yield share


def _people_so_far(study: Study, stage: str) -> tuple[Counter[int], Counter[int]]:
    """By item, how many have answered at that stage or are about to: those who came by chance, and by suspicion."""
    counted = {"member__study": study, "member__excluded": False}
    labels = Label.objects.visible().filter(**counted)
    if stage == "label":
        return Counter(labels.filter(state__in=HOLDS_A_PLACE).values_list("item", flat=True)), Counter()
    reviews = Review.objects.visible().filter(state__in=HOLDS_A_PLACE, **counted)
    people = {
        (item, member): is_suspect
        for item, member, is_suspect in labels.filter(HANDED_OUT).values_list("item", "member", "by_suspicion")
    }
    for item, member, is_suspect in reviews.values_list("prediction__item", "member", "by_suspicion").distinct():
        people[item, member] = is_suspect or people.get((item, member), False)
    at_random = Counter(item for (item, _), is_suspect in people.items() if not is_suspect)
    return at_random, Counter(item for (item, _), is_suspect in people.items() if is_suspect)


def _closed(study: Study) -> dict[int, int]:
    """Each item of the sample keeps the people that it has been handed to, and gets no more."""
    labels = Label.objects.filter(HANDED_OUT, member__study=study, member__excluded=False)
    people = Counter(labels.values_list("item", flat=True))
    sample = study.items.filter(wanted__gt=0).values_list("pk", "wanted")
    return {pk: people[pk] for pk, wanted in sample if people[pk] < (wanted or 0)}
