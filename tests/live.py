"""A real `annolect serve`, with its worker, in a scratch data folder.

Where the tests run on PostgreSQL, each data folder gets a database of its own there.
"""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pytest

from tests.servers import database_on, listening, wait_for

ROOT = Path(__file__).parents[1]
MANAGE = [sys.executable, str(ROOT / "manage.py")]


class Server:
    def __init__(self, home, *options, env=None, checkout=ROOT):
        self.manage = [sys.executable, str(checkout / "manage.py")]
        self.home, self.options, self.port, self.process = Path(home), options, 0, None
        self.env = {
            **os.environ,
            "ANNOLECT_HOME": str(home),
            "DJANGO_SETTINGS_MODULE": "annolect.settings",
            "WEB_CONCURRENCY": "1",
            **(env or {}),
        }
        if (postgres := os.environ.get("ANNOLECT_TEST_DATABASE_URL")) and "DATABASE_URL" not in self.env:
            self.env["DATABASE_URL"] = database_on(postgres, "live_" + sha256(bytes(self.home)).hexdigest()[:16])

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    def start(self):
        """Starts it, on the same port as before if it has run, and waits for its greeting."""
        self.process = self.spawn("serve", "--port", self.port, *self.options, stdout=subprocess.PIPE)
        self.greeting = ""
        with self.process.stdout:
            while "Ctrl+C" not in self.greeting:
                line = self.process.stdout.readline()
                assert line, f"the server did not start: {self.greeting}"
                self.greeting += line
        self.url = re.findall(r"(?:is at|listens on) (http://[^/\s]+)", self.greeting)[-1]
        self.port = urlsplit(self.url).port
        self.admin_link = next(iter(re.findall(r"admin.*?(http\S+)", self.greeting)), None)
        return self

    def stop(self):
        """By SIGKILL, to the command alone: its processes follow by themselves."""
        if self.process:
            self.process.kill()
            self.process.wait()
            wait_for(lambda: not listening(self.port, urlsplit(self.url).hostname), "the web processes to end")

    def spawn(self, *args, **options):
        return subprocess.Popen([*self.manage, *map(str, args)], env=self.env, text=True, **options)

    def attempt(self, *args):
        return subprocess.run(
            [*self.manage, *map(str, args)], env=self.env, capture_output=True, text=True, check=False
        )

    def run(self, *args):
        """Runs a command on the server's data and returns what it printed."""
        done = self.attempt(*args)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refusal(self, *args):
        """Runs a command that must fail, and returns the one line that it printed."""
        done = self.attempt(*args)
        before, _, line = done.stderr.partition("annolect: ")  # a progress bar may come first
        assert done.returncode == 1 and "Traceback" not in before and len(line.splitlines()) == 1, done.stderr
        return line

    def sign_in(self, page):
        """Signs a browser's page in as the server's first admin."""
        page.goto(self.admin_link)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(self.url + "/")
        return page

    def python(self, code):
        """Runs code on the server's data, with the models imported, and returns what it printed."""
        return self.run("shell", "--verbosity=0", "--command", code)


@cache
def _migrated_database():
    with TemporaryDirectory() as home:
        Server(home, env={"DATABASE_URL": ""}).run("study")
        with closing(sqlite3.connect(Path(home, "annolect.sqlite3"))) as database:
            return database.serialize()


class QuickServer(Server):
    """On SQLite it starts from a copy of an empty database, which spares it the seconds that the migrations take."""

    def __init__(self, home, *options):
        super().__init__(home, *options)
        if not self.env.get("DATABASE_URL"):
            self.home.mkdir(mode=0o700, exist_ok=True)
            (self.home / "annolect.sqlite3").write_bytes(_migrated_database())


@pytest.fixture
def server(tmp_path):
    with QuickServer(tmp_path / "home") as running:
        yield running
