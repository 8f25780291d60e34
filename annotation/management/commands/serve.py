"""Start the web server and its worker."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connections

from annolect import processes
from annolect.errors import UserError
from annotation.management.base import AnnolectCommand
from annotation.services.ops.database import database_place
from annotation.services.people.address import address, address_remember

EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # and how to reach it from here
LOOPBACK = ("127.0.0.1", "::1")
PROCESSES = 1 if sys.platform == "win32" else min(os.cpu_count() or 1, 2)
QUEUED_REQUESTS = 1024
STOP_SECONDS = 2  # for requests in hand; browsers' idle connections would hold the server up for ever


def free_address(host: str, port: int) -> tuple[str, int]:
    """The IP address and port to listen on. The server itself would silently share a port that another annolect has."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            return probe.getsockname()[:2]
    except (OSError, OverflowError, TypeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        cause = cause.partition(" (while")[0].rstrip(".")
        raise UserError(f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host.") from None


def network_address() -> str:
    """This machine as others on its network reach it. Its name often resolves only on the machine itself."""
    import psutil

    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = (
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in running and entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
    )
    return next(found, socket.gethostname())


@contextmanager
def worker_running() -> Iterator[None]:
    """A worker process, started again whenever it ends."""
    stopping, lock = threading.Event(), threading.Lock()
    current: list[multiprocessing.process.BaseProcess] = []

    def keep() -> None:
        while True:
            with lock:
                if stopping.is_set():
                    return
                current[:] = [multiprocessing.get_context("spawn").Process(target=processes.worker)]
                current[0].start()
            current[0].join()
            stopping.wait(1)

    threading.Thread(target=keep, daemon=True).start()
    try:
        yield
    finally:
        with lock:
            stopping.set()
            for process in current:
                process.kill()  # its work is safe at any moment, and goes on at the next start


def print_once_listening(text: str, host: str, port: int) -> None:
    while True:
        with suppress(OSError), socket.create_connection((EVERYWHERE.get(host, host), port), timeout=1):
            print(text, flush=True)
            return
        time.sleep(0.02)


def run_server(host: str, port: int, count: int) -> None:
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels

    server = Granian(
        "annolect",
        address=host,
        port=port,
        interface=Interfaces.RSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=count,
        backpressure=QUEUED_REQUESTS,
        respawn_failed_workers=True,
        respawn_interval=0,
        workers_kill_timeout=STOP_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig={"handlers": {}, "loggers": {}},
    )
    if sys.platform != "win32":
        # Granian takes SIGHUP as a call to reload, and so would outlive its terminal.
        server.on_startup(partial(signal.signal, signal.SIGHUP, signal.getsignal(signal.SIGHUP)))
    server.serve(target_loader=processes.web, wrap_loader=False)


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--host", default="127.0.0.1", help="0.0.0.0 shares it on your network (default: 127.0.0.1)")
        add("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
        add("--demo", action="store_true", help="add the study `demo`: 180 items from URIEL+")
        add(
            "--processes",
            type=int,
            default=os.environ.get("WEB_CONCURRENCY") or PROCESSES,
            metavar="N",
            help="web processes (default: %(default)s)",
        )
        add("--no-worker", action="store_true", help="leave background work to `annolect worker`")

    def handle(self, *args: Any, host: str, port: int, demo: bool, no_worker: bool, **options: Any) -> None:
        if not 1 <= options["processes"] <= 64:
            raise UserError("--processes must be from 1 to 64.")
        ip, port = free_address(host, port)
        if ip not in LOOPBACK and not settings.PUBLIC_URL:
            # People on a network reach a machine by names that it cannot know.
            os.environ.setdefault("ANNOLECT_HOSTS", "*")
        name = network_address() if ip in EVERYWHERE else f"[{host}]" if ":" in host else host
        direct = f"http://{name}:{port}"
        address_remember(settings.PUBLIC_URL or direct)
        threading.Thread(target=print_once_listening, args=(self.greeting(direct, demo), ip, port), daemon=True).start()
        connections.close_all()
        with nullcontext() if no_worker else worker_running():
            run_server(ip, port, options["processes"])

    def greeting(self, direct: str, demo: bool) -> str:
        from annotation.services.people.invites import first_admin_link

        lines = [f"annolect is at {address()}/ with its data in {database_place()}"]
        if direct != address():
            lines.append(f"It listens on {direct}")
        if demo:
            from annotation.services.studies.demo import demo_link

            lines.append(f"Label the demo (one link for all annotators): {address()}{demo_link()}")
        if link := first_admin_link():
            lines.append(f"Sign in as admin (works once): {address()}{link}")
        return "\n".join([*lines, "Ctrl+C stops it."])
