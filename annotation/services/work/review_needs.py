"""Which of an item's outputs, and pairs of them, people review, and how many reviews each still lacks."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from math import comb

from django.db.models import Exists, OuterRef, Q

from annotation.db import to_json
from annotation.models import Batch, Item, Kind, Prediction, Review, Study
from annotation.models.answers import HOLDS_A_PLACE
from annotation.models.studies import UNLIMITED
from annotation.prepared import IdList, Prepared, update_rows

Outputs = tuple[int, ...]  # what one review is about: the id of a prediction, or of two in rising order

_HIDDEN = Batch.objects.filter(state__in=Batch.HIDDEN)
REVIEWABLE = Prediction.objects.filter(
    ~Exists(_HIDDEN.filter(pk=OuterRef("batch"))),
    ~Q(rationale=""),
    Q(run__for_review=True) | Q(expected__isnull=False),
    status=Prediction.OK,
)

_ITEMS = Item.objects.filter(~Exists(_HIDDEN.filter(pk=OuterRef("batch"))), pk__in=IdList("items"))
_COLUMNS = ("pk", "kind", "wanted", "review_places")
_COUNTED = Prepared(_ITEMS.values_list(*_COLUMNS))
_LOCKED = Prepared(_ITEMS.select_for_update(no_key=True).order_by("pk").values_list(*_COLUMNS))
_PREDICTIONS = Prepared(REVIEWABLE.filter(item__in=IdList("items")).values_list("item", "run", "pk", "expected"))
_REVIEWS = Prepared(
    Review.objects.filter(
        ~Exists(Batch.objects.filter(pk=OuterRef("batch"), state=Batch.State.REMOVING)),
        prediction__item__in=IdList("items"),
        member__excluded=False,
    ).values_list("prediction__item", "prediction", "other", "member", "state")
)


def outputs_of(prediction: int, other: int | None) -> Outputs:
    return (prediction,) if other is None else (min(prediction, other), max(prediction, other))


@dataclass
class ReviewNeeds:
    """What one item needs of the review stage."""

    wanted: int  # how many reviews each entry of `chosen` needs
    stored_places: int  # `Item.review_places`, as it stands
    chosen: list[Outputs] = field(default_factory=list)
    # By what it is about and then by person, the state of each review.
    reviews: dict[Outputs, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))

    def given(self, outputs: Outputs, states: Sequence[str] = HOLDS_A_PLACE) -> int:
        return sum(state in states for state in self.reviews[outputs].values())

    def lacking(self, outputs: Outputs, states: Sequence[str] = HOLDS_A_PLACE) -> int:
        """How many more reviews it needs, where those in `states` count."""
        return UNLIMITED if self.wanted == UNLIMITED else max(self.wanted - self.given(outputs, states), 0)

    def open_to(self, member: int) -> list[Outputs]:
        """Those that lack a review, and that this person has not had."""
        return [outputs for outputs in self.chosen if self.lacking(outputs) and member not in self.reviews[outputs]]


def review_needs(study: Study, item_ids: Sequence[int], *, lock: bool = False) -> dict[int, ReviewNeeds]:
    """By item. With `lock`, nobody else takes or returns a review of these items until the transaction ends."""
    needs = {
        pk: ReviewNeeds(UNLIMITED if kind != Kind.REGULAR else study.places if wanted is None else wanted, places)
        for pk, kind, wanted, places in (_LOCKED if lock else _COUNTED).rows(items=to_json(item_ids))
    }
    ids = to_json(list(needs))
    for item, prediction, other, member, state in _REVIEWS.rows(items=ids):
        needs[item].reviews[outputs_of(prediction, other)][member] = state
    predictions, tested = defaultdict(list), set()
    for item, _, prediction, expected in sorted(_PREDICTIONS.rows(items=ids), key=lambda row: row[:2]):
        predictions[item].append(prediction)
        if expected:
            tested.add(prediction)
    questions = study.questionnaire
    for item, own in predictions.items():
        singles = [outputs_of(prediction, None) for prediction in own] if questions.reviews_outputs else []
        pairs = [outputs_of(*pair) for pair in combinations(own, 2)] if questions.reviews_pairs else []
        for candidates in (singles, pairs):
            # A practice item or a check is there for its outputs that have expected answers.
            candidates = [outputs for outputs in candidates if tested.intersection(outputs)] or candidates
            needs[item].chosen += _capped(study, item, candidates, needs[item])
    return needs


def chosen_count(study: Study, predictions: int) -> int:
    """How many reviews one person gives on an item that has that many outputs to review."""
    questions, most = study.questionnaire, study.outputs_per_item or UNLIMITED
    singles = min(predictions, most) if questions.reviews_outputs else 0
    return singles + (min(comb(predictions, 2), most) if questions.reviews_pairs else 0)


def _capped(study: Study, item: int, candidates: list[Outputs], need: ReviewNeeds) -> list[Outputs]:
    """Among as many items in a row as there are candidates, each candidate is chosen equally often.

    Those that have reviews already come first, so that the choice stays when a run is added.
    """
    if not study.outputs_per_item or len(candidates) <= study.outputs_per_item:
        return candidates
    stretch, start = divmod(item - 1, len(candidates))
    order = _seeded_order(study.seed, stretch, len(candidates))
    rotated = [candidates[place] for place in order[start:] + order[:start]]
    return sorted(rotated, key=lambda outputs: -need.given(outputs))[: study.outputs_per_item]


@lru_cache(maxsize=64)
def _seeded_order(seed: int, stretch: int, count: int) -> list[int]:
    return random.Random(f"{seed}:{stretch}").sample(range(count), count)


def review_places_store(needs: dict[int, ReviewNeeds]) -> None:
    """Store how many more reviewers each item needs. The items must be locked."""
    by_places = defaultdict(list)
    for pk, need in needs.items():
        if (places := max(map(need.lacking, need.chosen), default=0)) != need.stored_places:
            by_places[places].append(pk)
    for places, ids in by_places.items():
        update_rows(Item, ids, review_places=places)
