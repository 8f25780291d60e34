import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from statsmodels.stats.inter_rater import fleiss_kappa

from annolect.questions.toml import preset
from annotation.models import Kind, Label
from annotation.services.data.batches import batch_pause
from annotation.services.people.membership import member_exclude
from annotation.services.studies import progress
from annotation.services.studies.progress import progress_of
from annotation.services.studies.protocol import study_update
from tests.app.people.joining import run
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, client_for

POLL = {"HX-Request": "true"}


def gold(item):
    return item.gold


def person(study, member):
    return next(one for one in progress_of(study).people if one.id == member.pk)


def totals(study):
    found = progress_of(study)
    return found.labels, found.labels_left, found.reviews, found.reviews_left


def test_an_empty_study_shows_its_admin_the_next_steps(study, admin, researcher):
    assert "Add items" in client_for(admin.user).get(study.url + "dashboard/").text
    assert "Add items" not in client_for(researcher.user).get(study.url + "dashboard/").text
    researcher.refresh_from_db()
    assert researcher.blind


def test_progress_follows_a_person_through_the_stages(study, annotator, admin):
    add_items(study, 4)
    add_run(study)
    worker, seen = Annotator(annotator), []
    for step in (lambda: None, lambda: worker.label_all(limit=3), worker.label_all, worker.lock, worker.review_all):
        step()
        seen.append((person(study, annotator).stage, *totals(study)))
    assert seen == [
        ("not started", 0, 4, 0, 4),
        ("labelling", 3, 1, 0, 4),
        ("labelling", 4, 0, 0, 4),
        ("reviewing", 4, 0, 0, 4),
        ("up to date", 4, 0, 4, 0),
    ]
    assert "No work is waiting" in client_for(admin.user).get(study.url + "dashboard/", headers=POLL).text


def test_what_is_left_follows_skips_limits_pauses_and_exclusions(study, annotator):
    add_items(study, 4)
    paused = add_items(study, 5, prefix="later")[0].batch
    batch_pause(paused)
    add_member(study, "second")
    worker = Annotator(annotator)
    worker.label_all(limit=2)
    worker.label(3, skip="1", comment="Unclear")
    assert totals(study)[:2] == (2, 5)
    assert totals(study_update(study, items_per_person=3))[:2] == (2, 3)
    assert totals(study_update(study, labels_per_item=3))[:2] == (2, 10)
    assert [(batch.labels, batch.wanted) for batch in progress_of(study).batches] == [(2, 12), (0, 15)]
    member_exclude(annotator, "Test")
    assert totals(study)[:2] == (0, 12)


def test_labels_beyond_an_items_need_fill_no_other_item(study):
    first, _ = add_items(study, 2)
    for name in "abc":
        Label.objects.create(
            member=study.members.create(pseudonym=name), item=first, state="done", answers={"label": "no"}
        )
    assert totals(study_update(study, labels_per_item=2))[:2] == (3, 2)


def test_agreement_is_fleiss_kappa_of_the_counted_labels(study):
    add_items(study, 6)
    add_items(study, 1, kind=Kind.CHECK, prefix="c")
    for name, answer in (("a", gold), ("b", gold), ("c", lambda item: "yes"), ("out", lambda item: "no")):
        Annotator(member := add_member(study, name)).label_all(answer)
    member_exclude(member, "Test")
    kappa = json.loads(run("status", "pilot", "--json"))["agreement"]["fleiss_kappa"]
    assert (kappa["value"], kappa["n"]) == (pytest.approx(fleiss_kappa([[2, 1], [0, 3]] * 3)), 6)
    assert "Labels: 18 of 18" in run("status", "pilot")


def test_people_who_rush_or_fail_are_flagged(study, admin):
    study_update(study, pass_mark=1)
    add_items(study, 10)
    add_items(study, 1, kind=Kind.CHECK, prefix="c")
    add_items(study, 1, kind=Kind.PRACTICE, prefix="p")
    people = {name: add_member(study, name) for name in ("slow", "steady", "rushing", "careless", "lost")}
    answers = {"careless": lambda item: "yes" if item.kind == Kind.CHECK else item.gold, "lost": lambda item: "yes"}
    for name, member in people.items():
        Annotator(member).label_all(answers.get(name, gold))
        member.labels.update(seconds={"slow": 60, "rushing": 4}.get(name, 20))
    found = progress_of(study)
    assert [one.flags for one in found.people] == [[], [], ["very fast"], ["failed 1 of 1 checks"], ["failed practice"]]
    page = client_for(admin.user).get(study.url + "dashboard/").text
    assert page.index("very fast") < page.index(f">{people['slow']}<")


def test_time_left_comes_from_speed_and_pace(study, annotator):
    add_items(study, 30)
    Annotator(annotator).label_all(limit=10)
    ten_minutes_ago = timezone.now() - timedelta(minutes=10)
    annotator.labels.filter(state="done").update(seconds=15, saved=ten_minutes_ago)
    found = progress_of(study)
    assert (found.work_seconds, found.clock_seconds) == (300, pytest.approx(1200, rel=0.2))


def test_more_people_cost_no_more_queries(study):
    add_items(study, 2)
    counts = []
    for names in ("ab", "cdef"):
        for name in names:
            Annotator(add_member(study, name)).label_all()
        with CaptureQueriesContext(connection) as queries:
            progress_of(study)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_large_studys_page_never_waits_for_the_count(study, annotator, admin, monkeypatch):
    monkeypatch.setattr(progress, "SAMPLE", 5)
    add_items(study, 12)
    Annotator(annotator).label_all()
    client, page = client_for(admin.user), study.url + "dashboard/"
    assert "Counting" in client.get(page).text
    assert "counted less often" in client.get(page, headers=POLL).text
    assert "counted less often" in client.get(page).text
    member_exclude(annotator, "Test")
    assert "excluded" in client.get(page, headers=POLL).text


def test_a_large_studys_agreement_comes_from_whole_items_spread_over_it(study, monkeypatch):
    monkeypatch.setattr(progress, "SAMPLE", 200)
    a, b = (study.members.create(pseudonym=name) for name in "ab")
    Label.objects.bulk_create(
        Label(member=rater, item=item, state="done", answers={"label": item.gold if rater == a else "yes"})
        for item in add_items(study, 400)
        for rater in (a, b)
    )
    raw = progress_of(study).agreement["raw_agreement"]
    assert (raw.n, raw.value) == (pytest.approx(100, abs=5), pytest.approx(0.5, abs=0.1))


def test_with_no_label_stage_the_skips_are_those_of_reviews(study, annotator, admin):
    study_update(study, questions=preset("scales").definition)
    add_items(study, 4)
    add_run(study)
    Annotator(annotator).review_all(skip="", comment="Unclear")
    assert (person(study, annotator).skips, person(study, annotator).flags) == (4, ["skips most"])
    assert ">Skips<" in client_for(admin.user).get(study.url + "dashboard/").text


def test_a_study_with_no_review_stage_shows_no_count_of_reviews(study, annotator, admin):
    study_update(study, questions=preset("labels").definition)
    add_items(study, 1)
    Annotator(annotator).label_all()
    page = client_for(admin.user).get(study.url + "dashboard/").text
    assert ">Labels<" in page and ">Reviews<" not in page
