"""Handing items out. Promise 4: exactly N labels per item, and abandoned work returns to the pool."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotation.models import Batch, Kind, Label, Member, Prediction, Study
from annotation.services.studies.progress import progress_of
from annotation.services.work import queues
from annotation.services.work.capacity import places_recount, queues_reset
from tests.app.data.loads import load
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, add_verdicts


def configure(study, **settings):
    vars(study).update(settings)
    study.save()


def person(study, name):
    return Annotator(add_member(study, name))


def labels_per_item():
    return Counter(Label.objects.counted().values_list("item__key", flat=True))


def let_holds_run_out():
    Member.objects.exclude(held_until=None).update(held_until=timezone.now() - timedelta(seconds=1))


@pytest.mark.django_db(transaction=True)
def test_eight_people_at_once_give_thirty_items_exactly_three_labels_each():
    study = Study.objects.create(name="rush", labels_per_item=3)
    add_items(study, 30)
    people = [person(study, f"p{n}") for n in range(8)]

    def work(one):
        try:
            return len(one.label_all())
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(work, people)) == 90
    assert labels_per_item() == {f"i{n}": 3 for n in range(30)}


@pytest.mark.django_db(transaction=True)
def test_one_answer_sent_eight_times_at_once_is_stored_once():
    study = Study.objects.create(name="rush", labels_per_item=1)
    add_items(study, 5)
    tabs = [person(study, "p") for _ in range(8)]
    tabs[0].get()

    def send(tab):
        try:
            return tab.label(1, version=0).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(send, tabs)) == {200}
    assert sorted(Label.objects.values_list("state", "version")) == [("done", 1), ("open", 0)]


def test_everyone_gets_everything_in_an_order_of_their_own(study, monkeypatch):
    monkeypatch.setattr(queues, "WINDOW", 8)
    add_items(study, 20)
    first, second = person(study, "a").label_all(), person(study, "b").label_all()
    assert sorted(first) == sorted(second) == sorted(f"i{n}" for n in range(20))
    assert first != second


def test_the_order_follows_from_the_seed(db):
    def order(name, seed):
        study = Study.objects.create(name=name, seed=seed)
        add_items(study, 10)
        return person(study, "a").label_all()

    assert order("one", 1) == order("two", 1) != order("three", 2)


def test_a_held_item_goes_to_nobody_else_until_its_hold_runs_out(study):
    configure(study, labels_per_item=1)
    add_items(study, 1)
    quitter, other = person(study, "quitter"), person(study, "other")
    quitter.get()
    assert other.label_all() == []
    let_holds_run_out()
    assert other.label_all() == ["i0"]
    late = quitter.label(1)
    assert (late.status_code, "was not saved" in late.text) == (409, True)
    assert labels_per_item() == {"i0": 1}


def test_a_late_answer_counts_while_its_item_still_has_a_place(study):
    configure(study, labels_per_item=2)
    add_items(study, 1)
    slow = person(study, "slow")
    slow.get()
    let_holds_run_out()
    person(study, "other").label_all()
    assert slow.label(1).status_code == 200
    assert person(study, "third").label_all() == []
    assert labels_per_item() == {"i0": 2}


def test_a_skipped_item_goes_to_someone_else(study):
    configure(study, labels_per_item=1)
    add_items(study, 1)
    skipper = person(study, "skipper")
    skipper.get()
    skipper.post("label/1/", skip=1, comment="I know this one")
    assert person(study, "other").label_all() == ["i0"]
    assert skipper.label(1).status_code == 409


def test_raising_the_number_of_labels_reopens_items(study):
    configure(study, labels_per_item=1)
    add_items(study, 3)
    person(study, "a").label_all()
    configure(study, labels_per_item=2)
    places_recount(study)
    assert [len(person(study, name).label_all()) for name in "bc"] == [3, 0]


def test_items_without_text_are_never_handed_out(study):
    add_items(study, 2, prompt="")
    places_recount(study)
    assert person(study, "a").label_all() == []


@pytest.mark.parametrize("state", [Batch.State.PAUSED, Batch.State.LOADING, Batch.State.REMOVING])
def test_only_open_batches_are_handed_out(study, state):
    add_items(study, 2)
    Batch.objects.filter(pk=add_items(study, 2, prefix="later")[0].batch_id).update(state=state)
    one = person(study, "a")
    assert sorted(one.label_all()) == ["i0", "i1"]
    Batch.objects.update(state=Batch.State.OPEN)
    queues_reset(study)
    assert sorted(one.label_all()) == ["later0", "later1"]


def test_a_person_gets_no_more_than_their_share(study):
    configure(study, items_per_person=3)
    add_items(study, 10)
    one = person(study, "a")
    assert len(one.label_all()) == 3
    assert "All done" in one.lock().text


@pytest.mark.parametrize(("answer", "count"), [(lambda item: item.gold, 5), (lambda item: "yes", 2)])
def test_practice_comes_first_and_has_a_pass_mark(study, answer, count):
    configure(study, pass_mark=0.75)
    add_items(study, 3)
    add_items(study, 2, kind=Kind.PRACTICE, prefix="p")
    keys = person(study, "a").label_all(answer)
    assert (sorted(keys[:2]), len(keys)) == (["p0", "p1"], count)
    assert Label.objects.counted().count() == count - 2


def test_practice_shows_its_answer_only_afterwards_and_cannot_be_redone(study):
    add_items(study, 1, kind=Kind.PRACTICE, extra={"explanation": "Zero is even."})
    one = person(study, "a")
    assert "Zero is even." not in one.get().text
    assert "Zero is even." in one.label(1, "yes").text
    assert one.label(1, "no").status_code == 409


def test_checks_are_spread_among_the_items_and_counted_in_the_total(study):
    configure(study, check_every=4)
    add_items(study, 9)
    add_items(study, 2, kind=Kind.CHECK, prefix="check")
    one = person(study, "a")
    assert "of 11" in one.get().text
    places = [n // 4 for n, key in enumerate(one.label_all()) if key.startswith("check")]
    assert places == [0, 1]


def test_suspicious_items_can_come_first_and_their_reviews_say_so(study):
    configure(study, suspicious_first=True)
    add_items(study, 8)
    add_run(study)
    add_verdicts(Prediction.objects.filter(item__key="i2"), verdict="contradicted")
    add_verdicts(Prediction.objects.filter(item__key="i5"), judge_model="j", judge_contradicts=True)
    add_verdicts(Prediction.objects.filter(item__key="i6"), verdict="supported", judge_contradicts=False)
    one = person(study, "a")
    assert sorted(one.label_all()[:2]) == ["i2", "i5"]
    one.lock()
    reviews = one.member.reviews.order_by("position")
    assert sorted(review.prediction.item.key for review in reviews[:2]) == ["i2", "i5"]
    assert all(review.by_suspicion for review in reviews)


def test_a_pause_is_named_and_earns_no_completion_code(study):
    configure(study, completion_code="C0DE")
    add_items(study, 3)
    one = person(study, "a")
    one.get()
    Batch.objects.update(state=Batch.State.PAUSED)
    queues_reset(study)
    assert "The study is paused" in one.label(1).text
    page = one.lock().text
    assert ("The study is paused" in page, "C0DE" in page) == (True, False)


def test_lowering_the_pass_mark_lets_someone_go_on(study):
    configure(study, pass_mark=0.75)
    add_items(study, 3)
    add_items(study, 2, kind=Kind.PRACTICE, prefix="p")
    one = person(study, "a")
    assert "get 2 of 2 right" in one.get().text
    one.label_all()
    configure(study, pass_mark=0.5)
    assert len(one.label_all()) == 3


def test_skipping_passes_no_check_and_is_flagged(study):
    configure(study, check_every=2)
    add_items(study, 3)
    add_items(study, 1, kind=Kind.CHECK, prefix="check")
    one = person(study, "a")
    one.get()
    for position in range(1, 5):
        one.post(f"label/{position}/", skip=1, comment="no")
    assert progress_of(study).people[0].flags == ["failed 1 of 1 checks", "skips most"]


def test_items_that_are_taken_while_the_pool_is_counted_are_passed_over(study, monkeypatch):
    configure(study, labels_per_item=1)
    add_items(study, 5)
    count = queues._last_position

    def after_others(member, pool):
        study.items.exclude(pk=member.queue[0]).update(places=0)
        return count(member, pool)

    monkeypatch.setattr(queues, "_last_position", after_others)
    assert person(study, "a").get().status_code == 200
    assert Label.objects.get().state == "open"


def test_an_item_that_becomes_practice_leaves_the_queues(study):
    configure(study, round_size=1)
    add_items(study, 250)
    one = person(study, "a")
    one.get()
    one.member.refresh_from_db()
    queued = study.items.get(pk=one.member.queue[-1])
    load(study, f"id,item_kind\n{queued.key},practice", conflicts="replace")
    one.label(1)
    one.lock()
    assert one.open_label().item.kind == Kind.REGULAR
