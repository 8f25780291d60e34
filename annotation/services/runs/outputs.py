"""Finding outputs, and pairs of them, by what people and one judge answered.

Answers are JSON that the two databases compare differently, so they are read here, a window of items at a time.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import orjson
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annolect.errors import UserError
from annolect.questions import Question
from annolect.questions.preference import Preference
from annolect.text import listed, quoted
from annotation.models import Item, Judge, Judgement, Prediction, Review, State, Study
from annotation.services.runs.cases import CaseId
from annotation.services.runs.comparing import Comparison, options_of
from annotation.services.runs.judges import judge_named
from annotation.services.runs.runs import run_named
from annotation.services.studies.questions import any_answer
from evaluation.options import NO_VALUE

PAGE = 20
WINDOW = 2000  # items
SHOW = {
    "disagree": "Judge and people disagree",
    "agree": "They agree",
    "judge-only": "Only the judge finds it",
    "people-only": "Only people find it",
    "both": "Both find it",
    "neither": "Neither finds it",
    "several": "Several people answered",
    "split": "People disagree with each other",
    "flipped": "The order changed its answer",
    "failed": "The judge failed",
}
_CELLS = ("judge-only", "people-only", "both", "neither")


@dataclass(frozen=True)
class Filters:
    """Runs, judges and questions go by name, as a link from the report has them."""

    run: str = ""
    question: str = ""  # the first, where another filter needs one
    option: str = ""
    judge: str = ""
    show: str = ""  # a key of SHOW
    people: str = ""  # "yes": some person finds it. "no": people answered, and none does
    machine: str = ""  # the same of the judge
    where: Mapping[str, str] = field(default_factory=dict)  # a meta field -> its value


# One rater's answers as JSON text and, of a pair, the runs' names in the order in which the rater met them.
_Given = tuple[str, tuple[str, ...]]
_Judged = tuple[_Given, str, str]  # with its status, and what flipped as JSON text


def comparable(study: Study) -> list[Question]:
    return [question for question in study.questionnaire.review if question.type != "text"]


class Search:
    """Checked filters. Like the report, it leaves out practice, attention checks, catch trials and excluded people."""

    def __init__(self, study: Study, filters: Filters) -> None:
        self.study, self.filters = study, filters
        self.runs = dict(study.runs.order_by("name").values_list("pk", "name"))
        self.run = run_named(study, filters.run) if filters.run else None
        self.judge = _judge(study, filters.judge) if filters.judge else None
        self.comparison = self._comparison()
        if not self.judge and (filters.machine or filters.show not in ("", "several", "split")):
            raise UserError("Choose a judge to set beside people.")
        if (filters.people or filters.machine or filters.show in _CELLS) and not self.can_find:
            raise UserError("No answer to this question reports a fault, so choose an option to look for.")

    def _comparison(self) -> Comparison | None:
        filters, questions = self.filters, {question.key: question for question in comparable(self.study)}
        if not any((filters.question, filters.option, filters.judge, filters.show, filters.people, filters.machine)):
            return None
        if not (question := questions.get(filters.question or next(iter(questions), ""))):
            known = listed(questions) or "none"
            raise UserError(f"{quoted(filters.question)} is no review question with set answers. Those are: {known}.")
        option, options = filters.option, options_of(question, list(self.runs.values()))
        if option and not question.asks_item and option not in options:
            raise UserError(f"{question.key} has no option {quoted(option)}. Its options: {listed(options)}.")
        if isinstance(question, Preference):
            option = option or (filters.run if filters.people or filters.machine else "")
        return Comparison(self.study.questionnaire, question, option)

    @property
    def can_find(self) -> bool:
        return bool(self.comparison and self.comparison.can_find)

    def after(self, cursor: CaseId, limit: int) -> tuple[list[CaseId], CaseId | None]:
        """The next matches, and the last of them if more follow. It reads no further than it must."""
        matches = (case for case, groups in self._found(cursor.item) if case > cursor and self._is_shown(groups))
        found = list(islice(matches, limit + 1))
        return found[:limit], found[limit - 1] if len(found) > limit else None

    def every(self) -> tuple[list[CaseId], Counter[str]]:
        """All matches, and how many each value of `show` would give."""
        found = list(self._found(0))
        counts = Counter(name for _, groups in found for name in ("", *groups))
        return [case for case, groups in found if self._is_shown(groups)], counts

    def _is_shown(self, groups: set[str]) -> bool:
        return not self.filters.show or self.filters.show in groups

    def _found(self, first_item: int) -> Iterator[tuple[CaseId, set[str]]]:
        """What meets every filter but `show`, with the groups that it is in."""
        # By batch, as that index is in the items' order. The study's would be sorted anew for each window.
        batches = list(self.study.batches.values_list("pk", flat=True))
        items = Item.objects.filter(batch__in=batches).counted().order_by("pk")
        columns = ("pk", "meta") if self.filters.where else ("pk",)
        groups_of = lru_cache(WINDOW)(self._groups)  # most outputs have the same answers as another
        while window := list(items.filter(pk__gte=first_item).values_list(*columns)[:WINDOW]):
            wanted = {row[0] for row in window if not self.filters.where or _in_slice(row[1], self.filters.where)}
            people, judged = self._read(wanted) if wanted else ({}, {})
            for case in sorted({*people, *judged}):
                if (groups := groups_of(people.get(case, ()), judged.get(case))) is not None:
                    yield case, groups
            first_item = window[-1][0] + 1

    def _read(self, items: set[int]) -> tuple[dict[CaseId, tuple[_Given, ...]], dict[CaseId, _Judged]]:
        """What people and the judge said on these items. With no question, `people` also lists what has no review."""
        near = Prediction.objects.visible().filter(run__in=self.runs, item__gte=min(items), item__lte=max(items))
        outputs = {pk: (item, run) for pk, item, run in near.values_list("pk", "item", "run") if item in items}
        of_pairs, own = self.comparison and self.comparison.question.per == "pair", self.run and self.run.pk

        def about(rows: QuerySet[Any], *columns: Any) -> Iterator[tuple[CaseId, tuple[str, ...], list[Any]]]:
            rows = rows.filter(prediction__in=near.values("pk"))
            for left, right, *rest in rows.values_list("prediction", "other", *columns):
                if left not in outputs or (right and right not in outputs) or of_pairs not in (None, bool(right)):
                    continue
                (item, run), other = outputs[left], right and outputs[right][1]
                if own in (None, run, other):
                    yield case_id(item, left, right), (self.runs[run], self.runs[other]) if other else (), rest

        reviews = Review.objects.visible().filter(state=State.DONE, member__excluded=False, planted="")
        judgements, answers = Judgement.objects.visible(), Cast("answers", TextField())
        people: dict[CaseId, tuple[_Given, ...]] = {}
        if not self.comparison:
            questions = self.study.questionnaire
            if questions.reviews_outputs or not questions.review:
                written = near.filter(status=Prediction.OK).exclude(rationale="").values_list("item", "pk", "run")
                people = {CaseId(item, pk, 0): () for item, pk, run in written if item in items and own in (None, run)}
            return people | {case: () for case, _, _ in chain(about(reviews), about(judgements.distinct()))}, {}
        for case, runs, [text] in about(reviews, answers):
            people[case] = (*people.get(case, ()), (text, runs))
        if not self.judge:
            return people, {}
        judged = about(judgements.filter(judge=self.judge), answers, "status", Cast("flipped", TextField()))
        return people, {case: ((text, runs), status, flipped) for case, runs, [text, status, flipped] in judged}

    def _groups(self, reviews: tuple[_Given, ...], judgement: _Judged | None) -> set[str] | None:
        """Those of an output with these answers; None if the filters leave it out."""
        if not (comparison := self.comparison):
            return set()
        groups, judged = set(), None
        if judgement:
            (text, runs), status, flipped = judgement
            judged = comparison.answer(orjson.loads(text), runs)
            if status != Judgement.OK:
                groups.add("failed")
            if comparison.question.key in orjson.loads(flipped):
                groups.add("flipped")
        given = [(comparison.answer(answers := orjson.loads(text), runs), answers) for text, runs in reviews]
        people = [answer for answer, _ in given if answer is not None]
        if (judged is None and not groups) if self.judge else not people:
            return None
        for wanted, some in ((self.filters.people, people), (self.filters.machine, [judged])):
            finds = [comparison.finds(one) for one in some if wanted and one is not None]
            if wanted and (not finds or any(finds) != (wanted == "yes")):
                return None
        compared = [answer for answer, whole in given if answer is not None and not comparison.is_passed_over(whole)]
        return groups | comparison.groups(compared, judged)


def case_id(item: int, left: int, right: int | None) -> CaseId:
    """The same for a pair in either order."""
    return CaseId(item, min(left, right), max(left, right)) if right else CaseId(item, left, 0)


def _judge(study: Study, name: str) -> Judge:
    """The report calls the checker "Checker", whatever its name."""
    if name == "Checker" and not study.judges.filter(name=name).exists():
        name = study.judges.filter(kind=Judge.Kind.CHECKER).values_list("name", flat=True).first() or name
    return judge_named(study, name)


def _in_slice(meta: Mapping[str, Any], where: Mapping[str, str]) -> bool:
    """A value is spelled as the report prints it, or as JSON does."""

    def has(value: Any, wanted: str) -> bool:
        with suppress(orjson.JSONDecodeError):
            if (parsed := orjson.loads(wanted)) == value and isinstance(parsed, bool) == isinstance(value, bool):
                return True
        return wanted == (NO_VALUE if value in (None, "") else str(value))

    return all(has(meta.get(name), wanted) for name, wanted in where.items())


def judge_questions(judge: Judge) -> list[Question]:
    """Those on which it can be set beside people."""
    return [question for question in comparable(judge.study) if any_answer(judge.judgements.visible(), question)]
