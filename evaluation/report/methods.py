"""The paragraphs of Methods: the data, how the study was run, and how each section's figures were computed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from annolect import __version__
from evaluation.model import Paragraph, Section
from evaluation.statistics.intervals import DRAWS, SEED

INTERVALS = (
    "Intervals are 95%. Unless stated above, they are Wilson's for a proportion of items and for the F1 of one class, "
    f"and otherwise a Bayesian bootstrap over items ({DRAWS:,} draws, seed {SEED}) with half an imagined item for and "
    "half against, so that a perfect score still has one. They treat the raters as fixed."
)
SOFTWARE = f"Computed by annolect {__version__} with NumPy {np.__version__} and pandas {pd.__version__}."


def methods_paragraphs(
    data: Sequence[str], sections: Sequence[Section], procedure: Sequence[Paragraph] = ()
) -> list[Paragraph]:
    """`data` says what the figures are of, with any cautions. A sentence that two sections share stands once."""
    paragraphs, said = [Paragraph("Data", data), *procedure], set(data)
    for section in sections:
        if sentences := [one for one in dict.fromkeys(section.methods) if one not in said]:
            paragraphs.append(Paragraph(f"Analysis: {section.title[0].lower()}{section.title[1:]}", sentences))
            said.update(sentences)
    return [*paragraphs, Paragraph("Intervals and software", [INTERVALS, SOFTWARE])]
