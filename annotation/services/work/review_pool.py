"""Opening reviews, so that each rationale gets exactly its number. Call these inside a `member_transaction`.

A review exists only for an item whose label is locked or bypassed, which is what keeps labelling blind.
"""

import random

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.db import insert_rows, to_json
from annotation.models import Kind, Label, Member, Prediction, Review, State, Study
from annotation.models.judges import finding_faults
from annotation.prepared import IdList, Param, Prepared
from annotation.services.work.catch_trials import planted_rationale
from annotation.services.work.review_needs import REVIEWABLE, review_needs, review_places_store

_OWN_ITEMS = Prepared(
    Label.objects.filter(
        ~Q(state=State.DONE, item__kind=Kind.PRACTICE),  # practice that is labelled ends with its feedback
        member=Param("member"),
        position__gt=Param("after"),
        position__lte=Param("locked"),
        state__in=(State.DONE, State.BYPASSED),
        item__review_places__gt=0,
    ).values_list("item", "state", "round", "by_suspicion")
)
_COLUMNS = ("member", "prediction", "other", "position", "round", "by_suspicion", "labelled", "planted")


def flagged_outputs(study: Study) -> QuerySet[Prediction]:
    """Those under review in which any judge finds a fault."""
    return REVIEWABLE.filter(Exists(finding_faults(study.questionnaire).visible().filter(prediction=OuterRef("pk"))))


def reviews_open(member: Member, after: int = 0) -> bool:
    """Give the person the reviews that are lacking on their locked items past that position. Returns whether any were.

    The items come in a random order. Each one's outputs come together, in a random order too, and then its pairs, with
    their sides drawn at random.
    """
    study = member.study
    labels = sorted(_OWN_ITEMS.rows(member=member.pk, after=after, locked=member.locked))
    if not labels:
        return False
    needs = review_needs(study, [label[0] for label in labels], lock=True)
    rng = random.Random(f"{study.seed}:{member.pseudonym}:reviews:{member.reviews_given}")
    rng.shuffle(labels)
    if study.suspicious_first:
        among = Prepared(flagged_outputs(study).filter(item__in=IdList("items")).values_list("item"))
        flagged = {row[0] for row in among.rows(items=to_json(list(needs)))}
        labels.sort(key=lambda label: label[0] not in flagged)
    rows = []
    for item, state, number, by_suspicion in labels:
        due = needs[item].open_to(member.pk) if item in needs else []
        rng.shuffle(due)
        for outputs in sorted(due, key=len):
            needs[item].reviews[outputs][member.pk] = State.OPEN
            member.reviews_given += 1
            left, right = rng.sample(outputs, 2) if len(outputs) == 2 else (outputs[0], None)
            planted = planted_rationale(left, rng) if right is None and rng.random() < study.catch_share else ""
            suspected, labelled = by_suspicion or study.suspicious_first, state == State.DONE
            rows.append((member.pk, left, right, member.reviews_given, number, suspected, labelled, planted))
    insert_rows(Review, _COLUMNS, rows)
    review_places_store({item: need for item, need in needs.items() if need.chosen})
    return bool(rows)
