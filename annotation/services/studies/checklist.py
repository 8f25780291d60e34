"""What a new study needs before people start, and how far each step has got."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from annolect.questions.base import Stage
from annolect.text import joined, plural
from annotation.models import Batch, Item, Kind, Member, Role, Study
from annotation.services.planning.wording import design_sentence
from annotation.services.work.capacity import NOTHING_TO_SHOW
from annotation.services.work.review_needs import REVIEWABLE

STAGES: tuple[Stage, ...] = ("label", "review")


@dataclass(frozen=True)
class Step:
    key: str
    title: str
    page: str  # where it is done, below the study's address
    done: bool
    state: str  # how things stand, or what is missing
    optional: bool = False


def checklist_of(study: Study) -> list[Step]:
    """A study that reviews nothing, and has no answer for a model to give, has no step for outputs."""
    questions = study.questionnaire
    outputs = [_outputs(study)] if questions.review else [_comparison(study)] if questions.main else []
    return [_questions(study), _items(study), *outputs, _preview(study), _plan(study), _invite(study)]


def preview_note(member: Member, stage: Stage) -> None:
    """Remember that an admin has seen this stage's screen with the present questions."""
    study = member.study
    if member.may(Role.ADMIN) and study.previewed.get(stage) != study.questionnaire.digest:
        study.previewed[stage] = study.questionnaire.digest
        study.save(update_fields=["previewed"])


def _questions(study: Study) -> Step:
    questions = study.questionnaire
    asked = [
        f"{plural(len(questions.of(stage)), 'question')} in each {stage}" for stage in STAGES if questions.of(stage)
    ]
    state, fits = f"It asks {joined(asked)}." + ("" if study.guidelines else " It has no guidelines yet."), True
    items = study.items.counted()
    if questions.main and items.exists() and not items.exclude(options=[]).exists():
        state, fits = "People are to choose among each item's options, and no item has any.", False
    return Step("questions", "Choose the questions", "settings/questions/", fits, state)


def _items(study: Study) -> Step:
    batches = list(study.batches.filter(kind=Kind.REGULAR, size__gt=0).exclude(state__in=Batch.HIDDEN))
    open_batches = [batch for batch in batches if batch.state == Batch.State.OPEN]
    # An output can be reviewed by itself, but an item with no text cannot be labelled.
    usable = Item.objects.filter(~NOTHING_TO_SHOW if study.questionnaire.label else Q(), batch__in=open_batches)
    if done := usable.exists():
        state = f"It has {plural(sum(batch.size for batch in open_batches), 'item')} to hand out."
    elif open_batches:
        state = "Its items have no prompt, question or evidence, so there is nothing to label."
    elif batches:
        state = "All its items are in paused batches."
    else:
        state = "Upload a file, or sample from a knowledge base."
    return Step("items", "Add items", "batches/", done, state)


def _outputs(study: Study) -> Step:
    chosen = [run.title for run in study.runs.filter(for_review=True).order_by("name")]
    outputs = REVIEWABLE.filter(run__study=study, run__for_review=True, item__kind=Kind.REGULAR)
    rivals = REVIEWABLE.filter(item=OuterRef("item"), run__for_review=True).exclude(pk=OuterRef("pk"))
    done = False
    if not study.runs.exists():
        state = "Run a model, or load a file of its outputs, and choose that run for review."
    elif not chosen:
        state = "No run is chosen for review yet."
    elif not outputs.exists():
        state = f"There is no text to review yet from {joined(chosen)}."
    elif study.questionnaire.reviews_pairs and not outputs.filter(Exists(rivals)).exists():
        state = "People compare two outputs, and no item has two yet. Choose a second run for review."
    else:
        state, done = f"People will review {joined(chosen)}.", True
    return Step("outputs", "Add outputs to review", "runs/", done, state)


def _comparison(study: Study) -> Step:
    runs = [run.title for run in study.runs.order_by("name") if run.predictions.counted().filter(status="ok").exists()]
    state = f"The report will compare people with {joined(runs)}." if runs else "To compare a model with people."
    return Step("outputs", "Add a model's answers", "runs/", bool(runs), state, optional=True)


def _preview(study: Study) -> Step:
    questions = study.questionnaire
    stages = [stage for stage in STAGES if questions.of(stage)]
    unseen = [stage for stage in stages if study.previewed.get(stage) != questions.digest]
    if not unseen:
        state = "Previewed with the present questions."
    elif any(stage in study.previewed for stage in unseen):
        state = "The questions have changed since the last preview."
    else:
        state = f"See the {joined(unseen)} {'screen' if len(unseen) == 1 else 'screens'} as annotators will."
    return Step("preview", "Preview the work", f"work/preview/{(unseen or stages)[0]}/1/", not unseen, state)


def _plan(study: Study) -> Step:
    if study.design:
        return Step("plan", "Plan the study", "plan/", True, design_sentence(study.design))
    people, most = study.labels_per_item, study.items_per_person
    state = f"Each item goes to {plural(people, 'person', 'people') if people else 'everyone who joins'}"
    state += f", and nobody gets more than {plural(most, 'item')}." if most else "."
    if not people and not most:
        state += " Work out how many answers you need, or set the people per item in Settings."
    return Step("plan", "Plan the study", "plan/", bool(people or most), state)


def _invite(study: Study) -> Step:
    joined_up = study.members.filter(role=Role.ANNOTATOR, user__is_active=True, excluded=False).count()
    links = study.invites.filter(role=Role.ANNOTATOR, revoked=False, member=None, expires__gt=timezone.now()).count()
    if joined_up:
        state = f"{plural(joined_up, 'person has', 'people have')} joined."
    elif links:
        state = f"{plural(links, 'link is', 'links are')} open, and nobody has joined yet."
    else:
        state = "With personal links, a shared link or Prolific."
    return Step("invite", "Invite people", "people/", bool(joined_up or links), state)
