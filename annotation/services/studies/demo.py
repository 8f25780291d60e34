"""The two studies of `serve --demo`: the paper's human study, drawn afresh from URIEL+, and a small review study."""

from annolect.evidence import facts_of, plant
from annolect.paths import FIXTURES
from annolect.questions.toml import questionnaire_read
from annotation.models import Prediction, Run, Study
from annotation.services.data.loading import files_load, items_load
from annotation.services.people.invites import shared_link
from annotation.services.runs.managing import run_rename, run_set_review
from annotation.services.runs.runs import run_predict, runs_start
from annotation.services.runs.verify import run_verify
from inference.settings import Limits, Settings

LINK_NAME = "Printed by serve --demo"
ROUND = 5  # items; few enough for a first look, and two rounds are enough for the report to state a rate
TYPOLOGY_GUIDELINES = f"""\
You label {ROUND} items, and then review a rationale for each. After one such round, the admin's link shows a report
with the rationales that you flagged. After two, it states how often they are faulty.

Each item asks whether a language has a feature. The true value is hidden; predict it from the evidence, without looking
it up and without AI tools.

- **Family neighbours** are related languages. Fewer steps in the family tree mean a closer relative.
- **Area neighbours** are spoken nearby. Languages in contact often come to resemble each other.
- **Anchors** are other features that go with the one asked about. Each row gives this language's value, and how the
  answer falls among all languages that have the same value. Columns A1, A2... give the neighbours' values for them.

A few close neighbours can outweigh many distant ones, and the minority value can be right.

In the review, judge only whether the rationale **contradicts the evidence shown**, not whether its answer is right. The
rationales come from a built-in vote baseline, which is no LLM. For this demo, **half of them have a planted error**.
"""
REVIEW_NAME, REVIEW_BATCH = "demo-review", "Model-written items"
REVIEW_GUIDELINES = """\
Each item has a question, some evidence and two answers. Check each answer against the evidence, mark any words that are
wrong, and then say which of the two is better. Stop whenever you like: the admin's link shows a report of your answers.
After five items, it states how often the answers are faulty.

The items and the answers are **model-written** for this demo. The places and figures are made up, and some answers have
a fault that was put there on purpose.
"""


def demo_ensure() -> Study:
    """Make the demo, or finish making it. Once it is whole it is the user's to change, and is left alone."""
    from typology.items import sample_items

    details = {"title": "Typology demo, with planted errors", "guidelines": TYPOLOGY_GUIDELINES, "round_size": ROUND}
    study, _ = Study.objects.get_or_create(name="demo", defaults=details)
    if study.guidelines != TYPOLOGY_GUIDELINES or study.members.exists() or study.runs.filter(name="best").exists():
        return study
    items_load(study, sample_items(per_stratum=15, seed=0), name="URIEL+, 15 cells per stratum")
    vote = Settings(model="vote", backend="baseline")
    sound, planted = run_predict(study, "vote", vote), run_predict(study, "vote-planted", vote)
    _plant_errors(sound, planted)
    run_rename(planted, display_name="Vote with planted errors")
    run_set_review(planted, True)
    for run in (sound, planted):
        run_verify(run)
    _review_study_ensure()
    # This comes last, as it marks the demo as whole. Fitting it takes longer than a start may, so the worker does it.
    [best] = runs_start(study, "best", Settings(model="best", backend="baseline"), Limits())
    run_rename(best, display_name="Trained imputer")
    return study


def _plant_errors(sound: Run, planted: Run) -> None:
    """Give every second item of `planted` the rationale of `sound`, with one false statement in it."""
    copies = {one.item_id: one for one in planted.predictions.all()}
    for seed, source in enumerate(list(sound.predictions.select_related("item").order_by("item__shuffle"))[::2]):
        if error := plant(facts_of(source.item), source.rationale, source.value, seed):
            copy = copies[source.item_id]
            copy.rationale, copy.extra = (
                error.text,
                {"planted": error.text[error.start : error.end], "fact": error.fact},
            )
    Prediction.objects.bulk_update(copies.values(), ["rationale", "extra"])


def _review_study_ensure() -> None:
    folder = FIXTURES / "demo"
    details = {
        "title": "Review demo (model-written)",
        "guidelines": REVIEW_GUIDELINES,
        "questions": dict(questionnaire_read((folder / "questions.toml").read_text(encoding="utf-8")).definition),
        "methods_notes": "A language model wrote the items and the outputs for this demo, with faults on purpose.",
    }
    study, _ = Study.objects.get_or_create(name=REVIEW_NAME, defaults=details)
    if study.guidelines != REVIEW_GUIDELINES:
        return
    files_load(study, [(name, folder / name) for name in ("items.jsonl", "outputs.jsonl")], name=REVIEW_BATCH)
    for run in study.runs.all():
        run_rename(run, display_name=f"Model-written {run.name[-1]}")
        run_set_review(run, True)


def demo_links() -> dict[str, str]:
    """A shared link to each study, by what it offers. Links are stored hashed, so each start prints new ones."""
    links = {"Label the demo (one link for all annotators)": shared_link(demo_ensure(), name=LINK_NAME)}
    if review := Study.objects.filter(name=REVIEW_NAME, batches__name=REVIEW_BATCH).first():
        links["Or review model-written answers"] = shared_link(review, name=LINK_NAME)
    return links
