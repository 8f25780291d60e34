"""Promise 4 whatever happens: simulated people and an admin act at random, and then newcomers finish the study."""

from collections import Counter, defaultdict
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import combinations

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from annolect.questions.toml import preset
from annotation.models import Batch, Item, Kind, Label, Member, Prediction, Review, Study
from annotation.services.data.batches import batch_pause, batch_remove, batch_settle
from annotation.services.people.consent import consent_record
from annotation.services.people.membership import member_erase, member_exclude, member_revoke
from annotation.services.planning.designs import plan_apply, plan_remove
from annotation.services.planning.goals import Goal
from annotation.services.planning.plans import plan_for
from annotation.services.planning.sample import design_store, sample_follow_now
from annotation.services.runs.runs import run_set_review
from annotation.services.studies.progress import progress_of
from annotation.services.studies.protocol import SettingError, study_update
from annotation.services.work.capacity import predictions_arrived
from annotation.services.work.labelling import label_save
from annotation.services.work.rounds import Pause, review_save, round_lock, step_current
from annotation.services.work.saving import Conflict
from annotation.services.work.screens import label_context, review_context
from annotation.services.work.sent import Sent
from tests.cast import add_items, add_member, add_run

ANYONE = st.integers(0, 100)
SIZES = st.none() | st.integers(1, 4)
STANDARD, PAIRS = preset("standard").definition, preset("pairwise").definition["review"]
QUESTIONS = st.sampled_from(
    [
        STANDARD,
        STANDARD | {"review": STANDARD["review"] + PAIRS},
        {"review": STANDARD["review"]},
        {"review": PAIRS},
        preset("labels").definition,
    ]
)


def fresh(pk):
    """As a request finds them."""
    return Member.objects.select_related("study").get(pk=pk)


@cache
def any_plan():
    """To be cut down to the size of these studies, which no real plan is."""
    return plan_for(Study.objects.create(name="planned"), Goal())


def answer(pk, step, skip=False):
    """Returns whether there was anything to answer."""
    comment = "Simulated"
    with suppress(Conflict):
        if isinstance(step, Label):
            skip = skip and step.item.kind != Kind.PRACTICE
            label_save(fresh(pk), step.position, Sent({"value": "no", "confidence": "low"}, comment, skip))
        elif isinstance(step, Review):
            skip = skip and step.prediction.item.kind != Kind.PRACTICE
            answers = {"better": "tie"} if step.other_id else {"contradicts": False}
            review_save(fresh(pk), step.position, Sent(answers, comment, skip))
        elif step == Pause.LOCK:
            round_lock(member := fresh(pk), member.round)
        else:
            return False
    return True


