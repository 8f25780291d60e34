import pytest

from annotation.services.studies.protocol import study_update
from tests.app.work.annotating import Annotator
from tests.cast import add_items, client_for


@pytest.fixture
def worker(study, annotator):
    add_items(study, 3)
    study_update(study, consent="We keep **your labels**.\n<script>alert(1)</script>")
    return Annotator(annotator)


def answer(worker, choice, version):
    return worker.client.post("/s/pilot/consent/", {"answer": choice, "version": version}, follow=True)


def record(member):
    return list(member.consents.order_by("pk").values_list("text__version", "agreed"))


def test_work_waits_for_consent_which_is_recorded_once(worker):
    assert worker.get().url == "/s/pilot/consent/"
    page = worker.client.get("/s/pilot/consent/").text
    assert ("<strong>your labels</strong>" in page, "<script>alert" in page) == (True, False)
    for _ in range(2):
        assert "odd?" in answer(worker, "agree", 1).text
    assert record(worker.member) == [(1, True)]


def test_declining_or_withdrawing_stops_the_work(worker):
    assert "You declined" in answer(worker, "decline", 1).text
    assert not worker.member.labels.exists()
    answer(worker, "agree", 1)
    answer(worker, "decline", 1)
    assert worker.get().url == "/s/pilot/consent/"
    assert record(worker.member) == [(1, False), (1, True), (1, False)]


def test_a_new_text_needs_new_consent_and_the_old_one_is_kept(study, worker, admin):
    answer(worker, "agree", 1)
    assert study_update(study, consent=study.consent.replace("\n", "\r\n") + " ").consent_version == 1
    assert study_update(study, consent="Now we publish them.").consent_version == 2
    assert worker.get().url == "/s/pilot/consent/"
    for stale in (1, "x"):
        assert "changed while you were reading" in answer(worker, "agree", stale).text
    answer(worker, "agree", 2)
    assert record(worker.member) == [(1, True), (2, True)]
    page = client_for(admin.user).get(f"/s/pilot/people/{worker.member.pk}/").text
    assert "We keep" in page
    assert "Now we publish" in page
