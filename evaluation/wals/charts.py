"""The figures that only these analyses need, as plain data that draws itself."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from annolect.paths import STATIC
from evaluation.charts import COLOURS, INK, MUTED, WIDTH, legend, shorten, spans
from evaluation.intervals import Floats
from evaluation.model import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Boxes:
    """Each series has a list of values for every group."""

    groups: Sequence[str]
    series: Mapping[str, Sequence[Sequence[float]]]
    x: str
    y: str
    size: tuple[float, float] = (WIDTH, 3.6)

    def draw(self, axes: Axes) -> None:
        width, handles = 0.8 / len(self.series), []
        for index, groups in enumerate(self.series.values()):
            line = {"color": COLOURS[index % len(COLOURS)]}
            drawn = axes.boxplot(
                groups,
                positions=np.arange(len(groups)) - 0.4 + width * (index + 0.5),
                widths=min(width * 0.8, 0.45),
                patch_artist=True,
                showcaps=False,
                whis=(5, 95),
                showfliers=False,
                boxprops={"facecolor": (line["color"], 0.25), "edgecolor": line["color"]},
                whiskerprops=line,
                medianprops={**line, "linewidth": 2},
            )
            handles.append(drawn["boxes"][0])
        axes.set_xticks(range(len(self.groups)), self.groups)
        axes.set(xlabel=self.x, ylabel=self.y, xlim=(-0.6, len(self.groups) - 0.4))
        axes.grid(axis="y")
        legend(axes, handles, list(self.series))


@dataclass(frozen=True)
class Labelled:
    """Named estimates against a number, with the least-squares line."""

    points: Sequence[tuple[str, float, Estimate]]
    x: str
    y: str
    size: tuple[float, float] = (WIDTH, 3.9)

    def draw(self, axes: Axes) -> None:
        at = np.array([x for _, x, _ in self.points])
        values, errors = spans([found for *_, found in self.points])
        axes.errorbar(
            at,
            values,
            yerr=errors,
            linestyle="none",
            marker="o",
            markersize=5,
            color=COLOURS[0],
            ecolor=(COLOURS[0], 0.4),
        )
        ends = np.array([at.min(), at.max()])
        axes.plot(ends, np.polyval(np.polyfit(at, values, 1), ends), color=MUTED, linestyle="--", linewidth=1)
        axes.set(xlabel=self.x, ylabel=self.y)
        axes.margins(0.08)
        axes.grid()
        self._name(axes, values)

    def _name(self, axes: Axes, values: list[float]) -> None:
        """Each name goes beside its point, towards the middle, and is moved up past any name in its way."""
        (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
        placed: list[tuple[float, float, float]] = []
        for y, (name, x, _) in sorted(zip(values, self.points, strict=True), key=lambda pair: pair[0]):
            text, side = shorten(name, 22), 1 if x < left + 0.75 * (right - left) else -1
            start, end = sorted([x, x + side * (len(text) + 2) * 0.0125 * (right - left)])
            clear = [other + 0.05 * (top - bottom) for a, b, other in placed if a < end and b > start]
            placed.append((start, end, height := max([y, *clear])))
            axes.text(x + side * 0.014 * (right - left), height, text, va="center", ha="left" if side > 0 else "right",
                      color=INK, fontsize="small")  # fmt: skip


@cache
def _land() -> list[Floats]:
    """The outline's rings as (longitude, latitude). Each is a starting point and then steps, with y downwards."""
    outline = re.findall(r"M[^Mz]+z", (STATIC / "vendor" / "world.svg").read_text(encoding="utf-8"))
    steps = (np.array(re.findall(r"-?(?:\d+\.?\d*|\.\d+)", ring), dtype=float).reshape(-1, 2) for ring in outline)
    return [ring.cumsum(axis=0) * (1, -1) for ring in steps]


@dataclass(frozen=True)
class WorldMap:
    """A dot per language: (longitude, latitude, value from 0 to 1). Those in `faint` are drawn small, underneath."""

    points: Sequence[tuple[float, float, float]]
    faint: Sequence[tuple[float, float, float]]
    scale: str
    limits: tuple[float, float]
    size: tuple[float, float] = (WIDTH, 3.3)

    def draw(self, axes: Axes) -> None:
        from matplotlib.collections import PolyCollection

        axes.add_collection(PolyCollection(_land(), facecolors=MUTED, alpha=0.25, linewidths=0))
        low, high = self.limits
        for points, size in ((self.faint, 2.5), (self.points, 9)):
            x, y, values = np.array(points).reshape(-1, 3).T
            dots = axes.scatter(x, y, size, values, cmap="viridis", vmin=low, vmax=high, linewidths=0)
        axes.set(xlim=(-180, 180), ylim=(-58, 84), aspect="equal")
        axes.set_axis_off()
        ends = {(True, True): "both", (True, False): "min", (False, True): "max"}.get((low > 0, high < 1), "neither")
        axes.figure.colorbar(dots, ax=axes, location="bottom", shrink=0.5, aspect=30, label=self.scale, extend=ends)
