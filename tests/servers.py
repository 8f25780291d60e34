"""Real PostgreSQL, Redis and nginx on loopback, for the tests and benchmarks that need one.

`python -m tests.servers COMMAND...` runs a command with ANNOLECT_TEST_DATABASE_URL set to a throwaway PostgreSQL.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

WAIT_SECONDS = 120


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listening(port, host="127.0.0.1"):
    with suppress(OSError), socket.create_connection((host, int(port)), timeout=5):
        return True
    return False


def wait_for(condition, what="it", seconds=WAIT_SECONDS, interval=0.05):
    """Gives the first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(interval)
    return result


def timed(action, *args, **options):
    """The seconds that a call took, and its result."""
    start = time.perf_counter()
    result = action(*args, **options)
    return time.perf_counter() - start, result


def family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def program(name):
    """Debian keeps servers off the PATH."""
    folders = [os.environ["PATH"], "/usr/sbin", *sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")))[::-1]]
    return shutil.which(name, path=os.pathsep.join(folders))


class Daemon:
    """A server with a folder and a port of its own, which it keeps when started again."""

    user, stop_signal = None, signal.SIGTERM

    def __init__(self):
        self.port, self.folder, self.process = free_port(), Path(tempfile.mkdtemp(prefix="annolect-server-")), None
        self.log = self.folder / "log"

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, stdout=log, stderr=log)
        wait_for(lambda: self.process.poll() is not None or self.ready(), type(self).__name__)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def ready(self):
        return listening(self.port)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(Daemon):
    stop_signal = signal.SIGINT  # without waiting for clients

    def __init__(self, *, durable=False):
        super().__init__()
        self.durable, self.url = durable, f"postgres://annolect@127.0.0.1:{self.port}/postgres"
        if os.geteuid() == 0:  # it refuses to run as root
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        command = [program("initdb"), "data", "--username=annolect", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        subprocess.run([*command, "--no-locale"], cwd=self.folder, user=self.user, check=True, capture_output=True)

    def command(self):
        place = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [program("postgres"), *place, *([] if self.durable else ["-F"])]

    def ready(self):
        return not subprocess.call([program("pg_isready"), "--quiet", "--dbname", self.url])


class Redis(Daemon):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


def database_on(url, name):
    """The address of a database of that name, made if new, on the server that `url` is on."""
    import psycopg

    with closing(psycopg.connect(url, autocommit=True)) as server, suppress(psycopg.errors.DuplicateDatabase):
        server.execute(f'CREATE DATABASE "{name}"')
    return f"{url.rpartition('/')[0]}/{name}"


if __name__ == "__main__":
    with Postgres() as postgres:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "ANNOLECT_TEST_DATABASE_URL": postgres.url}))
