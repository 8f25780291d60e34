"""The first process of `serve`. It keeps the web processes running, and starts a worker whenever there is work.

It imports no Django, and the worker ends once it is idle. So an idle server is little more than its web processes, and
the memory that a large import or an imputer took is given back.
"""

import json
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from annolect.server import children

# Each address that means every interface, with the address at which this machine then reaches the server.
EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
QUEUED_REQUESTS = 1024
STOP_SECONDS = 2  # for requests in hand; browsers' idle connections would hold the server up for ever
# Spawning leaves one more process running, to track resources. Forking is safe only on Linux.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
# glibc would give each thread a heap of its own, and keep what was freed in each. Python's threads run one at a time.
ONE_HEAP = {"MALLOC_ARENA_MAX": "1"}
HANDOVER = "ANNOLECT_SUPERVISOR"  # a variable, as the greeting has secret links and anyone can read a command line


def become_supervisor(**options: Any) -> None:
    """Replace this process by `supervise`, which sheds all that it has imported. Windows cannot, and keeps that."""
    if sys.platform == "win32":
        supervise(**options)
    else:
        sys.stdout.flush()
        environment = {HANDOVER: json.dumps(options), "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        os.execve(sys.executable, [sys.executable, "-P", "-m", __name__], ONE_HEAP | os.environ | environment)


def supervise(*, host: str, port: int, processes: int, worker: bool, greeting: str) -> None:
    threading.Thread(target=_print_once_listening, args=(greeting, host, port), daemon=True).start()
    with _worker_on_demand() if worker else nullcontext() as worker_wanted:
        _serve(host, port, processes, worker_wanted)


def _print_once_listening(text: str, host: str, port: int) -> None:
    while True:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            if not probe.connect_ex((EVERYWHERE.get(host, host), port)):
                print(text, flush=True)
                return
        time.sleep(0.02)


@contextmanager
def _worker_on_demand() -> Iterator[Any]:
    """Gives a pipe, on which the web processes keep asking for a worker for as long as there is work."""
    requests, worker_wanted = multiprocessing.Pipe(duplex=False)
    context: Any = multiprocessing.get_context(START_METHOD)
    stopping, lock = threading.Event(), threading.Lock()
    current: list[multiprocessing.Process] = []

    def keep() -> None:
        while requests.poll(None):
            with lock:
                if stopping.is_set():
                    return
                current[:] = [process := context.Process(target=children.worker)]
                process.start()
            process.join()
            if stopping.wait(1 if process.exitcode else 0):
                return
            while requests.poll():  # these were meant for the worker that has just ended
                requests.recv_bytes()

    threading.Thread(target=keep, daemon=True).start()
    try:
        yield worker_wanted
    finally:
        with lock:
            stopping.set()
            for process in current:
                process.kill()  # its work is safe at any moment, and goes on at the next start


def _serve(host: str, port: int, processes: int, worker_wanted: Connection | None) -> None:
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels
    from granian.server.mp import WorkerProcess

    WorkerProcess._spawn_method = START_METHOD  # Granian has no option for it
    server = Granian(
        "annolect",
        address=host,
        port=port,
        interface=Interfaces.RSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=processes,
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
    server.serve(target_loader=partial(children.web, worker_wanted), wrap_loader=False)


if __name__ == "__main__":
    supervise(**json.loads(os.environ.pop(HANDOVER)))
