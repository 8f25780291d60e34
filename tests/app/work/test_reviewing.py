"""Locking a round and reviewing its rationales."""

import pytest

from annolect.errors import UserError
from annotation.models import Prediction, Review
from annotation.services.runs.runs import run_set_review
from annotation.services.studies.protocol import study_update
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, add_verdicts

EVIDENCE = {
    "family": [{"name": name, "value": "yes"} for name in ("Avar", "Andi", "Tsez")],
    "area": [{"name": name, "value": "no"} for name in ("Kumyk", "Nogai", "Tat")],
}
FALSE_RATIONALE = "Most family neighbours have no."


@pytest.fixture
def ann(study, annotator):
    add_items(study, 4, evidence=EVIDENCE)
    add_run(study, rationale=FALSE_RATIONALE)
    return Annotator(annotator)


@pytest.fixture
def reviewer(ann):
    ann.label_all()
    ann.lock()
    return ann


def test_the_lock_is_announced_before_it_happens(ann):
    ann.label_all()
    assert "locks these labels for good" in ann.get().text
    assert ann.label(1, "no").status_code == 200


def test_a_round_cannot_be_locked_early(ann):
    ann.label_all(limit=2)
    assert ann.lock().status_code == 409
    assert not Review.objects.exists()


def test_a_locked_label_cannot_change(reviewer):
    assert reviewer.label(1, "no").status_code == 409
    assert reviewer.post("label/1/", skip=1, comment="oops").status_code == 409
    assert reviewer.member.labels.get(position=1).answers["label"] == "yes"


def test_rounds_alternate_and_an_old_lock_request_locks_nothing_new(study, ann):
    study.round_size = 2
    study.save()
    assert len(ann.label_all()) == 2
    assert "Review 1" in ann.lock().text
    assert "Item 1" in ann.review_all().text
    assert len(ann.label_all()) == 2
    assert "locks these labels" in ann.post("lock/1/").text
    ann.lock()
    assert "All done" in ann.review_all().text
    assert sorted(Review.objects.counted().values_list("round", flat=True)) == [1, 1, 2, 2]


def test_skipped_items_and_failed_predictions_are_not_reviewed(ann):
    keys = ann.label_all()
    ann.post("label/1/", skip=1, comment="unclear")
    Prediction.objects.filter(item__key=keys[1]).update(status="refusal")
    ann.lock()
    assert sorted(Review.objects.values_list("prediction__item__key", flat=True)) == sorted(keys[2:])


def test_several_runs_are_unnamed_and_mixed(study, ann):
    add_run(study, "secret-name")
    add_run(study, "unchosen", for_review=False)
    ann.label_all()
    ann.lock()
    runs = list(Review.objects.order_by("position").values_list("prediction__run__name", flat=True))
    assert sorted(runs) == ["model"] * 4 + ["secret-name"] * 4
    assert runs not in (sorted(runs), sorted(runs, reverse=True))
    assert not any("secret-name" in ann.get(f"review/{n}/").text for n in range(1, 9))


def test_a_run_chosen_later_is_reviewed_too(study, reviewer):
    reviewer.review_all()
    add_run(study, "later")
    assert "Review 5" in reviewer.get().text


def test_a_reviewer_sees_only_the_evidence_that_the_run_saw(study, reviewer):
    study.runs.update(configuration="anchors-family")
    for page in (reviewer.get().text, reviewer.get("review/1/prompt/").text):
        assert ("Avar" in page, "Kumyk" in page) == (True, False)


def test_kinds_and_marked_words_are_stored_and_revisions_kept(reviewer):
    reviewer.post("review/1/", contradicts="yes", kinds=["Misstates the evidence"], spans="[[0, 4], [28, 30]]")
    review = Review.objects.counted().get()
    assert tuple(review.answers[key] for key in ("contradicts", "kinds", "spans")) == (
        True,
        ["Misstates the evidence"],
        [[0, 4], [28, 30]],
    )
    for _ in range(2):
        reviewer.post("review/1/", contradicts="no", kinds=["Misstates the evidence"], spans="[[0, 4]]", version=1)
    review.refresh_from_db()
    assert tuple(review.answers[key] for key in ("contradicts", "kinds", "spans")) == (False, [], [])
    assert review.revisions.get().content["answers"]["spans"] == [[0, 4], [28, 30]]


