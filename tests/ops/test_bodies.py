"""Requests whose bodies are cut short or stall, sent to a real server."""

import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse
from select import select
from urllib.parse import urlencode

import pytest

from annolect.server.gateway import SMALL_BYTES, THREADS, UPLOAD_THREADS
from tests.live import Server
from tests.ops.support import items_file
from tests.visitors import BASE, STUDY, Annotator, join

FORM, FILE = "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"
ITEMS = 2000  # more than the network's buffers take
STORED = """
from annotation.models.jobs import Upload
print(Label.objects.exclude(state="open").count(), Upload.objects.count(), Study.objects.count())
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bodies")
    with Server(folder / "home", "--no-worker", env={"DJANGO_SETTINGS_MODULE": "tests.ops.impatient_settings"}) as live:
        live.run("load", STUDY, items_file(folder, ITEMS, padding=2000))
        live.admin = join(live.url, live.admin_link)
        live.run("account", "robot", "--create")
        live.token = live.run("token", "robot", "--create").strip()
        yield live


@pytest.fixture
def person(server):
    annotator = Annotator(server.url, server.run("invite", STUDY).strip(), 0)
    annotator.open()
    return annotator


def begun(server, browser, path, kind, body, missing=5):
    """A connection on which all but the last bytes of a POST have been sent."""
    headers = {
        "Host": "127.0.0.1",
        "Authorization": f"Bearer {server.token}",
        "Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items()),
        "X-CSRFToken": browser.cookies["csrftoken"],
        "Content-Type": kind,
        "Content-Length": len(body),
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    connection.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n".encode() + body[: len(body) - missing])
    return connection


def reply_on(connection):
    with HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status, reply.read().decode()


def upload(size):
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\nid,prompt\n'
    return start + b"1,Why?\n" * (size // 7) + b"\r\n--b--\r\n"


def test_nothing_is_stored_from_a_body_that_is_cut_short(server, person):
    before, answer = server.python(STORED), person.decide() | {"comment": "Yes, or on reflection not."}
    requests = [
        (person.browser, person.action, FORM, urlencode(answer).encode(), 5),
        (server.admin, "/api/studies/", "application/json", b'{"name": "new"}     ', 5),
        *(
            (server.admin, path, FILE, upload(size), missing)
            for path in (f"{BASE}batches/", f"/api/studies/{STUDY}/uploads/")
            for size in (100, SMALL_BYTES + 100)
            for missing in (1, 30)
        ),
    ]
    for request in requests:
        with begun(server, *request) as connection:
            connection.shutdown(socket.SHUT_WR)
            status, text = reply_on(connection)
        assert status == 408 and "Only part of the request arrived" in text, request[1]
    assert server.python(STORED) == before
    person.submit(answer)
    assert person.position == 2


def test_stalled_bodies_hold_up_nobody_and_are_hung_up_on(server, person):
    before, large = server.python(STORED), upload(SMALL_BYTES + 100)
    with ExitStack() as stack:
        uploads = [begun(server, server.admin, f"{BASE}batches/", FILE, large) for _ in range(UPLOAD_THREADS)]
        forms = [begun(server, server.admin, "/sign-in/", FORM, b"username=someone") for _ in range(2 * THREADS)]
        stalled = list(map(stack.enter_context, forms + uploads))
        person.open()
        assert select(stalled, [], [], 0)[0] == []
        assert [reply_on(each)[0] for each in stalled] == [408] * len(stalled)
        assert {each.recv(1) for each in stalled} == {b""}
    assert server.python(STORED) == before
    with begun(server, server.admin, f"{BASE}batches/", FILE, large, missing=0) as connection:
        assert reply_on(connection)[0] == 302


def test_a_download_that_is_abandoned_frees_its_thread(server):
    path, token = f"/api/studies/{STUDY}/export/?table=items", {"Authorization": f"Bearer {server.token}"}
    for _ in range(THREADS + 1):
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=20)) as connection:
            connection.request("GET", path, headers=token)
            assert connection.getresponse().status == 200
    assert server.admin.get(path, **token).text.count("odd?") == ITEMS


def test_a_query_beyond_ascii_arrives_as_sent(server):
    assert 'value="é🙂"' in server.admin.get(f"{BASE}items/?{urlencode({'search': 'é🙂'})}").text
