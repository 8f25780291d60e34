"""The kinds of figure, as plain data that draws itself on matplotlib axes. Importing this does not load matplotlib."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, count
from math import ceil
from typing import TYPE_CHECKING

from annolect.text import shorten
from evaluation.model import RunName
from evaluation.statistics.estimate import Estimate, Rate
from evaluation.wording import brief

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Colour means a run, and all else is grey or INK, which follows the reader's light or dark scheme on a page. The
# colours suit both schemes, and the first six colour-blind readers (Okabe and Ito's palette); markers tell series
# apart in print. static/css/report.css has the same colours.
INK = "#1b2430"
MUTED = "#8791a0"
COLOURS = ("#2589cf", "#d55e00", "#009e73", "#cc79a7", "#d89400", "#56b4e9", "#9a78e0", "#a0663c", "#8aa022", "#e0435c")
MARKERS = "osD^vPX*"
MOST_SERIES = 8
COLUMN = 3.3  # inches: the width of a column in a two-column paper
PAGE = 6.4  # and that of both columns
LINE = 22  # characters in a line of a label
LINE_HEIGHT = 0.125
LONGEST_LABEL = 110
Series = Mapping[str, Sequence[Estimate]]


def labels(names: Sequence[str]) -> list[str]:
    """Names in full, over several lines if need be: any part of a model's name may be what tells it from another.

    Only what is longer than a run's name can be is cut, and numbered if it then reads like another.
    """
    short = [shorten(name, LONGEST_LABEL) for name in names]
    alike = {text for text, times in Counter(dict(zip(names, short, strict=True)).values()).items() if times > 1}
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


def _legend_columns(texts: Sequence[str], width: float) -> int:
    widest = max(len(line) for text in texts for line in text.split("\n"))
    return max(int(width / (0.3 + 0.058 * widest)), 1)


def legend_height(names: Sequence[str], width: float = COLUMN) -> float:
    """The inches that `legend` takes in a figure of that width."""
    texts = labels(names)
    return 0.1 + ceil(len(texts) / _legend_columns(texts, width)) * (0.03 + LINE_HEIGHT * _lines(texts))


def nth_style(index: int) -> dict:
    """Once the colours run out, they come round again with other markers."""
    lap, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "marker": MARKERS[(colour + lap) % len(MARKERS)], "markersize": 4}


def series_styles(names: Sequence[str]) -> list[dict]:
    """A run has its own colour and marker. The other series are ink and grey in turn, with a marker each."""
    others = count()

    def style(name: str) -> dict:
        if isinstance(name, RunName):
            return nth_style(name.number)
        index = next(others)
        return {**nth_style(index), "color": MUTED if index % 2 else INK}

    return [style(name) for name in names]


def _numbers(estimates: Sequence[Estimate], part: str) -> list[float]:
    return [float("nan") if (number := getattr(one, part)) is None else number for one in estimates]


def error_bars(estimates: Sequence[Estimate]) -> tuple[list[float], list[list[float]]]:
    """Values, and the distances to the ends of their intervals. NaN, which draws nothing, where undefined."""
    values, lows, highs = (_numbers(estimates, part) for part in ("value", "low", "high"))
    return values, [[abs(end - value) for value, end in zip(values, ends, strict=True)] for ends in (lows, highs)]


def legend(axes: Axes, handles: Sequence, names: Sequence[str]) -> None:
    texts = labels(names)
    columns = _legend_columns(texts, axes.figure.bbox.width / axes.figure.dpi)
    axes.figure.legend(handles, texts, loc="outside upper center", ncols=columns)


@dataclass(frozen=True)
class Dots:
    """Estimates with their intervals, a row per name. Each series has an estimate for every row.

    A single series has its values written on the right, or `texts` in their place. The axis reaches at least
    from one of `ends` to the other.
    """

    rows: Sequence[str]
    series: Series
    axis: str
    reference: float | None = None
    texts: Sequence[str] = ()
    ends: Sequence[float] = ()

    @property
    def _dots_height(self) -> float:
        return 0.11 + 0.07 * len(self.series)

    def _row_heights(self) -> list[float]:
        return [max(self._dots_height, 0.04 + LINE_HEIGHT * _lines([text])) for text in labels(self.rows)]

    @property
    def size(self) -> tuple[float, float]:
        legend = legend_height(list(self.series)) if len(self.series) > 1 else 0
        return COLUMN, 0.46 + sum(self._row_heights()) + legend

    def draw(self, axes: Axes) -> None:
        heights = self._row_heights()
        middles = [end - height / 2 for end, height in zip(accumulate(heights), heights, strict=True)]
        handles = [self._draw_series(axes, index, middles) for index in range(len(self.series))]
        if self.reference is not None:
            axes.axvline(self.reference, color=MUTED, linestyle="--", linewidth=0.7)
        axes.plot(self.ends, [0] * len(self.ends), linestyle="none")
        axes.set_yticks(middles, labels(self.rows))
        axes.set(ylim=(sum(heights) + 0.02, -0.02))
        axes.figure.supxlabel(shorten(self.axis, 56), fontsize="medium")
        axes.locator_params(axis="x", nbins=5, steps=[1, 2, 2.5, 5, 10])
        if all(isinstance(one, Rate) for estimates in self.series.values() for one in estimates):
            axes.xaxis.set_major_formatter(lambda share, _: f"{share * 100:zg}%".replace("-", "−"))
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x")
        if len(self.series) > 1:
            legend(axes, handles, list(self.series))
            for middle, height in zip(middles[1::2], heights[1::2], strict=True):
                axes.axhspan(middle - height / 2, middle + height / 2, color=MUTED, alpha=0.1, linewidth=0, zorder=0)
        else:
            values = axes.secondary_yaxis("right")
            values.set_yticks(middles, self.texts or [brief(one) for some in self.series.values() for one in some])
            values.tick_params(length=0)
            values.spines["right"].set_visible(False)

    def _draw_series(self, axes: Axes, index: int, middles: Sequence[float]) -> Artist:
        """Where the rows are runs they have their colours, and the series differ by their markers alone."""
        name, estimates = list(self.series.items())[index]
        style, by_row = series_styles(list(self.series))[index], not isinstance(name, RunName)
        colours = [
            nth_style(row.number)["color"] if by_row and isinstance(row, RunName) else style["color"]
            for row in self.rows
        ]
        shift = (index - (len(self.series) - 1) / 2) * 0.75 * self._dots_height / len(self.series)
        at = [middle + shift for middle in middles]
        values, lows, highs = (_numbers(estimates, part) for part in ("value", "low", "high"))
        axes.hlines(at, lows, highs, colours, linewidth=2.2, alpha=0.55, capstyle="round")
        axes.scatter(values, at, 16, colours, marker=style["marker"], linewidths=0.4, zorder=3)
        return axes.plot([], [], linestyle="none", **style)[0]


@dataclass(frozen=True)
class Curves:
    """Estimates with their intervals against a number; `diagonal` adds the line y = x."""

    series: Mapping[str, Sequence[tuple[float, Estimate]]]
    x: str
    y: str
    diagonal: bool = False

    @property
    def size(self) -> tuple[float, float]:
        return COLUMN, 2.3 + legend_height(list(self.series))

    def draw(self, axes: Axes) -> None:
        handles = []
        for style, points in zip(series_styles(list(self.series)), self.series.values(), strict=True):
            values, errors = error_bars([found for _, found in points])
            at = [x for x, _ in points]
            handles.append(axes.errorbar(at, values, yerr=errors, linewidth=1.1, elinewidth=0.6, **style))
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
        return 4, 2.48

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
