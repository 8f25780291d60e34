"""What every statistic returns. This module loads no NumPy, so pages can import it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Estimate:
    """A statistic with its 95% interval and its n. One that is undefined has no value, and says why."""

    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    reason: str | None = None

    @classmethod
    def undefined(cls, reason: str, n: int = 0) -> Estimate:
        return cls(None, n=int(n), reason=reason)


class Rate(Estimate):
    """An estimate that is shown as a percentage, even in a column that also holds other numbers."""

    __slots__ = ()

    @classmethod
    def of(cls, found: Estimate) -> Rate:
        return cls(found.value, found.low, found.high, found.n, found.reason)
