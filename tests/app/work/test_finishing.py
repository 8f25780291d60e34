"""Promise 4 for reviews, and for people who stop: no work is stranded, and the dashboard says what is missing."""

from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Kind, Label, Member, Review, Role
from annotation.services.data.batches import batch_remove
from annotation.services.people.consent import consent_record
from annotation.services.people.membership import member_exclude, member_revoke
from annotation.services.runs.runs import run_set_review
from annotation.services.studies.progress import outlook, progress_of
from annotation.services.studies.protocol import study_update
from annotation.services.work import queues
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, client_for


def person(study, name, role=Role.ANNOTATOR):
    return Annotator(add_member(study, name, role))


def time_passes():
    Member.objects.exclude(held_until=None).update(held_until=timezone.now() - timedelta(seconds=1))


def finish(one):
    while one.label_all():
        one.lock()
        one.review_all()
    return one.review_all()


def counts():
    labels = Counter(Label.objects.counted().values_list("item", flat=True))
    reviews = Counter(Review.objects.counted().values_list("prediction", flat=True))
    return Counter(labels.values()), Counter(reviews.values())


@pytest.mark.parametrize("locks", [False, True])
def test_newcomers_take_over_the_reviews_of_people_who_left(study, locks, monkeypatch):
    monkeypatch.setattr(queues, "WINDOW", 6)  # so that the nine share the items out evenly
    study_update(study, labels_per_item=3, items_per_person=6)
    add_items(study, 18)
    add_run(study)
    people = [person(study, f"p{n}") for n in range(9)]
    for one in people:
        one.label_all()
    for one in people[:3] if locks else ():
        one.lock()
    for one in people[3:]:
        one.lock()
        one.review_all()
    assert "no work for you" in person(study, "early").get().text
    time_passes()
    stalled = progress_of(study)
    assert (stalled.reviews, stalled.reviews_left, stalled.people_needed, stalled.clock_seconds) == (36, 18, 3, None)
    assert "lacks 18 reviews, and needs at least 3 more people" in outlook(stalled)
    for name in "xyz":
        assert "All done" in finish(person(study, name)).text
    assert counts() == ({3: 18}, {3: 18})
    assert Counter(Review.objects.counted().values_list("labelled", flat=True)) == {True: 36, False: 18}
    assert progress_of(study).reviews_left == 0


def test_whoever_takes_a_review_over_never_labels_its_item(study):
    study_update(study, labels_per_item=1)
    add_items(study, 2)
    add_run(study)
    person(study, "leaver").label_all()
    time_passes()
    taker = person(study, "taker")
    page = taker.get().text
    assert ("only needs your review" in page, "Item 1" in page, "of 2" in page) == (True, True, True)
    taker.review_all()
    study_update(study, labels_per_item=2)
    assert Annotator(taker.member).label_all() == []
    assert taker.label(1).status_code == 409
    assert len(person(study, "third").label_all()) == 2


def test_someone_whose_reviews_all_went_to_others_is_not_offered_a_way_back_to_them(study):
    study_update(study, labels_per_item=1)
    add_items(study, 2)
    add_run(study)
    slow = person(study, "slow")
    slow.label_all()
    slow.lock()
    time_passes()
    assert "Back to my reviews" in finish(person(study, "taker")).text
    ending = slow.get().text
    assert "All done" in ending and "Back to my reviews" not in ending


def test_a_break_costs_nothing_while_nobody_needs_the_work(study):
    study_update(study, labels_per_item=1, items_per_person=2)
    add_items(study, 4)
    add_run(study)
    resting = person(study, "resting")
    resting.label_all()
    resting.lock()
    time_passes()
    finish(person(study, "other"))
    resting.review_all()
    assert resting.member.reviews.filter(state="done").count() == 2


def test_someone_who_comes_back_gets_what_is_still_wanted_and_true_counts(study):
    study_update(study, labels_per_item=1)
    add_items(study, 4)
    add_run(study)
    slow = person(study, "slow")
    slow.label_all()
    slow.lock()
    time_passes()
    taker = person(study, "taker")
    taker.get()
    taken = slow.member.reviews.get(prediction=taker.member.reviews.get().prediction)
    late = slow.post(f"review/{taken.position}/", contradicts="no")
    assert (late.status_code, "Review 1" in late.text, "of 3" in late.text) == (409, True, True)
    slow.review_all()
    taker.review_all()
    assert counts() == ({1: 4}, {1: 4})


def test_a_skipped_review_goes_to_someone_else_and_is_then_closed(study):
    study_update(study, labels_per_item=1)
    add_items(study, 1)
    add_run(study)
    skipper = person(study, "skipper")
    skipper.label_all()
    skipper.lock()
    assert "All done" in skipper.post("review/1/", skip=1, comment="Unclear").text
    assert progress_of(study).people_needed == 1
    person(study, "other").review_all()
    assert skipper.post("review/1/", contradicts="no").status_code == 409
    assert counts() == ({1: 1}, {1: 1})


