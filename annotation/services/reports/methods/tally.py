"""The answers that count, tallied apart for those given in annolect and those loaded from files."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from annolect.questions.base import Stage
from annotation.models import Batch, Kind, Label, Prediction, Review, State, Study


@dataclass(frozen=True)
class Answers:
    """Those of one stage, from one source."""

    stage: Stage
    people: set[int] = field(default_factory=set)
    count: int = 0
    timed: int = 0
    seconds: float = 0
    median_seconds: float = 0  # of those that are timed
    by_suspicion: int = 0
    not_blind: int = 0  # labels only
    # These two apply to reviews only. Catch trials are included in `count`.
    saw_verdict: int = 0
    catch_trials: int = 0


@dataclass(frozen=True)
class Tally:
    here: dict[Stage, Answers] = field(default_factory=dict)  # only the stages that have such answers
    loaded: dict[Stage, Answers] = field(default_factory=dict)
    # By stage, what does not count: skips, and the answers of excluded people.
    skipped: Counter[str] = field(default_factory=Counter)
    excluded: Counter[str] = field(default_factory=Counter)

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
    tally = Tally()
    excluded = set(study.members.filter(excluded=True).values_list("pk", flat=True))
    for stage, rows in _on_counted_items(study).items():
        by_source: dict[bool, list[dict[str, Any]]] = {False: [], True: []}
        for group in _groups(stage, rows):
            if group["member"] in excluded:
                tally.excluded[stage] += group["total_count"] if group["state"] == State.DONE else 0
            elif group["state"] == State.SKIPPED:
                tally.skipped[stage] += group["total_count"]
            elif group["state"] == State.DONE:
                by_source[bool(group["is_loaded"])].append(group)
        for is_loaded, groups in by_source.items():
            if groups:
                counted = rows.filter(state=State.DONE, position__isnull=is_loaded).exclude(member__in=excluded)
                (tally.loaded if is_loaded else tally.here)[stage] = _answers(stage, groups, counted)
    return tally


def _on_counted_items(study: Study) -> dict[Stage, QuerySet[Any]]:
    """Most studies have nothing to leave out, and are spared a join that would double the time."""
    hidden = list(study.batches.filter(state__in=Batch.HIDDEN))
    uncounted = [*hidden, *study.batches.exclude(kind=Kind.REGULAR)]
    items = study.items.filter(batch__in=uncounted)
    labels = Label.objects.filter(member__study=study).exclude(batch__in=hidden)
    reviews = Review.objects.filter(member__study=study).exclude(batch__in=hidden)
    if not uncounted:
        return {"label": labels, "review": reviews}
    outputs = Prediction.objects.filter(item__in=items)
    return {"label": labels.exclude(item__in=items), "review": reviews.exclude(prediction__in=outputs)}


def _groups(stage: Stage, rows: QuerySet[Any]) -> QuerySet[Any]:
    """Totals by person, state and source. Only work that annolect handed out has a position in a person's sequence."""
    kinds = {"by_suspicion": Q(by_suspicion=True)}
    if stage == "label":
        kinds["not_blind"] = Q(blind=False)
    else:
        kinds |= {"saw_verdict": Q(saw_verdict=True), "catch_trials": ~Q(planted="")}
    totals = {"count": Count("pk"), "timed": Count("seconds"), "seconds": Sum("seconds", default=0)}
    totals |= {name: Count("pk", filter=condition) for name, condition in kinds.items()}
    groups = rows.annotate(is_loaded=Q(position=None)).values("member", "state", "is_loaded")
    return groups.annotate(**{f"total_{name}": total for name, total in totals.items()})


def _answers(stage: Stage, groups: list[dict[str, Any]], rows: QuerySet[Any]) -> Answers:
    names = [name for name in groups[0] if name.startswith("total_")]
    sums = {name.removeprefix("total_"): sum(group[name] for group in groups) for name in names}
    times = list(rows.exclude(seconds=None).values_list("seconds", flat=True)) if sums["timed"] else []
    return Answers(stage, {group["member"] for group in groups}, median_seconds=median(times or [0]), **sums)
