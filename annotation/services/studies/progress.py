"""A study's progress. A large study's is counted less often."""

import time
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from django.core.cache import cache
from django.db.models import Case, Count, F, FloatField, Min, Sum, When
from django.utils import timezone

from annolect.text import joined, plural
from annotation.models import Batch, Kind, Label, Review, State, Study
from annotation.models.expressions import item_answer
from annotation.services.people.annotator_stats import Person, people_of
from annotation.services.planning.stopping import Target, target_of
from annotation.services.studies.browsing import batches_with_items
from annotation.services.studies.shortfall import shortfall_of
from annotation.services.work.capacity import NOTHING_TO_SHOW, people_wanted
from evaluation.statistics.estimate import Estimate

SAMPLE = 10_000  # answers at the first stage; agreement in a larger study is estimated from about this many
# A large study's figures are reused for this many times as long as it took to compute them.
REST = 20
PACE_WINDOW = timedelta(minutes=30)


@dataclass
class BatchProgress:
    name: str
    kind: str
    state: str
    items: int
    labels: int
    wanted: int | None  # None for practice and checks, and where nobody is to label it


@dataclass
class Progress:
    taken: datetime
    batches: list[BatchProgress]
    people: list[Person]
    labels: int
    labels_left: int
    reviews: int
    reviews_left: int
    people_needed: int  # at least this many more, if only those at work go on
    waiting_for: list[str]  # where everyone labels everything: those who have work left and are away
    agreement: dict[str, Estimate]
    sampled: bool  # the study is large, so its agreement is from a sample and its figures are counted less often
    target: Target | None  # where the study follows a plan
    work_seconds: float | None  # of labelling left, at the typical person's speed
    clock_seconds: float | None  # until all is done, at the recent pace; None if those at work cannot finish it


