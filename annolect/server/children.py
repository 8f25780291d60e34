"""What the processes that the supervisor starts run. Django is not yet set up in them."""

import threading
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from annolect import processes


def web(worker_wanted: Connection | None) -> Callable[..., Any]:
    """The application for Granian. Beside it, a thread tells the supervisor whenever there is work for a worker."""
    processes.serving = True
    processes.end_with_parent()
    from annolect.server.gateway import Gateway
    from annolect.wsgi import application
    from annotation.services.ops.worker import watch_for_work

    if worker_wanted:
        threading.Thread(target=watch_for_work, args=(partial(worker_wanted.send_bytes, b""),), daemon=True).start()
    return Gateway(application)


def worker() -> None:
    processes.start_in_background()
    from annotation.services.ops.worker import work

    work(until_idle=True)
