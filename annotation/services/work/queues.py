"""Each person's queue of items to try next. Nothing in it is reserved.

Everyone walks the study's seeded order a window at a time, so that items fill up evenly early on, and goes through each
window in an order of their own. The cost per item is constant.
"""

import random
from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, F, Func, IntegerField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, Least

from annotation.db import to_json
from annotation.models import Batch, Item, Kind, Label, Member, Review, Study
from annotation.models.answers import HOLDS_A_PLACE
from annotation.models.items import shuffle_key
from annotation.prepared import IdList, Param, Prepared
from annotation.services.work.capacity import NOTHING_TO_SHOW
from annotation.services.work.review_needs import REVIEWABLE
from annotation.services.work.review_pool import flagged_outputs

WINDOW = 200
COUNT_LIMIT = 2000
FIRST_CHECK_WITHIN = 5


class Pool:
    """The items that a person could be given for one purpose."""

    def __init__(self, wanted: QuerySet[Item]) -> None:
        seen = Label.objects.filter(member=Param("member"), item=OuterRef("pk"))
        unseen = wanted.filter(~Exists(seen), study=Param("study"), kind=Param("kind"))
        batches = Batch.objects.filter(study=Param("study"))
        offered = unseen.exclude(batch__in=batches.exclude(state=Batch.State.OPEN))
        self._offered = offered
        self._following = Prepared(
            offered.filter(shuffle__gt=Param("cursor")).order_by("shuffle").values_list("pk", "shuffle")
        )
        self._among = Prepared(offered.filter(pk__in=IdList("items")).values_list("pk"))
        self._in_batch = Prepared(unseen.filter(batch=Param("batch")).values_list("pk"))

    def following(self, member: Member, kind: str, limit: int | None = None, cursor: int = -1) -> list[Sequence[int]]:
        """The id and `shuffle` of the next items."""
        return self._following.rows(limit=limit, cursor=cursor, **_asking(member, kind))

    def suspicious(self, member: Member) -> list[int]:
        flagged = Exists(flagged_outputs(member.study).filter(item=OuterRef("pk")))
        items = Prepared(self._offered.filter(flagged).order_by("shuffle").values_list("pk"))
        return [row[0] for row in items.rows(limit=WINDOW, **_asking(member))]

    def among(self, member: Member, item_ids: list[int]) -> list[int]:
        """Those of the items that are still on offer, in the same order."""
        offered = {row[0] for row in self._among.rows(items=to_json(item_ids), **_asking(member))}
        return [pk for pk in item_ids if pk in offered]

    def has_any_in(self, member: Member, batch: int) -> bool:
        return bool(self._in_batch.rows(limit=1, batch=batch, **_asking(member)))


def _asking(member: Member, kind: str = Kind.REGULAR) -> dict[str, Any]:
    study = member.study
    fewest_outputs = 1 if study.questionnaire.reviews_outputs else 2
    return {"member": member.pk, "study": study.pk, "kind": kind, "wanted": study.places, "fewest": fewest_outputs}


def _count(rows: QuerySet[Any]) -> Subquery:
    return Subquery(rows.values_list(Func("pk", function="COUNT")), output_field=IntegerField())


_LACKING_REVIEWS = Item.objects.alias(outputs=_count(REVIEWABLE.filter(item=OuterRef("pk")))).filter(
    ~Exists(Review.objects.filter(prediction__item=OuterRef("pk"), member=Param("member"))),
    review_places__gt=0,
    outputs__gte=Param("fewest"),
)
# Those who are labelling an item will review it once they lock their round, so it keeps a place for each of them.
_LABELLING = Label.objects.filter(
    item=OuterRef("pk"), state__in=HOLDS_A_PLACE, position__gt=F("member__locked"), member__held_until__isnull=False
)
_WANTED = Coalesce("wanted", Param("wanted"), output_field=IntegerField())
TO_LABEL = Pool(Item.objects.filter(places__gt=0))
TO_REVIEW = Pool(_LACKING_REVIEWS)  # in a study with no label stage
# Reviews that an item's labellers left. Whoever takes one can never label the item, so it must have all its labels.
TO_TAKE_OVER = Pool(
    _LACKING_REVIEWS.alias(lacking=Least("review_places", _WANTED)).filter(
        ~NOTHING_TO_SHOW, places__lte=0, lacking__gt=_count(_LABELLING)
    )
)


def first_pool(study: Study) -> Pool:
    """That of the study's first stage, where practice items and attention checks come from too."""
    return TO_LABEL if study.questionnaire.label else TO_REVIEW


def pools_of(member: Member) -> list[Pool]:
    """In the order in which they are tried. Reviews are taken over only between rounds, and where nobody can label."""
    study, between_rounds = member.study, member.position == member.locked
    if between_rounds and study.has_quota and study.questionnaire.label and study.questionnaire.review:
        return [TO_LABEL, TO_TAKE_OVER]
    return [first_pool(study)]


def queued_pool(member: Member) -> Pool:
    return TO_TAKE_OVER if member.taking_over else first_pool(member.study)


def queue_refill(member: Member) -> bool:
    """Queue the next window of items, and count what is left for the person. Returns whether there is any."""
    pool, window = TO_LABEL, []
    for pool in pools_of(member):
        if window := _next_window(member, pool):
            break
    random.Random(f"{member.study.seed}:{member.pseudonym}:{member.position}").shuffle(window)
    member.queue, member.taking_over = window, bool(window) and pool is TO_TAKE_OVER
    member.expected = _last_position(member, pool) if window else member.position
    return bool(window)


def queue_prune(member: Member) -> None:
    """The item just tried had gone to others. Drop the rest that have too."""
    still_offered = queued_pool(member).among(member, member.queue)
    if member.expected is not None:
        gone = 1 + len(member.queue) - len(still_offered)  # some may have gone before `expected` was counted
        member.expected = max(member.expected - gone, member.position + len(still_offered))
    member.queue = still_offered


def check_due(member: Member, position: int) -> bool:
    """Whether an attention check goes there: one seeded position in each stretch.

    The first comes early, so that a short study has one too.
    """
    every = member.study.check_every
    stretch, offset = divmod(position - member.practised - 1, every)
    span = every if stretch else min(every, FIRST_CHECK_WITHIN)
    return offset == shuffle_key(member.study.seed, f"{member.pseudonym}:{stretch}") % span


def _next_window(member: Member, pool: Pool) -> list[int]:
    if member.study.suspicious_first and (window := pool.suspicious(member)):
        return window
    # Past the end, start again: items behind the cursor may have been abandoned or skipped since.
    for cursor in dict.fromkeys((member.cursor, -1)):
        if rows := pool.following(member, Kind.REGULAR, WINDOW, cursor):
            member.cursor = rows[-1][1]
            return [pk for pk, _ in rows]
    return []


def _last_position(member: Member, pool: Pool) -> int | None:
    """Where the person ends if they do all that is left; None if far off.

    It counts the attention checks, so that none shows as a jump in the total.
    """
    study = member.study
    # Nothing beyond the end of a round that starts in this window is ever shown.
    longest_round = (study.round_size if pool is TO_LABEL else None) or study.items_per_person or COUNT_LIMIT
    limit = min(WINDOW + longest_round, COUNT_LIMIT)
    if (items_left := len(pool.following(member, Kind.REGULAR, limit))) >= limit:
        return None
    position = member.position
    checks_left = 0 if pool is TO_TAKE_OVER else len(pool.following(member, Kind.CHECK, COUNT_LIMIT))
    while items_left and checks_left:
        position += 1
        if check_due(member, position):
            checks_left -= 1
        else:
            items_left -= 1
    return position + items_left