def test_a_lapsed_item_is_offered_to_its_person_again(study):
    study_update(study, labels_per_item=1)
    add_items(study, 1)
    slow, other = person(study, "slow"), person(study, "other")
    slow.get()
    time_passes()
    other.get()
    assert "no work for you" in slow.get().text
    other.post("label/1/", skip=1, comment="Not for me")
    assert "Item 1" in slow.get().text
    assert slow.label_all() == ["i0"]


@pytest.mark.parametrize(
    "stop",
    [member_revoke, lambda member: member_exclude(member, "Test"), lambda m: consent_record(m, 1, agreed=False)],
)
def test_someone_who_is_stopped_holds_nothing_and_is_not_waited_for(study, admin, stop):
    study_update(study, labels_per_item=1, round_size=1, consent="Agree?")
    add_items(study, 2)
    add_run(study)
    gone, labelling, staying = (person(study, name) for name in "abc")
    for one in (gone, labelling, staying):
        consent_record(one.member, 1, agreed=True)
    gone.label_all()
    gone.lock()
    labelling.get()
    stop(gone.member)
    stop(labelling.member)
    finish(staying)
    assert counts() == ({1: 2}, {1: 2})
    study_update(study, labels_per_item=None)
    assert sum(one.expected for one in progress_of(study).people) == 1


def test_withdrawing_consent_closes_every_page_that_shows_an_item(study):
    study_update(study, consent="Agree?")
    add_items(study, 3)
    ann = person(study, "ann")
    consent_record(ann.member, 1, agreed=True)
    ann.label_all(limit=2)
    consent_record(ann.member, 1, agreed=False)
    replies = [ann.get(path) for path in ("", "overview/", "label/1/", "label/1/prompt/")] + [ann.label(1, "no")]
    assert [reply for reply in replies if "odd?" in reply.text] == []


def test_staff_preview_both_screens_and_hold_nothing(study, researcher):
    add_items(study, 2)
    add_run(study)
    client = client_for(researcher.user)
    assert "Is 0 odd?" in client.get(f"{study.url}work/", follow=True).text
    researcher.refresh_from_db()
    assert researcher.blind
    assert "Because." in client.get(f"{study.url}work/preview/review/2/").text
    researcher.refresh_from_db()
    assert (researcher.blind, Label.objects.count(), progress_of(study).labels_left) == (False, 0, 0)
    assert "Item 1" in Annotator(researcher).start().text
    assert progress_of(study).labels_left == 2


def test_progress_is_true_after_a_batch_is_removed(study):
    study_update(study, items_per_person=9)
    doomed = add_items(study, 8, prefix="doomed")[0].batch
    ann = person(study, "ann")
    ann.label_all(limit=5)
    add_items(study, 60)
    batch_remove(doomed)
    assert all(words in ann.get().text for words in ("Item 1<", "of 9"))
    assert len(ann.label_all()) == 9
    assert all(
        words in ann.get(f"label/{ann.member.labels.order_by('pk')[1].position}/").text for words in ("Item 2<", "of 9")
    )


def test_a_run_that_is_withdrawn_and_chosen_again_is_reviewed_in_full(study):
    study_update(study, labels_per_item=1)
    add_items(study, 3)
    run = add_run(study)
    ann = person(study, "ann")
    ann.label_all()
    ann.lock()
    ann.post("review/1/", contradicts="no")
    run_set_review(run, False)
    assert "All done" in ann.get().text
    run_set_review(run, True)
    assert all(words in ann.get().text for words in ("Review 2<", "of 3"))
    ann.review_all()
    assert counts() == ({1: 3}, {1: 3})


def test_the_dashboard_names_whom_a_study_for_everyone_waits_for(study, admin):
    add_items(study, 12)
    person(study, "ann").label_all(limit=11)
    assert progress_of(study).clock_seconds
    time_passes()
    page = client_for(admin.user).get(study.url + "dashboard/").text
    assert ("It lacks 1 label, and waits for rater-2" in page, "1 min" in page) == (True, False)


def test_two_of_three_meet_a_pass_mark_of_67_percent(study):
    study_update(study, pass_mark=0.67)
    add_items(study, 3, kind=Kind.PRACTICE, prefix="p")
    add_items(study, 1)
    ann = person(study, "ann")
    assert "get 2 of 3 right" in ann.get().text
    assert ann.label_all(lambda item: "no")[-1] == "i0"


def test_a_shorter_hold_frees_the_work_of_someone_who_left_before_the_change(study):
    study_update(study, labels_per_item=1)
    add_items(study, 1)
    leaver, newcomer = person(study, "leaver"), person(study, "newcomer")
    leaver.start()
    Member.objects.filter(pk=leaver.member.pk).update(held_until=timezone.now() + timedelta(minutes=20))
    study_update(study, hold_minutes=15)  # they have been away for ten
    assert newcomer.label_all() == []
    study_update(study, hold_minutes=5)
    assert newcomer.label_all() == ["i0"]
