"""The figures that only these analyses need, as plain data that draws itself."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from annolect.paths import STATIC
from evaluation.charts import MUTED, PAGE, error_bars, legend, legend_height, nth_style, series_styles
from evaluation.statistics.estimate import Estimate
from evaluation.statistics.intervals import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Boxes:
    """Each series has a list of values for every group."""

    groups: Sequence[str]
    series: Mapping[str, Sequence[Sequence[float]]]
    x: str
    y: str

    @property
    def size(self) -> tuple[float, float]:
        return PAGE, 3.2 + legend_height(list(self.series), PAGE)

    def draw(self, axes: Axes) -> None:
        width, handles, styles = 0.8 / len(self.series), [], series_styles(list(self.series))
        for index, groups in enumerate(self.series.values()):
            line = {"color": styles[index]["color"]}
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
    """Named estimates against a number, with the least-squares line. Points cluster, so a legend names them."""

    points: Sequence[tuple[str, float, Estimate]]
    x: str
    y: str

    @property
    def size(self) -> tuple[float, float]:
        return PAGE, 3.4 + legend_height([name for name, *_ in self.points], PAGE)

    def draw(self, axes: Axes) -> None:
        names, at, estimates = zip(*sorted(self.points, key=lambda point: point[1]), strict=True)
        values, (below, above) = error_bars(estimates)
        handles = []
        for index, (x, y) in enumerate(zip(at, values, strict=True)):
            style: dict = nth_style(index) | {"markersize": 6.5}
            axes.vlines(x, y - below[index], y + above[index], color=style["color"], alpha=0.5)
            handles += axes.plot(x, y, linestyle="none", **style)
        ends = [at[0], at[-1]]
        axes.plot(ends, np.polyval(np.polyfit(at, values, 1), ends), color=MUTED, linestyle="--", linewidth=1)
        axes.set(xlabel=self.x, ylabel=self.y)
        axes.grid()
        legend(axes, handles, names)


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
    size: tuple[float, float] = (PAGE, 3.3)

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
