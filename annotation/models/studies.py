"""A study, its protocol, and the people in it."""

from copy import deepcopy
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, TypedDict

import orjson
from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from annolect.questions import Questionnaire, questionnaire_from
from annolect.questions.toml import preset
from annotation.models.fields import UserJSONField

# The places of an item that everyone labels.
UNLIMITED = 1_000_000_000


def default_questions() -> dict[str, Any]:
    return deepcopy(dict(preset("standard").definition))


@lru_cache(maxsize=128)
def _questionnaire(definition: bytes) -> Questionnaire:
    return questionnaire_from(orjson.loads(definition))


def _optional_count(help_text: str) -> "models.PositiveIntegerField[int | None, int | None]":
    limits = [MinValueValidator(1), MaxValueValidator(1_000_000)]
    return models.PositiveIntegerField(null=True, blank=True, validators=limits, help_text=help_text)


def _ending_code(help_text: str) -> "models.CharField[str, str]":
    return models.CharField(max_length=64, blank=True, help_text=help_text)


class Design(TypedDict, total=False):
    """The plan that a study follows. It has all of these keys, and takes the place of `labels_per_item`.

    Within each batch and each combination of the `strata`, the same share of items is drawn in the study's seeded
    order, and those that people had worked on come first. A drawn item gets one person, or `agreement_people`.
    """

    question: str  # its key
    option: str | None  # None for the question's main figure
    is_rate: bool  # whether margins and differences are shares, and not points of a scale
    margin: float | None  # half the 95% interval that is wanted, all runs together
    difference: float | None  # or else one between two runs, to be found with 80% power by a two-sided test at 5%
    assumptions: dict[str, float]  # `variance`, `correlation`, `gain` and `clustering`, as in `Assumptions`
    strata: list[str]  # meta fields
    seed: int
    population: int  # the items that there were to draw from, when it was applied
    items: int  # how many of those were drawn. Later batches are drawn at the same share
    agreement_items: int  # how many of the drawn get more people
    agreement_people: int
    stop: bool  # whether no more work is handed out once the margin is reached
    applied: str  # when, in ISO 8601
    stopped: str | None  # when the margin was reached and work was stopped
    look: dict[str, Any]  # the latest look at the margin, for the dashboard and the stopping rule


class Study(models.Model):
    name = models.SlugField(
        max_length=64, unique=True, help_text="Letters, digits, - and _. Used in links and commands."
    )
    title = models.CharField(max_length=200, blank=True)
    created = models.DateTimeField(auto_now_add=True)
    joined = models.PositiveIntegerField(default=0, editable=False)  # so that no pseudonym is ever given twice
    seed = models.PositiveIntegerField(default=0, help_text="Fixes each person's order of items and reviews.")

    labels_per_item = _optional_count(
        "How many people answer each item. Leave empty for everyone to answer everything."
    )
    items_per_person = _optional_count("Leave empty for no limit.")
    round_size = _optional_count("Items labelled before each review stage. Leave empty to label everything first.")
    hold_minutes = models.PositiveIntegerField(
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(100_000)],
        help_text="How long a person may be away before their unanswered items and reviews can go to others.",
    )
    check_every = models.PositiveIntegerField(
        default=20,
        validators=[MinValueValidator(2), MaxValueValidator(100_000)],
        help_text="One attention check in this many items, while any are left.",
    )
    pass_mark = models.FloatField(
        default=0,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="The share of practice items, from 0 to 1, that a person must get right to go on.",
    )

    guidelines = models.TextField(blank=True, help_text="Markdown. One key away while labelling.")
    consent = models.TextField(
        blank=True, help_text="Markdown. People agree to it before they start, and after a change."
    )
    consent_version = models.PositiveIntegerField(default=0)
    completion_code = _ending_code("Shown when a person has finished. Copy it from your study on Prolific.")
    failed_practice_code = _ending_code("Shown to someone under the pass mark. Have Prolific request a return.")
    no_work_code = _ending_code("Shown to someone who joined, and perhaps practised, but found no work left.")
    full_code = _ending_code("Shown to someone whom a full or closed link turns away.")
    no_consent_code = _ending_code("Shown to someone who declines or withdraws consent.")
    excluded_code = _ending_code("Shown to someone whom you excluded.")

    questions = UserJSONField(default=default_questions, help_text="What is asked, under `label` and `review`.")
    outputs_per_item = _optional_count(
        "The most outputs, or pairs of them, that are reviewed on an item, balanced over the runs. Leave empty for all."
    )
    catch_share = models.FloatField(
        default=0,
        validators=[MinValueValidator(0), MaxValueValidator(0.5)],
        help_text="The share of reviews, up to 0.5, whose rationale gets one planted false statement.",
    )
    reading_aids = models.BooleanField(
        default=True, help_text="Light up the evidence that a sentence of the rationale is about. It gives no verdict."
    )
    # The setting was changed after reviewing had begun, so only some reviews had the aids.
    reading_aids_varied = models.BooleanField(default=False, editable=False)
    show_verdicts = models.BooleanField(default=False, help_text="Show reviewers what the automatic checker found.")
    suspicious_first = models.BooleanField(
        default=False, help_text="Hand out first the items whose rationale the checker or the judge contradicts."
    )
    confidence_map = models.JSONField(default=dict, blank=True, help_text="A probability for low, medium and high.")

    # What the report's Methods should say and annolect cannot know.
    recruitment = models.TextField(blank=True, help_text="Where and how people were found, and who could take part.")
    annotator_profile = models.TextField(
        blank=True, help_text="Their expertise, languages and training, and whether any are authors. Name nobody."
    )
    compensation = models.TextField(blank=True, help_text="What people were paid, or that they were not.")
    ethics_review = models.TextField(blank=True, help_text="Who approved the study, or why it needed no approval.")
    methods_notes = models.TextField(
        blank=True, help_text="Anything else: where the items come from, a preregistration, how people worked."
    )

    # By stage, the digest of the questions that an admin last previewed it with.
    previewed = models.JSONField(default=dict, blank=True, editable=False)

    hourly_pay = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(1_000_000_000)],
        help_text="What a person is paid for an hour, for plans and for the Methods text. Leave empty if unknown.",
    )
    currency = models.CharField(max_length=16, blank=True, help_text="Of the hourly pay, such as EUR.")
    design: "models.JSONField[Design, Design]" = UserJSONField(default=dict, blank=True, editable=False)  # {} for none

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title or self.name

    @property
    def url(self) -> str:
        return f"/s/{self.name}/"

    @property
    def questionnaire(self) -> Questionnaire:
        return _questionnaire(orjson.dumps(self.questions))

    @property
    def fault_kinds(self) -> list[str]:
        """The options of the standard question `kinds`."""
        kinds = self.questionnaire.by_key.get("kinds")
        return list(map(str, kinds.options)) if kinds else []

    def hold_end(self) -> datetime:
        """When the hold of someone who is at work now runs out."""
        return timezone.now() + timedelta(minutes=self.hold_minutes)

    @property
    def places(self) -> int:
        """How many people a new item takes. Under a plan it takes none until it is drawn, which sets its `wanted`."""
        return 0 if self.design else self.labels_per_item or UNLIMITED

    @property
    def has_quota(self) -> bool:
        """Whether items take a set number of people. If not, everyone answers everything."""
        return self.places != UNLIMITED


