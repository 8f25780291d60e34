"""What a study still lacks, counted item by item, and how many more people it would take."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from annotation.models import Batch, Item, Kind, Label, Review, State, Study
from annotation.services.people.annotator_stats import Person
from annotation.services.work.capacity import CHUNK, NOTHING_TO_SHOW
from annotation.services.work.review_needs import REVIEWABLE, ReviewNeeds, review_needs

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
    items = Item.objects.filter(~NOTHING_TO_SHOW, batch__in=batches)
    labels = _labels_by_item(study)
    reviewed = Review.objects.filter(member__study=study).values_list("prediction__item", flat=True).distinct()
    touched = sorted({*labels, *reviewed})
    needs: dict[int, ReviewNeeds] = {}
    for start in range(0, len(touched), CHUNK):
        shown = items.filter(pk__in=touched[start : start + CHUNK]).values_list("pk", flat=True)
        needs |= review_needs(study, list(shown))
    item_count = items.count()
    rationales = REVIEWABLE.filter(run__study=study, item__in=items).count() if item_count else 0
    if not study.labels_per_item:
        owed = sum(_reviews_owed(need, labels[item], people) for item, need in needs.items())
        return Shortfall(owed + round(labels_left * rationales / max(item_count, 1)))
    untouched_rationales = rationales - sum(len(need.predictions) for need in needs.values())
    lacking = sum(need.lacking(one, [State.DONE]) for need in needs.values() for one in need.predictions)
    return Shortfall(
        reviews=lacking + untouched_rationales * study.labels_per_item,
        people=_people_needed(study, people, needs, labels, untouched=item_count - len(needs)),
    )


def _labels_by_item(study: Study) -> dict[int, dict[int, str]]:
    labels: dict[int, dict[int, str]] = defaultdict(dict)
    rows = Label.objects.visible().filter(member__study=study, member__excluded=False).exclude(state=State.LAPSED)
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
    return sum(need.reviews[one].get(pk) not in ANSWERED for one in need.predictions for pk in owing)


def _people_needed(
    study: Study,
    people: Mapping[int, Person],
    needs: dict[int, ReviewNeeds],
    labels: Mapping[int, Labels],
    untouched: int,
) -> int:
    """The larger of two bounds: one item's gap that those at work cannot fill, and all gaps over a person's limit."""
    wanted, limit = study.places, study.items_per_person
    given = Counter(member for by_member in labels.values() for member in by_member)
    at_work = {pk for pk, person in people.items() if person.at_work}
    room = {pk: max(limit - given[pk], 0) if limit else 1 for pk in at_work}
    have_room = {pk for pk in at_work if room[pk]}
    gaps = Counter({wanted: untouched})  # how many items lack that many people who have not had them yet
    most = wanted - len(have_room) if untouched else 0
    for item, need in needs.items():
        gap = _people_lacking(wanted, need, labels[item], at_work)
        gaps[gap] += 1
        most = max(most, gap - len(have_room) + len(have_room.intersection(labels[item])))
    if limit:
        most = max(most, math.ceil((sum(gap * count for gap, count in gaps.items()) - sum(room.values())) / limit))
    return max(most, 0)


def _people_lacking(wanted: int, need: ReviewNeeds, labels: Labels, at_work: set[int]) -> int:
    """How many more must take the item, once those who have it and are at work have done their part."""
    labelled = sum(state == State.DONE or (state == State.OPEN and pk in at_work) for pk, state in labels.items())
    reviewing = [pk for pk, state in labels.items() if state in WILL_REVIEW and pk in at_work]
    review_gaps = (
        need.lacking(one, [State.DONE]) - sum(need.reviews[one].get(pk) not in ANSWERED for pk in reviewing)
        for one in need.predictions
    )
    return max(wanted - labelled, *review_gaps, 0)
