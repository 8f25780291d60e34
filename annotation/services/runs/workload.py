"""What an execution has to ask, and where the results go. Runs and LLM judges share everything else."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from django.db.models import Model

from annotation.models.judges import JudgementQuerySet
from annotation.models.runs import Execution, PredictionQuerySet
from inference.calls import Asked, Result

Claimed = tuple[Any, Asked]  # a call's key, and what it asks


class Workload(ABC):
    """The work is handed out by item, in the order of the items' primary keys."""

    table: ClassVar[type[Model]]  # that the results go into
    unit: ClassVar[str]  # what an estimate counts

    def __init__(self, execution: Execution) -> None:
        self.execution = execution

    def after(self, cursor: int, count: int) -> list[Claimed]:
        """About that many calls, for the first unanswered items past the cursor."""
        found: list[Claimed] = []
        span = 2 * count
        # PostgreSQL may read the whole range before it takes the first few, so the range starts narrow.
        while len(found) < count and cursor < self.execution.last_item:
            end = min(cursor + span, self.execution.last_item)
            found += self.between(cursor, end, count - len(found))
            cursor, span = end, 2 * span
        return found

    @abstractmethod
    def between(self, after: int, last: int, count: int) -> list[Claimed]:
        """As `after`, up to a last item. There are fewer than `count` only if that item was reached."""

    @abstractmethod
    def among(self, item_ids: Sequence[int]) -> list[Claimed]:
        """The calls that these items still need."""

    @abstractmethod
    def item_of(self, key: Any) -> int: ...

    @abstractmethod
    def store(self, results: list[Result]) -> list[str]:
        """Under the execution's lock: write those that are still wanted. Gives the status of each row written."""

    @abstractmethod
    def span(self) -> dict[str, int | None]:
        """The `first` and `last` item that it is about."""

    @abstractmethod
    def counts(self) -> dict[str, int]:
        """The counters with which an attempt starts. A failure that is to be asked again is neither done nor failed."""

    @abstractmethod
    def sample(self, *, retry_failed: bool) -> tuple[list[Asked], int]:
        """Calls spread evenly over those that are still to make, and the number of all those."""

    @abstractmethod
    def example(self, position: int) -> Claimed:
        """A call for the item at that position, or else for the first."""

    @abstractmethod
    def failures(self) -> PredictionQuerySet | JudgementQuerySet: ...

    @abstractmethod
    def has_answers(self) -> bool:
        """Whether there is anything that answers made under other settings would be mixed with."""

    @abstractmethod
    def store_owner(self) -> None:
        """Store what the run or judge itself records of settings that have changed."""

    def prepare(self, *, retry_failed: bool) -> None:  # noqa: B027
        """Before it starts or resumes. Raises UserError if it must not."""

    def finish(self) -> None:  # noqa: B027
        """When nothing is left to do."""