class StudyLife(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.study, self.made = None, 0
        self.screens = {}  # by person, the step that their page shows, which may be out of date
        self.most_wanted = Counter()  # by item, at any time

    def name(self):
        self.made += 1
        return f"n{self.made}-"

    def pick(self, number):
        return sorted(self.screens)[number % len(self.screens)]

    def look(self, pk):
        member = fresh(pk)
        step = self.screens[pk] = step_current(member)
        if isinstance(step, Label) and step.item.kind != Kind.PRACTICE:
            shown = label_context(member, step)
            assert shown["number"] == member.labels.filter(position__gt=member.locked).count() <= shown["total"]
        if isinstance(step, Review):
            shown = review_context(member, step)
            assert 1 <= shown["number"] <= shown["total"]
            assert not step.labelled or shown["total"] == member.reviews.count()
        return step

    @initialize(
        wanted=st.integers(1, 3),
        round_size=SIZES,
        limit=SIZES,
        tests=st.booleans(),
        questions=QUESTIONS,
        cap=st.none() | st.integers(1, 2),
    )
    def start(self, wanted, round_size, limit, tests, questions, cap):
        self.study = Study.objects.create(name="life", check_every=3)
        limit = limit and limit + 1  # room for an item beside an attention check
        study_update(
            self.study,
            labels_per_item=wanted,
            round_size=round_size,
            items_per_person=limit,
            consent="OK?",
            questions=questions,
            outputs_per_item=cap,
        )
        for kind in (Kind.PRACTICE, Kind.CHECK) if tests else ():
            add_items(self.study, 1, kind=kind, prefix=self.name())
        add_items(self.study, 4, prefix=self.name())
        add_run(self.study, "first")
        add_run(self.study, "third")
        add_run(self.study, "second", for_review=False)
        self.join()

    @rule()
    def someone_joins(self):
        self.join()

    def join(self):
        member = add_member(self.study, self.name())
        consent_record(member, 1, agreed=True)
        self.look(member.pk)
        return member.pk

    @precondition(lambda self: self.screens)
    @rule(who=ANYONE, skips=st.lists(st.sampled_from([False, False, False, True]), min_size=1, max_size=8))
    def work(self, who, skips):
        pk = self.pick(who)
        for skip in skips:
            answer(pk, self.screens[pk], skip)
            self.look(pk)

    @precondition(lambda self: self.screens)
    @rule(who=ANYONE, back=st.integers(1, 3), skip=st.booleans(), reviews=st.booleans())
    def revise(self, who, back, skip, reviews):
        member = fresh(self.pick(who))
        for earlier in (member.reviews if reviews else member.labels).order_by("-position")[back : back + 1]:
            answer(member.pk, earlier, skip)

    @precondition(lambda self: self.screens)
    @rule(who=ANYONE, for_good=st.booleans())
    def pause(self, who, for_good):
        pk = self.pick(who)
        Member.objects.filter(pk=pk).exclude(held_until=None).update(held_until=timezone.now() - timedelta(seconds=1))
        if for_good:
            del self.screens[pk]

    @precondition(lambda self: self.screens)
    @rule(who=ANYONE, agreed=st.booleans())
    def decide_on_consent(self, who, agreed):
        consent_record(fresh(self.pick(who)), 1, agreed=agreed)

    @precondition(lambda self: self.screens)
    @rule(who=ANYONE, action=st.sampled_from(["revoke", "exclude", "erase"]))
    def stop_someone(self, who, action):
        member = fresh(self.pick(who))
        if action == "exclude":
            member_exclude(member, "Simulated")
            return
        del self.screens[member.pk]
        (member_revoke if action == "revoke" else member_erase)(member)

    @rule(change=st.fixed_dictionaries({}, optional={"labels_per_item": st.integers(1, 3), "round_size": SIZES}))
    def change_settings(self, change):
        with suppress(SettingError) if self.study.design else nullcontext():
            study_update(self.study, **change)

    @rule(items=st.integers(1, 4), doubled=st.integers(0, 4))
    def apply_or_replace_a_plan(self, items, doubled):
        if loaded := self.study.items.counted().count():
            items, [question, *_] = (
                min(items, loaded),
                self.study.questionnaire.review or self.study.questionnaire.label,
            )
            sizes = {"loaded_items": loaded, "items": items, "agreement_items": min(doubled, items)}
            plan = replace(any_plan(), question=question.key, reachable=True, **sizes)
            plan_apply(self.study, plan, replaces=self.study.design.get("applied", ""))

    @precondition(lambda self: self.study.design)
    @rule(stop=st.booleans())
    def stop_or_remove_the_plan(self, stop):
        if stop:
            sample_follow_now(self.study, design_store(self.study, self.study.design | {"stopped": "now"}))
        else:
            plan_remove(self.study)

    @rule(chosen=st.booleans())
    def choose_the_second_run(self, chosen):
        run_set_review(self.study.runs.get(name="second"), chosen)

    @rule()
    def add_a_batch(self):
        batch_settle(add_items(self.study, 2, prefix=self.name())[0].batch)
        self.study.refresh_from_db()

    @rule()
    def predict_the_rest(self):
        run = self.study.runs.get(name="first")
        ids = list(self.study.items.exclude(predictions__run=run).values_list("pk", flat=True))
        Prediction.objects.bulk_create(Prediction(run=run, item_id=pk, value="no", rationale="Why not.") for pk in ids)
        predictions_arrived(run, ids)

    @rule(which=ANYONE, action=st.sampled_from(["remove", "pause", "resume"]))
    def change_a_batch(self, which, action):
        if batches := list(self.study.batches.order_by("pk")):
            batch = batches[which % len(batches)]
            batch_remove(batch) if action == "remove" else batch_pause(batch, action == "pause")

    def wanted(self):
        rows = Item.objects.counted().values_list("pk", "wanted")
        return {pk: self.study.labels_per_item if wanted is None else wanted for pk, wanted in rows}

    @invariant()
    def items_have_numbers_of_their_own_only_under_a_plan(self):
        self.most_wanted |= Counter(self.wanted())
        assert not Item.objects.counted().filter(wanted__isnull=bool(self.study.design)).exists()

    @invariant()
    def nobody_reviews_an_item_that_they_can_still_label(self):
        for member, item in Review.objects.values_list("member", "prediction__item"):
            label = Label.objects.select_related("member").get(member=member, item=item)
            assert label.position <= label.member.locked

    def teardown(self):
        try:
            if self.study:
                self.newcomers_finish_it()
        finally:
            transaction.set_rollback(True)
            self.atomic.__exit__(None, None, None)

    def newcomers_finish_it(self):
        study = self.study
        for batch in study.batches.filter(state=Batch.State.PAUSED):
            batch_pause(batch, False)
        Member.objects.exclude(held_until=None).update(held_until=timezone.now() - timedelta(seconds=1))
        promised, came = progress_of(study).people_needed, 0
        while (progress := progress_of(study)).labels_left + progress.reviews_left:
            assert progress.people_needed > 0 and progress.clock_seconds is None
            pk, came = self.join(), came + 1
            while answer(pk, self.look(pk)):
                pass
            assert self.screens[pk] == Pause.DONE, "the dashboard asked for someone, and they got no work"
        assert came >= promised and progress.people_needed == 0
        labels = Counter(Label.objects.counted().values_list("item", flat=True))
        reviews = defaultdict(Counter)
        for item, *outputs in Review.objects.counted().values_list("prediction__item", "prediction", "other"):
            reviews[item][frozenset(outputs) - {None}] += 1
        questions, wanted = study.questionnaire, self.wanted()
        for item in Item.objects.counted():
            given = [labels[item.pk]] if questions.label else []
            outputs = item.predictions.filter(run__for_review=True).values_list("pk", flat=True)
            for size, is_asked in ((1, questions.reviews_outputs), (2, questions.reviews_pairs)):
                counts = sorted(
                    (reviews[item.pk][frozenset(some)] for some in combinations(outputs, size)), reverse=True
                )
                given += counts[: study.outputs_per_item] if is_asked else []
            # Answers that were given before the number was lowered stay.
            assert all(wanted[item.pk] <= count <= self.most_wanted[item.pk] for count in given)
        assert self.look(self.join()) == Pause.EMPTY or self.study.batches.filter(kind=Kind.PRACTICE)


@pytest.mark.django_db
def test_every_study_finishes_with_exactly_the_answers_asked_for():
    run_state_machine_as_test(StudyLife, settings=settings(max_examples=30, stateful_step_count=25))
