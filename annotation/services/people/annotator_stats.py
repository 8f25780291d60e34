"""How each person in a study is doing: their stage, their speed, and the tests that they passed."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median

from django.db.models import Count, Exists, F, Max, OuterRef, Q, Subquery

from annotation.models import Kind, Label, Member, Review, Role, State, Study
from annotation.models.expressions import finds_any_fault
from annotation.models.people import Consent
from annotation.services.work.practice import tests_marked

RECENT = 100  # speed is judged on this many of a person's latest items
ENOUGH = 10  # and on no fewer than this
FAST_SECONDS = 1.0
FAST_SHARE = 1 / 3  # of the typical person's time


@dataclass
class Score:
    right: int = 0
    of: int = 0


@dataclass
class Person:
    id: int
    rater: str
    excluded: bool
    expected: bool  # to label: an annotator who can go on, or staff who have started
    stage: str
    at_work: bool  # their hold has not run out
    labels: int = 0
    skips: int = 0  # of labels, or of reviews where there are no labels
    reviews: int = 0
    reviews_open: int = 0
    seconds: float | None = None  # the median per label, or per review where there are no labels
    last_saved: datetime | None = None
    practice: Score = field(default_factory=Score)
    checks: Score = field(default_factory=Score)
    catches: Score = field(default_factory=Score)
    flags: list[str] = field(default_factory=list)


def people_of(study: Study) -> dict[int, Person]:
    """Everyone but staff who have not started, by member id. Their counts of labels are left to the caller."""
    agreed = Consent.objects.filter(member=OuterRef("pk")).order_by("-pk").values("agreed")[:1]
    started = Label.objects.filter(member=OuterRef("pk"), state__in=(State.DONE, State.SKIPPED, State.BYPASSED))
    members = study.members.select_related("user").defer("queue").order_by("pk")
    members = members.annotate(agreed=Subquery(agreed), started=Exists(started))
    # Staff who opened an item and left it unanswered have not started.
    taking_part = [m for m in members if m.role == Role.ANNOTATOR or m.started or (m.position and m.at_work)]
    people = {m.pk: _person(m, declined=m.agreed is False and m.needs_consent) for m in taking_part}
    _add_tests(study, people)
    _add_reviews(study, people)
    _add_speeds(study, people)
    for person in people.values():
        if missed := person.checks.of - person.checks.right:
            person.flags.append(f"failed {missed} of {person.checks.of} checks")
    return people


def _person(member: Member, *, declined: bool) -> Person:
    stage = _stage(member, declined)
    expected = stage not in ("from a file", "excluded", "access revoked", "failed practice", "declined consent")
    flags = [stage] if stage == "failed practice" else []
    return Person(
        member.pk, member.pseudonym, member.excluded, expected, stage, expected and member.at_work, flags=flags
    )


def _stage(member: Member, declined: bool) -> str:
    stages = {
        "excluded": member.excluded,
        "from a file": member.user is None,
        "access revoked": member.user and not member.user.is_active,
        "failed practice": member.passed is False,
        "declined consent": declined,
        "no consent": member.needs_consent,
        "not started": not member.position,
        "practising": member.passed is None,
        "labelling": member.position > member.locked,
    }
    return next((stage for stage, holds in stages.items() if holds), "up to date")


def _add_tests(study: Study, people: dict[int, Person]) -> None:
    for member, kind, right in tests_marked(study):
        if person := people.get(member):
            score = person.practice if kind == Kind.PRACTICE else person.checks
            score.right, score.of = score.right + right, score.of + 1


def _add_reviews(study: Study, people: dict[int, Person]) -> None:
    done, planted = Q(state=State.DONE), Q(state=State.DONE) & ~Q(planted="")
    # Where everyone labels everything, nobody else can take the reviews of someone who is away.
    unanswered = [State.OPEN] if study.has_quota else [State.OPEN, State.LAPSED]
    reviews = Review.objects.visible().filter(member__study=study).values_list("member")
    rows = reviews.annotate(
        done=Count("pk", filter=done & Q(prediction__item__kind=Kind.REGULAR)),
        waiting=Count("pk", filter=Q(state__in=unanswered, prediction__item__kind=Kind.REGULAR)),
        skips=Count("pk", filter=Q(state=State.SKIPPED, prediction__item__kind=Kind.REGULAR)),
        caught=Count("pk", filter=planted & finds_any_fault(study.questionnaire)),
        trials=Count("pk", filter=planted),
        last=Max("saved"),
    )
    for member, given, waiting, skips, caught, trials, last in rows:
        if person := people.get(member):
            person.reviews, person.reviews_open, person.last_saved = given, waiting, last
            person.catches = Score(caught, trials)
            if not study.questionnaire.label:
                person.skips = skips
            if waiting and person.stage == "up to date":
                person.stage = "reviewing"


def _add_speeds(study: Study, people: dict[int, Person]) -> None:
    times: dict[int, list[float]] = defaultdict(list)
    model, last = (Label, "member__position") if study.questionnaire.label else (Review, "member__reviews_given")
    recent = model.objects.filter(member__study=study, position__gt=F(last) - RECENT, state=State.DONE)
    for member, seconds, saved in recent.values_list("member", "seconds", "saved"):
        if person := people.get(member):
            person.last_saved = max(filter(None, (person.last_saved, saved)), default=None)
            times[member] += [] if seconds is None else [seconds]
    medians = {member: median(seconds) for member, seconds in times.items() if seconds}
    judged = {member: seconds for member, seconds in medians.items() if len(times[member]) >= ENOUGH}
    floor = max(FAST_SECONDS, median(judged.values()) * FAST_SHARE if len(judged) >= 3 else 0)
    for member, seconds in medians.items():
        people[member].seconds = seconds
        if member in judged and seconds < floor:
            people[member].flags.append("very fast")
