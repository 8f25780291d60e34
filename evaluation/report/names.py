"""What a report calls runs and its own rows, which no run may be taken for."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from evaluation.model import Name
from evaluation.options import CONSENSUS

MEAN_PERSON = "Mean person"
MEAN_RATING = "the people's mean rating"
ALL_LABELS = "People (all labels)"
ALL_RUNS = Name("All runs", None)
RESERVED = {MEAN_PERSON, ALL_LABELS, ALL_RUNS, *CONSENSUS.values()}


def run_names(runs: Sequence[str], titles: Mapping[str, str], reserved: Collection[str] = ()) -> list[Name]:
    """Each run's title for readers, with its name for programs. Runs with the same title have their names added."""
    wanted = [titles.get(run) or run for run in runs]
    times = Counter(wanted)
    shown = [
        title if times[title] == 1 or title == run else f"{title} ({run})"
        for run, title in zip(runs, wanted, strict=True)
    ]
    return [
        Name(_marked(title, shown, reserved), _marked(run, runs, reserved))
        for run, title in zip(runs, shown, strict=True)
    ]


def _marked(name: str, runs: Collection[str], reserved: Collection[str] = ()) -> str:
    """A run's name, marked if it is that of one of the report's own rows or of one in `reserved`.

    >>> _marked("Human majority", ["Human majority", "llama"])
    'Human majority (run)'
    """
    title = name
    while title in RESERVED or title in reserved or (title != name and title in runs):
        title += " (run)"
    return title
