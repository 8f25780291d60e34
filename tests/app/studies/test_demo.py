import json
from collections import Counter

import pytest
from django.core import serializers

from annolect.paths import FIXTURES
from annotation.models import Batch, Item, Judgement, Prediction, Run, State, Study
from annotation.models.judges import with_verdicts
from annotation.services.reports.report import study_report
from annotation.services.studies import demo
from evaluation.wording import FEWEST_FOR_A_FINDING
from tests.app.people.joining import joined, seat
from tests.app.work.annotating import Annotator
from typology import items


@pytest.fixture(autouse=True)
def fewer_items(db, monkeypatch):
    sample = items.sample_items
    monkeypatch.setattr(items, "sample_items", lambda per_stratum, seed: sample(2, seed))


def stored():
    return [
        serializers.serialize("json", model.objects.all()) for model in (Study, Batch, Item, Run, Prediction, Judgement)
    ]


def test_a_newcomer_reviews_after_one_short_round_and_then_has_a_report():
    typology_link, review_link = demo.demo_links().values()
    study, review_study = Study.objects.order_by("pk")
    assert not study.members.exists() and not review_study.members.exists()

    [reviewed] = study.runs.filter(for_review=True)
    assert reviewed.title == "Vote with planted errors"
    checked = with_verdicts(Prediction.objects.filter(run__study=study))
    verdicts = Counter(("planted" in one.extra, one.verdict == "contradicted") for one in checked)
    assert verdicts == {(True, True): 12, (False, False): 36}

    newcomer = Annotator(seat(joined(typology_link)))
    assert len(newcomer.label_all(lambda item: item.gold)) == demo.ROUND
    newcomer.lock()
    newcomer.review_all(contradicts="yes")
    report = study_report(study)
    assert (report.counts["labels"], report.counts["reviews"]) == (5, 5)
    assert {"scores", "answers"} <= report.tables.keys()
    assert 2 * demo.ROUND >= FEWEST_FOR_A_FINDING, "the guidelines promise a rate after two rounds"

    reviewer = Annotator(seat(joined(review_link)))
    reviewer.get()
    for position, answers in enumerate([{"faulty": "no"}, {"faulty": "yes"}, {"better": "left"}], 1):
        assert reviewer.post(f"review/{position}/", **answers).status_code == 200
    assert reviewer.member.reviews.filter(state=State.DONE).count() == 3
    report = study_report(review_study)
    assert {"rationales", "preferences"} <= {section.key for section in report.sections}
    assert "A language model wrote the items" in report.methods


def test_a_start_that_was_cut_short_is_finished_and_another_changes_nothing(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(demo, "runs_start", lambda *given: (_ for _ in ()).throw(KeyboardInterrupt))
        demo.demo_ensure()
    rationales = list(Prediction.objects.order_by("pk").values_list("rationale"))
    demo.demo_ensure()
    assert list(Prediction.objects.order_by("pk").values_list("rationale")) == rationales
    whole = stored()
    assert len(demo.demo_links()) == 2 and stored() == whole
    Study.objects.get(name=demo.REVIEW_NAME).delete()
    assert len(demo.demo_links()) == 1


def test_an_earlier_demo_is_left_as_it_is():
    Study.objects.create(name="demo", guidelines="Those of an earlier version.")
    before = stored()
    assert len(demo.demo_links()) == 1 and stored() == before


def test_the_review_study_has_the_evidence_and_faults_that_its_readme_says():
    lines = {
        name: (FIXTURES / "demo" / f"{name}.jsonl").read_text("utf-8").splitlines() for name in ("items", "outputs")
    }
    types = {block["type"] for line in lines["items"] for block in json.loads(line)["evidence"]}
    faulty = Counter(row["run"] for row in map(json.loads, lines["outputs"]) if row["prediction_extra"]["fault"])
    assert (len(lines["items"]), types) == (12, {"text", "table", "data", "chat"})
    assert faulty == {"model-written-1": 3, "model-written-2": 7}
