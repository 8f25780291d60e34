import subprocess
from datetime import timedelta

import pytest
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from annolect.errors import UserError
from annotation.models.jobs import Job, Upload
from annotation.services.ops import jobs
from annotation.services.ops.jobs import job_run, job_start, jobs_revive
from annotation.services.ops.upkeep import clear_up
from tests.cast import client_for
from tests.live import MANAGE, ROOT


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(jobs.JOBS, "rename", rename)


def rename(study, progress, *, title):
    if not title:
        raise UserError("Give a <title>.")
    study.title += title
    study.save()
    return {"lines": [f"Named {title}"]}


def run_queue():
    for task in DBTaskResult.objects.order_by("enqueued_at"):
        job_run(*task.args_kwargs["args"])


def fall_silent(**fields):
    Job.objects.update(due=timezone.now() - timedelta(minutes=5), **fields)


def test_a_job_waits_for_a_worker_and_shows_its_result(study, admin):
    job, client = job_start(study, "Rename", rename, title="A"), client_for(admin.user)
    assert "Waiting for a worker" in client.get(job.url).text
    run_queue()
    page = client.get(job.url).text
    assert "Named A" in page
    assert "hx-trigger" not in page
    assert study.members.get().blind


def test_a_failure_is_shown_as_text_and_ends_blindness(study, admin):
    job = job_start(study, "Rename", rename, now=True, title="")
    assert "Give a &lt;title&gt;." in client_for(admin.user).get(job.url).text
    assert not study.members.get().blind


def test_a_fault_of_ours_ends_the_job_without_showing_its_insides(study):
    job = job_start(study, "Rename", rename, now=True, title=1)
    assert (job.state, job.error) == ("failed", "Something went wrong. The server's log has the details.")


def test_a_job_queued_twice_runs_once(study):
    job_start(study, "Rename", rename, title="A")
    fall_silent()
    jobs_revive()
    assert DBTaskResult.objects.count() == 2
    run_queue()
    study.refresh_from_db()
    assert study.title == "A"


def test_a_job_whose_worker_died_is_started_again(study):
    job_start(study, "Rename", rename, title="A")
    Job.objects.update(state="running", lease=1)
    jobs_revive()
    assert Job.objects.get().state == "running"
    fall_silent()
    jobs_revive()
    run_queue()
    assert Job.objects.values_list("state", "lease").get() == ("done", 2)


def test_a_job_that_keeps_killing_its_worker_is_given_up(study):
    job_start(study, "Rename", rename, title="A")
    fall_silent(state="running", lease=jobs.MOST_ATTEMPTS)
    jobs_revive()
    assert "The worker stopped" in Job.objects.get(state="failed").error


def test_forgotten_uploads_are_cleared_after_a_day(study):
    old, new = (study.uploads.create(name=name, size=0) for name in ("old", "new"))
    Upload.objects.filter(pk=old.pk).update(created=timezone.now() - timedelta(hours=25))
    clear_up.call()
    assert list(Upload.objects.all()) == [new]


def test_a_job_that_is_deleted_while_its_page_waits_is_not_found(study, admin, monkeypatch):
    job = job_start(study, "Rename", rename, title="A")
    monkeypatch.setattr(jobs.time, "sleep", lambda seconds: Job.objects.all().delete())
    assert client_for(admin.user).get(job.url, headers={"HX-Request": "true"}).status_code == 404


def test_the_worker_knows_every_job():
    sources = (path.read_text("utf-8") for path in (ROOT / "annotation").rglob("*.py"))
    declared = sum(source.count("\n@job(") for source in sources)
    code = "from annotation.services.ops import jobs, worker; print(*jobs.JOBS)"
    known = subprocess.check_output([*MANAGE, "shell", "--verbosity=0", "--command", code], text=True).split()
    assert len(known) == declared > 0


def test_two_jobs_cannot_share_a_name():
    with pytest.raises(ValueError, match="Two jobs"):
        jobs.job("rename")(print)
