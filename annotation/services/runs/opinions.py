"""An output, or a pair, with all that people and judges said of it, as staff read it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annolect.evidence import Facts, facts_of
from annolect.questions import Question, Questionnaire
from annolect.questions.preference import TIE, Preference, winner_named
from annolect.questions.spans import Mark, Spans, marks_of
from annolect.questions.steps import Step
from annotation.models import Item, Judge, Judgement, Prediction, Review, State, Study
from annotation.models.judges import JudgementQuerySet
from annotation.services.runs.cases import CaseId
from annotation.services.runs.outputs import case_id
from annotation.services.work.subjects import answers_in_words, rationale_shown, review_facts, review_steps

COLOURS = 8  # that the style sheet has for kinds of mark


class Quotation(NamedTuple):
    mark: Mark
    words: str
    colour: int
    cited: list[str]  # the parts of the evidence that it points at


class Said(NamedTuple):
    """One answer."""

    question: Question
    words: str
    finds_fault: bool
    quotations: list[Quotation]


class Piece(NamedTuple):
    """A stretch of the rationale over which nobody's marks change."""

    text: str
    step: int | None  # the number of the step that starts here
    marks: list[tuple["Opinion", Quotation]]

    @property
    def people(self) -> int:
        return len({id(opinion) for opinion, _ in self.marks if not opinion.is_judge})

    @property
    def is_judged(self) -> bool:
        return any(opinion.is_judge for opinion, _ in self.marks)

    @property
    def colour(self) -> int:
        """That of the commonest kind, among people if any marked it."""
        colours = [one.colour for opinion, one in self.marks if not (opinion.is_judge and self.people)]
        return Counter(colours).most_common(1)[0][0]


@dataclass(frozen=True)
class Opinion:
    """A person's review or a judge's judgement."""

    questions: Questionnaire
    row: Review | Judgement

    @property
    def is_judge(self) -> bool:
        return isinstance(self.row, Judgement)

    @property
    def name(self) -> str:
        return str(self.row.judge if isinstance(self.row, Judgement) else self.row.member)

    @property
    def key(self) -> str:
        return f"{'judgement' if self.is_judge else 'review'}-{self.row.pk}"

    @property
    def counts(self) -> bool:
        """Whether its marks belong over the text. Those of a catch trial are in another text."""
        row = self.row
        return isinstance(row, Judgement) or (row.state == State.DONE and not row.planted and not row.member.excluded)

    @cached_property
    def _review(self) -> Review:
        """A judge meets an output as a reviewer does."""
        return (
            self.row if isinstance(self.row, Review) else Review(prediction=self.row.prediction, other=self.row.other)
        )

    @cached_property
    def _facts(self) -> Facts:
        return review_facts(self._review)

    @cached_property
    def said(self) -> list[Said]:
        return self.read(self.row.answers)

    @property
    def quotations(self) -> list[Quotation]:
        return [quotation for one in self.said for quotation in one.quotations]

    def read(self, answers: Mapping[str, Any]) -> list[Said]:
        """Its own answers, or an earlier version's. A follow-up list with nothing in it is left out."""
        said, review = [], self._review
        for key, words in answers_in_words(self.questions, review, self._facts, answers).items():
            question, answer = self.questions.by_key[key], answers[key]
            if answer == [] and question.show_if:
                continue
            if isinstance(question, Preference) and review.other:
                winner = winner_named(answer, review.prediction.run.title, review.other.run.title)
                words = "Tie" if answer == TIE else winner
            marks = marks_of(answer) if isinstance(question, Spans) else []
            quotations = [self._quotation(question, mark) for mark in marks]
            said.append(Said(question, words, bool(self.questions.finds_fault({key: answer})), quotations))
        return said

    def _quotation(self, question: Question, mark: Mark) -> Quotation:
        colour = question.options.index(mark.kind) % COLOURS if mark.kind in question.options else 0
        cited = [text for citation in mark.cites if (text := self._facts.text_of(citation))]
        return Quotation(mark, rationale_shown(self._review)[mark.start : mark.end], colour, cited)


