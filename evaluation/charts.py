"""The kinds of figure, as plain data that draws itself on matplotlib axes. Importing this does not load matplotlib."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil
from typing import TYPE_CHECKING

from annolect.text import shorten
from evaluation.statistics.estimate import Estimate, Rate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Whatever is drawn in INK follows the reader's light or dark scheme on a page. The other colours suit both, and
# colour-blind readers (Okabe and Ito's palette); markers tell series apart in print.
INK = "#1b2430"
MUTED = "#8791a0"
COLOURS = ("#2589cf", "#d55e00", "#009e73", "#cc79a7", "#d89400", "#56b4e9", "#9a78e0", MUTED)
MARKERS = "osD^vPX*"
WIDTH = 6.4
LINE = 34  # characters in a line of a label
LINE_HEIGHT = 0.16
LONGEST_LABEL = 110


def labels(names: Sequence[str]) -> list[str]:
    """Names in full, over several lines if need be: any part of a model's name may be what tells it from another.

    Only what is longer than a run's name can be is cut, and numbered if it then reads like another.
    """
    short = [shorten(name, LONGEST_LABEL) for name in names]
    alike = {text for text, count in Counter(dict(zip(names, short, strict=True)).values()).items() if count > 1}
    return [_wrapped(f"{text} ({at})" if text in alike else text) for at, text in enumerate(short, 1)]


def _wrapped(text: str) -> str:
    lines = [""]
    for word in re.findall(rf"[^-/_: ]{{1,{LINE - 1}}}[-/_: ]?|.", text):
        if len(lines[-1]) + len(word) > LINE:
            lines.append("")
        lines[-1] += word
    return "\n".join(line.strip() for line in lines)


def _lines(texts: Sequence[str]) -> int:
    return max((text.count("\n") + 1 for text in texts), default=1)


def _legend_columns(texts: Sequence[str]) -> int:
    widest = max(len(line) for text in texts for line in text.split("\n"))
    return 4 if widest < 16 else 3 if widest < 23 else 2


def legend_height(names: Sequence[str]) -> float:
    """The inches that `legend` takes."""
    texts = labels(names)
    return 0.15 + ceil(len(texts) / _legend_columns(texts)) * (0.05 + LINE_HEIGHT * _lines(texts))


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
    texts = labels(names)
    axes.figure.legend(handles, texts, loc="outside upper center", ncols=_legend_columns(texts), frameon=False)


@dataclass(frozen=True)
class Dots:
    """Estimates with their intervals, a row per name. Each series has an estimate for every row."""

    rows: Sequence[str]
    series: Mapping[str, Sequence[Estimate]]
    axis: str
    reference: float | None = None

    @property
    def _dots_height(self) -> float:
        return 0.16 + 0.1 * len(self.series)

    def _row_heights(self) -> list[float]:
        return [max(self._dots_height, 0.1 + LINE_HEIGHT * _lines([text])) for text in labels(self.rows)]

    @property
    def size(self) -> tuple[float, float]:
        return WIDTH, 0.8 + sum(self._row_heights()) + (legend_height(list(self.series)) if len(self.series) > 1 else 0)

    def draw(self, axes: Axes) -> None:
        handles, heights = [], self._row_heights()
        middles = [end - height / 2 for end, height in zip(accumulate(heights), heights, strict=True)]
        for index, estimates in enumerate(self.series.values()):
            shift = (index - (len(self.series) - 1) / 2) * 0.7 * self._dots_height / len(self.series)
            values, errors = error_bars(estimates)
            at = [middle + shift for middle in middles]
            handles.append(axes.errorbar(values, at, xerr=errors, linestyle="none", **series_style(index)))
        if self.reference is not None:
            axes.axvline(self.reference, color=MUTED, linestyle="--", linewidth=1)
        axes.set_yticks(middles, labels(self.rows))
        axes.set(ylim=(sum(heights) + 0.03, -0.03), xlabel=self.axis)
        if all(isinstance(one, Rate) for estimates in self.series.values() for one in estimates):
            axes.xaxis.set_major_formatter(lambda share, _: f"{share * 100:zg}%".replace("-", "−"))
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

    @property
    def size(self) -> tuple[float, float]:
        return WIDTH, 3.5 + legend_height(list(self.series))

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


@dataclass(frozen=True)
class MarginCurve:
    """The margin that each cost buys, with one point marked as the plan."""

    costs: Sequence[float]
    margins: Sequence[float]
    chosen: int
    axis: str
    is_rate: bool

    @property
    def size(self) -> tuple[float, float]:
        return 5, 3.1

    def draw(self, axes: Axes) -> None:
        margins = [margin * 100 if self.is_rate else margin for margin in self.margins]
        cost, margin = self.costs[self.chosen], margins[self.chosen]
        axes.plot(self.costs, margins, color=COLOURS[0], linewidth=1.8)
        axes.plot([0, cost, cost], [margin, margin, 0], color=MUTED, linestyle="--", linewidth=1)
        axes.plot([cost], [margin], color=COLOURS[1], marker="o", markersize=7)
        axes.annotate("This plan", (cost, margin), xytext=(6, 7), textcoords="offset points")
        axes.set(xlabel=self.axis, ylabel="Margin (± points)", ylim=(0, max(margins) * 1.15))
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
        axes.locator_params(axis="x", nbins=6)
        axes.grid()
