import signal
import socket
from contextlib import suppress

import psutil
import pytest

from annolect import environment
from annolect.errors import UserError
from annotation.management.commands.serve import free_address
from tests.live import Server
from tests.servers import family, wait_for
from tests.web import Browser, Refused

PREVIEWING = "Study.objects.create(name='s').uploads.create(name='large.csv', size=10**9)"
WAITING = """
from annotation.services.ops.jobs import job_start
from annotation.services.studies.protocol import study_delete
job = job_start(Study.objects.create(name="doomed"), "Delete", study_delete)
"""
# As if a worker had taken it, and been killed.
ABANDONED = f"""
from django.db import transaction
from django_tasks_db.models import DBTaskResult
with transaction.atomic():
    exec({WAITING!r})
    DBTaskResult.objects.all().delete()
    type(job).objects.update(state="running", lease=1, due="2020-01-01T00:00Z")
"""
HALF_LOADED = "Study.objects.create(name='s').batches.create(name='doomed', heartbeat='2020-01-01T00:00Z')"


def workers(server):
    parent = psutil.Process(server.process.pid)
    with suppress(psutil.NoSuchProcess):
        return [child for child in parent.children() if child.nice() > parent.nice()]


def living(processes):
    def lives(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(lives, processes))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_every_process_ends_with_the_command_and_quietly(tmp_path, capfd, ending):
    if signal.getsignal(ending) == signal.SIG_IGN and ending == signal.SIGHUP:
        ending = signal.SIGTERM  # under nohup, which `serve` rightly keeps to
    with Server(tmp_path / "home") as server:
        parent = psutil.Process(server.process.pid)
        server.python(PREVIEWING)
        wait_for(lambda: workers(server), "a worker at low priority")
        processes, idle = family(parent.pid), Browser(server.url)
        with pytest.raises(Refused, match="400"):
            idle.get("/sign-in/", Host="elsewhere.example")
        parent.send_signal(ending)
        assert server.process.wait() == (0 if ending == signal.SIGINT else -ending)
        wait_for(lambda: not living(processes), "its processes to end")
    assert capfd.readouterr().err == ""


def test_a_worker_runs_only_while_there_is_work(server):
    def done():
        return "doomed" not in server.python("print(*Study.objects.all(), *Batch.objects.values_list('name'))")

    for work in (WAITING, ABANDONED, HALF_LOADED):
        wait_for(lambda: workers(server) == [], "the worker to end")
        server.python(work)
        wait_for(done, "the work", seconds=30)
    server.python(PREVIEWING.replace("'s'", "'other'"))
    [first] = wait_for(lambda: workers(server), "a worker for the load to come")
    first.kill()
    wait_for(lambda: workers(server) not in (None, [], [first]), "another worker")


def test_the_greetings_links_are_in_no_command_line(server):
    assert server.admin_link and not any("/join/" in " ".join(one.cmdline()) for one in family(server.process.pid))


def test_on_a_network_it_answers_to_any_name_with_cookies_that_plain_http_keeps(tmp_path):
    # To `serve`, this is an address like any on a network.
    with Server(tmp_path / "home", "--host=127.0.0.2", "--no-worker") as server:
        assert server.admin_link.startswith(f"http://127.0.0.2:{server.port}/join/")
        browser, path, name = Browser(server.url), server.admin_link.removeprefix(server.url), "lab-pc:8000"
        browser.get(path, Host=name)
        reply = browser.post(path, Host=name, Origin=f"http://{name}")
        assert "sessionid" in browser.cookies and "Secure" not in "".join(reply.headers.get_all("Set-Cookie"))
        assert "Try another --port" in server.refusal("serve", "--host=127.0.0.2", "--port", server.port)


@pytest.mark.parametrize(("host", "port"), [("127.0.0.1", 70_000), ("127.0.0.1", -1), ("127.0.0.1", None)])
def test_an_address_that_cannot_be_had_is_explained(host, port):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="Cannot listen on"):
        free_address(host, port or taken.getsockname()[1])


READERS = {
    "ANNOLECT_URL": environment.public_url,
    "ANNOLECT_PROXIES": lambda: environment.proxies([]),
    "DATABASE_URL": lambda: environment.database("DATABASE_URL", None),
    "REDIS_URL": environment.redis_url,
}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            ("ANNOLECT_URL", url)
            for url in ("example.org", "https://a.org/x", "https://a.org:x", "http://[", "ftp://a")
        ),
        ("ANNOLECT_PROXIES", "nginx"),
        *(("DATABASE_URL", url) for url in ("x", "mysql://u:hunter2@h/d", "postgres://u:hunter2@h:x/d", "sqlite://")),
        ("REDIS_URL", "localhost:6379"),
    ],
)
def test_a_bad_setting_is_named_without_being_repeated(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=f"^{name} must") as caught:
        READERS[name]()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "expected"),
    [("HTTPS://Lab.org:443/", ("https://lab.org", "lab.org")), ("http://[::1]:81", ("http://[::1]:81", "[::1]"))],
)
def test_the_public_address_is_kept_as_a_browser_would_send_it(monkeypatch, url, expected):
    monkeypatch.setenv("ANNOLECT_URL", url)
    assert environment.public_url() == expected


def test_links_from_a_shell_start_with_the_address_that_the_server_printed(tmp_path):
    with Server(tmp_path, env={"ANNOLECT_URL": "https://annolect.example.org"}) as server:
        assert f"It listens on http://127.0.0.1:{server.port}" in server.greeting
    shell = Server(tmp_path)
    shell.run("study", "s", "--create")
    assert shell.run("invite", "s").startswith("https://annolect.example.org/join/")
