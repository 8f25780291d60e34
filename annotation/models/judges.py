"""Machines that answer the review questions, and what they said. They are never pooled with people."""

from functools import cached_property
from typing import Any, Self

from django.db import models
from django.db.models import Case, F, OuterRef, Q, Subquery, Value, When
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce, Greatest, Least

from annolect.questions import Questionnaire
from annotation.models.expressions import AnswerText, finds_any_fault
from annotation.models.fields import UserJSONField
from annotation.models.items import Batch, Kind, hidden_batches
from annotation.models.runs import Prediction, Run
from annotation.models.studies import Study

# The checker's, as text. Without the cast, a comparison would take its other side for JSON.
VERDICT = Cast(KT("details__verdict"), models.TextField())


class Judge(models.Model):
    class Kind(models.TextChoices):
        LLM = "llm", "LLM"
        CHECKER = "checker"  # the typology checker; a study has at most one
        FILE = "file"  # its answers were loaded

    study = models.ForeignKey(Study, models.CASCADE, related_name="judges", db_index=False)
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.FILE)
    model = models.CharField(max_length=200, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    # Of an LLM judge only.
    rubric = models.JSONField(null=True, blank=True)  # inference.judging.rubric.Rubric
    runs = models.ManyToManyField(Run, related_name="judges")  # whose outputs it is to judge
    # The earlier judge that is deleted when this one finishes.
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="judge_once"),
            models.UniqueConstraint(fields=["study"], condition=Q(kind="checker"), name="checker_once"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return self.name

    @property
    def label(self) -> str:
        """What gave its answers, for staff."""
        if self.kind == self.Kind.CHECKER:
            return "the automatic checker, no LLM"
        return self.model if self.kind == self.Kind.LLM else f"{self.model}, from a file".removeprefix(", ")

    @property
    def url(self) -> str:
        return f"{self.study.url}judges/{self.pk}/"

    @cached_property
    def run_ids(self) -> set[int]:
        """A draft sets them here, until they are saved."""
        return set(self.runs.values_list("pk", flat=True))


class JudgementQuerySet(models.QuerySet["Judgement"]):
    def visible(self) -> Self:
        hidden = hidden_batches()
        paths = ("batch", "prediction__batch", "other__batch", "prediction__item__batch") if hidden else ()
        return self.exclude(Q(*((f"{path}_id__in", hidden) for path in paths), _connector=Q.OR))

    def counted(self) -> Self:
        """The judgements that statistics are about. Failures are among them."""
        return self.visible().filter(prediction__item__kind=Kind.REGULAR)


class Judgement(models.Model):
    """One judge's answers on one output, or on a pair of them in either order."""

    OK = "ok"

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="judgements", db_index=False)
    prediction = models.ForeignKey(Prediction, models.CASCADE, related_name="judgements", db_index=False)
    # Of a pair, the output on the right. `prediction` is on the left, as in a review.
    other = models.ForeignKey(Prediction, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, blank=True, related_name="+")  # if loaded from a file
    status = models.CharField(max_length=32, default=OK)  # or the failure, which has no answers
    attempt = models.PositiveIntegerField(default=0)  # `Execution.attempt` when it was made
    # By key, as in a review. A question that is left out was not asked or, by the checker, not decided.
    answers = UserJSONField(default=dict, blank=True)
    scores = UserJSONField(default=dict, blank=True)  # by the key of a yes/no question, the probability of yes
    # The keys of the preferences whose answer changed when the sides were swapped. They are stored as ties.
    flipped = UserJSONField(default=list, blank=True)
    reason = models.TextField(blank=True)

    error = models.TextField(blank=True)  # why it failed, in the server's or the parser's words
    raw = models.TextField(blank=True)
    stop_reason = models.CharField(max_length=64, blank=True)
    input_tokens = models.PositiveIntegerField(null=True, blank=True)
    output_tokens = models.PositiveIntegerField(null=True, blank=True)
    latency = models.FloatField(null=True, blank=True)  # seconds
    details = UserJSONField(null=True, blank=True)  # what else the server said; the checker's `verdict` and `claims`

    objects = JudgementQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "judge",
                Least("prediction", Coalesce("other", "prediction")),
                Greatest("prediction", Coalesce("other", "prediction")),
                name="judgement_once",
            )
        ]
        indexes = [
            models.Index(fields=["prediction", "judge"], name="judgement_prediction"),
            models.Index(fields=["other"], condition=Q(other__isnull=False), name="judgement_other"),
        ]


def finding_faults(questions: Questionnaire) -> JudgementQuerySet:
    """The judgements of single outputs that report a fault. The checker can report one with no question to answer."""
    rows = Judgement.objects.filter(other=None).alias(verdict=VERDICT)
    return rows.filter(finds_any_fault(questions) | Q(verdict="contradicted"))


def with_verdicts(predictions: models.QuerySet[Prediction]) -> models.QuerySet[Any]:
    """With the predictions table's columns about judges: the checker's verdict, and one judge's `contradicts`.

    That judge is the newest that answered the question, or else the newest that failed on the output.
    """
    own = Judgement.objects.filter(prediction=OuterRef("pk"), other=None).exclude(batch_id__in=hidden_batches())
    checked = own.filter(judge__kind=Judge.Kind.CHECKER)
    judged = (
        own.exclude(judge__kind=Judge.Kind.CHECKER)
        .alias(said=AnswerText("contradicts"))
        .annotate(contradicts=Case(When(said__in=("1", "true"), then=True), When(said__in=("0", "false"), then=False)))
        .filter(Q(contradicts__isnull=False) | ~Q(status=Judgement.OK))
        .order_by(Case(When(status=Judgement.OK, then=0), default=1), "-judge_id")
    )

    def first(rows: JudgementQuerySet, column: Any) -> Subquery:
        return Subquery(rows.annotate(column=column).values("column")[:1])

    def text(rows: JudgementQuerySet, column: Any) -> Coalesce:
        return Coalesce(first(rows, column), Value(""), output_field=models.TextField())

    return predictions.annotate(
        verdict=text(checked, VERDICT),
        claims=first(checked, F("details__claims")),
        judge_model=text(judged, F("judge__model")),
        judge_name=text(judged, Case(When(~Q(judge__name=F("judge__model")), then="judge__name"))),
        judge_contradicts=first(judged, F("contradicts")),
    )
