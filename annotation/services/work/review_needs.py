"""Which of an item's rationales people review, and how many reviews each still lacks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, Q

from annotation.db import to_json
from annotation.models import Batch, Item, Kind, Prediction, Review, Study
from annotation.models.answers import HOLDS_A_PLACE
from annotation.models.studies import UNLIMITED
from annotation.prepared import IdList, Prepared, update_rows

_HIDDEN = Batch.objects.filter(state__in=Batch.HIDDEN)
REVIEWABLE = Prediction.objects.filter(
    ~Exists(_HIDDEN.filter(pk=OuterRef("batch"))),
    ~Q(rationale=""),
    status=Prediction.OK,
    run__for_review=True,
)

_ITEMS = Item.objects.filter(~Exists(_HIDDEN.filter(pk=OuterRef("batch"))), pk__in=IdList("items"))
_COUNTED = Prepared(_ITEMS.values_list("pk", "kind", "review_places"))
_LOCKED = Prepared(_ITEMS.select_for_update(no_key=True).order_by("pk").values_list("pk", "kind", "review_places"))
_PREDICTIONS = Prepared(REVIEWABLE.filter(item__in=IdList("items")).values_list("item", "pk"))
_REVIEWS = Prepared(
    Review.objects.filter(
        ~Exists(Batch.objects.filter(pk=OuterRef("batch"), state=Batch.State.REMOVING)),
        prediction__item__in=IdList("items"),
        member__excluded=False,
    ).values_list("prediction__item", "prediction", "member", "state")
)


@dataclass
class ReviewNeeds:
    """What one item needs of the review stage."""

    wanted: int  # reviews of each rationale
    stored_places: int  # `Item.review_places`, as it stands
    predictions: list[int] = field(default_factory=list)
    # By prediction and then by person, the state of each review.
    reviews: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))

    def lacking(self, prediction: int, states: Sequence[str] = HOLDS_A_PLACE) -> int:
        """How many more reviews it needs, where those in `states` count."""
        if self.wanted == UNLIMITED:
            return UNLIMITED
        return max(self.wanted - sum(state in states for state in self.reviews[prediction].values()), 0)

    def people_lacking(self, states: Sequence[str] = HOLDS_A_PLACE) -> int:
        return max((self.lacking(prediction, states) for prediction in self.predictions), default=0)

    def open_to(self, member: int) -> list[int]:
        """The predictions that lack a review, and that this person has not had."""
        return [pk for pk in self.predictions if self.lacking(pk) and member not in self.reviews[pk]]


def review_needs(study: Study, item_ids: Sequence[int], *, lock: bool = False) -> dict[int, ReviewNeeds]:
    """By item. With `lock`, nobody else takes or returns a review of these items until the transaction ends."""
    ids = to_json(item_ids)
    needs = {
        pk: ReviewNeeds(study.places if kind == Kind.REGULAR else UNLIMITED, places)
        for pk, kind, places in (_LOCKED if lock else _COUNTED).rows(items=ids)
    }
    ids = to_json(list(needs))
    for item, prediction in sorted(_PREDICTIONS.rows(items=ids)):
        needs[item].predictions.append(prediction)
    for item, prediction, member, state in _REVIEWS.rows(items=ids):
        needs[item].reviews[prediction][member] = state
    return needs


def review_places_store(needs: dict[int, ReviewNeeds]) -> None:
    """Store how many more reviewers each item needs. The items must be locked."""
    by_places = defaultdict(list)
    for pk, need in needs.items():
        if (places := need.people_lacking()) != need.stored_places:
            by_places[places].append(pk)
    for places, ids in by_places.items():
        update_rows(Item, ids, review_places=places)
