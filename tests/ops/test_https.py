"""The nginx configuration in docs/deployment.md, with real nginx."""

import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from requests.adapters import HTTPAdapter

from tests.live import Server
from tests.ops.support import items_file
from tests.servers import Daemon, free_port, program
from tests.support import require
from tests.visitors import BASE, STUDY

PAGE = Path(__file__).parents[2] / "docs" / "deployment.md"
FRAME = """daemon off; master_process off; pid nginx.pid; error_log error.log; events {{}}
http {{ access_log access.log; {folders} {site} }}"""


class Nginx(Daemon):
    def __init__(self, upstream):
        super().__init__()
        self.plain_port, self.url = free_port(), f"https://localhost:{self.port}"
        self.certificate = self.folder / "fullchain.pem"
        key = ["-newkey", "rsa:2048", "-nodes", "-keyout", self.folder / "privkey.pem"]
        name = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        subprocess.run(
            ["openssl", "req", "-x509", *key, *name, "-out", self.certificate], check=True, capture_output=True
        )
        site = re.search(r"```nginx\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
        for theirs, ours in {
            "127.0.0.1:8000": f"127.0.0.1:{upstream}",
            "listen 80": f"listen 127.0.0.1:{self.plain_port}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "https://annolect.example.org": self.url,
            "annolect.example.org": "localhost",
            "/etc/ssl/annolect": str(self.folder),
        }.items():
            site = site.replace(theirs, ours)
        folders = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "nginx.conf").write_text(FRAME.format(folders=folders, site=site))

    def command(self):
        return [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "error.log"]

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    require(program("nginx") and program("openssl"), "needs nginx and openssl")
    folder, port = tmp_path_factory.mktemp("https"), free_port()
    with Nginx(port) as nginx:
        server = Server(folder / "home", "--no-worker", env={"ANNOLECT_URL": nginx.url})
        server.port = port
        with server:
            server.run("load", STUDY, items_file(folder, 3))
            yield SimpleNamespace(nginx=nginx, server=server, url=nginx.url)


def visitor(site, address="127.0.0.1"):
    session, adapter = requests.Session(), HTTPAdapter()
    adapter.init_poolmanager(1, 1, source_address=(address, 0))
    session.mount("https://", adapter)
    session.trust_env, session.verify, session.headers["Origin"] = False, str(site.nginx.certificate), site.url
    return session


def post(session, url, **more):
    return session.post(url, headers={"X-CSRFToken": session.cookies["csrftoken"]}, **more)


def test_the_deployment_check_passes(site):
    assert "no issues" in site.server.run("check", "--deploy", "--fail-level", "WARNING")


def test_an_annotator_comes_in_by_plain_http_and_labels_over_https(site):
    link, session = site.server.run("invite", STUDY).strip(), visitor(site)
    arrival = session.get(link.replace(site.url, f"http://localhost:{site.nginx.plain_port}"))
    assert arrival.url == link and "max-age=31536000" in arrival.headers["Strict-Transport-Security"]
    assert post(session, link).url == f"{site.url}{BASE}work/"
    assert {cookie.name: cookie.secure for cookie in session.cookies} == {"csrftoken": True, "sessionid": True}
    assert "Item 2" in post(session, f"{site.url}{BASE}work/label/1/", data={"value": "1", "confidence": "low"}).text
    assert BASE in site.nginx.logs() and "/join/" not in site.nginx.logs()


def test_going_round_the_proxy_leads_back_to_it_except_for_health(site):
    assert visitor(site).get(f"{site.server.url}/sign-in/").url == f"{site.url}/sign-in/"
    assert visitor(site).get(f"{site.server.url}/health/", allow_redirects=False).status_code == 200


def test_throttles_go_by_the_clients_own_address(site):
    unlucky, neighbour = visitor(site, "127.0.0.2"), visitor(site, "127.0.0.3")
    tries = [unlucky.get(f"{site.url}/join/typo/", headers={"X-Forwarded-For": f"127.1.0.{n}"}) for n in range(31)]
    assert [response.status_code for response in tries] == [404] * 30 + [429]
    assert neighbour.get(f"{site.url}/join/typo/").status_code == 404


def test_an_admin_can_upload_a_large_file(site, tmp_path):
    session = visitor(site)
    session.get(site.server.admin_link)
    post(session, site.server.admin_link)
    content = items_file(tmp_path, 2000, "large", padding=800).read_bytes()
    assert "/uploads/" in post(session, f"{site.url}{BASE}batches/", files={"file": ("a.jsonl", content)}).url


def test_a_link_stays_out_of_the_error_log_when_the_server_is_down():
    require(program("nginx") and program("openssl"), "needs nginx and openssl")
    with Nginx(free_port()) as nginx:
        session = visitor(SimpleNamespace(nginx=nginx, url=nginx.url))
        assert [session.get(nginx.url + path).status_code for path in ("/join/secret/", "/other/")] == [502, 502]
        assert "/other/" in nginx.logs() and "secret" not in nginx.logs()
