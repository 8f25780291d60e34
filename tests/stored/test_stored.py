"""What each release stored still opens, whole, and its people, runs and jobs go on. `make.py` says what is in it."""

import gzip
import json
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
import requests

from tests.inference.mock_server import MockServer
from tests.live import Server
from tests.servers import wait_for
from tests.stored.make import ANSWERED, PASSWORD
from tests.stored.support import Caller, assert_same_rows, exports, join

FOLDER = Path(__file__).parent
RELEASES = ["0.1.0"]
QUEUE = "from django_tasks_db.models import DBTaskResult as Task; print(*Task.objects.values_list('status', flat=True))"


def read(path):
    return json.loads(gzip.decompress(path.read_bytes()))


@pytest.fixture(scope="module", params=[(r, way) for r in RELEASES for way in ("backup", "folder")], ids="-".join)
def stored(request, tmp_path_factory):
    """The upgraded server, with no worker. The tests share it, so `before` has its exports as they first were."""
    (release, way), home = request.param, tmp_path_factory.mktemp("home")
    with MockServer().running() as mock:
        env = {"ANNOLECT_ENDPOINT_LAB": mock.url}
        if way == "folder":
            with ZipFile(FOLDER / release / "home.zip") as archive:
                archive.extractall(home)
            server = Server(home, "--no-worker", env=env | {"DATABASE_URL": ""})
        else:
            server = Server(home, "--no-worker", env=env)
            server.run("restore", FOLDER / release / "backup.zip")
        with server:
            expected = read(FOLDER / release / "expected.json.gz")
            places = [Caller(server, person["token"]).place() for person in expected["people"]]
            before = exports(server, "stored", "--names")
            yield SimpleNamespace(server=server, mock=mock, before=before, places=places, **expected)


def test_the_exports_are_the_same(stored):
    assert_same_rows(stored.exports, stored.before)


def test_it_holds_one_of_everything_that_a_migration_could_lose(stored):
    labels, predictions, reviews = (stored.exports[table] for table in ("labels", "predictions", "reviews"))
    assert all(any(row[name] for row in labels) for name in ("skipped", "excluded", "prolific_pid", "adjudicated"))
    assert all(any(row[name] for row in reviews) for name in ("skipped", "kinds", "spans", "catch_trial"))
    assert {row["verdict"] for row in predictions} >= {"supported", "contradicted"}
    assert {row["judge_contradicts"] for row in predictions} == {True, False, None}


def test_revisions_are_kept(stored):
    contents = stored.server.python("print(*Revision.objects.values_list('content', flat=True), sep='\\n')")
    assert len(contents.splitlines()) == 2 and "medium" in contents


def test_everyone_is_where_they_stopped(stored):
    assert stored.places == [person["place"] for person in stored.people]


def test_guests_are_still_signed_in(stored):
    def page(session):
        return requests.get(f"{stored.server.url}/s/stored/work/", cookies={"sessionid": session})

    assert "/sign-in/" in page("unknown0").url
    for person in stored.people:
        reply = page(person["session"])
        assert reply.ok and reply.url.startswith(f"{stored.server.url}/s/stored/")


def test_the_admin_signs_in_and_every_staff_page_opens(stored):
    browser, url = requests.Session(), stored.server.url
    browser.get(f"{url}/sign-in/")
    fields = {"username": "boss", "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    browser.post(f"{url}/sign-in/", fields)
    pages = ("dashboard", "items", "items/1", "people", "batches", "runs", "runs/1", "runs/3", "report", "settings")
    pages += ("judges", "judges/1", "judges/2", "outputs")
    replies = {page: browser.get(f"{url}/s/stored/{page}/", allow_redirects=False) for page in pages}
    assert {page: reply.status_code for page, reply in replies.items()} == dict.fromkeys(pages, 200)


def test_the_waiting_jobs_run_and_the_run_finishes(stored):
    server = stored.server
    admin, waiting = Caller(server, stored.token), Caller(server, stored.token, "waiting")

    def finished():
        [execution] = admin("GET", "runs/3/")["executions"]
        return execution["done"] == execution["total"] and all(
            j["finished"] for j in waiting("GET", "jobs/")["results"]
        )

    with server.spawn("worker") as worker:
        try:
            wait_for(finished, interval=0.3)
            wait_for(lambda: "doomed" not in server.run("study"))
        finally:
            worker.kill()
    assert [(job["state"], job["error"]) for job in waiting("GET", "jobs/")["results"]] == [("done", "")] * 4
    ids = [item["id"] for item in waiting("GET", "items/")["results"]]
    assert len(ids) == 3 + 12 + 1 and "q11" in ids and "unwanted0" not in ids
    assert "FAILED" not in server.python(QUEUE)
    assert len(stored.mock.requests) == 12 - ANSWERED


def test_people_go_on_until_the_study_is_finished(stored):
    server = stored.server
    join(server, stored.link)
    newcomer = server.run("people", "stored").split("rater-")[-1].split()[0]
    tokens = [person["token"] for person in stored.people]
    for token in [*tokens, server.run("token", f"rater-{newcomer}", "--study", "stored", "--create").strip()]:
        Caller(server, token).work()
    after = exports(server, "stored", "--names")

    def counted(rows):
        return [row for row in rows if row["item_kind"] == "regular" and not row["skipped"] and not row["excluded"]]

    assert list(Counter(row["item"] for row in counted(after["labels"])).values()) == [3] * 12
    assert len({row["item"] for row in counted(after["reviews"])}) == 12
    for table in ("labels", "reviews"):
        assert [row for row in counted(stored.before[table]) if row not in after[table]] == []


def test_a_backup_that_holds_no_secret_key_opens_whole(tmp_path):
    server = Server(tmp_path, env={"ANNOLECT_SECRET_KEY": "stored-study"})
    server.run("restore", FOLDER / "0.1.0" / "small-backup.zip")
    assert_same_rows(read(FOLDER / "0.1.0" / "small-exports.json.gz"), exports(server))
