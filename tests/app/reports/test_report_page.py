import html
import json
import re

import pytest
from django.core.cache import cache

from annotation.models import Batch, Kind, Label, Review, Run, State
from annotation.models.people import Adjudication
from annotation.services.reports import report as service
from annotation.services.reports.report import study_report
from evaluation.render.files import FORMATS
from tests.cast import add_items, add_member, add_run, add_verdicts, client_for

PAGE = "/s/pilot/report/"


def label(member, items, values, confidence="high", **fields):
    fields = {"state": State.DONE, **fields}
    Label.objects.bulk_create(
        Label(member=member, item=item, answers={"label": value, "confidence": confidence}, **fields)
        for item, value in zip(items, values, strict=False)
    )


@pytest.fixture
def items(study):
    """Eight items in two groups, two people who differ on the first, and a run that always says no."""
    items = add_items(study, 4, meta={"group": "a"}, votes={"family": "yes"}) + add_items(
        study, 4, prefix="j", meta={"group": 2}
    )
    label(add_member(study, "ana"), items, ["no", "yes"] * 4)
    label(add_member(study, "ben"), items, ["yes", "yes"] + ["no", "yes"] * 3)
    add_run(study)
    return items


@pytest.fixture
def client(researcher):
    return client_for(researcher.user)


def figure_urls(response):
    return [html.unescape(url) for url in re.findall(r'<img src="([^"]+)"', response.text)]


def test_the_page_opens_with_findings_and_links_disputes_to_their_items(client, items):
    page = client.get(PAGE).text
    assert "Two people give the same label in 87.5% (" in page
    assert f'href="/s/pilot/items/{items[0].pk}/"' in page
    assert "style=" not in page


def test_an_empty_study_has_a_page(client):
    assert "Load a batch to begin." in client.get(PAGE).text


def test_only_researchers_see_any_of_it(client, items, annotator, outsider):
    for url in (PAGE, f"{PAGE}download/json/", figure_urls(client.get(PAGE))[0]):
        assert [client_for(one.user).get(url).status_code for one in (annotator, outsider)] == [403, 404]


def test_slicing_carries_over_to_downloads(client, items):
    page = client.get(PAGE, {"where": "group=2", "by": "group"}).text
    assert '<option value="group=2" selected>' in page and "same label in 100.0%" in page
    link = html.unescape(re.search(r'href="([^"]+/json/[^"]+)"', page)[1])
    assert json.loads(client.get(link).content)["counts"]["items"] == 4


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"by": "colour"}, "No item has the meta field"),
        ({"where": "group"}, "FIELD=VALUE"),
        ({"epsilon": "7"}, "less than"),
    ],
)
def test_bad_options_are_explained(client, items, query, message):
    for url in (PAGE, f"{PAGE}download/json/"):
        response = client.get(url, query)
        assert response.status_code == 400 and message in response.text


@pytest.mark.parametrize("query", [{"by": "colour"}, {"metric": "spearman"}, {"where": "group=none"}, {"epsilon": "x"}])
def test_a_wrong_option_keeps_the_report_and_the_choices(client, items, query):
    response = client.get(PAGE, query)
    assert "Do people agree?" in response.text and '<option value="group=2"' in response.text
    assert client.get(figure_urls(response)[0]).status_code == 200


@pytest.mark.parametrize("format", ["json", "xlsx", "latex", "html"])
def test_downloads(client, study, format):
    add_items(study, 2)
    response = client.get(f"{PAGE}download/{format}/")
    assert response["Content-Disposition"] == f'attachment; filename="pilot-report{FORMATS[format].suffix}"'
    assert response.content.startswith(
        {"json": b"{", "xlsx": b"PK", "latex": b"\\documentclass", "html": b"<!doc"}[format]
    )


def test_figures_do_not_compute_the_report_again_unless_it_was_lost(client, items, monkeypatch):
    first, second, *_ = figure_urls(client.get(PAGE))
    built = []
    monkeypatch.setattr(service, "study_report", lambda *args: built.append(1) or study_report(*args))
    assert client.get(first.replace(".screen", ".pdf")).content.startswith(b"%PDF")
    assert not built
    cache.clear()
    assert [client.get(url)["Content-Type"] for url in (first, second)] == ["image/svg+xml"] * 2
    assert len(built) == 1
    assert client.get(first.replace(".screen", "_not.screen")).status_code == 404


def test_one_studys_figures_cannot_be_had_through_another(client, items, outsider):
    url = figure_urls(client.get(PAGE))[0].replace("/pilot/", "/other/")
    assert client_for(outsider.user).get(url).status_code == 404


