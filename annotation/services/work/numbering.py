"""The counts on a person's screen. Positions can have gaps, where work was removed or went to others."""

from django.db.models import Exists, Func, OuterRef, Q

from annotation.models import Batch, Label, Member, Prediction, Review
from annotation.prepared import Param, Prepared

_REMOVING = Batch.objects.filter(state=Batch.State.REMOVING)
_BETWEEN = Q(member=Param("member"), position__gt=Param("after"), position__lte=Param("last"))
_COUNT = Func("pk", function="COUNT")
_LABELS = Prepared(
    Label.objects.filter(_BETWEEN, ~Exists(_REMOVING.filter(pk=OuterRef("item__batch")))).values_list(_COUNT)
)
_REVIEWS = Prepared(
    Review.objects.filter(_BETWEEN, ~Exists(_REMOVING.filter(pk=OuterRef("prediction__item__batch")))).values_list(
        _COUNT
    )
)
# As a join, SQLite would read all of the person's reviews to find these.
_REVIEWS_OF_ITEM = Prepared(
    Review.objects.filter(
        prediction__in=Prediction.objects.filter(item=Param("item")), member=Param("member")
    ).values_list("position")
)
_POSITION_OF_ITEM = Prepared(Label.objects.filter(item=Param("item"), member=Param("member")).values_list("position"))


def _count(rows: Prepared, member: Member, after: int, last: int) -> int:
    if not member.gaps:
        return last - after
    return rows.rows(member=member.pk, after=after, last=last)[0][0]


def items_between(member: Member, after: int, last: int) -> int:
    """How many items the person has past one position, up to and including another."""
    return _count(_LABELS, member, after, last)


def gaps_find(member: Member) -> None:
    """Without gaps, a position is a count, which spares the usual request a query."""
    member.gaps = True
    whole = items_between(member, 0, member.position) == member.position
    member.gaps = not whole or _count(_REVIEWS, member, 0, member.reviews_given) != member.reviews_given


def room_left(member: Member) -> int | None:
    """How many more items the round size and the limit per person allow; None where neither is set."""
    study, rooms = member.study, []
    if study.round_size and study.questionnaire.label and not member.taking_over:
        rooms.append(study.round_size - items_between(member, member.locked, member.position))
    if study.items_per_person:
        rooms.append(study.items_per_person - items_between(member, member.practised, member.position))
    return max(min(rooms), 0) if rooms else None


def label_progress(member: Member, position: int) -> tuple[int, int | None]:
    """A label's number within the practice or the open round, and how many that will hold, if known."""
    if position <= member.practised:
        last = member.expected if member.passed is None and member.expected else member.practised
        return items_between(member, 0, position), items_between(member, 0, member.practised) + last - member.practised
    return _item_progress(member, member.locked, position)


def review_progress(member: Member, review: Review) -> tuple[int, int | None]:
    """A review's number among the person's reviews, and how many they have been given.

    Items that are handed out for review alone come one at a time, so there the items are counted instead.
    """
    assert review.position is not None
    if review.labelled:
        return _count(_REVIEWS, member, 0, review.position), _count(_REVIEWS, member, 0, member.reviews_given)
    [(position,)] = _POSITION_OF_ITEM.rows(item=review.prediction.item_id, member=member.pk)
    if position <= member.practised:
        return label_progress(member, position)
    return _item_progress(member, member.practised, position)


def review_within_item(member: Member, review: Review) -> tuple[int, int]:
    """Its number among the person's reviews of the same item, and how many those are."""
    positions = sorted(row[0] for row in _REVIEWS_OF_ITEM.rows(item=review.prediction.item_id, member=member.pk))
    return positions.index(review.position) + 1, len(positions)


def _item_progress(member: Member, after: int, position: int) -> tuple[int, int | None]:
    in_pool = None if member.expected is None else max(member.expected - member.position, 0)
    to_come = [count for count in (room_left(member), in_pool) if count is not None]
    total = items_between(member, after, member.position) + min(to_come) if to_come else None
    return items_between(member, after, position), total
