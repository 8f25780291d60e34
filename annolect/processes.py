"""What the processes that `serve` starts have in common."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from annolect.startup import start_django

WORKER_NICENESS = 10
ASSISTANT_IDLE_SECONDS = 600
serving = False  # whether this is one of the web processes


def end_with_parent() -> None:
    """However the parent ends, even by SIGKILL. Ctrl+C is left to the parent, which then stops this process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a fork has its parent's handler
    if sys.platform != "win32":
        os.setpgid(0, 0)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def lower_priority() -> None:
    """Let people's requests go before background work."""
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(WORKER_NICENESS)


def start_in_background() -> None:
    end_with_parent()
    lower_priority()
    start_django()


def assistant(web_process: Connection) -> None:
    """Computes reports for a web process. It gets a function and its arguments, and sends back `[result]` or `[]`."""
    start_in_background()
    from django.db import connections

    with suppress(EOFError, OSError):
        while web_process.poll(ASSISTANT_IDLE_SECONDS):
            function, args = web_process.recv()
            results = []
            with suppress(Exception):
                results.append(function(*args))
            connections.close_all()
            web_process.send(results)


def memory_give_back() -> None:
    """glibc keeps freed memory in the middle of its heap until it is asked. Other systems need no asking."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
