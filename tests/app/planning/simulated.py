"""Studies to plan, with simulated reviewers and judges."""

import random
from collections import Counter

from annolect.questions.toml import preset
from annotation.models import Judge, Judgement, Member, Prediction, Review, State
from annotation.services.planning.designs import plan_apply
from annotation.services.planning.goals import Goal
from annotation.services.planning.plans import plan_for
from annotation.services.studies.protocol import study_update
from annotation.services.work.rounds import review_save, step_current
from annotation.services.work.sent import Sent
from tests.cast import add_items, add_run

REVIEW_ONLY = {"review": preset("standard").definition["review"]}


def fill(study, items=200, runs=2, questions=REVIEW_ONLY):
    """Three in four items have the meta `part` = big."""
    study_update(study, questions=questions)
    made = add_items(study, items, meta={"part": "big"})
    study.items.filter(pk__in=[item.pk for item in made[::4]]).update(meta={"part": "small"})
    for number in range(runs):
        add_run(study, f"run{number}")
    return study


def truth(prediction, rate=0.3):
    """It depends on no id, as PostgreSQL's go on from test to test."""
    return random.Random(f"{prediction.item.key}:{int(prediction.run.name == 'run0')}").random() < rate


def outputs(study):
    return list(Prediction.objects.filter(run__study=study).select_related("item", "run").order_by("pk"))


def add_reviews(study, predictions, rater="simulated", answer=truth, **fields):
    member = study.members.get_or_create(pseudonym=rater)[0]
    Review.objects.bulk_create(
        Review(member=member, prediction=one, state=State.DONE, answers={"contradicts": answer(one)}, **fields)
        for one in predictions
    )


def add_judge(study, answer=truth):
    judge = Judge.objects.create(study=study, name="judge")
    Judgement.objects.bulk_create(
        Judgement(judge=judge, prediction=one, status=Judgement.OK, answers={"contradicts": answer(one)})
        for one in outputs(study)
    )


def apply(study, margin=0.1, assume=(), **how):
    plan = plan_for(study, Goal(margin=margin, assume=dict(assume)))
    plan_apply(study, plan, **how)
    return plan


def wanted(items):
    return Counter(items.values_list("wanted", flat=True))


def review(member, most=10_000):
    """Returns how many reviews the person gave."""
    for given in range(most):
        member = Member.objects.select_related("study").get(pk=member.pk)
        if not isinstance(step := step_current(member), Review):
            return given
        review_save(member, step.position, Sent({"contradicts": truth(step.prediction)}, "", False))
    return most