class Role(models.TextChoices):
    """Each role may do all that those before it may."""

    ANNOTATOR = "annotator"
    RESEARCHER = "researcher"
    ADMIN = "admin"


_RANK = {role: rank for rank, role in enumerate(Role.values)}


class Member(models.Model):
    """A person in a study. Raters that came from a file have no user."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="members")
    role = models.CharField(max_length=16, choices=Role, default=Role.ANNOTATOR)
    pseudonym = models.CharField(max_length=200)  # the rater's name in reports and exports
    name = models.CharField(max_length=200, blank=True)  # seen by admins only
    external = models.JSONField(default=dict, blank=True)  # Prolific's ids
    created = models.DateTimeField(auto_now_add=True)
    joined_by = models.ForeignKey("Invite", models.SET_NULL, null=True, blank=True, related_name="joiners")
    consent_version = models.PositiveIntegerField(default=0)
    excluded = models.BooleanField(default=False)
    exclusion_reason = models.CharField(max_length=500, blank=True)
    blind = models.BooleanField(default=True)  # until a staff page has shown them gold or others' answers

    # Their way through the study. Positions count from 1; those up to `locked` are locked for good.
    position = models.PositiveIntegerField(default=0)
    locked = models.PositiveIntegerField(default=0)
    round = models.PositiveIntegerField(default=1)
    practised = models.PositiveIntegerField(default=0)  # how many of their positions were practice
    # Whether they passed the practice items. None until those are over.
    passed = models.BooleanField(null=True)
    expected = models.PositiveIntegerField(null=True)  # the last position that the pool could fill; None if far off
    reviews_given = models.PositiveIntegerField(default=0)
    queue = models.JSONField(default=list)  # ids of the items to try next, last first; none of them is reserved
    cursor = models.BigIntegerField(default=-1)  # the highest `Item.shuffle` queued so far
    taking_over = models.BooleanField(default=False)  # whether the queue's items are reviews that others left
    stale = models.BooleanField(default=False)  # the pool has changed under them, so their next request looks afresh
    gaps = models.BooleanField(default=False)  # some positions are empty, as their work was removed or went to others
    held_until = models.DateTimeField(null=True, blank=True)  # their open work is theirs until then; None once released
    finished = models.BooleanField(default=False)  # they have been told that they are done

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="member_once"),
            models.UniqueConstraint(fields=["study", "pseudonym"], name="member_pseudonym_once"),
        ]
        indexes = [
            models.Index(fields=["held_until"], condition=models.Q(held_until__isnull=False), name="member_held")
        ]

    def __str__(self) -> str:
        return self.pseudonym

    def may(self, role: str) -> bool:
        return _RANK[self.role] >= _RANK[role]

    @property
    def at_work(self) -> bool:
        return self.held_until is not None and self.held_until > timezone.now()

    @property
    def needs_consent(self) -> bool:
        return bool(self.study.consent) and self.consent_version != self.study.consent_version