def test_the_number_of_queries_does_not_grow_with_the_study(client, study, items, django_assert_max_num_queries):
    with django_assert_max_num_queries(45) as before:
        client.get(PAGE)
    most = len(before)
    for n in range(12):
        label(add_member(study, f"p{n}"), items, ["no"] * 8)
        add_run(study, f"run{n}")
    with django_assert_max_num_queries(most):
        client.get(PAGE)


def test_practice_checks_unfinished_work_and_unpublished_batches_do_not_count(study, items):
    before = study_report(study)
    ana = study.members.get(name="ana")
    for kind in (Kind.PRACTICE, Kind.CHECK, Kind.REGULAR):
        label(ana, add_items(study, 2, kind=kind, prefix=kind), ["yes", "no"])
    study.batches.filter(name=Kind.REGULAR).update(state=Batch.State.LOADING)
    for state in (State.OPEN, State.SKIPPED):
        label(add_member(study, state), items, ["no"] * 8, state=state)
    after = study_report(study)
    assert (after.counts, after.tables) == (before.counts, before.tables)
    assert "Practice items and attention checks are left out." in after.methods


def test_excluded_people_are_left_out_and_named(study, items):
    study.members.filter(name="ben").update(excluded=True, exclusion_reason="too fast")
    report = study_report(study)
    assert report.counts["labels"] == 8
    assert report.cautions == [
        f"Excluded, with all their answers: {study.members.get(name='ben').pseudonym} (8 labels; too fast)."
    ]


def test_what_was_stored_reaches_the_report(study, items):
    ana, predictions = study.members.get(name="ana"), list(study.runs.get().predictions.order_by("item"))
    ana.labels.update(blind=False, seconds=4)
    Adjudication.objects.create(item=items[0], value="no")
    study.runs.get().predictions.update(probability=0.5)
    add_verdicts(predictions, verdict="supported", judge_model="tiny", judge_contradicts=True)
    marks = [{"planted": "False."}, {"by_suspicion": True}, {"saw_verdict": True}, {"kinds": [study.fault_kinds[1]]}]
    for prediction, fields in zip(predictions, marks, strict=False):
        Review.objects.create(
            member=ana,
            prediction=prediction,
            state=State.DONE,
            answers={"contradicts": True, "kinds": fields.pop("kinds", [])},
            **fields,
        )
    study.confidence_map = {"low": 0.5, "medium": 0.6, "high": 0.75}
    report = study_report(study)
    tables = report.tables
    assert [caution.split()[0] for caution in report.cautions] == ["The", "Not", "The", "Left"]
    assert report.cautions[0].startswith("The checker on model: This run was loaded from a file")
    assert tables["raters"].row(ana.pseudonym)["seconds"].value == 4
    assert tables["scores"].row("Adjudicated")["n"] == 8
    assert tables["scores"].row("Family vote")["n"] == 4
    assert tables["catch_trials"].row(ana.pseudonym)["trials"] == 1
    assert tables["contradictions"].row("model")["reviews"] == 2
    assert [row["named"] for row in tables["fault_kinds"].records()] == [0, 1, 0]
    assert [(row["machine"], row["machine_rate"].value) for row in tables["machine_rates"].records()] == [
        ("Checker", 0),
        ("tiny", 1),
    ]
    assert [row["brier"].value for row in tables["calibration"].records()] == [(15 / 16 + 9 / 16) / 16, 0.25]


def test_a_judge_whose_calls_all_failed_is_stated(study, items):
    add_verdicts(study.runs.get().predictions.all(), judge_model="tiny")
    report = study_report(study)
    assert "8 of 8 by tiny on model" in report.cautions[0]
    assert report.tables["machine_rates"].row("model")["machine_rate"].value is None


def test_predictions_without_a_rationale_are_not_counted_as_rationales(study, items):
    add_verdicts(study.runs.get().predictions.all(), verdict="unchecked")
    study.runs.get().predictions.filter(item__in=items[:3]).update(rationale="")
    assert study_report(study).tables["machine_rates"].row("model")["n"] == 5


def test_the_methods_name_the_models_that_made_predictions(study, items):
    study.runs.update(backend="baseline", model="vote")
    Run.objects.create(study=study, name="idle", model="unused")
    report = study_report(study)
    assert "Predictions come from the non-LLM vote baseline (run “model”)." in report.methods
    assert report.counts["runs"] == 1 and "idle" not in report.methods + " ".join(report.summary)


def test_the_meta_fields_of_most_items_are_kept(study, monkeypatch):
    monkeypatch.setattr("annotation.services.reports.frames.MOST_META_FIELDS", 1)
    for n in range(2):
        add_items(study, 1, prefix=f"own{n}", meta={"rare": n})
    add_items(study, 3, meta={"common": "x"})
    assert study_report(study).slices == {"common": ["(none)", "x"]}
