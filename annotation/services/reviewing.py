"""Reviews of rationales. They exist only for labels that are locked, which is what keeps labelling blind."""

import random
from collections.abc import Sequence

from django.db.models import Exists, OuterRef
from django.http import Http404

from annolect.errors import UserError
from annotation.facts import facts_of
from annotation.models import Kind, Member, Prediction, Review, State
from annotation.models.runs import Execution
from annotation.prepared import Param, Prepared
from annotation.services.turns import Conflict, check_may_answer, clean_comment, is_repeat, store, turn
from inference.prompts import prompt_text

MAX_SPANS = 100

_REVIEWS = Review.objects.filter(member=Param("member")).select_related("prediction__item", "prediction__run")
_REVIEW = Prepared(_REVIEWS.filter(position=Param("position")))
_FIRST_OPEN = Prepared(_REVIEWS.filter(state=State.OPEN, prediction__run__for_review=True).order_by("position"))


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
    settings = run.executions.filter(job=Execution.Job.PREDICT).values_list("settings", flat=True).first() or {}
    wording = {name: settings[name] for name in ("template", "answer_only", "shuffle_seed") if name in settings}
    # The id only seeds the order of the options.
    return prompt_text(facts_of(item).as_line() | {"id": item.key}, configuration=run.configuration, **wording)


def reviews_hand_out(member: Member) -> None:
    """Open a review of each chosen run's rationale on each locked label that lacks one. Call it inside a `turn`."""
    study = member.study
    runs = list(study.runs.filter(for_review=True).values_list("pk", flat=True))
    labelled = member.labels.filter(state=State.DONE, position__gt=member.practised, position__lte=member.locked)
    rounds = {row[0]: row[1:] for row in labelled.values_list("item_id", "round", "by_suspicion")} if runs else {}
    if not rounds:
        return
    reviewed = Review.objects.filter(member=member, prediction=OuterRef("pk"))
    predictions = list(
        Prediction.objects.visible()
        .filter(~Exists(reviewed), run__in=runs, item__in=labelled.values("item"), status=Prediction.OK)
        .exclude(rationale="")
        .only("item_id", "run_id", "verdict", "judge_contradicts")
        .order_by("pk")
    )
    rng = random.Random(f"{study.seed}:{member.pseudonym}:reviews:{member.reviews_given}")
    rng.shuffle(predictions)
    if study.suspicious_first:
        predictions.sort(key=lambda each: -(each.verdict == "contradicted") - bool(each.judge_contradicts))
    Review.objects.bulk_create(
        Review(
            member=member,
            prediction=prediction,
            position=position,
            round=rounds[prediction.item_id][0],
            by_suspicion=rounds[prediction.item_id][1] or study.suspicious_first,
            planted=_plant(prediction.pk, rng) if rng.random() < study.catch_share else "",
        )
        for position, prediction in enumerate(predictions, member.reviews_given + 1)
    )
    member.reviews_given += len(predictions)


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
