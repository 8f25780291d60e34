"""Applying a plan: which items are drawn, what people then get, and when work stops."""

import random

import pytest
from django.core.cache import cache
from django_tasks_db.models import DBTaskResult
from hypothesis import given
from hypothesis import strategies as st

from annolect.errors import UserError
from annolect.questions.toml import preset
from annotation.models import Review, State
from annotation.services.data.loading import items_load
from annotation.services.ops.jobs import job_run
from annotation.services.planning.designs import PlanConflict, plan_remove
from annotation.services.planning.sample import is_being_drawn, shares
from annotation.services.planning.stopping import margin_look, margins_look_if_due
from annotation.services.reports.certainty import question_certainty
from annotation.services.runs.runs import run_set_review
from annotation.services.studies import protocol
from annotation.services.studies.progress import progress_of
from annotation.services.studies.protocol import study_update
from tests.app.planning.simulated import add_reviews, apply, fill, outputs, review, wanted
from tests.cast import add_items, add_member, add_run, client_for


@given(st.lists(st.integers(0, 50), min_size=1), st.integers(0, 20), st.integers())
def test_each_stratum_gets_its_share_to_within_one_item(sizes, part, seed):
    found = list(shares(sizes, part, 20, random.Random(seed)))
    assert all(abs(some - size * part / 20) < 1 for some, size in zip(found, sizes, strict=True))
    assert abs(sum(found) - sum(sizes) * part / 20) < 1


def test_a_stratum_too_small_for_an_item_still_has_its_chance():
    drawn = [list(shares([7, 1, 12], 1, 10, random.Random(seed)))[1] for seed in range(2000)]
    assert sum(drawn) / 2000 == pytest.approx(0.1, abs=0.02)


def test_people_get_exactly_the_plan(study):
    plan = apply(fill(study), strata=["part"])
    assert wanted(study.items) == {0: 200 - plan.items, 1: plan.items - plan.agreement_items, 2: plan.agreement_items}
    assert study.items.filter(meta__part="small", wanted__gt=0).count() == pytest.approx(plan.items / 4, abs=0.99)
    before = progress_of(study)
    assert (before.reviews_left, before.people_needed) == (2 * (plan.items + plan.agreement_items), 2)
    given = [review(add_member(study, name)) for name in "abc"]
    assert given == [2 * plan.items, plan.agreement_reviews, 0] and progress_of(study).reviews_left == 0


def test_work_done_before_the_plan_is_part_of_its_sample_and_a_larger_plan_holds_a_smaller(study, annotator):
    fill(study)
    review(annotator, 20)
    begun = set(annotator.labels.values_list("item", flat=True))
    apply(study)
    first = set(study.items.filter(wanted__gt=0).values_list("pk", flat=True))
    apply(study, 0.07, replaces=study.design["applied"])
    assert begun < first < set(study.items.filter(wanted__gt=0).values_list("pk", flat=True))


def test_a_pilot_batch_that_was_done_in_full_does_not_tilt_the_estimate(study):
    add_items(study, 40, prefix="pilot")
    everything = outputs(fill(study, 360, 1))

    def is_pilot(output):
        return output.item.key.startswith("pilot")

    add_reviews(study, filter(is_pilot, everything), answer=is_pilot)
    apply(study)
    add_reviews(study, [one for one in outputs(study) if one.item.wanted and not is_pilot(one)], answer=is_pilot)
    assert Review.objects.filter(answers__contradicts=True).count() > 0.3 * Review.objects.count()
    assert question_certainty(study, "contradicts").estimate.value == pytest.approx(0.1, abs=0.01)


def test_reviews_chosen_by_suspicion_fill_no_place_in_the_sample(study, annotator):
    add_reviews(study, outputs(fill(study))[:200], by_suspicion=True)
    plan = apply(study)
    review(annotator)
    assert question_certainty(study, "contradicts").estimate.n == 2 * plan.items


def test_a_later_batch_is_drawn_at_the_same_share(study):
    plan = apply(fill(study, questions=preset("standard").definition))
    items_load(study, [{"id": f"new{n}", "prompt": "?", "options": ["no", "yes"]} for n in range(400)], name="new")
    new = study.items.filter(batch__name="new")
    assert wanted(new) == {number: 2 * count for number, count in wanted(study.items.filter(batch__name="i")).items()}
    assert progress_of(study).labels_left == 3 * (plan.items + plan.agreement_items)


