"""What a plan says, for each kind of question and at each point of a study."""

import json
import random
from io import StringIO

import pytest
from django.core.management import call_command

from annolect.errors import UserError
from annolect.questions.toml import preset
from annotation.models import Label, State
from annotation.services.planning.goals import Goal
from annotation.services.planning.plans import Assumed, plan_for
from annotation.services.reports.certainty import question_certainty
from annotation.services.studies.protocol import study_update
from tests.app.planning.simulated import REVIEW_ONLY, add_judge, add_reviews, fill, outputs, truth
from tests.cast import add_items, add_run


def command(*args):
    out = StringIO()
    call_command("plan", "pilot", *args, stdout=out, stderr=out)
    return out.getvalue()


def test_before_anything_is_loaded_it_gives_the_textbook_number_and_its_cost(study):
    study_update(study, hourly_pay=12, currency="EUR")
    plan = json.loads(command("--question", "contradicts", "--margin", "0.05", "--label-seconds", "30", "--json"))
    assert (plan["reviews"], plan["items"], plan["reachable"], plan["items_to_load"]) == (385, 385, False, 385)
    # Fleiss and Cohen's variance at a kappa and a rate of a half is 0.75 / n.
    assert plan["agreement_reviews"] == pytest.approx(0.75 * (1.96 / 0.2) ** 2, abs=2)
    assert plan["kappa_margin"] == pytest.approx(0.2, abs=0.005)
    hours = (385 + plan["agreement_items"]) * (30 + 60) / 3600
    assert (plan["hours"], plan["pay"], plan["people"]) == (pytest.approx(hours, 0.01), pytest.approx(12 * hours), 6)
    margins = [point["margin"] for point in sorted(plan["curve"], key=lambda point: point["pay"])]
    assert margins == sorted(margins, reverse=True) and len(margins) > 10
    assert "Load at least 385" in command("--margin", "0.05")


def test_the_planned_reviews_reach_their_margin_and_a_judge_saves_work(study):
    everything = outputs(fill(study, 1000))
    random.Random(0).shuffle(everything)
    add_reviews(study, everything[:120], seconds=20)
    alone = plan_for(study, Goal(margin=0.04))
    assert alone.assumptions["review_seconds"] == Assumed(20, "study")
    assert alone.assumptions["rate"].value == pytest.approx(0.3, abs=0.07)
    add_judge(study, lambda one: truth(one) != one.item.key.endswith("9"))
    helped = plan_for(study, Goal(margin=0.04))
    assert helped.reviews < 0.65 * alone.reviews and helped.items == -(-helped.reviews // 2)
    add_reviews(study, everything[120 : helped.reviews])
    found = question_certainty(study, "contradicts").estimate
    assert (found.high - found.low) / 2 == pytest.approx(0.04, rel=0.15)


def test_a_few_answers_do_not_replace_the_stated_assumptions(study):
    add_reviews(study, outputs(fill(study))[:12])
    assert plan_for(study, Goal()).assumptions["rate"] == Assumed(0.5, "default")
    assert plan_for(study, Goal(assume={"rate": 0.1})).reviews < plan_for(study, Goal()).reviews


def test_it_says_how_many_items_would_reach_a_margin_that_the_loaded_ones_cannot(study):
    plan = plan_for(fill(study, 100), Goal(margin=0.05))
    assert (plan.reachable, plan.items_to_load) == (False, 193)
    add_items(study, 93, prefix="more")
    study.runs.all().delete()
    add_run(study, "a")
    add_run(study, "b")
    assert plan_for(study, Goal(margin=0.05)).reachable


@pytest.mark.parametrize(
    ("questions", "key", "margin", "reviews", "items"),
    [
        ("standard", "label", 0.1, 78, 78),  # 96 of an endless supply, and here of 400 items
        ("standard", "confidence", 0.2, 78, 78),
        ("standard", "kinds", 0.1, 89, 30),  # of 1,200 outputs
        ("scales", "clarity", 0.4, 89, 30),
        ("spans", "errors", 0.1, 89, 30),
        ("steps", "faulty", 0.1, 89, 30),
        ("pairwise", "better", 0.1, 146, 49),  # a run is in two of every three pairs
    ],
)
def test_every_kind_of_question_has_a_plan(study, questions, key, margin, reviews, items):
    plan = plan_for(fill(study, 400, 3, preset(questions).definition), Goal(key, margin=margin))
    assert (plan.reviews, plan.items, plan.reachable) == (reviews, items, True)
    assert 0 < plan.agreement_items <= plan.items / 2


@pytest.mark.parametrize(
    ("questions", "key"), [("labels", "label"), ("scales", "clarity"), ("spans", "errors"), ("pairwise", "better")]
)
def test_every_kind_of_question_has_a_plan_before_there_are_items(study, questions, key):
    plan = plan_for(study_update(study, questions=preset(questions).definition), Goal(key))
    assert (plan.reviews, plan.reachable) == (385, False)


def test_a_cap_on_outputs_and_catch_trials_take_more_items(study):
    whole = plan_for(fill(study, 400, 4), Goal(margin=0.1))
    capped = plan_for(study_update(study, outputs_per_item=1, catch_share=0.5), Goal(margin=0.1))
    assert capped.reviews == whole.reviews and capped.items == 2 * capped.reviews


def test_a_difference_takes_what_a_test_of_two_proportions_does(study):
    plan = plan_for(study_update(study, questions=REVIEW_ONLY), Goal(difference=0.1))
    assert plan.reviews == pytest.approx(2 * 393, abs=5)  # Cohen's tables, for 45% against 55%
    assert plan_for(study, Goal(difference=0.1, assume={"pairing": 0.5})).reviews == pytest.approx(393, abs=8)


def test_it_says_how_many_more_labels_would_settle_an_alt_test(study):
    items, rng = add_items(study, 60), random.Random(3)
    add_run(study)
    for one in outputs(study):
        one.value = one.item.gold if rng.random() < 0.9 else "no"
        one.save()
    for rater in "abc":
        member = study.members.create(pseudonym=rater)
        Label.objects.bulk_create(
            Label(
                member=member,
                item=item,
                state=State.DONE,
                answers={"label": item.gold if rng.random() < 0.8 else "yes"},
            )
            for item in items
        )
    [test] = plan_for(study, Goal("label")).alt_tests
    assert test.machine == "model" and test.more > 0
    assert f"about {test.more:,} more labels" in command("--question", "label")


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        (Goal("nope"), 'no question "nope"'),
        (Goal("note"), "free text"),
        (Goal("fault"), 'plan for "faulty"'),
        (Goal(margin=5), "0.05 is five points"),
        (Goal(margin=float("nan")), "at least 0.0005"),
        (Goal(margin=0.1, difference=0.1), "not both"),
        (Goal("label", difference=0.1), "no difference between two runs"),
        (Goal(option="maybe"), '"maybe" is not one of'),
        (Goal(assume={"gain": 0}), "from 0.1 to 100"),
    ],
)
def test_where_there_can_be_no_plan_it_says_why(study, goal, reason):
    review = [*preset("steps").definition["review"], {"key": "note", "type": "text", "text": "Why?"}]
    fill(study, 5, 1, {"label": preset("standard").definition["label"], "review": review})
    with pytest.raises(UserError, match=reason):
        plan_for(study, goal)


