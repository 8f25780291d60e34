import signal
import socket

import psutil
import pytest

from annolect import environment
from annolect.errors import UserError
from annotation.management.commands.serve import free_address
from tests.live import Server
from tests.servers import family, wait_for
from tests.web import Browser, Refused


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
        wait_for(lambda: any(child.nice() > parent.nice() for child in parent.children()), "a worker at low priority")
        processes, idle = family(parent.pid), Browser(server.url)
        with pytest.raises(Refused, match="400"):
            idle.get("/sign-in/", Host="elsewhere.example")
        parent.send_signal(ending)
        assert server.process.wait() == (0 if ending == signal.SIGINT else -ending)
        wait_for(lambda: not living(processes), "its processes to end")
    assert capfd.readouterr().err == ""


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
