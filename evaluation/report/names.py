"""The rows that a report names itself, and that no run may be taken for."""

from collections.abc import Collection

from evaluation.options import CONSENSUS

MEAN_PERSON = "Mean person"
MEAN_RATING = "the people's mean rating"
ALL_LABELS = "People (all labels)"
RESERVED = {MEAN_PERSON, ALL_LABELS, *CONSENSUS.values()}


def run_title(name: str, runs: Collection[str], reserved: Collection[str] = ()) -> str:
    """A run's name, marked if it is that of one of the report's own rows or of one in `reserved`.

    >>> run_title("Human majority", ["Human majority", "llama"])
    'Human majority (run)'
    """
    title = name
    while title in RESERVED or title in reserved or (title != name and title in runs):
        title += " (run)"
    return title
