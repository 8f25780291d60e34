"""A real `annolect serve`, with its worker, in a scratch data folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

MANAGE = [sys.executable, str(Path(__file__).parents[1] / "manage.py")]


class Server:
    def __init__(self, home, *options, env=None):
        self.home, self.options, self.port = Path(home), options, 0
        self.env = {
            **os.environ,
            "ANNOLECT_HOME": str(home),
            "DJANGO_SETTINGS_MODULE": "annolect.settings",
            **(env or {}),
        }

    def start(self):
        """Starts it, on the same port as before if it has run, and waits for its greeting."""
        command = [*MANAGE, "serve", "--port", str(self.port), *self.options]
        self.process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True)
        self.greeting = ""
        with self.process.stdout:
            while "Ctrl+C" not in self.greeting:
                line = self.process.stdout.readline()
                assert line, f"the server did not start: {self.greeting}"
                self.greeting += line
        self.url, self.port = re.search(r"http://[^/]+:(\d+)", self.greeting).group(0, 1)
        self.admin_link = next(iter(re.findall(r"admin.*?(http\S+)", self.greeting)), None)
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()

    def run(self, *args):
        """Runs a command on the server's data and returns what it printed."""
        done = subprocess.run([*MANAGE, *map(str, args)], env=self.env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture
def server(tmp_path):
    running = Server(tmp_path / "home").start()
    yield running
    running.stop()
