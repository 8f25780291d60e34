"""How hard to press one server: halve the calls in flight when it pushes back, and add them again one by one."""

import logging
import random
import time

FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 60
_WIDEST_GAP = 0.0025
_LOGGED_WAIT = 10  # seconds; shorter waits are not worth a line in the log

logger = logging.getLogger(__name__)


def backoff(strikes: int) -> float:
    return min(FIRST_BACKOFF * 2 ** min(strikes, 10), _LONGEST_BACKOFF) * random.uniform(0.75, 1)


class Pace:
    def __init__(self, most: int) -> None:
        self.most = most
        self.window = float(most)
        self.active = 0
        self.strikes = 0  # rests since the last answer
        self._rested_at = self._resume_at = 0.0

    def pause(self) -> float:
        return max(self._resume_at - time.monotonic(), 0)

    def has_room(self) -> bool:
        return self.active + 1 <= self.window and not self.pause()

    def succeeded(self) -> None:
        self.strikes = 0
        self.window = min(self.window + 1 / self.window, self.most)

    def rest(self, sent_at: float, seconds: float | None = None) -> None:
        """Pause and slow down. Calls sent before the last pause fail for the same reason, so they count once."""
        now = time.monotonic()
        if sent_at >= self._rested_at:
            seconds = seconds or backoff(self.strikes)
            self.window = max(self.window / 2, 1)
            self.strikes += 1
            self._rested_at = now
            if seconds >= _LOGGED_WAIT:
                logger.warning("A model server is busy or down. Waiting %.0f s before calling it again.", seconds)
        self._resume_at = max(self._resume_at, now + (seconds or 0))


class Spacing:
    """Starts calls slightly apart. Sent together they return together, and then each waits for all to be stored."""

    def __init__(self, concurrency: int) -> None:
        self._concurrency = concurrency
        self._gap = _WIDEST_GAP
        self._next = 0.0

    def saw(self, latency: float) -> None:
        """The gap stays below the even spacing of the fastest calls, so that it never sets the rate."""
        self._gap = min(self._gap, 0.8 * latency / self._concurrency)

    def delay(self) -> float:
        now = time.monotonic()
        start = max(now, self._next)
        self._next = start + self._gap
        return start - now
