"""Reading aids and catch trials on evidence that is not typology."""

import pytest

from annolect.questions.toml import preset
from annotation.models import Review
from annotation.services.people.tokens import token_create
from annotation.services.studies.protocol import study_update
from annotation.services.work.catch_trials import catch_trial_warning
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_run, client_for

SOURCE = "The museum opens at noon. The ferry carries 340 passengers. Tickets are sold on the quay."
RATIONALE = "Tickets come from the quay. A ferry has room for 340 passengers."
BLOCKS = [{"type": "text", "text": SOURCE}]


def first_lit(aid):
    start, end = map(int, aid["citations"][0].removeprefix("0:").split("-"))
    return SOURCE[start:end]


def reviewer_of(study, member, name="spans", items=1, **settings):
    study_update(study, questions=preset(name).definition, **settings)
    add_items(study, items, prompt="", options=[], gold=None, evidence=BLOCKS)
    add_run(study, rationale=RATIONALE)
    if name == "pairwise":
        add_run(study, "second", rationale=RATIONALE)
    reviewer = Annotator(member)
    reviewer.start()
    return reviewer


def test_each_sentence_and_any_stretch_gets_its_evidence(study, annotator, client):
    reviewer = reviewer_of(study, annotator)
    aids = reviewer.get("review/1/aids/").json()["aids"]
    assert list(map(first_lit, aids)) == ["Tickets are sold on the quay.", "The ferry carries 340 passengers."]
    (marked,) = reviewer.get("review/1/aids/?start=49&end=52").json()["aids"]
    assert first_lit(marked) == "The ferry carries 340 passengers."
    token = {"Authorization": f"Bearer {token_create(annotator.user)}"}
    assert client.get("/api/studies/pilot/work/reviews/1/aids/", headers=token).json()["aids"] == aids


@pytest.mark.parametrize("query", ["start=5", "start=9&end=3", "start=0&end=999", "start=x&end=2"])
def test_a_stretch_outside_the_rationale_is_refused(study, annotator, query):
    assert reviewer_of(study, annotator).get(f"review/1/aids/?{query}").status_code == 400


def test_both_outputs_of_a_pair_have_aids(study, annotator):
    aids = reviewer_of(study, annotator, "pairwise").get("review/1/aids/").json()["aids"]
    assert [aid["other"] for aid in aids] == [False, False, True, True]


def test_there_are_no_aids_before_the_lock_or_where_they_are_off(study, annotator):
    add_items(study, 1, evidence=BLOCKS)
    add_run(study, rationale=RATIONALE)
    person = Annotator(annotator)
    assert "data-aids" not in person.start().text
    person.label_all()
    assert person.get("review/1/aids/").status_code == 404
    assert "data-aids" in person.lock().text
    study_update(study, reading_aids=False)
    assert "data-aids" not in person.get().text
    assert person.get("review/1/aids/").json() == {"aids": []}


def test_a_change_of_the_setting_after_the_first_review_is_recorded(study, annotator):
    reviewer = reviewer_of(study, annotator, "scales", reading_aids=False)
    assert not study_update(study, reading_aids=True).reading_aids_varied
    reviewer.review_all(faithfulness=5, completeness=5, clarity=5)
    assert study_update(study, reading_aids=False).reading_aids_varied


def test_a_catch_trial_lights_what_the_true_rationale_does(study, annotator):
    reviewer = reviewer_of(study, annotator, "scales", items=12, catch_share=0.5)
    reviewer.review_all(faithfulness=5, completeness=5, clarity=5)
    trial, plain = Review.objects.exclude(planted="").first(), Review.objects.filter(planted="").first()
    assert "340" not in trial.planted and not catch_trial_warning(study)
    assert (
        reviewer.get(f"review/{trial.position}/aids/").json() == reviewer.get(f"review/{plain.position}/aids/").json()
    )


def test_the_admin_is_told_where_nothing_can_be_planted(study, admin):
    add_items(study, 3)
    add_run(study)
    pages = client_for(admin.user)
    assert "catch trials:" not in pages.get("/s/pilot/settings/").text
    study_update(study, catch_share=0.2)
    for page in ("settings", "dashboard"):
        assert "nothing could be planted in any of 3 sampled outputs" in pages.get(f"/s/pilot/{page}/").text


def test_the_admin_is_told_that_pairs_take_no_catch_trials(study, annotator):
    reviewer_of(study, annotator, "pairwise", catch_share=0.2)
    assert "There will be no catch trials" in catch_trial_warning(study)
