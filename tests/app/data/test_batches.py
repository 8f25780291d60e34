import io

import pytest
from django.core.management import call_command

from annolect.errors import UserError
from annotation.models import Item, Label, Prediction, Review
from annotation.models.jobs import Job
from annotation.services.data import batches
from annotation.services.data.exports import export_counts
from annotation.services.ops.jobs import job_run
from tests.app.data.loads import ITEMS, load
from tests.cast import client_for

ANSWERS = "item,rater,label,run,value,contradicts\na,ana,yes,m,no,yes\nb,ana,no,m,no,\n"


@pytest.fixture
def loaded(study):
    study.labels_per_item = 2
    study.save()
    return [load(study, content).batches[0] for content in (ITEMS, ANSWERS)]


def test_a_paused_batch_is_handed_to_nobody_but_stays_in_exports(study, loaded, admin, annotator):
    client, url = client_for(admin.user), f"/s/pilot/batches/{loaded[0].pk}/"
    page = client.post(url + "pause/", follow=True).text
    assert "Resume" in page
    assert "just now" in page
    assert "Is " not in client_for(annotator.user).get("/s/pilot/work/", follow=True).text
    assert export_counts(study)["items"] == 2
    client.post(url + "resume/")
    assert "Is " in client_for(annotator.user).get("/s/pilot/work/", follow=True).text


def test_removal_counts_what_goes_and_then_takes_it(loaded, admin):
    client, url = client_for(admin.user), f"/s/pilot/batches/{loaded[0].pk}/remove/"
    page = client.get(url).text
    assert all(f"<li>{count}</li>" in page for count in ("2 items", "2 labels", "2 predictions", "1 review"))
    assert Item.objects.count() == 2
    assert "Removed 2 items" in client.post(url, follow=True).text
    assert not any(model.objects.exists() for model in (Item, Label, Prediction, Review))


def test_removing_answers_frees_their_places_raters_and_runs(study, loaded):
    assert str(batches.batch_holdings(loaded[1])) == "0 items, 2 labels, 2 predictions, 1 review"
    batches.batch_remove(loaded[1])
    assert list(Item.objects.values_list("places", flat=True)) == [2, 2]
    assert (study.members.count(), study.runs.count(), study.batches.count()) == (0, 0, 1)


def test_a_big_batch_vanishes_at_once_and_a_worker_deletes_it(study, loaded, monkeypatch):
    monkeypatch.setattr(batches, "QUICK_ROWS", 0)
    job = batches.batch_start_removal(loaded[0])
    assert Item.objects.exists()
    assert not any(export_counts(study).values())
    job_run(job.pk, 0)
    assert (Job.objects.get().state, Item.objects.count()) == ("done", 0)


@pytest.mark.parametrize("action", ["pause", "resume", "rename", "remove"])
def test_only_this_studys_admins_act(loaded, researcher, outsider, action):
    assert client_for(researcher.user).post(f"/s/pilot/batches/{loaded[0].pk}/{action}/").status_code == 403
    assert client_for(outsider.user).post(f"/s/other/batches/{loaded[0].pk}/{action}/").status_code == 404


def test_the_command_lists_pauses_and_removes_only_when_told(loaded):
    def batch(*arguments):
        call_command("batch", "pilot", *arguments, stdout=(out := io.StringIO()))
        return out.getvalue()

    batch("pause", str(loaded[0].pk))
    assert "paused  regular   file1.csv: 2 items" in batch()
    with pytest.raises(UserError, match="Several batches"):
        batch("remove", "file1.csv", "--yes")
    with pytest.raises(UserError, match="deletes 2 items, 2 labels, 2 predictions, 1 review"):
        batch("remove", str(loaded[0].pk))
    batch("remove", str(loaded[0].pk), "--yes")
    assert not Item.objects.exists()


@pytest.mark.parametrize("remove", [batches.batch_hide, batches.batch_remove])
def test_the_list_counts_no_answer_that_went_with_another_batch(study, loaded, admin, remove):
    assert "2 labels, 2 predictions, 1 review" in client_for(admin.user).get("/s/pilot/batches/").text
    remove(loaded[0])
    assert batches.batches_with_contents(study) == [(loaded[1], "nothing any more")]


def test_a_batch_is_renamed_on_the_page_and_by_the_command(study, loaded, admin):
    client, url = client_for(admin.user), f"/s/pilot/batches/{loaded[0].pk}/rename/"
    assert "required" in client.post(url, {"name": " "}).text
    assert "now called First week" in client.post(url, {"name": "First week"}, follow=True).text
    call_command("batch", "pilot", "rename", "First week", "Week 1", stdout=io.StringIO())
    assert batches.batch_named(study, "Week 1") == loaded[0]
