"""What a report calls runs and its own rows, which no run may be taken for."""

from collections import Counter
from collections.abc import Collection, Sequence

from evaluation.frames import Frames
from evaluation.model import Name, RunName
from evaluation.options import CONSENSUS

MEAN_PERSON = "Mean person"
MEAN_RATING = "the people's mean rating"
ALL_LABELS = "People (all labels)"
ALL_RUNS = Name("All runs", None)
RESERVED = {MEAN_PERSON, ALL_LABELS, ALL_RUNS, *CONSENSUS.values()}


def run_names(runs: Sequence[str], frames: Frames, reserved: Collection[str] = ()) -> list[RunName]:
    """Each run's title for readers, with its name for programs. Runs with the same title have their names added."""
    wanted = [frames.run_titles.get(run) or run for run in runs]
    times = Counter(wanted)
    shown = [
        title if times[title] == 1 or title == run else f"{title} ({run})"
        for run, title in zip(runs, wanted, strict=True)
    ]
    numbers = {run: number for number, run in enumerate(dict.fromkeys([*frames.run_kinds, *runs]))}
    names = []
    for run, title in zip(runs, shown, strict=True):
        name = RunName(_marked(title, shown, reserved), _marked(run, runs, reserved))
        name.number, name.kind = numbers[run], frames.run_kinds.get(run, "")
        names.append(name)
    return names


def _marked(name: str, runs: Collection[str], reserved: Collection[str] = ()) -> str:
    """A run's name, marked if it is that of one of the report's own rows or of one in `reserved`.

    >>> _marked("Human majority", ["Human majority", "llama"])
    'Human majority (run)'
    """
    title = name
    while title in RESERVED or title in reserved or (title != name and title in runs):
        title += " (run)"
    return title
