"""The answers that count, tallied apart for those given in annolect and those loaded from files."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from annolect.questions.base import Stage
from annotation.models import Label, Review, Study


@dataclass(frozen=True)
class Answers:
    """Those of one stage, from one source."""

    stage: Stage
    people: set[int] = field(default_factory=set)
    count: int = 0
    timed: int = 0
    seconds: float = 0
    median_seconds: float | None = None
    by_suspicion: int = 0
    not_blind: int = 0  # labels only
    saw_verdict: int = 0  # reviews only, as are the catch trials, which `count` takes in
    catch_trials: int = 0


@dataclass(frozen=True)
class Tally:
    here: dict[Stage, Answers]  # only the stages that have such answers
    loaded: dict[Stage, Answers]

    @property
    def people_here(self) -> set[int]:
        return {member for answers in self.here.values() for member in answers.people}

    @property
    def people_loaded(self) -> set[int]:
        return {member for answers in self.loaded.values() for member in answers.people}

    @property
    def is_all_loaded(self) -> bool:
        return bool(self.loaded) and not self.here

    def is_run_here(self, study: Study, stage: Stage) -> bool:
        """Whether annolect's own screens describe the stage: it has answers from them, or is still to begin."""
        is_to_begin = bool(study.questionnaire.of(stage)) and not self.loaded
        return stage in self.here or is_to_begin


def tally_of(study: Study) -> Tally:
    rows: dict[Stage, QuerySet[Any]] = {
        "label": Label.objects.filter(member__study=study).counted(),
        "review": Review.objects.filter(member__study=study).counted(),
    }

    def stages(loaded: bool) -> dict[Stage, Answers]:
        # Only work that annolect handed out has a position in a person's sequence.
        tallied = (_answers(stage, some.filter(position__isnull=loaded)) for stage, some in rows.items())
        return {answers.stage: answers for answers in tallied if answers.count}

    return Tally(here=stages(loaded=False), loaded=stages(loaded=True))


def _answers(stage: Stage, rows: QuerySet[Any]) -> Answers:
    kinds = {"by_suspicion": Q(by_suspicion=True)}
    if stage == "label":
        kinds["not_blind"] = Q(blind=False)
    else:
        kinds |= {"saw_verdict": Q(saw_verdict=True), "catch_trials": ~Q(planted="")}
    totals = {"count": Count("pk"), "timed": Count("seconds"), "seconds": Sum("seconds", default=0)}
    totals |= {name: Count("pk", filter=condition) for name, condition in kinds.items()}
    by_person = list(rows.values("member").annotate(**{f"total_{name}": total for name, total in totals.items()}))
    sums = {name: sum(row[f"total_{name}"] for row in by_person) for name in totals}
    people = {row["member"] for row in by_person}
    return Answers(stage, people, median_seconds=_median_seconds(rows, sums["timed"]), **sums)


def _median_seconds(rows: QuerySet[Any], timed: int) -> float | None:
    if not timed:
        return None
    ordered = rows.exclude(seconds=None).order_by("seconds").values_list("seconds", flat=True)
    middle = list(ordered[(timed - 1) // 2 : timed // 2 + 1])
    return sum(middle) / len(middle) if middle else None
