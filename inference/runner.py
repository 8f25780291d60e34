"""The one way in: take a run forward on whichever back end its settings name."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from inference.backends import open_backend
from inference.backends.base import Knowledge
from inference.loop import Store, drive
from inference.settings import Limits, Settings

_NOTE_EVERY = 1.0  # seconds


class _Halted(Exception):
    """Raised inside an imputer's work, which has no other way to be ended early."""


def advance(
    store: Store, settings: Settings, limits: Limits, *, seconds: float = math.inf, knowledge: Knowledge | None = None
) -> float | None:
    """Work for about `seconds`. Gives None when nothing is left, or else how long to wait before going on.

    Raises Stopped when someone must act first.
    """
    if settings.batch_api:
        return _advance_batches(store, settings, limits, time.monotonic() + seconds)
    if settings.backend == "vllm":
        store.note("Loading the model.")
    knowledge = knowledge or Knowledge()
    try:
        backend = open_backend(settings, limits, replace(knowledge, progress=_watching(store, knowledge.progress)))
    except _Halted:
        return 0
    with closing(backend):
        # These two cost so much to open that they work to the end, whatever the time allowed.
        whole = settings.is_imputer or settings.backend == "vllm"
        finished = drive(backend, store, settings, limits, seconds=math.inf if whole else seconds)
        return None if finished else backend.pause()


def _watching(store: Store, progress: Callable[[int, int], None] | None) -> Callable[[int, int], None]:
    """An imputer's progress callback, which also tells the store how far it is, and ends the work if it is halted."""
    noted = -math.inf

    def step(done: int, total: int) -> None:
        nonlocal noted
        if store.halted:
            raise _Halted
        if progress:
            progress(done, total)
        if time.monotonic() - noted > _NOTE_EVERY:
            noted = time.monotonic()
            store.note(f"Imputing, at step {done:,} of {total:,}. All the answers come at the end.")

    return step


def _advance_batches(store: Store, settings: Settings, limits: Limits, deadline: float) -> float | None:
    from inference.backends import batch_api

    run, wait = batch_api.BatchRun(store, settings, limits), batch_api.FIRST_POLL_SECONDS
    with run.client:
        while not run.advance():
            if store.halted or deadline < math.inf:
                return batch_api.POLL_SECONDS
            time.sleep(wait)
            wait = min(wait * 2, batch_api.POLL_SECONDS)
    return None
