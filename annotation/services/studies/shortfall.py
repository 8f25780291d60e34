"""What a study still lacks, counted item by item, and how many more people it would take."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import Count, Q

from annotation.models import Batch, Item, Kind, Label, Review, State, Study
from annotation.models.studies import UNLIMITED
from annotation.services.people.annotator_stats import Person
from annotation.services.work.capacity import CHUNK, NOTHING_TO_SHOW
from annotation.services.work.review_needs import REVIEWABLE, ReviewNeeds, chosen_count, review_needs

ANSWERED = (State.DONE, State.SKIPPED)
WILL_REVIEW = (State.OPEN, State.DONE, State.BYPASSED)  # the states of a label whose person reviews the item
Labels = Mapping[int, str]  # by person, the state of their label on one item


@dataclass
class Shortfall:
    reviews: int = 0
    people: int = 0  # at least this many, beyond those at work. Always 0 where everyone labels everything


def shortfall_of(study: Study, people: Mapping[int, Person], labels_left: int) -> Shortfall:
    """Paused batches lack nothing."""
    batches = list(study.batches.filter(state=Batch.State.OPEN, kind=Kind.REGULAR).values_list("pk", flat=True))
    has_labels = bool(study.questionnaire.label)
    items = Item.objects.filter(~NOTHING_TO_SHOW if has_labels else Q(), batch__in=batches)
    items = items.filter(wanted__gt=0) if study.design else items
    planned = dict(items.values_list("pk", "wanted")) if study.design else {}
    labels = _labels_by_item(study)
    reviewed = Review.objects.filter(member__study=study).values_list("prediction__item", flat=True).distinct()
    touched = sorted({*labels, *reviewed})
    needs: dict[int, ReviewNeeds] = {}
    for start in range(0, len(touched), CHUNK):
        shown = items.filter(pk__in=touched[start : start + CHUNK]).values_list("pk", flat=True)
        needs |= review_needs(study, list(shown))
    # For each item that nobody has had yet, and that has any, the reviews that one person would give on it.
    outputs = REVIEWABLE.filter(item__in=items).values_list("item").annotate(Count("pk"))
    outputs = outputs if study.runs.filter(for_review=True).exists() else outputs.none()
    fresh = {item: size for item, count in outputs if item not in needs and (size := chosen_count(study, count))}
    untouched = items.count() - len(needs) if has_labels else len(fresh)
    if study.has_quota:
        lacking = sum(need.lacking(one, [State.DONE]) for need in needs.values() for one in need.chosen)
        lacking += sum(size * (planned.get(item) or study.places) for item, size in fresh.items())
        gaps = Counter({study.places: untouched})
        if study.design:
            gaps = Counter(planned.get(item) or 0 for item in (planned.keys() - needs.keys() if has_labels else fresh))
        return Shortfall(lacking, _people_needed(study, people, needs, labels, gaps))
    owed = sum(_reviews_owed(need, labels[item], people) for item, need in needs.items())
    per_item = (sum(fresh.values()) + sum(len(need.chosen) for need in needs.values())) / max(untouched + len(needs), 1)
    items_left = labels_left if has_labels else _items_left(study, people, needs, labels, untouched)
    return Shortfall(owed + round(items_left * per_item))


def _items_left(
    study: Study,
    people: Mapping[int, Person],
    needs: dict[int, ReviewNeeds],
    labels: Mapping[int, Labels],
    untouched: int,
) -> int:
    """Where everyone reviews everything: how many more items people will be given in all."""
    given = Counter(member for by_member in labels.values() for member in by_member)
    with_outputs = [item for item, need in needs.items() if need.chosen]
    had = Counter(member for item in with_outputs for member in labels[item])
    total, limit = untouched + len(with_outputs), study.items_per_person or UNLIMITED
    return sum(max(min(total - had[pk], limit - given[pk]), 0) for pk, person in people.items() if person.expected)


def _labels_by_item(study: Study) -> dict[int, dict[int, str]]:
    labels: dict[int, dict[int, str]] = defaultdict(dict)
    rows = Label.objects.visible().filter(member__study=study, member__excluded=False).exclude(state=State.LAPSED)
    # Practice items do not count towards `items_per_person`.
    rows = rows.exclude(item__kind=Kind.PRACTICE)
    for item, member, state in rows.values_list("item", "member", "state"):
        labels[item][member] = state
    return labels


def _reviews_owed(need: ReviewNeeds, labels: Labels, people: Mapping[int, Person]) -> int:
    """Where everyone labels everything, each person reviews the items that they labelled, and nobody else does."""
    owing = [
        pk
        for pk, state in labels.items()
        if state in (State.DONE, State.BYPASSED) and pk in people and people[pk].expected
    ]
    return sum(need.reviews[one].get(pk) not in ANSWERED for one in need.chosen for pk in owing)


def _people_needed(
    study: Study,
    people: Mapping[int, Person],
    needs: dict[int, ReviewNeeds],
    labels: Mapping[int, Labels],
    untouched: Counter[int],
) -> int:
    """The larger of two bounds: one item's gap that those at work cannot fill, and all gaps over a person's limit.

    `untouched` counts the items that nobody has had, by how many people they take.
    """
    limit = study.items_per_person
    given = Counter(member for by_member in labels.values() for member in by_member)
    at_work = {pk for pk, person in people.items() if person.at_work}
    room = {pk: max(limit - given[pk], 0) if limit else 1 for pk in at_work}
    have_room = {pk for pk in at_work if room[pk]}
    gaps = +untouched  # how many items lack that many people who have not had them yet
    most = max(gaps, default=0) - len(have_room)
    for item, need in needs.items():
        gap = _people_lacking(need.wanted if study.questionnaire.label else 0, need, labels[item], at_work)
        gaps[gap] += 1
        most = max(most, gap - len(have_room) + len(have_room.intersection(labels[item])))
    if limit:
        most = max(most, math.ceil((sum(gap * count for gap, count in gaps.items()) - sum(room.values())) / limit))
    return max(most, 0)


def _people_lacking(labels_wanted: int, need: ReviewNeeds, labels: Labels, at_work: set[int]) -> int:
    """How many more must take the item, once those who have it and are at work have done their part."""
    labelled = sum(state == State.DONE or (state == State.OPEN and pk in at_work) for pk, state in labels.items())
    reviewing = [pk for pk, state in labels.items() if state in WILL_REVIEW and pk in at_work]
    review_gaps = (
        need.lacking(one, [State.DONE]) - sum(need.reviews[one].get(pk) not in ANSWERED for pk in reviewing)
        for one in need.chosen
    )
    return max(labels_wanted - labelled, *review_gaps, 0)
