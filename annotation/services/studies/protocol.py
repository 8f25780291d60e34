"""Making, changing and deleting a study."""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import connection, transaction

from annolect.errors import UserError
from annolect.questions import questionnaire_from, toml
from annotation.models import Item, Label, Prediction, Review, State, Study
from annotation.models.items import shuffle_key
from annotation.services.data.batches import batch_hide, batch_remove
from annotation.services.ops.jobs import job, job_start
from annotation.services.people.accounts import NO_PASSWORD
from annotation.services.studies.lookup import study_ensure
from annotation.services.studies.questions import check_questions, with_fault_kinds
from annotation.services.work.capacity import CHUNK, places_recount, queues_reset, reviewed_runs_changed
from annotation.services.work.holds import holds_extend
from annotation.tables.rows import Progress
from evaluation.options import CONFIDENCE

SETTINGS = (
    "title",
    "labels_per_item",
    "items_per_person",
    "round_size",
    "hold_minutes",
    "seed",
    "guidelines",
    "consent",
    "completion_code",
    "failed_practice_code",
    "no_work_code",
    "full_code",
    "no_consent_code",
    "excluded_code",
    "pass_mark",
    "check_every",
    "questions",
    "fault_kinds",
    "outputs_per_item",
    "catch_share",
    "reading_aids",
    "show_verdicts",
    "suspicious_first",
    "confidence_map",
    "recruitment",
    "annotator_profile",
    "compensation",
    "ethics_review",
    "methods_notes",
    "hourly_pay",
    "currency",
)
SET_BY_A_PLAN = {
    "labels_per_item": "The study follows a plan, which sets the people on each item. Remove the plan first.",
    "seed": "The study follows a plan, whose sample was drawn with this seed. Remove the plan first.",
    "suspicious_first": "The study follows a plan, which needs reviews in a random order. Remove the plan first.",
}
LARGE = 20_000  # items
MAX_SEED = 2**31 - 1  # what PostgreSQL's column holds
MAX_TEXT = 200_000
MAX_FAULT_KINDS = 20


class SettingError(UserError):
    def __init__(self, field: str, cause: str) -> None:
        super().__init__(f"{field}: {cause}")
        self.field, self.cause = field, cause


class SettingsConflict(UserError):
    """Someone else has changed these settings since the page that changes them was shown."""

    def __init__(self, fields: list[str]) -> None:
        super().__init__(f"Someone else has changed these meanwhile: {', '.join(fields)}.")
        self.fields = fields


def settings_digests(study: Study) -> dict[str, str]:
    """A short stand-in for each setting's value. A page sends them back, to say what it showed."""
    return {name: _digest(getattr(study, name)) for name in SETTINGS}


def _digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def settings_edited(settings: Mapping[str, Any], shown: Mapping[str, str]) -> dict[str, Any]:
    """The settings that a person changed on a page, checked. `shown` is the page's `settings_digests`."""
    values = {name: _checked(name, value) for name, value in settings.items()}
    return {name: value for name, value in values.items() if _digest(value) != shown.get(name)}


@transaction.atomic
def study_create(name: str, *, preset: str = "", **settings: Any) -> Study:
    if Study.objects.filter(name=name).exists():
        raise UserError(f"There is already a study named {name!r}.")
    if preset:
        settings["questions"] = toml.preset(preset).definition
    return study_update(study_ensure(name), **settings)


def study_update(
    study: Study, *, background: bool = False, shown: Mapping[str, str] | None = None, **settings: Any
) -> Study:
    """Change the given settings, all or none. A new consent text gets a new version, which everyone must agree to.

    A new seed, number of people or set of questions must reach every item. A job does that if this call is cut short,
    and with `background` it does so anyway for a large study. With `shown`, the `settings_digests` of a page, it raises
    SettingsConflict rather than overwrite a value that the page did not show.
    """
    values = {name: _checked(name, value) for name, value in settings.items()}
    with transaction.atomic():
        current = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        changes = {name: value for name, value in values.items() if value != getattr(current, name)}
        stored = settings_digests(current)
        if unseen := [name for name in changes if shown is not None and shown.get(name) != stored[name]]:
            raise SettingsConflict(unseen)
        if current.design and (fixed := [name for name in SET_BY_A_PLAN if name in changes]):
            raise SettingError(fixed[0], SET_BY_A_PLAN[fixed[0]])
        if "fault_kinds" in changes:
            questions = values.get("questions", current.questions)
            changes["questions"] = with_fault_kinds(questions, changes.pop("fault_kinds"))
        if "questions" in changes:
            check_questions(current, questionnaire_from(changes["questions"]))
        if "seed" in changes and study.members.filter(position__gt=0).exists():
            raise SettingError("seed", "People have started, so their order can no longer change.")
        if values.get("catch_share", current.catch_share) and values.get("show_verdicts", current.show_verdicts):
            raise SettingError("catch_share", "Shown verdicts would give catch trials away. Use one or the other.")
        if "reading_aids" in changes and _has_reviews_made_here(study):
            changes["reading_aids_varied"] = True
        if "consent" in changes:
            changes["consent_version"] = current.consent_version + 1
        Study.objects.filter(pk=study.pk).update(**changes)
        study.refresh_from_db()
        changed = [name for name in ("seed", "labels_per_item", "questions", "outputs_per_item") if name in changes]
        title = "Apply the new settings to every item"
        queued = job_start(study, title, items_realign, changed=changed) if changed else None
    if "hold_minutes" in changes:
        holds_extend(study, changes["hold_minutes"] - current.hold_minutes)
    if queued and not (background and is_large(study)):
        items_realign(study, changed=changed)
        study.jobs.filter(pk=queued.pk, state=queued.State.QUEUED).delete()
    return study