def progress_of(study: Study) -> Progress:
    people = people_of(study)
    labels, filled, skips = _tally(study, people)
    expected = [person for person in people.values() if person.expected]
    batches, left = [], 0
    for batch in batches_with_items(study):
        lacking = _lacking(study, batch, filled[batch.pk], skips[batch.pk], len(expected))
        wanted = None if lacking is None else labels[batch.pk] + lacking
        batches.append(BatchProgress(batch.name, batch.kind, batch.state, batch.size, labels[batch.pk], wanted))
        left += (lacking or 0) if batch.state == Batch.State.OPEN else 0
    if study.items_per_person and not study.has_quota:
        left = min(left, sum(_allowance(study.items_per_person, person) for person in expected))
    done = sum(batch.labels for batch in batches if batch.kind == Kind.REGULAR)
    shortfall = shortfall_of(study, people, left)
    going = not shortfall.people and any(person.at_work for person in expected)
    speeds = [person.seconds for person in expected if person.seconds]
    reviews = sum(person.reviews for person in people.values() if not person.excluded)
    return Progress(
        taken=timezone.now(),
        batches=batches,
        people=list(people.values()),
        labels=done,
        labels_left=left,
        reviews=reviews,
        reviews_left=shortfall.reviews,
        people_needed=shortfall.people,
        waiting_for=_waiting_for(study, expected) if left + shortfall.reviews else [],
        agreement=_agreement(study, every=-(-done // SAMPLE)) if done else {},
        sampled=(done if study.questionnaire.label else reviews) > SAMPLE,
        target=target_of(study),
        work_seconds=left * median(speeds) if speeds and study.questionnaire.label else None,
        clock_seconds=(left + shortfall.reviews) / pace if going and (pace := _pace(study)) else None,
    )


def progress_recent(study: Study, *, wait: bool) -> Progress | None:
    """Progress for a page that asks often. Without `wait`, a large study's figures are the last known, or None."""
    known, cost = cache.get(_cache_key(study), (None, 0))
    if known and (not wait or timezone.now() - known.taken < timedelta(seconds=REST * cost)):
        return known
    first_stage = Label if study.questionnaire.label else Review
    if not wait and first_stage.objects.filter(member__study=study)[SAMPLE:].exists():
        return None
    start = time.monotonic()
    fresh = progress_of(study)
    if fresh.sampled:
        cache.set(_cache_key(study), (fresh, time.monotonic() - start), 3600)
    elif known:
        progress_forget(study)
    return fresh


def progress_forget(study: Study) -> None:
    cache.delete(_cache_key(study))


def _cache_key(study: Study) -> str:
    return f"progress:{study.pk}:{study.created.timestamp()}"


def _tally(study: Study, people: dict[int, Person]) -> tuple[Counter[int], Counter[int], Counter[int]]:
    """Per batch: the labels, the places that they fill, and the skips. Each person's own counts are filled in."""
    labels: Counter[int] = Counter()
    filled: Counter[int] = Counter()
    skips: Counter[int] = Counter()
    regular = set(study.batches.filter(kind=Kind.REGULAR).values_list("pk", flat=True))
    # The labels of an item that has more than it needs share its places between them.
    wanted = people_wanted(study, "item__wanted")
    share = Case(When(item__places__lt=0, then=1.0 * wanted / (wanted - F("item__places"))), default=1.0)
    answers = Label.objects.visible().filter(member__study=study, state__in=(State.DONE, State.SKIPPED))
    rows = answers.values_list("member", "item__batch", "state").annotate(
        count=Count("pk"), places=Sum(share, output_field=FloatField())
    )
    for member, batch, state, count, places in rows:
        if (person := people.get(member)) is None:
            continue
        done = state == State.DONE
        if batch in regular:
            person.labels += count if done else 0
            person.skips += 0 if done else count
        if done and not person.excluded:
            labels[batch] += count
        if not person.excluded and (study.has_quota or person.expected):
            (filled if done else skips)[batch] += places
    for person in people.values():
        if person.skips > max(person.labels if study.questionnaire.label else person.reviews, 2):
            person.flags.append("skips most")
    return labels, filled, skips


def _lacking(study: Study, batch: Batch, filled: float, skips: float, people: int) -> int | None:
    """How many more labels the batch needs. Where everyone labels everything, a skip is as good as a label."""
    first = batch.items.order_by("pk").values("pk")[:1]
    if (
        batch.kind != Kind.REGULAR
        or not study.questionnaire.label
        or batch.items.filter(NOTHING_TO_SHOW, pk=first).exists()
    ):
        return None
    if study.design:
        return max(round((batch.items.aggregate(wanted=Sum("wanted"))["wanted"] or 0) - filled), 0)
    if study.labels_per_item:
        return max(round(batch.size * study.labels_per_item - filled), 0)
    return max(round(batch.size * people - filled - skips), 0)


def _allowance(limit: int, person: Person) -> int:
    return max(limit - person.labels - person.skips - person.checks.of, 0)


def _waiting_for(study: Study, expected: list[Person]) -> list[str]:
    if study.has_quota:
        return []
    away = [person for person in expected if not person.at_work]
    # Someone who finished may have more to do since: a new batch, or a run that was chosen later.
    return [person.rater for person in away if person.stage != "up to date"] or [person.rater for person in away]


def outlook(progress: Progress) -> str:
    """What is missing and what would finish it, where those at work will not; otherwise empty."""
    counts = {"label": progress.labels_left, "review": progress.reviews_left}
    if not (missing := joined([plural(count, noun) for noun, count in counts.items() if count])):
        return ""
    if progress.people_needed:
        more = plural(progress.people_needed, "more person", "more people")
        return f"It lacks {missing}, and needs at least {more} besides anyone who is at work now."
    if progress.waiting_for and not any(person.at_work for person in progress.people):
        return (
            f"It lacks {missing}, and waits for {joined(progress.waiting_for, 5)}. "
            "To finish without someone, revoke their access."
        )
    return ""


def _pace(study: Study) -> float | None:
    """Labels and reviews per second of late; None where there are too few to tell."""
    now = timezone.now()
    recent = {"member__study": study, "position__gt": 0, "saved__gt": now - PACE_WINDOW}
    found = [model.objects.filter(**recent).aggregate(n=Count("pk"), first=Min("saved")) for model in (Label, Review)]
    if (answers := sum(one["n"] for one in found)) < 10:
        return None
    return answers / max((now - min(one["first"] for one in found if one["n"])).total_seconds(), 1)


def _agreement(study: Study, every: int) -> dict[str, Estimate]:
    from evaluation.statistics.live_agreement import agreement_so_far

    labels = Label.objects.counted().filter(member__study=study)
    if every > 1:
        # Knuth's hash of the item's number: a draw that reads no item and follows no pattern in the file.
        labels = labels.alias(lot=F("item_id") * 2654435761 % 2**32).filter(lot__lt=2**32 // every)
    rows = list(labels.values_list("item__key", "member", item_answer(study.questionnaire), "item__options"))
    rows = [row for row in rows if row[2] is not None]
    options: dict[Hashable, list[str]] = {key: choices for key, _, _, choices in rows}
    return agreement_so_far([(key, rater, str(value)) for key, rater, value, _ in rows], options) if rows else {}


def duration(seconds: float) -> str:
    """A rough length of time, in words."""
    if seconds < 90 * 60:
        return f"{max(round(seconds / 60), 1)} min"
    return f"{seconds / 3600:,.1f} h" if seconds < 36_000 else f"{seconds / 3600:,.0f} h"
