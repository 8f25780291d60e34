"""A person's hold on their unanswered items and reviews.

Each request renews it. Once it has run out, their work stays theirs until someone else has nothing to do, so that a
break costs nothing unless it would keep others waiting. Whoever comes back gets what is still wanted.
"""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef
from django.utils import timezone

from annotation.models import Batch, Member, Review, State, Study
from annotation.prepared import update_rows
from annotation.services.work.capacity import chunk_recount, place_take
from annotation.services.work.review_needs import outputs_of, review_needs, review_places_store
from annotation.services.work.saving import member_transaction

RENEW_AFTER = timedelta(seconds=30)  # sooner than this, a request need not write


def hold_is_fresh(member: Member) -> bool:
    return member.held_until is not None and abs(member.study.hold_end() - member.held_until) < RENEW_AFTER


def hold_renew(member: Member) -> None:
    """Call it inside a `member_transaction`."""
    if not member.at_work and member.position:
        _reclaim_label(member)
        _reclaim_reviews(member)
    if not hold_is_fresh(member):
        member.held_until = member.study.hold_end()


def hold_release(member: Member, *, only_if_expired: bool = False) -> None:
    """Return the person's unanswered work to the pool, now. Their answers stay."""
    with member_transaction(member):
        if only_if_expired and member.at_work:
            return  # they came back just now
        labels, reviews = member.labels.filter(state=State.OPEN), member.reviews.filter(state=State.OPEN)
        items = {*labels.values_list("item", flat=True), *reviews.values_list("prediction__item", flat=True)}
        labels.update(state=State.LAPSED)
        reviews.update(state=State.LAPSED)
        chunk_recount(member.study, list(items), wait=True)
        member.held_until = None


def holds_expire(study: Study) -> bool:
    """Release the work of all who have been away too long. Returns whether there were any."""
    away = list(study.members.filter(held_until__lt=timezone.now()))
    for member in away:
        hold_release(member, only_if_expired=True)
    return bool(away)


def holds_extend(study: Study, minutes: int) -> None:
    """Move the end of every hold, as `hold_minutes` has changed by that much. A negative number shortens them."""
    study.members.exclude(held_until=None).update(held_until=F("held_until") + timedelta(minutes=minutes))


def _reclaim_label(member: Member) -> None:
    """A lapsed label that is not won back is deleted, so that its item can be offered to them again."""
    paused = Exists(Batch.objects.filter(pk=OuterRef("item__batch")).exclude(state=Batch.State.OPEN))
    for label in member.labels.filter(position=member.position, state=State.LAPSED).annotate(paused=paused):
        if not label.paused and place_take(label.item_id):
            label.state = State.OPEN
            label.save(update_fields=["state"])
        else:
            label.delete()
            member.stale = True


def _reclaim_reviews(member: Member) -> None:
    lapsed = member.reviews.filter(state=State.LAPSED)
    if not (rows := list(lapsed.values_list("pk", "prediction__item", "prediction", "other"))):
        return
    needs, won = review_needs(member.study, [item for _, item, _, _ in rows], lock=True), []
    for pk, item, prediction, other in rows:
        outputs = outputs_of(prediction, other)
        if item in needs and outputs in needs[item].chosen and needs[item].lacking(outputs):
            needs[item].reviews[outputs][member.pk] = State.OPEN
            won.append(pk)
    update_rows(Review, won, state=State.OPEN.value)
    review_places_store(needs)
    if len(won) < len(rows):
        lapsed.delete()
        member.stale = True