def test_a_new_run_opens_no_item_outside_the_sample(study, annotator):
    plan = apply(fill(study))
    run_set_review(add_run(study, "late", for_review=False), True)
    assert review(annotator) == 3 * plan.items


def test_removing_the_plan_brings_back_the_studys_own_number(study):
    apply(study_update(fill(study), labels_per_item=3))
    for change in (
        {"labels_per_item": 2},
        {"seed": 1},
        {"suspicious_first": True},
        {"questions": preset("scales").definition},
    ):
        with pytest.raises(UserError, match="Remove the plan"):
            study_update(study, **change)
    assert plan_remove(study) and not plan_remove(study)
    assert wanted(study.items) == {None: 200} and progress_of(study).reviews_left == 3 * 400


def test_a_repeat_or_a_stale_request_changes_nothing(study):
    apply(fill(study))
    design = study.design
    apply(study)
    for stale in (
        lambda: apply(study, 0.2),
        lambda: apply(study, 0.2, replaces="x"),
        lambda: plan_remove(study, applied="x"),
    ):
        with pytest.raises(PlanConflict):
            stale()
    study.refresh_from_db()
    assert study.design == design
    plan_remove(study)
    with pytest.raises(PlanConflict, match="removed"):
        apply(study, replaces=design["applied"])


def test_a_plan_that_could_not_work_is_not_applied(study):
    fill(study)
    with pytest.raises(UserError, match=r"cannot reach.*needs no plan"):
        apply(study, 0.01)
    with pytest.raises(UserError, match=r'field "prat".*"part"'):
        apply(study, strata=["prat"])
    with pytest.raises(UserError, match="random order"):
        apply(study_update(study, suspicious_first=True))
    study.runs.update(for_review=False)
    with pytest.raises(UserError, match="for review first"):
        apply(study)
    assert not study.design and wanted(study.items) == {None: 200}


def test_a_worker_draws_a_large_studys_sample(study, admin, monkeypatch):
    monkeypatch.setattr(protocol, "LARGE", 10)
    plan = apply(fill(study), background=True)
    assert is_being_drawn(study) and wanted(study.items) == {None: 200}
    assert "being drawn" in client_for(admin.user).get("/s/pilot/dashboard/").text
    job = study.jobs.get()
    job_run(job.pk, job.lease)
    assert not is_being_drawn(study) and wanted(study.items)[0] == 200 - plan.items


@pytest.mark.parametrize("stop", [True, False])
def test_work_stops_at_the_margin_only_if_asked_and_work_in_hand_finishes(study, annotator, stop):
    apply(fill(study), 0.12, {"clustering": 3}, stop=stop)
    review(annotator, 30)
    margin_look(study)
    study.refresh_from_db()
    assert progress_of(study).target.present > 0.12 and not study.design["stopped"]
    review(annotator, 51)
    margin_look(study)
    study.refresh_from_db()
    progress = progress_of(study)
    assert progress.target.present < 0.12 and progress.target.stopped == stop == (progress.reviews_left == 1)
    if stop:
        assert (review(add_member(study, "late")), review(annotator)) == (0, 1)
        assert progress_of(study).reviews_left == 0 == Review.objects.exclude(state=State.DONE).count()
        items_load(study, [{"id": f"new{n}", "prompt": "?"} for n in range(50)], name="new")
        study.refresh_from_db()
        assert not study.design["stopped"] and study.items.filter(batch__name="new", wanted__gt=0).exists()


def test_a_look_is_queued_only_when_something_has_changed_and_the_last_has_rested(study, annotator):
    def looks():
        DBTaskResult.objects.all().delete()
        margins_look_if_due()
        return DBTaskResult.objects.count()

    assert looks() == 0
    apply(fill(study))
    assert (looks(), looks()) == (1, 0)
    margin_look(study)
    cache.clear()
    assert looks() == 0
    review(annotator, 1)
    cache.clear()
    assert looks() == 1
