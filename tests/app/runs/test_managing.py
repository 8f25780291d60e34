"""Pausing, renaming, correcting and deleting runs, and what their pages say meanwhile."""

import re
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from annolect.errors import UserError
from annotation.models import Batch, Item, Prediction, Review, Run
from annotation.models.jobs import Job
from annotation.models.runs import Execution, Lane
from annotation.services.ops.jobs import jobs_revive
from annotation.services.runs import progress
from tests.api.support import Api
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_run, client_for
from tests.inference.mock_server import completion, error, first_option
from tests.inference.support import work_off

pytest_plugins = ["tests.inference.support"]

FORM = {"source": "endpoint:lab", "model": "m", "shown": "all", "concurrency": "1", "start": ""}


def command(line, *more):
    call_command(*line.split(), *map(str, more), stdout=(out := StringIO()))
    return out.getvalue()


@pytest.fixture
def client(admin, mock):
    add_items(admin.study, 3)
    return client_for(admin.user)


def start(client, **fields):
    return client.post("/s/pilot/runs/new/", FORM | fields).url


def words(client, url):
    return " ".join(re.sub(r"<[^>]*>", " ", client.get(url).text).split())


def test_a_run_is_paused_by_that_name_everywhere(client, admin):
    page = start(client)
    pauses = [
        lambda: client.post(page + "control/", {"action": "pause"}),
        lambda: command("runs pilot pause --run m"),
        lambda: Api(admin)("POST", f"runs/{Run.objects.get().pk}/pause/"),
    ]
    for pause in pauses:
        pause()
        assert "Predictions paused" in words(client, page) and "paused, 0 of 3" in command("runs pilot")
        client.post(page + "control/", {"action": "resume"})
        assert Execution.objects.get().state == "running"


def test_a_run_is_renamed_everywhere_and_no_two_share_a_name(client, admin):
    run, _ = add_run(admin.study), add_run(admin.study, "taken")
    page = f"/s/pilot/runs/{run.pk}/"
    client.post(page + "rename/", {"name": "big", "display_name": "Llama <70B>"})
    assert "Llama &lt;70B&gt; big" in words(client, "/s/pilot/runs/")
    assert "named bigger, and shown as Llama <70B>" in command("runs pilot rename --run big --name bigger")
    renamed = Api(admin)("POST", f"runs/{run.pk}/rename/", display_name="")
    assert (renamed["name"], renamed["display_name"]) == ("bigger", "")
    for names, why in [({"name": "taken"}, "already a run"), ({"name": "x", "display_name": "taken"}, "tell the two")]:
        assert why in client.post(page + "rename/", names, follow=True).text
    with pytest.raises(UserError, match="one line"):
        command("runs pilot rename --run bigger --name", "two\nlines")
    assert Run.objects.get(pk=run.pk).name == "bigger"


def test_a_renamed_run_keeps_its_record_and_goes_with_its_batch(study, mock, tmp_path):
    add_items(study, 1, options=["a", "b"], gold="a")
    batch, made = tmp_path / "batch.jsonl", tmp_path / "made.jsonl"
    batch.write_text('{"id": "i0", "prompt": "Is 0 odd?", "options": ["a", "b"]}\n')
    command("predict --run r --model m --endpoint lab", batch, "--out", made)
    command("load pilot", made)
    command("runs pilot rename --run r --name better")
    assert progress.run_record(Run.objects.get())["loaded"]["settings"]["model"] == "m"
    assert study.batches.latest("pk").source["runs"] == ["better"]


@pytest.mark.parametrize("batch_api", ["", "on"])
@pytest.mark.parametrize("way", ["page", "command", "api"])
def test_a_mistyped_model_is_corrected_until_there_are_answers(client, admin, mock, way, batch_api):
    mock.reply = lambda body: first_option(body) if body["model"] == "gpt" else error(404, code="model_not_found")
    page = start(client, model="gtp", token_cap=9000, temperature=0.5, batch_api=batch_api)
    work_off(waits=True)
    assert "Correct the model" in words(client, page)
    if way == "page":
        assert 'value="gtp"' in client.get(page + "correct/").text
        kept = {"token_cap": 9000, "temperature": 0.5, "batch_api": batch_api}
        client.post(page + "correct/", {"model": "gpt", "start": "", **kept})
    elif way == "command":
        command("runs pilot correct --run gtp --model gpt")
    else:
        assert Api(admin)("POST", f"runs/{Run.objects.get().pk}/correct/", model="gpt")["model"] == "gpt"
    work_off(waits=True)
    made = Execution.objects.get()
    assert (made.run.name, made.run.model, made.state, made.done) == ("gpt", "gpt", "done", 3)
    assert (made.settings["temperature"], made.limits["token_cap"], made.limits["endpoint"]) == (0.5, 9000, "lab")
    assert "Correct the model" not in words(client, page)
    assert "can be corrected" in client.post(page + "correct/", {"model": "other", "start": ""}).text


