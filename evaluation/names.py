"""The rows that a report names itself, and that no run may be taken for."""

from collections.abc import Sequence

from evaluation.options import CONSENSUS

MEAN_PERSON = "Mean person"
ALL_LABELS = "People (all labels)"
VOTES = {"anchors": "Anchor vote", "family": "Family vote", "area": "Area vote", "neighbours": "Family + area vote"}
MAJORITY, CHANCE = "Majority", "Chance"
MAJORITY_BASELINE, CHANCE_BASELINE = "Majority baseline", "Chance baseline"
RESERVED = {MEAN_PERSON, ALL_LABELS, MAJORITY, CHANCE, MAJORITY_BASELINE, CHANCE_BASELINE}
RESERVED |= {*VOTES.values(), *CONSENSUS.values()}


def run_title(name: str, runs: Sequence[str]) -> str:
    """
    >>> run_title("Human majority", ["Human majority", "llama"])
    'Human majority (run)'
    """
    title = name
    while title in RESERVED or (title != name and title in runs):
        title += " (run)"
    return title