def test_the_command_applies_replaces_and_removes(study):
    fill(study)
    assert "follows no plan" in command()
    assert 'stratified by "part"' in command("--margin", "0.1", "--apply", "--stratify", "part", "--stop")
    assert "Nothing has changed" in command("--margin", "0.1", "--apply", "--stratify", "part", "--stop")
    with pytest.raises(UserError, match="Add --replace"):
        command("--margin", "0.08", "--apply")
    command("--margin", "0.08", "--apply", "--replace")
    assert json.loads(command("--json"))["margin"] == 0.08
    assert "is removed" in command("--remove") and "follows no plan" in command("--remove")


def test_a_study_that_was_reviewed_in_full_says_what_its_judge_would_gain_a_sample(study):
    add_reviews(study, outputs(fill(study, 300)))
    # No item has two of its errors, as the expected gain below takes them to be independent.
    add_judge(study, lambda one: truth(one) != one.item.key.endswith("9" if one.run.name == "run0" else "4"))
    # A judge that is wrong one time in ten, at a rate of 0.3, correlates with people at 0.77.
    assert plan_for(study, Goal()).assumptions["gain"] == Assumed(pytest.approx(1 / (1 - 0.77**2), rel=0.2), "study")


def test_a_fault_that_nobody_finds_is_planned_for_by_the_reviews_that_bound_it(study):
    everything = outputs(fill(study, 500, runs=1))
    add_reviews(study, everything[:40], answer=lambda one: False)
    plan = plan_for(study, Goal(margin=0.05))
    assert (plan.reviews, plan.assumptions["rate"].source) == (73, "study")
    add_reviews(study, everything[40 : plan.reviews], answer=lambda one: False)
    assert question_certainty(study, "contradicts").estimate.high == pytest.approx(0.05, rel=0.15)
    add_reviews(study, everything[plan.reviews : 100], answer=lambda one: False)
    said = command("--margin", "0.05")
    assert "already within the margin" in said and "too rare for those to give a kappa" in said
