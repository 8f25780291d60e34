"""The interface of a back end."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from inference.calls import Call, Result
from inference.prompts import Item


@dataclass(frozen=True)
class Knowledge:
    """What a back end may need beside its calls. An imputer needs all of it."""

    items: Iterable[Item] = ()  # all of the study's or the file's, answered or not
    open_kb: Callable[[str], Any] | None = None  # gives a knowledge base by name; without it, a name may be a path
    progress: Callable[[int, int], None] | None = None


class Backend:
    """A back end that answers a chunk at a time needs only `answer`. One that overlaps calls replaces the rest."""

    width = 1000  # the most calls that it holds at once
    stop_cause = ""  # set when no more calls should be made, to the reason
    holdup = ""  # why no results are coming for now

    def __init__(self) -> None:
        self._chunk: list[Call] = []

    def answer(self, calls: list[Call]) -> list[Result]:
        """One result for each call. What goes wrong with one call is a failed result, not an exception."""
        raise NotImplementedError

    def submit(self, call: Call) -> None:
        self._chunk.append(call)

    def collect(self) -> list[Result]:
        """The results that are ready, after waiting a little for the first."""
        chunk, self._chunk = self._chunk, []
        return self.answer(chunk)

    def busy(self) -> bool:
        return bool(self._chunk)

    def pause(self) -> float:
        """Seconds until the server will take calls again."""
        return 0

    def wind_down(self) -> None:
        """Give up the calls that have not been sent yet."""

    def close(self) -> None:
        """Give up everything."""
