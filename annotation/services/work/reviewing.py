"""Reviews of rationales. They exist only for labels that are locked, which is what keeps labelling blind."""

import random
from collections.abc import Sequence
from operator import itemgetter

from django.db.models import Exists, OuterRef, Q
from django.http import Http404

from annolect.errors import UserError
from annotation.db import insert_rows
from annotation.models import Batch, Kind, Member, Prediction, Review, State
from annotation.models.runs import Execution
from annotation.prepared import Param, Prepared
from annotation.services.work.facts import facts_of
from annotation.services.work.saving import Conflict, check_may_answer, clean_comment, is_repeat, store, turn
from inference.prompts import prompt_text

MAX_SPANS = 100

_REVIEWS = Review.objects.filter(member=Param("member"))
_TO_SHOW = _REVIEWS.select_related("prediction__item", "prediction__run")
_REVIEW = Prepared(_TO_SHOW.filter(position=Param("position")))
_FIRST_OPEN = Prepared(_TO_SHOW.filter(state=State.OPEN, prediction__run__for_review=True).order_by("position"))
_HIDDEN = Batch.objects.filter(state__in=Batch.HIDDEN)
_UNREVIEWED = Prepared(
    Prediction.objects.filter(
        ~Exists(_REVIEWS.filter(prediction=OuterRef("pk"))),
        ~Exists(_HIDDEN.filter(Q(pk=OuterRef("batch")) | Q(pk=OuterRef("item__batch")))),
        ~Q(rationale=""),
        status=Prediction.OK,
        run__for_review=True,
        item__labels__member=Param("member"),
        item__labels__state=State.DONE,
        item__labels__position__gt=Param("after"),
        item__labels__position__lte=Param("locked"),
    ).values_list("pk", "verdict", "judge_contradicts", "item__labels__round", "item__labels__by_suspicion")
)


def review_at(member: Member, position: int) -> Review:
    if position > member.reviews_given or (review := _REVIEW.first(member=member.pk, position=position)) is None:
        raise Http404
    return review


def review_current(member: Member) -> Review | None:
    return _FIRST_OPEN.first(member=member.pk)


def rationale_shown(review: Review) -> str:
    return review.planted or review.prediction.rationale


def prompt_sent(prediction: Prediction) -> str:
    """The prompt as the prediction's run worded it; the default one where the run was loaded from a file."""
    run, item = prediction.run, prediction.item
    settings = run.executions.filter(purpose=Execution.Purpose.PREDICT).values_list("settings", flat=True).first() or {}
    wording = {name: settings[name] for name in ("template", "answer_only", "shuffle_seed") if name in settings}
    # The id only seeds the order of the options.
    return prompt_text(facts_of(item).as_line() | {"id": item.key}, configuration=run.configuration, **wording)


def reviews_hand_out(member: Member, after: int = 0) -> bool:
    """Open a review of each chosen run's rationale on each locked label past that position, where it lacks one.

    Returns whether there were any. Call it inside a `turn`.
    """
    study = member.study
    due = _UNREVIEWED.rows(member=member.pk, after=max(after, member.practised), locked=member.locked)
    rng = random.Random(f"{study.seed}:{member.pseudonym}:reviews:{member.reviews_given}")
    due.sort(key=itemgetter(0))
    rng.shuffle(due)
    if study.suspicious_first:
        due.sort(key=lambda row: -(row[1] == "contradicted") - bool(row[2]))
    rows = []
    for position, (prediction, _, _, number, by_suspicion) in enumerate(due, member.reviews_given + 1):
        planted = _plant(prediction, rng) if rng.random() < study.catch_share else ""
        rows.append((member.pk, prediction, position, number, by_suspicion or study.suspicious_first, planted))
    insert_rows(Review, ("member", "prediction", "position", "round", "by_suspicion", "planted"), rows)
    member.reviews_given += len(rows)
    return bool(rows)


def _plant(prediction_id: int, rng: random.Random) -> str:
    """The rationale with one false statement; empty where there is no structured evidence to contradict."""
    from typology.claims import plant

    prediction = Prediction.objects.select_related("item", "run").get(pk=prediction_id)
    facts = facts_of(prediction.item, prediction.run.configuration)
    if not facts.evidence or prediction.item.kind != Kind.REGULAR:
        return ""
    planted = plant(prediction.rationale, facts.evidence, prediction.value, facts.options, rng.getrandbits(32))
    return planted.text if planted else ""


def review_save(
    member: Member,
    position: int,
    *,
    contradicts: bool | None,
    kinds: Sequence[str] = (),
    spans: Sequence[Sequence[int]] = (),
    comment: str = "",
    skip: bool = False,
    seconds: float | None = None,
    version: int | None = None,
) -> Review:
    """Store a judgement or a skip. Kinds and marked words count only with "contradicts"."""
    comment = clean_comment(comment)
    if skip and not comment:
        raise UserError("Give a reason for skipping.")
    if contradicts is None and not skip:
        raise UserError("Say whether the rationale contradicts the evidence.")
    with turn(member):
        check_may_answer(member)
        try:
            review = review_at(member, position)
        except Http404:
            raise Conflict("That rationale is no longer in the study.") from None
        detailed = contradicts and not skip
        content = {
            "state": State.SKIPPED if skip else State.DONE,
            "contradicts": None if skip else contradicts,
            "kinds": _clean_kinds(kinds, member.study.fault_kinds + review.kinds) if detailed else [],
            "spans": _clean_spans(spans, len(rationale_shown(review))) if detailed else [],
            "comment": comment,
        }
        if not is_repeat(review, content, version):
            store(review, content, seconds, saw_verdict=review.saw_verdict or member.study.show_verdicts)
    return review


def _clean_kinds(kinds: Sequence[str], allowed: list[str]) -> list[str]:
    if not set(kinds) <= set(allowed):
        raise UserError("Choose kinds from the study's list.")
    return [kind for kind in dict.fromkeys(allowed) if kind in kinds]


def _clean_spans(spans: Sequence[Sequence[int]], length: int) -> list[list[int]]:
    if len(spans) > MAX_SPANS or not all(len(span) == 2 and 0 <= span[0] < span[1] <= length for span in spans):
        raise UserError(f"Marks must be up to {MAX_SPANS} stretches of the rationale, each a start and an end.")
    return sorted(map(list, spans))
