import errno
import sqlite3
import subprocess
import sys

import psutil
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from annolect import faults
from annolect.cli import plain_line
from tests.cast import client_for
from tests.live import MANAGE, Server
from tests.ops.support import items_file
from tests.servers import Postgres, family
from tests.support import require
from tests.visitors import STUDY, Admin, Annotator, join
from tests.web import Browser, Refused

pytest_plugins = ["tests.ops.support"]
DONE = "print(*Label.objects.filter(state='done').values_list('version', flat=True))"


def at_work(server, folder):
    server.run("load", STUDY, items_file(folder, 5))
    person = Annotator(server.url, server.run("invite", STUDY).strip(), 0)
    person.open()
    person.submit()
    return person


def unavailable(request):
    """The text of the 503 that it gets."""
    with pytest.raises(Refused) as refused:
        request()
    assert refused.value.reply.status == 503
    return refused.value.reply


def test_when_nothing_can_be_written_answers_are_refused_plainly_and_then_taken(tmp_path):
    """A limit on file size stands in for the disk: the system refuses the same writes."""
    require(sys.platform == "linux", "needs prlimit")
    with Server(tmp_path / "home", "--no-worker", env={"DATABASE_URL": ""}) as server:
        person, processes = at_work(server, tmp_path), family(server.process.pid)
        answer = person.decide()
        for process in processes:
            process.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
        reply = unavailable(lambda: person.submit(answer))
        assert "disk may be full" in reply.text and reply.headers["Content-Type"].startswith("text/plain")
        for process in processes:
            process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        person.submit(answer)

        line = ["prlimit", "--fsize=1000", *MANAGE, "load", STUDY, items_file(tmp_path, 50, "more")]
        load = subprocess.run(line, env=server.env, capture_output=True, text=True, check=False)
        assert load.returncode == 1 and load.stderr.startswith("annolect: ") and load.stderr.count("\n") == 1
        assert server.python(f"{DONE}; print(Item.objects.count())") == "1 1\n5\n"


def test_a_full_database_is_called_a_full_disk():
    full = sqlite3.connect(":memory:")
    full.execute("PRAGMA max_page_count=1")
    with pytest.raises(sqlite3.OperationalError) as caught:
        full.execute("CREATE TABLE t (a)")
    assert plain_line(caught.value) == f"{faults.FULL} (database or disk is full)"
    assert plain_line(OSError(errno.EDQUOT, "Disk quota exceeded")).startswith(faults.FULL)
    with pytest.raises(sqlite3.OperationalError) as caught:
        full.execute("a fault of the program")
    assert plain_line(caught.value) is None


def test_an_upload_that_fills_the_disk_is_told_so(admin, monkeypatch):
    def no_space(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("django.core.files.uploadhandler.TemporaryFileUploadHandler.receive_data_chunk", no_space)
    response = client_for(admin.user).post("/s/pilot/batches/", {"file": SimpleUploadedFile("a.csv", bytes(3 << 20))})
    assert (response.status_code, response.text) == (503, faults.FULL)


def test_a_damaged_database_file_is_named(tmp_path):
    (tmp_path / "annolect.sqlite3").write_bytes(b"not a database " * 500)
    assert "is damaged" in Server(tmp_path, env={"DATABASE_URL": ""}).refusal("study")


def test_server_and_worker_outlast_a_lost_database(postgres, tmp_path):
    with Postgres() as database, Server(tmp_path / "home", env={"DATABASE_URL": database.url}) as server:
        person, admin = at_work(server, tmp_path), Admin(join(server.url, server.admin_link))
        answer, processes = person.decide(), family(server.process.pid)
        database.stop()
        assert unavailable(lambda: person.submit(answer)).text == faults.LOST
        assert unavailable(lambda: admin.browser.get("/")).text == faults.LOST
        assert unavailable(lambda: Browser(server.url).get("/health/")).json()["database"] == faults.LOST
        assert server.refusal("study").startswith(faults.LOST)

        database.start()
        person.submit(answer)
        assert Browser(server.url).get("/health/").json() == {"status": "ok", "database": "ok"}
        admin.load(items_file(tmp_path, 200, "large", padding=600))  # large enough to go to the worker
        assert server.python(DONE) == "1 1\n"
        assert set(processes) <= set(family(server.process.pid))


def test_health_needs_no_sign_in_and_tells_of_a_full_disk(client, db, monkeypatch):
    assert client.get("/health/").json()["status"] == "ok"
    monkeypatch.setattr("annotation.services.ops.health.LEAST_FREE_BYTES", 2**80)
    response = client.get("/health/")
    on_this_disk = connection.vendor == "sqlite"
    assert (response.status_code, response.json().get("disk")) == ((503, faults.FULL) if on_this_disk else (200, None))


def test_a_short_kill_campaign_loses_and_doubles_nothing():
    line = [sys.executable, "-m", "benchmarks.kills", "--kills", "4", "--hurry"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "4 kills: nothing lost" in done.stdout


def test_a_user_who_may_not_make_tables_is_told_so(postgres_url, tmp_path):
    import psycopg

    with psycopg.connect(postgres_url, autocommit=True) as database:
        database.execute("CREATE USER guest; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    guest = Server(tmp_path, env={"DATABASE_URL": postgres_url.replace("annolect@", "guest@")})
    assert guest.refusal("study").startswith(faults.DENIED)