@dataclass
class Reviewed:
    questions: Questionnaire
    prediction: Prediction
    other: Prediction | None = None
    reviews: list[Review] = field(default_factory=list)
    judgements: list[Judgement] = field(default_factory=list)

    @cached_property
    def opinions(self) -> list[Opinion]:
        rows: list[Review | Judgement] = [*self.reviews, *self.judgements]
        return [Opinion(self.questions, row) for row in rows]

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.prediction.item)

    @cached_property
    def steps(self) -> list[Step]:
        return review_steps(self.questions, Review(prediction=self.prediction, other=self.other))

    @cached_property
    def marks(self) -> list[tuple[Opinion, Quotation]]:
        return [(one, quotation) for one in self.opinions if one.counts for quotation in one.quotations]

    @property
    def people(self) -> int:
        return sum(one.counts and not one.is_judge for one in self.opinions)

    @property
    def pieces(self) -> list[Piece]:
        text, starting = self.prediction.rationale, defaultdict(list)
        numbers = {step.start: number for number, step in enumerate(self.steps, 1) if step.start is not None}
        for opinion, quotation in self.marks:
            starting[quotation.mark.start].append((opinion, quotation))
        cuts = sorted({0, len(text), *numbers, *starting, *(one.mark.end for _, one in self.marks)})
        pieces, over = [], list[tuple[Opinion, Quotation]]()
        for start, end in pairwise(cuts):
            over = [*(entry for entry in over if entry[1].mark.end > start), *starting[start]]
            pieces.append(Piece(text[start:end], numbers.get(start), over))
        return pieces


def outputs_reviewed(study: Study, cases: Sequence[CaseId], judge: Judge | None = None) -> list[Reviewed]:
    """With the reviews that count, and the judgements of that judge or of all."""
    predictions = Prediction.objects.filter(pk__in={pk for case in cases for pk in case[1:]})
    outputs = {one.pk: one for one in predictions.select_related("run").prefetch_related("item")}
    reviews = Review.objects.counted().filter(planted="")
    judgements = Judgement.objects.filter(judge=judge) if judge else Judgement.objects.all()
    found = _gathered(study, outputs, reviews, judgements)
    return [found[case] for case in cases if case in found]


def item_reviewed(study: Study, item: Item) -> list[Reviewed]:
    """Each output, then each pair. Skips, catch trials and excluded people's reviews are among them."""
    outputs = {one.pk: one for one in item.predictions.visible().select_related("run").order_by("run__name")}
    reviews = Review.objects.visible().filter(state__in=(State.DONE, State.SKIPPED)).prefetch_related("revisions")
    return list(_gathered(study, outputs, reviews, Judgement.objects.all()).values())


def _gathered(
    study: Study, outputs: dict[int, Prediction], reviews: QuerySet[Review], judgements: JudgementQuerySet
) -> dict[CaseId, Reviewed]:
    questions = study.questionnaire
    found = {case_id(one.item_id, pk, None): Reviewed(questions, one) for pk, one in outputs.items()}
    rows: Iterable[Review | Judgement] = [
        *reviews.filter(prediction__in=outputs).select_related("member").order_by("member"),
        *judgements.visible().filter(prediction__in=outputs).select_related("judge").order_by("judge__name"),
    ]
    for row in rows:
        if row.other_id and row.other_id not in outputs:
            continue
        row.prediction, row.other = outputs[row.prediction_id], outputs.get(row.other_id or 0)
        case = case_id(row.prediction.item_id, row.prediction_id, row.other_id)
        one = found.setdefault(case, Reviewed(questions, outputs[case.left], outputs.get(case.right)))
        if isinstance(row, Review):
            one.reviews.append(row)
        else:
            one.judgements.append(row)
    return found
