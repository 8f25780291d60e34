"""Every way in which a Prolific participant's part can end has its own words and code, and frees their place."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from annotation.models import Kind, Member
from annotation.services.people.invites import shared_link
from annotation.services.people.membership import member_exclude
from annotation.services.studies.attention_checks import prolific_notice
from annotation.services.studies.protocol import study_update
from tests.app.work.annotating import Annotator
from tests.cast import add_items

CODES = {
    f"{name}_code": name.upper()
    for name in ("completion", "failed_practice", "no_work", "full", "no_consent", "excluded")
}


@pytest.fixture
def link(study):
    study_update(study, pass_mark=1, labels_per_item=1, **CODES)
    add_items(study, 1, kind=Kind.PRACTICE, prefix="p", extra={"explanation": "Zero is even."})
    return shared_link(study, limit=1)


def arrive(link, name):
    return Client().post(f"{link}?PROLIFIC_PID={name}&SESSION_ID=s{name}")


def participant(link, name):
    assert arrive(link, name).status_code == 302
    one = Annotator(Member.objects.get(external__PROLIFIC_PID=name))
    one.get()
    return one


def codes_in(reply):
    return [code for code in CODES.values() if f"cc={code}" in reply.text]


def test_a_wrong_practice_answer_gets_a_second_try_that_gives_nothing_away(study, link):
    add_items(study, 1)
    one = participant(link, "a")
    for _ in range(2):  # a repeated request is no second try
        page = one.label(1, "yes", version=0).text
        assert ("one more try" in page, "Zero is even." in page) == (True, False)
    assert "Right." in one.label(1, "no", version=1).text
    assert one.label_all() == ["i0"]
    assert codes_in(one.lock()) == ["COMPLETION"]


def test_failing_twice_ends_in_a_return_and_frees_the_place(study, link):
    one = participant(link, "a")
    one.label(1, "yes", version=0)
    one.label(1, "yes", version=1)
    assert codes_in(one.get()) == ["FAILED_PRACTICE"]
    study_update(study, failed_practice_code="")
    assert "return your submission" in one.get().text
    assert arrive(link, "b").status_code == 302


def test_passing_practice_when_nothing_is_left_has_its_own_code(link):
    one = participant(link, "a")
    one.label(1, "no", version=0)
    assert codes_in(one.get()) == ["NO_WORK"]


def test_a_full_link_has_its_own_code_until_someone_times_out(study, link):
    participant(link, "a")
    assert codes_in(arrive(link, "b")) == ["FULL"]
    study_update(study, full_code="")
    assert "return your submission" in arrive(link, "b").text
    Member.objects.update(held_until=timezone.now() - timedelta(seconds=1))
    assert arrive(link, "b").status_code == 302


def test_someone_who_finished_keeps_their_place(study, link):
    add_items(study, 1)
    one = participant(link, "a")
    one.label_all(lambda item: item.gold)
    one.lock()
    assert arrive(link, "b").status_code == 410


def test_declining_consent_and_exclusion_have_their_own_codes(study, link):
    excluded = participant(link, "a")
    member_exclude(excluded.member, "Test")
    assert codes_in(excluded.get()) == ["EXCLUDED"]
    study_update(study, consent="Agree?")
    one = participant(link, "b")
    reply = one.client.post(f"{study.url}consent/", {"answer": "decline", "version": 1}, follow=True)
    assert codes_in(reply) == ["NO_CONSENT"]
    assert arrive(link, "c").status_code == 302


def test_a_prolific_link_warns_of_checks_that_give_no_instruction(study):
    add_items(study, 1, kind=Kind.CHECK, prefix="told", prompt="To show that you read this, choose No.")
    assert prolific_notice(study) == ""
    add_items(study, 2, kind=Kind.CHECK, prefix="silent")
    assert "2 attention checks" in prolific_notice(study)


def test_consent_can_be_withdrawn_from_a_page_that_shows_an_older_text(study, link):
    study_update(study, consent="Agree?")
    one = participant(link, "a")
    study_update(study, consent="Agree now?")
    one.client.post(f"{study.url}consent/", {"answer": "decline", "version": 1})
    assert one.member.consents.get().agreed is False
