"""Saving labels. Promise 5: acknowledged means stored, a repeat changes nothing, and revisions are kept."""

import re

import pytest

from annotation.models import Label, Review, Revision
from annotation.services.work.capacity import queues_reset
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run


@pytest.fixture
def ann(study, annotator):
    add_items(study, 4)
    person = Annotator(annotator)
    person.get()
    return person


def stored():
    return list(Label.objects.order_by("pk").values()), list(Revision.objects.order_by("pk").values())


def test_an_answer_is_stored_with_its_comment_and_time_and_the_next_item_follows(ann):
    response = ann.label(1, "no", "low", comment=" unsure\r\nhere ", seconds="4.5")
    label = ann.member.labels.get(position=1)
    assert (label.answers["label"], label.answers["confidence"], label.comment, label.seconds) == (
        "no",
        "low",
        "unsure\nhere",
        4.5,
    )
    assert "Item 2" in response.text
    assert "of 4" in response.text


@pytest.mark.parametrize(
    "fault",
    [
        {"value": "banana"},
        {"value": ""},
        {"confidence": "certain"},
        {"seconds": "nan"},
        {"seconds": "-1"},
        {"version": "x"},
        {"comment": "x" * 5001},
        {"comment": "\0"},
        {"skip": "1"},
    ],
)
def test_a_bad_answer_is_refused_and_stores_nothing(ann, fault):
    before = stored()
    assert ann.label(1, **fault).status_code == 400
    assert stored() == before


def test_an_item_that_was_not_handed_out_takes_no_answer(ann):
    assert ann.label(3).status_code == 409
    assert not Label.objects.counted().exists()


def test_a_repeated_request_changes_nothing(ann):
    ann.label(1, version=0, seconds=3)
    before = stored()
    assert "Item 2" in ann.label(1, version=0, seconds=5).text
    assert stored() == before


def test_a_revision_keeps_the_earlier_answer_and_adds_up_the_time(ann):
    ann.label(1, "yes", version=0, seconds=3)
    ann.label(1, "no", version=1, seconds=2)
    label = ann.member.labels.get(position=1)
    assert (label.answers["label"], label.seconds) == ("no", 5)
    assert [revision.content["answers"]["label"] for revision in label.revisions.all()] == ["yes"]


def test_a_late_repeat_does_not_undo_a_revision(ann):
    ann.label(1, "yes", version=0)
    ann.label(1, "no", version=1)
    late = ann.label(1, "yes", version=0)
    assert (late.status_code, "not saved" in late.text, "Last answer saved" in late.text) == (409, True, False)
    assert ann.member.labels.get(position=1).answers["label"] == "no"


def test_an_old_tab_does_not_overwrite_an_answer_given_elsewhere(ann):
    ann.label(1, "yes", version=0)
    response = ann.label(1, "no", version=0)
    assert (response.status_code, "another window" in response.text) == (409, True)
    assert ann.member.labels.get(position=1).answers["label"] == "yes"


def test_a_skipped_item_is_no_label_until_it_is_answered(ann):
    ann.post("label/1/", skip=1, comment="unreadable")
    assert not Label.objects.counted().exists()
    ann.label(1)
    assert Label.objects.counted().count() == 1


def test_another_device_resumes_at_the_same_item(ann):
    ann.label(1)
    page = Annotator(ann.member).get().text
    assert "Item 2" in page
    assert ann.open_label().item.prompt in page
    assert Label.objects.count() == 2


def test_going_back_shows_the_stored_answer_and_steps_over_removed_items(ann):
    ann.label(1, "no")
    ann.label(2, "yes")
    ann.member.labels.get(position=2).item.delete()
    queues_reset(ann.member.study)
    page = ann.get("label/2/?back").text
    assert "Item 1" in page
    assert 'aria-keyshortcuts="n" checked' in page


def test_the_overview_links_to_each_answer(ann):
    ann.label(1, comment="come back to this")
    page = ann.get("overview/").text
    assert "come back to this" in page
    assert f"{ann.base}label/1/" in page


def test_an_excluded_person_can_save_nothing(ann):
    ann.member.excluded = True
    ann.member.save(update_fields=["excluded"])
    assert "has ended" in ann.label(1).text
    assert not Label.objects.filter(state="done").exists()


def test_consent_comes_before_any_item(study, ann):
    study.consent, study.consent_version = "Agree?", 1
    study.save()
    assert ann.get().url == f"{study.url}consent/"
    assert ann.label(1)["HX-Redirect"] == f"{study.url}consent/"
    assert not Label.objects.counted().exists()


def test_an_erased_person_s_pseudonym_is_never_given_again(study):
    add_member(study, "first").delete()
    assert add_member(study, "second").pseudonym == "rater-2"


def test_a_tab_left_open_by_someone_else_answers_and_locks_nothing(study, ann):
    def sender(page):
        return dict(re.findall(r'name="(member)" value="([^"]+)"', page.text))

    add_run(study)
    other = Annotator(add_member(study, "bob"))
    theirs = sender(other.get())
    refused = ann.label(1, version=0, **theirs)
    assert (refused.status_code, "someone else" in refused.text) == (409, True)
    assert ann.label(1, version=0, **sender(refused)).status_code == 200
    assert ann.member.labels.get(position=1).version == 1
    for one in (ann, other):
        one.label_all()
    assert ann.post("lock/1/", **sender(other.get())).status_code == 409
    ann.lock()
    assert ann.post("review/1/", contradicts="no", **sender(other.lock())).status_code == 409
    assert not Review.objects.counted().exists()


@pytest.mark.parametrize("position", [0, 2**31, 10**30])
def test_a_position_far_out_of_range_is_no_fault(ann, position):
    for stage in ("label", "review"):
        assert {ann.get(f"{stage}/{position}/{back}").status_code for back in ("", "?back")} == {200}
        assert ann.get(f"{stage}/{position}/prompt/").status_code == 404
    assert ann.label(position).status_code == 409
    assert ann.label(1, version=position + 1).status_code == 409
    assert ann.post(f"review/{position}/", contradicts="no").status_code == 409
    assert ann.post(f"lock/{position + 2}/").status_code == 409