@pytest.mark.parametrize(
    "fault",
    [{"contradicts": "maybe"}, {"kinds": ["banana"]}, {"spans": "[[0, 999]]"}, {"spans": "[[4, 2]]"}, {"spans": "x"}],
)
def test_a_bad_review_is_refused(reviewer, fault):
    assert reviewer.post("review/1/", **{"contradicts": "yes"} | fault).status_code == 400
    assert not Review.objects.counted().exists()


def test_verdicts_are_hidden_unless_the_study_shows_them(study, reviewer):
    add_verdicts(Prediction.objects.all(), verdict="contradicted")
    assert "checker" not in reviewer.get().text
    reviewer.post("review/1/", contradicts="no")
    study.show_verdicts = True
    study.save()
    page = reviewer.get().text
    assert "<b>contradicted</b>" in page
    assert 'data-cites="[&#34;0:family/' in page
    reviewer.post("review/2/", contradicts="yes")
    assert list(Review.objects.counted().order_by("position").values_list("saw_verdict", flat=True)) == [False, True]


def test_catch_trials_show_a_changed_rationale(study, annotator):
    study.catch_share = 0.5
    study.save()
    add_items(study, 20, evidence=EVIDENCE)
    add_run(study, rationale="The area neighbours all have no.")
    ann = Annotator(annotator)
    ann.label_all()
    ann.lock()
    trials = Review.objects.exclude(planted="")
    assert 4 <= trials.count() <= 16
    assert trials[0].planted != trials[0].prediction.rationale
    assert trials[0].planted in ann.get(f"review/{trials[0].position}/").text


def test_the_prompt_shown_is_the_one_that_the_run_was_sent(study, reviewer):
    wording = {"template": "Pick one: {{ options }}"}
    study.runs.get().executions.create(settings=wording, limits={}, provenance={})
    assert "Pick one: no; yes" in reviewer.get("review/1/prompt/").text


def test_a_reviewer_moves_on_when_the_rationale_on_screen_is_removed(reviewer):
    Review.objects.get(position=1).prediction.delete()
    page = reviewer.post("review/1/", contradicts="no", comment="my note").text
    assert all(words in page for words in ("no longer in the study", "my note", "Review 2"))


def test_catch_trials_and_shown_verdicts_exclude_each_other(study):
    study_update(study, catch_share=0.1)
    with pytest.raises(UserError, match="give catch trials away"):
        study_update(study, show_verdicts=True)


def test_a_run_chosen_during_a_round_is_reviewed_on_earlier_rounds_too(study, ann):
    study.round_size = 2
    study.save()
    other = Annotator(add_member(study, "bob"))
    for person in (other, ann):
        person.label_all()
        person.lock()
    ann.review_all()
    ann.label_all()
    run_set_review(add_run(study, "later"), True)
    assert "of 8" in ann.lock().text
    given = ann.member.reviews.order_by("position").values_list("round", flat=True)
    assert list(given) == [1, 1, 1, 1, 2, 2, 2, 2]


def test_predictions_that_are_still_being_loaded_are_not_reviewed(study, ann):
    keys = ann.label_all()
    Prediction.objects.filter(item__key=keys[0]).update(batch=study.batches.create(name="loading"))
    ann.lock()
    assert sorted(Review.objects.values_list("prediction__item__key", flat=True)) == sorted(keys[1:])


def test_the_lock_page_promises_a_review_only_where_one_will_follow(study, annotator):
    add_items(study, 1)
    run = add_run(study, rationale="")
    person = Annotator(annotator)
    person.label_all()
    assert "Lock and go on" in person.get().text
    run.predictions.update(rationale="Because.")
    assert "Lock and start the review" in person.get().text
    study.items.update(review_places=0)  # others have taken them
    assert "Lock and go on" in person.get().text
