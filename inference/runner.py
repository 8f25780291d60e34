"""The one way in: take a run forward on whichever back end its settings name."""

import math
import time
from contextlib import closing

from inference.backends import open_backend
from inference.backends.baselines import Knowledge
from inference.loop import Store, drive
from inference.settings import Limits, Settings


def advance(
    store: Store, settings: Settings, limits: Limits, *, seconds: float = math.inf, knowledge: Knowledge | None = None
) -> float | None:
    """Work for about `seconds`. Gives None when nothing is left, or else how long to wait before going on.

    Raises Stopped when someone must act first.
    """
    if settings.batch_api:
        return _advance_batches(store, settings, limits, time.monotonic() + seconds)
    with closing(open_backend(settings, limits, knowledge or Knowledge())) as backend:
        # These two cost so much to open that they are never opened twice.
        whole = settings.is_imputer or settings.backend == "vllm"
        finished = drive(backend, store, settings, limits, seconds=math.inf if whole else seconds)
        return None if finished else backend.pause()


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
