"""The ways in which a table can be laid out. Each is a class that turns its rows into plain ones.

To add one, subclass `Layout` in a module of its own, and list it here.
"""

from annolect.errors import UserError
from annolect.text import listed
from annotation.tables.layouts.argilla import Argilla
from annotation.tables.layouts.base import Head, Layout, Long
from annotation.tables.layouts.benchmarks import BENCHMARKS
from annotation.tables.layouts.counts import Counts
from annotation.tables.layouts.inspect_ai import Inspect
from annotation.tables.layouts.label_studio import LabelStudio, LabelStudioTable
from annotation.tables.layouts.lm_eval import LmEval
from annotation.tables.layouts.mturk import MTurk
from annotation.tables.layouts.raters_in_rows import RatersInRows
from annotation.tables.layouts.surveys import Forms, Qualtrics
from annotation.tables.layouts.wide import Wide
from annotation.tables.rows import TableError

# A file has the first that fits it. Those that are known by their columns come before those known by their values.
_IN_ORDER: list[type[Layout]] = [Inspect, LmEval, LabelStudio, LabelStudioTable, Argilla, MTurk, Qualtrics, Forms]
_IN_ORDER += [*BENCHMARKS, RatersInRows, Counts, Wide, Long]
_PLAIN: list[type[Layout]] = [Long, Wide, RatersInRows, Counts]
LAYOUTS = {layout.name: layout for layout in _PLAIN + _IN_ORDER}


def layout_of(head: Head) -> type[Layout]:
    """The one that the user named, or else the one that fits. Raises TableError where two are plausible."""
    if not head.columns:
        raise TableError("The rows have no columns to read.")
    if not (name := head.reading.layout):
        return next(layout for layout in _IN_ORDER if layout.fits(head))
    if name not in LAYOUTS:
        raise UserError(f"The layout is one of {listed(LAYOUTS, 30)}.")
    return LAYOUTS[name]
