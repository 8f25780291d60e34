"""What a study tells a plan: what there is to answer, how long answers take, and what they have shown so far."""

from collections import Counter
from dataclasses import dataclass
from math import comb
from statistics import fmean, median
from typing import TYPE_CHECKING, Any

from django.db.models import Count, Exists, OuterRef, QuerySet

from annolect.questions import Question
from annotation.models import Kind, Label, Prediction, Review, Study
from annotation.models.studies import UNLIMITED
from annotation.services.reports.low_priority import at_low_priority
from annotation.services.work.review_needs import chosen_count

if TYPE_CHECKING:
    from evaluation.report.answers.certainty import Certainty
    from evaluation.report.open_tests import OpenTest

FEWEST_TIMED, MOST_TIMED = 10, 2000  # answers that a time is taken from
LONGEST = 10  # times the median; a longer time is a break, and counts as this much


@dataclass(frozen=True)
class Supply:
    """What one question can be asked about: items at the label stage, and otherwise outputs or pairs."""

    items: int  # the items that have at least one such subject
    subjects: int
    per_item: float  # of the subjects, how many a person answers about on one item
    reviews_per_item: float  # the reviews that one person gives on an item, over all questions
    runs: list[str]  # whose outputs are counted


def fewest_outputs(question: Question) -> int:
    """That an item needs before the question can be asked."""
    return 0 if question.stage == "label" else 2 if question.per == "pair" else 1


def supply_of(study: Study, question: Question, answered_runs: list[str]) -> Supply:
    """The runs are those chosen for review, and those that people have reviewed. Failing both, all with outputs."""
    usable = Prediction.objects.visible().filter(status=Prediction.OK, item__kind=Kind.REGULAR)
    written = usable.exclude(rationale="")
    runs = sorted({*study.runs.filter(for_review=True).values_list("name", flat=True), *answered_runs})
    if not runs and question.stage == "review":
        runs = sorted(study.runs.filter(Exists(written.filter(run=OuterRef("pk")))).values_list("name", flat=True))
    own = {"run__study": study, "run__name__in": runs}
    # Reviews can be loaded without the text that they were about.
    outputs = written.filter(**own) if written.filter(**own).exists() else usable.filter(**own)
    sizes = Counter(count for _, count in outputs.values_list("item").annotate(Count("pk")))
    sizes[0] = study.items.counted().count() - sizes.total()
    sizes = Counter({size: count for size, count in sizes.items() if count and size >= fewest_outputs(question)})
    typical = sizes or Counter([max(len(runs), fewest_outputs(question), 1)])

    def subjects(size: int) -> int:
        return comb(size, fewest_outputs(question))

    most = (study.outputs_per_item if question.stage == "review" else None) or UNLIMITED
    return Supply(
        items=sizes.total(),
        subjects=sum(subjects(size) * count for size, count in sizes.items()),
        per_item=fmean([min(subjects(size), most) for size in typical], typical.values()),
        reviews_per_item=fmean([chosen_count(study, size) for size in typical], typical.values()),
        runs=runs,
    )


def counted_answers(study: Study, stage: str) -> QuerySet[Any]:
    return (Label.objects.counted() if stage == "label" else Review.objects.counted()).filter(member__study=study)


def items_answered(study: Study, stage: str) -> int:
    return counted_answers(study, stage).values("item" if stage == "label" else "prediction__item").distinct().count()


def seconds_per_answer(study: Study, stage: str) -> float | None:
    """The mean of the latest answers at a stage. None while too few are timed."""
    timed = counted_answers(study, stage).filter(seconds__gt=0).order_by("-pk")
    seconds = list(timed.values_list("seconds", flat=True)[:MOST_TIMED])
    if len(seconds) < FEWEST_TIMED:
        return None
    longest = LONGEST * median(seconds)
    return fmean(min(one, longest) for one in seconds)


def findings_so_far(study: Study, question: Question, option: str | None) -> "tuple[Certainty, list[OpenTest]]":
    """The report's figure for the question, and its alt-tests that have no verdict yet."""
    return at_low_priority(_findings, study, question.key, option)


def _findings(study: Study, key: str, option: str | None) -> "tuple[Certainty, list[OpenTest]]":
    from threadpoolctl import threadpool_limits

    from annotation.services.reports.frames import answer_frames
    from evaluation.report.answers.certainty import certainty
    from evaluation.report.open_tests import open_tests

    with threadpool_limits(1, user_api="blas"):
        frames = answer_frames(study, [study.questionnaire.by_key[key].stage])
        return certainty(frames, key, option), open_tests(frames, key)
