"""A chart as SVG or PDF."""

import io
import threading
import warnings
from typing import Any, Literal

import matplotlib
from matplotlib.figure import Figure

from evaluation.charts import INK, MUTED
from evaluation.model import Chart

STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.size": 7.5,
    "figure.constrained_layout.h_pad": 0.02,
    "figure.constrained_layout.w_pad": 0.02,
    "legend.frameon": False,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1,
    "legend.labelspacing": 0.25,
    "legend.borderaxespad": 0,
    "axes.linewidth": 0.6,
    "grid.linewidth": 0.6,
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "svg.fonttype": "none",  # text stays text, so the reader's fonts cover any script
    "svg.hashsalt": "annolect",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "grid.color": MUTED,
    "grid.alpha": 0.25,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
}
SCHEMES = f"svg{{color:{INK}}}@media screen and (prefers-color-scheme:dark){{svg{{color:#e5e9ef}}}}"
# matplotlib's settings are global, and a server draws from several threads.
_DRAWING = threading.Lock()


def render_chart(chart: Chart, format: Literal["svg", "pdf"]) -> bytes:
    """The chart for a paper: dark on a clear background, and the same bytes each time."""
    out = io.BytesIO()
    with _DRAWING, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=chart.size, layout="constrained")
        chart.draw(figure.add_subplot())
        undated = {"Date": None} if format == "svg" else {"CreationDate": None}
        figure.savefig(out, format=format, transparent=True, dpi=150, metadata=undated)
    return out.getvalue()


def render_screen_chart(chart: Chart) -> bytes:
    """An SVG whose ink follows the reader's light or dark scheme."""
    svg = render_chart(chart, "svg").decode().replace(f": {INK}", ": currentColor")
    return svg.replace("</style>", f"{SCHEMES}</style>", 1).encode()