def _has_reviews_made_here(study: Study) -> bool:
    return Review.objects.filter(member__study=study, state=State.DONE, position__isnull=False).exists()


@job("apply-settings")
def items_realign(study: Study, progress: Progress | None = None, *, changed: Sequence[str]) -> None:
    if "seed" in changed:
        _reshuffle(study)
    if "labels_per_item" in changed:
        places_recount(study)
    if "questions" in changed or "outputs_per_item" in changed:
        reviewed_runs_changed(study)


def _checked(name: str, value: Any) -> Any:
    if name not in SETTINGS:
        raise SettingError(name, f"There is no such setting. They are: {', '.join(SETTINGS)}.")
    if name == "questions":
        return dict(questionnaire_from(value).definition)
    if name == "fault_kinds":
        return _fault_kinds(value)
    if name == "confidence_map":
        return _confidence_map(value)
    if isinstance(value, str):
        # Browsers send CRLF, which would otherwise count as a change to the consent text.
        value = value.replace("\r\n", "\n").strip()
        if len(value) > MAX_TEXT or "\0" in value:
            raise SettingError(name, f"Give text of up to {MAX_TEXT:,} characters, with no null character.")
    if value != value:
        raise SettingError(name, "Enter a number.")
    try:
        value = Study._meta.get_field(name).clean(value, None)  # type: ignore[union-attr]
    except ValidationError as error:
        raise SettingError(name, " ".join(error.messages)) from None
    if name == "seed" and value > MAX_SEED:
        raise SettingError(name, f"A seed is at most {MAX_SEED}.")
    return value


def _fault_kinds(kinds: Any) -> list[str]:
    if not isinstance(kinds, list) or not all(isinstance(kind, str) for kind in kinds):
        raise SettingError("fault_kinds", "Give a list of names.")
    kinds = list(dict.fromkeys(filter(None, map(str.strip, kinds))))
    if len(kinds) > MAX_FAULT_KINDS or any(len(kind) > 100 or "\0" in kind for kind in kinds):
        raise SettingError("fault_kinds", f"Give up to {MAX_FAULT_KINDS} kinds, of up to 100 characters each.")
    return kinds


def _confidence_map(mapping: Any) -> dict[str, float]:
    if mapping == {}:
        return {}
    if isinstance(mapping, dict) and set(mapping) == set(CONFIDENCE):
        low, medium, high = (mapping[level] for level in CONFIDENCE)
        if all(isinstance(p, int | float) for p in (low, medium, high)) and 0 <= low <= medium <= high <= 1:
            return mapping
    raise SettingError("confidence_map", "Give three rising probabilities, for low, medium and high: 0.33, 0.66, 0.9.")


def _reshuffle(study: Study) -> None:
    last = ""
    while rows := list(study.items.filter(key__gt=last).order_by("key").values_list("key", "pk")[:CHUNK]):
        with transaction.atomic(), connection.cursor() as cursor:
            sql = f"UPDATE {Item._meta.db_table} SET shuffle = %s WHERE id = %s"
            cursor.executemany(sql, [(shuffle_key(study.seed, key), pk) for key, pk in rows])
        last = rows[-1][0]
    queues_reset(study)


def study_contents(study: Study) -> dict[str, int]:
    """How many of each thing the study holds."""
    return {
        "item": study.items.count(),
        "label": Label.objects.filter(member__study=study, state=State.DONE).count(),
        "prediction": Prediction.objects.filter(run__study=study).count(),
        "review": Review.objects.filter(member__study=study, state=State.DONE).count(),
    }


def is_large(study: Study) -> bool:
    """Whether work on each of its items is too long for a request to wait on."""
    return sum(study.batches.values_list("size", flat=True)) > LARGE


def study_start_deletion(study: Study) -> bool:
    """Delete the study now or, if it is large, have a worker do so. Returns whether it is gone."""
    if is_large(study):
        job_start(study, "Delete the study", study_delete)
        return False
    study_delete(study)
    return True


@job("delete-study")
def study_delete(study: Study, progress: Progress | None = None) -> None:
    """Delete a study with all that it holds, and its guests. Accounts stay."""
    batches = list(study.batches.order_by("-pk"))
    with transaction.atomic():
        study.invites.all().delete()
        for batch in batches:
            batch_hide(batch)
    for batch in batches:
        batch_remove(batch, progress)
    with transaction.atomic():
        User.objects.filter(NO_PASSWORD, is_superuser=False, members__study=study).delete()
        Study.objects.filter(pk=study.pk).delete()
