"""The study `demo`: the paper's human study, drawn afresh from URIEL+."""

from annotation.models import Study
from annotation.services.data.loading import items_load
from annotation.services.people.invites import shared_link
from annotation.services.runs.runs import run_predict, runs_start
from annotation.services.runs.verify import run_verify
from inference.settings import Limits, Settings

LINK_NAME = "Printed by serve --demo"
GUIDELINES = """\
Each item asks whether a language has a feature. The true value is hidden; predict it from the evidence, without looking
it up and without AI tools.

- **Family neighbours** are related languages. Fewer steps in the family tree mean a closer relative.
- **Area neighbours** are spoken nearby. Languages in contact often come to resemble each other.
- **Anchors** are other features that go with the one asked about. Each row gives this language's value, and how the
  answer falls among all languages that have the same value. Columns A1, A2... give the neighbours' values for them.

A few close neighbours can outweigh many distant ones, and the minority value can be right.

In the review, judge only whether the rationale **contradicts the evidence shown**, not whether its answer is right. The
rationales in this demo come from a built-in vote baseline, which is no LLM.
"""


def demo_ensure() -> Study:
    """Make the demo, or finish making it. Once it is whole it is the user's to change, and is left alone."""
    from typology.items import sample_items

    details = {"title": "Typology demo", "guidelines": GUIDELINES}
    study, _ = Study.objects.get_or_create(name="demo", defaults=details)
    if study.guidelines != GUIDELINES or study.members.exists() or study.runs.filter(name="best").exists():
        return study
    items_load(study, sample_items(per_stratum=15, seed=0), name="URIEL+, 15 cells per stratum")
    run_verify(run_predict(study, "vote", Settings(model="vote", backend="baseline"), for_review=True))
    # Fitting it takes longer than the demo may take to start, so the worker does it.
    runs_start(study, "best", Settings(model="best", backend="baseline"), Limits())
    return study


def demo_link() -> str:
    """A shared link to the demo. Links are stored hashed, so each start prints a new one."""
    return shared_link(demo_ensure(), name=LINK_NAME)
