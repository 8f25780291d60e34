"""The kinds of figure, as plain data that draws itself on matplotlib axes. Importing this does not load matplotlib."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from annolect.text import shorten
from evaluation.statistics.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Whatever is drawn in INK follows the reader's light or dark scheme on a page. The other colours suit both, and
# colour-blind readers (Okabe and Ito's palette); markers tell series apart in print.
INK = "#1b2430"
MUTED = "#8791a0"
COLOURS = ("#2589cf", "#d55e00", "#009e73", "#cc79a7", "#d89400", "#56b4e9", "#9a78e0", MUTED)
MARKERS = "osD^vPX*"
WIDTH = 6.4


def series_style(index: int) -> dict:
    """Once the colours run out, they come round again with other markers."""
    lap, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "marker": MARKERS[(colour + lap) % len(MARKERS)], "markersize": 5}


def error_bars(estimates: Sequence[Estimate]) -> tuple[list[float], list[list[float]]]:
    """Values, and the distances to the ends of their intervals. NaN, which draws nothing, where undefined."""
    nan = float("nan")
    values, lows, highs = (
        [nan if (number := getattr(one, name)) is None else number for one in estimates]
        for name in ("value", "low", "high")
    )
    return values, [[abs(end - value) for value, end in zip(values, ends, strict=True)] for ends in (lows, highs)]


def legend(axes: Axes, handles: Sequence, names: Sequence[str]) -> None:
    labels = [shorten(name) for name in names]
    columns = 4 if max(map(len, labels)) < 16 else 3 if max(map(len, labels)) < 23 else 2
    axes.figure.legend(handles, labels, loc="outside upper center", ncols=columns, frameon=False)


@dataclass(frozen=True)
class Dots:
    """Estimates with their intervals, a row per name. Each series has an estimate for every row."""

    rows: Sequence[str]
    series: Mapping[str, Sequence[Estimate]]
    axis: str
    reference: float | None = None

    @property
    def size(self) -> tuple[float, float]:
        extra = len(self.series) - 1
        return WIDTH, 0.8 + len(self.rows) * (0.26 + 0.1 * extra) + (0.35 if extra else 0)

    def draw(self, axes: Axes) -> None:
        handles = []
        for index, estimates in enumerate(self.series.values()):
            shift = (index - (len(self.series) - 1) / 2) * 0.7 / len(self.series)
            values, errors = error_bars(estimates)
            at = [row + shift for row in range(len(self.rows))]
            handles.append(axes.errorbar(values, at, xerr=errors, linestyle="none", **series_style(index)))
        if self.reference is not None:
            axes.axvline(self.reference, color=MUTED, linestyle="--", linewidth=1)
        axes.set_yticks(range(len(self.rows)), [shorten(name) for name in self.rows])
        axes.set(ylim=(len(self.rows) - 0.4, -0.6), xlabel=self.axis)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
        if len(self.series) > 1:
            legend(axes, handles, list(self.series))


@dataclass(frozen=True)
class Curves:
    """Estimates with their intervals against a number; `diagonal` adds the line y = x."""

    series: Mapping[str, Sequence[tuple[float, Estimate]]]
    x: str
    y: str
    diagonal: bool = False
    size: tuple[float, float] = (WIDTH, 3.9)

    def draw(self, axes: Axes) -> None:
        handles = []
        for index, points in enumerate(self.series.values()):
            values, errors = error_bars([found for _, found in points])
            at = [x for x, _ in points]
            handles.append(axes.errorbar(at, values, yerr=errors, linewidth=1.4, elinewidth=0.8, **series_style(index)))
        if self.diagonal:
            axes.plot([0, 1], [0, 1], color=MUTED, linestyle="--", linewidth=1, zorder=0)
        axes.set(xlabel=self.x, ylabel=self.y, xlim=(-0.02, 1.02))
        axes.grid()
        legend(axes, handles, list(self.series))
