"""The loop that feeds a back end from a store and stores what comes back."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterator
from typing import Any, Protocol

from inference.backends.base import Backend
from inference.calls import Asked, Call, Result, Stopped, make_call
from inference.settings import Limits, Settings

GRACE = 3.0  # seconds for which calls that are already paid for may still arrive after a stop
HOPELESS = 500  # a run stops if this many of its first replies all fail

logger = logging.getLogger(__name__)


class Store(Protocol):
    """Where a run's items come from and its results go: a study's database, or a pair of files."""

    input_tokens: int  # spent so far, by everyone working on the run
    output_tokens: int
    halted: bool  # someone has asked for the work to end
    ledger: dict[str, Any]  # the Batch API's notes

    @property
    def opening_failures(self) -> int:
        """The number of results so far if all of them are failures, else 0."""

    def claim(self, count: int) -> list[tuple[Any, Asked]]:
        """About that many unanswered items, with their keys, that nobody else holds. Empty when there are none."""

    def remaining(self) -> Iterator[tuple[Any, Asked]]:
        """Every unanswered item."""

    def save(self, results: list[Result]) -> None: ...

    def save_ledger(self) -> None: ...

    def note(self, holdup: str) -> None:
        """Show whoever is watching why no results are coming, until some do."""


def batches_outstanding(ledger: dict[str, Any]) -> bool:
    """Whether batches may have been sent whose results are not yet stored. Notes that do not say are taken to."""
    return bool(ledger) and ledger.get("outstanding", True)


class Feed:
    """Hands out calls while they fit under the caps, counting those in flight at their estimated size."""

    def __init__(self, store: Store, settings: Settings, limits: Limits) -> None:
        self.store, self.settings, self.limits = store, settings, limits
        self.exhausted = False
        self.cap_cause = ""
        self.in_flight: dict[Any, Call] = {}
        self._claimed: deque[tuple[Any, Asked]] = deque()
        self._longest_reply = 0
        self._input_scale = 1.0  # the most by which a prompt has exceeded its estimate

    def fill(self, backend: Backend) -> None:
        self.cap_cause = ""
        while len(self.in_flight) < backend.width and (call := self._next(backend.width)):
            self.in_flight[call.key] = call
            backend.submit(call)

    def settle(self, results: list[Result]) -> None:
        """Store results before making room for new calls, so that a kill repeats only the calls in flight."""
        self.store.save(results)
        for result in results:
            call = self.in_flight.pop(result.key)
            self._input_scale = max(self._input_scale, result.input_tokens / (call.input_tokens or 1))
            self._longest_reply = max(self._longest_reply, result.output_tokens)

    def _next(self, width: int) -> Call | None:
        if not self._claimed and not self.exhausted:
            self._claimed.extend(self.store.claim(width))
            self.exhausted = not self._claimed
        if self.exhausted:
            return None
        call = make_call(*self._claimed[0], self.settings)
        if self.limits.has_cap:
            self.cap_cause = self._cap_passed([*self.in_flight.values(), call])
            # Until one reply has shown how long this model's are, hidden reasoning included, calls go one at a time.
            if self.cap_cause or (self.in_flight and not self._longest_reply and self.settings.backend == "openai"):
                return None
        self._claimed.popleft()
        return call

    def _cap_passed(self, calls: list[Call]) -> str:
        return self.limits.cap_passed(
            self.store.input_tokens + round(self._input_scale * sum(call.input_tokens for call in calls)),
            self.store.output_tokens + sum(self._longest_reply or call.output_tokens for call in calls),
        )


def drive(backend: Backend, store: Store, settings: Settings, limits: Limits, *, seconds: float = math.inf) -> bool:
    """Work until nothing is left (True), or until the time is up or the store is halted (False).

    Raises Stopped at a cap, or when the back end cannot go on.
    """
    feed, deadline, give_up = Feed(store, settings, limits), time.monotonic() + seconds, math.inf
    noted, logged = "", set()
    costs_by_the_call = settings.backend != "baseline" and not settings.batch_api
    while (now := time.monotonic()) < give_up:
        if backend.stop_cause or store.halted:
            give_up = min(give_up, now + GRACE)
        if give_up < math.inf or now + backend.pause() > deadline:
            backend.wind_down()
            deadline = -math.inf
        else:
            feed.fill(backend)
        if not backend.busy():
            break
        if results := backend.collect():
            before = store.opening_failures
            feed.settle(results)
            if costs_by_the_call and before < HOPELESS <= store.opening_failures:
                backend.stop_cause = f"The first {HOPELESS} replies were all unusable. Read the run's failures."
            noted = ""
        elif backend.holdup not in ("", noted):
            store.note(noted := backend.holdup)
            if noted not in logged:
                logger.warning(noted)
                logged.add(noted)
    if feed.exhausted and not feed.in_flight:
        return True
    if cause := backend.stop_cause or (feed.cap_cause if deadline > -math.inf else ""):
        raise Stopped(cause)
    return False