def test_a_waiting_run_says_what_it_waits_for(client, admin, mock):
    page, other = start(client), start(client, model="other")
    assert "Waiting for a worker. If this lasts, none is running" in words(client, page)
    Lane.objects.filter(execution__run__name="other").update(lease=1)
    assert "Waiting for the model&#39;s first replies" in words(client, other)
    listed = Api(admin)("GET", "runs/")["results"][0]["executions"][0]["waiting_for"]
    for shown in (words(client, page), words(client, "/s/pilot/runs/"), command("runs pilot"), listed):
        assert "Waiting for a worker. One is busy with other." in shown
    mock.script = [error(429, headers={"Retry-After": "300"})]
    work_off()
    assert re.search(r"rate limiting.*The next try is in 5 min", words(client, page))


def test_a_run_chosen_for_review_by_mistake_is_deleted_and_its_reviews_taken_back(client, annotator):
    mistake, person = add_run(annotator.study, "mistake"), Annotator(annotator)
    person.label_all()
    person.lock()
    assert Review.objects.filter(pk=Review.objects.first().pk).update(state="lapsed") and Review.objects.count() > 1
    client.post(f"/s/pilot/runs/{mistake.pk}/delete/")
    assert not Run.objects.exists() and not Review.objects.exists()
    assert client_for(annotator.user).get("/s/pilot/work/", follow=True).status_code == 200


def test_a_refused_deletion_changes_nothing(client, annotator):
    run, person = add_run(annotator.study), Annotator(annotator)
    person.label_all()
    person.lock()
    Review.objects.filter(pk=Review.objects.first().pk).update(state="done", answers={"contradicts": False})
    before = Review.objects.count()
    assert "cannot be deleted" in client.post(f"/s/pilot/runs/{run.pk}/delete/", follow=True).text
    assert Run.objects.get().for_review and Review.objects.count() == before


def test_counts_follow_the_items_that_come_and_go_after_a_run_is_done(client, admin):
    page = start(client)
    work_off()
    judge_page = client.post("/s/pilot/judges/new/", FORM | {"runs": Run.objects.get().name}).url
    client.post(page + "verify/")
    work_off()
    add_items(admin.study, 2, prefix="new")
    assert "more to do 3 of 5 items" in words(client, page) and "3 of 5" in words(client, "/s/pilot/runs/")
    client.post(page + "control/", {"action": "resume"})
    work_off()
    text = words(client, page)
    assert "done 5 of 5 items" in text and "not yet seen the other 2" in text
    assert "3 of 5 judgements" in words(client, judge_page)
    Batch.objects.filter(name="i").update(state=Batch.State.REMOVING)
    text = words(client, page)
    assert "2 of 2 items" in text and "0 of 2 judgements" in words(client, judge_page)
    Item.objects.filter(batch__name="i").delete()
    assert "done, 2 of 2" in command("runs pilot")
    assert [(each["done"], each["total"]) for each in Api(admin)("GET", "runs/")["results"][0]["executions"]] in (
        [(2, 2), (0, 2)],
        [(0, 2), (2, 2)],
    )


def test_failures_stay_in_the_count_until_their_retry_replaces_them(client, mock):
    mock.script = [completion("junk"), completion("junk")]
    page = start(client)
    work_off()
    for action in ("retry", "pause"):
        client.post(page + "control/", {"action": action})
        assert "2 failed" in words(client, page) and Prediction.objects.exclude(status="ok").count() == 2


def test_a_run_without_rationales_does_not_say_that_people_will_see_them(client):
    page = start(client, answer_only="on", for_review="on")
    for _ in ("running", "done"):
        assert "no rationales, so people see nothing" in words(client, page)
        work_off()
    assert "no rationales" in words(client, "/s/pilot/runs/") and "no rationales" in command(
        "runs pilot review --run m"
    )


def test_a_check_whose_worker_dies_is_made_again_or_says_that_it_failed(client, admin):
    page = f"/s/pilot/runs/{add_run(admin.study).pk}/"

    def die(attempt):
        client.post(page + "verify/")
        client.post(page + "verify/")
        DBTaskResult.objects.all().delete()
        [job] = Job.objects.filter(state="queued")
        Job.objects.filter(pk=job.pk).update(state="running", lease=attempt, due=timezone.now() - timedelta(hours=1))
        assert "Checking" in words(client, page)
        jobs_revive()
        work_off()
        return words(client, page)

    assert "The check failed. The worker stopped 5 times" in die(attempt=5)
    assert "3 unchecked" in die(attempt=1)


def test_predictions_on_practice_items_are_not_counted_as_items_done(study):
    add_items(study, 2)
    add_items(study, 1, kind="practice", prefix="practice")
    assert progress.run_counts(add_run(study, status="invalid")) == {"done": 2, "failed": 2}
