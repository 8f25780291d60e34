"""Finding outputs, and pairs of them, by what people and one judge answered.

Answers are JSON that the two databases compare differently, so they are read here, a window of items at a time.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import orjson

from annolect.errors import UserError
from annolect.questions import Question
from annolect.questions.preference import Preference
from annolect.text import listed, quoted
from annotation.models import Item, Judge, Judgement, Prediction, Review, State, Study
from annotation.services.runs.cases import CaseId
from annotation.services.runs.comparing import Answers, Comparison, options_of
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
    "split": "People disagree with each other",
    "flipped": "The order changed its answer",
    "failed": "The judge failed",
}
_CELLS = ("judge-only", "people-only", "both", "neither")
_START = CaseId(0, 0, 0)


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


@dataclass
class _Said:
    """About one output or pair. Answers come with the runs' names, in the order in which their rater met them."""

    people: list[tuple[Answers, list[str]]] = field(default_factory=list)
    judged: tuple[Answers, list[str]] | None = None
    groups: set[str] = field(default_factory=set)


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
        if not self.judge and (filters.machine or filters.show not in ("", "split")):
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

    def after(self, cursor: CaseId = _START, limit: int = PAGE) -> tuple[list[CaseId], CaseId | None]:
        """The next matches, and the last of them if more follow. It reads no further than it must."""
        matches = (case for case, groups in self._found(cursor.item) if case > cursor and self._is_shown(groups))
        found = list(islice(matches, limit + 1))
        return found[:limit], found[limit - 1] if len(found) > limit else None

    def every(self) -> tuple[list[CaseId], Counter[str]]:
        """All matches, and how many each value of `show` would give."""
        cases, counts = [], Counter[str]()
        for case, groups in self._found(0):
            counts.update(("", *groups))
            if self._is_shown(groups):
                cases.append(case)
        return cases, counts

    def _is_shown(self, groups: set[str]) -> bool:
        return not self.filters.show or self.filters.show in groups

    def _found(self, first_item: int) -> Iterator[tuple[CaseId, set[str]]]:
        """What meets every filter but `show`, with the groups that it is in."""
        items = Item.objects.filter(study=self.study).counted().order_by("pk")
        columns = ("pk", "meta") if self.filters.where else ("pk",)
        while window := list(items.filter(pk__gte=first_item).values_list(*columns)[:WINDOW]):
            wanted = [pk for pk, *meta in window if not meta or _in_slice(meta[0], self.filters.where)]
            for case, said in sorted(self._said(wanted).items()):
                if self._matches(said):
                    yield case, said.groups
            first_item = window[-1][0] + 1

    def _said(self, items: list[int]) -> dict[CaseId, _Said]:
        predictions = Prediction.objects.filter(item__in=items).visible()
        outputs = {pk: (item, run) for pk, item, run in predictions.values_list("pk", "item", "run")}
        said: dict[CaseId, _Said] = defaultdict(_Said)

        def about(left: int, right: int | None) -> tuple[_Said, list[str]]:
            """What is outside the search gets a record that is not kept."""
            sides = [left, right] if right else [left]
            runs = [outputs[pk][1] for pk in sides if pk in outputs and outputs[pk][1] in self.runs]
            is_asked = not self.comparison or (self.comparison.question.per == "pair") == bool(right)
            if not is_asked or len(runs) < len(sides) or (self.run and self.run.pk not in runs):
                return _Said(), []
            return said[case_id(outputs[left][0], left, right)], [self.runs[run] for run in runs]

        own = predictions.values("pk")
        if not self.comparison and (self.study.questionnaire.reviews_outputs or not self.study.questionnaire.review):
            for pk in own.filter(status=Prediction.OK).exclude(rationale="").values_list("pk", flat=True):
                about(pk, None)
        reviews = Review.objects.visible().filter(prediction__in=own, state=State.DONE, member__excluded=False)
        for left, right, answers in reviews.filter(planted="").values_list("prediction", "other", "answers"):
            one, runs = about(left, right)
            one.people.append((answers, runs))
        judgements = Judgement.objects.visible().filter(prediction__in=own)
        if not self.comparison:
            for left, right in judgements.values_list("prediction", "other").distinct():
                about(left, right)
        elif self.judge:
            columns = ("prediction", "other", "status", "answers", "flipped")
            for left, right, status, answers, flipped in judgements.filter(judge=self.judge).values_list(*columns):
                one, runs = about(left, right)
                one.judged = answers, runs
                if status != Judgement.OK:
                    one.groups.add("failed")
                if self.comparison.question.key in flipped:
                    one.groups.add("flipped")
        return said

    def _matches(self, said: _Said) -> bool:
        """It also completes the groups."""
        if not (comparison := self.comparison):
            return True
        given = [(comparison.answer(answers, runs), answers) for answers, runs in said.people]
        people = [answer for answer, _ in given if answer is not None]
        judged = comparison.answer(*said.judged) if said.judged else None
        if (judged is None and "failed" not in said.groups) if self.judge else not people:
            return False
        for wanted, answers in ((self.filters.people, people), (self.filters.machine, [judged])):
            finds = [comparison.finds(one) for one in answers if wanted and one is not None]
            if wanted and (not finds or any(finds) != (wanted == "yes")):
                return False
        compared = [answer for answer, whole in given if answer is not None and not comparison.is_passed_over(whole)]
        said.groups |= comparison.groups(compared, judged)
        return True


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
