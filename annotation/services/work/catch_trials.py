"""Catch trials: planting a false statement in a review's rationale, and telling the admin where that cannot be done."""

import random

from django.core.cache import cache

from annolect.evidence import facts_of, plant
from annotation.models import Kind, Prediction, Study
from annotation.services.work.review_needs import REVIEWABLE

SAMPLED = 40  # outputs that are tried, to see how many can take a trial
KEPT_SECONDS = 600


def planted_rationale(prediction_id: int, rng: random.Random) -> str:
    """The rationale with one false statement; empty where none can be planted."""
    prediction = Prediction.objects.select_related("item", "run").get(pk=prediction_id)
    if prediction.item.kind != Kind.REGULAR or prediction.steps:
        return ""
    facts = facts_of(prediction.item, prediction.run.configuration)
    planted = plant(facts, prediction.rationale, prediction.value, rng.getrandbits(32))
    return planted.text if planted else ""


def catch_trial_warning(study: Study) -> str:
    """Why the study will have under half of the catch trials that it asks for; empty if it will not."""
    if not study.catch_share:
        return ""
    if all(question.per == "pair" for question in study.questionnaire.review):
        return "There will be no catch trials: they are planted in reviews of one output, and this study has none."
    outputs = REVIEWABLE.filter(item__study=study, item__kind=Kind.REGULAR)
    sample = list(outputs.order_by("item__shuffle", "pk").values_list("pk", flat=True)[:SAMPLED])
    planted = cache.get_or_set(
        f"plantable:{study.created.timestamp()}:{hash(tuple(sample))}",
        lambda: sum(bool(planted_rationale(pk, random.Random(pk))) for pk in sample),
        KEPT_SECONDS,
    )
    if planted is None or 2 * planted >= len(sample):
        return ""
    cause = "A trial changes a number or name that an output took from its evidence, in outputs with no stored steps."
    if not planted:
        return f"Expect no catch trials: nothing could be planted in any of {len(sample)} sampled outputs. {cause}"
    return (
        f"Expect catch trials in about {study.catch_share * planted / len(sample):.1%} of reviews, not "
        f"{study.catch_share:.0%}: one could be planted in only {planted} of {len(sample)} sampled outputs. {cause}"
    )
