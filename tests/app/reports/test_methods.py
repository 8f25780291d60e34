import json

import pytest

from annolect.questions.toml import preset
from annotation.models import Kind, Label
from annotation.services.data.loading import items_load
from annotation.services.people.consent import consent_record
from annotation.services.people.invites import shared_link
from annotation.services.people.membership import member_exclude
from annotation.services.reports.methods import study_methods
from annotation.services.studies.protocol import study_update
from tests.app.people.joining import joined, run, seat
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, client_for

ONLY_OF_ITS_SCREENS = ("label screen", "review screen", "random order", "reading aids", "at hand", "consent", "an hour")


def methods(study):
    study.refresh_from_db()
    return {paragraph.title: paragraph.text for paragraph in study_methods(study)}


def work(member, seconds=10):
    person = Annotator(member)
    person.label_all()
    person.lock()
    person.review_all()
    member.labels.update(seconds=seconds)
    member.reviews.update(seconds=2 * seconds)


def load_labels(study):
    rows = [{"item": "i0", "rater": "ana", "label": "no"}, {"item": "i1", "rater": "ben", "label": "no"}]
    items_load(study, rows, name="labels")


@pytest.fixture
def items(study):
    add_items(study, 3)
    add_run(study)


def test_it_says_who_worked_for_how_long_and_who_was_left_out(study, items):
    study_update(study, consent="Agree?", hourly_pay=15, currency="EUR", outputs_per_item=1, round_size=3)
    link = shared_link(study)
    people = [seat(joined(link + query)) for query in ("?PROLIFIC_PID=abc", "?PROLIFIC_PID=def", "", "")]
    for member, seconds in zip(people, (10, 20, 60, 1), strict=True):
        consent_record(member, study.consent_version, agreed=True)
        work(member, seconds)
    member_exclude(people[3], "Too fast")
    consent_record(people[0], study.consent_version, agreed=False)
    said = methods(study)
    assert said["Annotators"].startswith("3 people answered in annolect (2 through Prolific and 1 by a shared link).")
    assert "20.0 s per label (n = 9) and 40.0 s per review (n = 9)" in said["Time and pay"]
    assert "13.5 minutes" in said["Time and pay"] and said["Time and pay"].endswith("15.00 EUR an hour.")
    assert "Everyone who answered" in said["Ethics"] and "1 later withdrew" in said["Ethics"]
    assert said["Exclusions"] == "1 person was excluded, with 3 labels and 3 reviews: Too fast (1)."
    Label.objects.filter(item__key="i0").update(state="skipped")
    assert methods(study)["Exclusions"].endswith("People skipped 3 labels, and a skip counts as no answer.")
    assert "rounds of 3 items" in said["Design"] and "limited to 1 output" in said["Design"]
    assert "“How sure are you?” (a point on a scale: low, medium and high)" in said["Questions"]
    assert "only if “Does the rationale contradict the evidence?” is answered yes; optional" in said["Questions"]


def test_nothing_about_annolects_screens_is_claimed_for_loaded_answers(study, items, annotator):
    study_update(study, guidelines="Be careful.", consent="Agree?", hourly_pay=15)
    load_labels(study)
    text = " ".join(methods(study).values())
    assert [claim for claim in ONLY_OF_ITS_SCREENS if claim in text] == []
    assert "Loaded files brought 2 labels by 2 raters." in text and "No times are known for the loaded labels" in text
    assert "[Not stated: how the loaded answers were collected.]" in text
    consent_record(annotator, study.consent_version, agreed=True)
    work(annotator)
    text = " ".join(methods(study).values())
    assert [claim for claim in ONLY_OF_ITS_SCREENS if claim not in text] == []
    assert "cannot vouch" in text and "[Not stated: what the raters of the loaded answers were paid.]" in text


def test_a_stage_that_the_study_lacks_is_not_described(study, items):
    study_update(study, questions=preset("pairwise").definition)
    assert "label" not in " ".join(methods(study).values())
    study_update(study, questions=preset("labels").definition)
    assert "review screen" not in methods(study)["Blindness"] and "model" not in methods(study)["Design"]


def test_checks_staff_and_reading_aids_are_as_they_were(study, items, admin):
    add_items(study, 2, kind=Kind.PRACTICE, prefix="p")
    assert methods(study)["Blindness"].endswith("were on.")
    work(admin)
    Label.objects.update(blind=False)
    study_update(study, reading_aids=False)
    said = methods(study)
    assert "per label (n = 3) and 20.0 s per review (n = 3)" in said["Time and pay"]
    assert "right in 1 of 2 cases" in said["Checks"] and "(of the study's own staff)" in said["Annotators"]
    assert "gave 3 labels" in said["Blindness"] and said["Blindness"].endswith("on for only some reviews.")


def test_judges_that_annolect_asked_are_told_from_loaded_ones(study, items):
    asked, loaded = study.judges.create(name="big", kind="llm", model="big-1"), study.judges.create(name="scores")
    study.judges.create(name="idle", kind="llm")
    for prediction in study.runs.get().predictions.all():
        asked.judgements.create(prediction=prediction)
    loaded.judgements.create(prediction=prediction, batch=study.batches.get())
    said = methods(study)["Judges"]
    assert said.startswith("annolect asked “big” (big-1, 3 judgements), on") and "idle" not in said
    assert "The answers of “scores” (1 judgement) were made elsewhere" in said


def test_the_applied_plan_is_stated(study, items):
    study.design = {
        **{"question": "contradicts", "option": None, "is_rate": True, "margin": 0.07, "difference": None},
        **{"strata": ["topic"], "seed": 3, "population": 1000, "items": 200, "agreement_items": 30},
        **{"agreement_people": 3, "stop": True, "applied": "2027-01-04T10:00:00Z", "stopped": "2027-01-06T10:00:00Z"},
    }
    study.save()
    said = methods(study)
    for fact in ("±7 percentage points", "200 of 1,000 items", "batch and topic", "30 of them to 3", "on 2027-01-06"):
        assert fact in said["Plan"]
    assert "everyone" not in said["Design"]


def test_what_is_missing_is_marked_until_it_is_set_and_stays_text(study, items):
    client = client_for(add_member(study, "adm", "admin").user)
    assert '<mark class="warn">[Not stated: the ethics review.]</mark>' in client.get(study.url + "report/").text
    assert len(json.loads(client.get(study.url + "report/download/json/").content)["methods_missing"]) == 4
    stated = ("--recruitment=By <b>post</b>.", "--annotator-profile=Students.", "--compensation=5% of $1.")
    run("study", study.name, *stated, "--ethics-review=Exempt.")
    page = client.get(study.url + "report/").text
    assert "Not stated" not in page and "By &lt;b&gt;post&lt;/b&gt;. Students." in page
    assert r"5\% of \$1." in client.get(study.url + "report/download/latex/").text
