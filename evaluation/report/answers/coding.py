"""One question's column as arrays. Most cells repeat another, so each distinct answer is read only once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from annolect.errors import UserError
from annolect.questions import Question, Subject
from annolect.questions.preference import LEFT, RIGHT, TIE, Preference, side_named, sides_swapped
from annolect.questions.spans import Mark, Spans
from annolect.text import quoted
from evaluation.exported import parsed
from evaluation.frames import as_text
from evaluation.report.answers.subjects import Sheet, Subjects
from evaluation.report.study import Study
from evaluation.statistics.intervals import Bools, Floats, Ints, renumber
from evaluation.statistics.ratings import NONE
from evaluation.statistics.spans import Marks

SIDES = {1: LEFT, 0.5: TIE, 0: RIGHT}  # by the left output's share of the win
STEP_LIMIT = 2**20  # more steps than any rationale has, so that a number and a step make one key


@dataclass(frozen=True)
class Answers:
    """An entry per answer, or per step of one, sorted by subject, step and rater.

    Marked words are among the `distinct` answers by their kinds alone. A preference is the side of its subject's pair.
    """

    distinct: Sequence[Any]
    code: Ints  # into `distinct`
    row: Ints  # of the sheet
    subject: Ints
    step: Ints  # from 0, which is also that of an answer about the whole
    rater: Ints
    score: Floats  # a judge's probability of yes, or its exact place on a scale; else NaN
    spans: Ints  # four rows, with each mark's row of the sheet, start, end and kind

    def __len__(self) -> int:
        return len(self.code)

    @property
    def keys(self) -> Ints:
        """A number for each entry's subject and step together."""
        return self.subject * STEP_LIMIT + self.step

    @cached_property
    def reviews(self) -> tuple[Ints, Ints]:
        """Each entry's review, numbered from 0, and each review's subject. A review has an entry per step."""
        review, count = renumber(self.row)
        subject = np.zeros(count, np.int64)
        subject[review] = self.subject
        return review, subject

    def take(self, kept: Bools | Ints) -> "Answers":
        names = ("code", "row", "subject", "step", "rater", "score")
        kept = np.flatnonzero(kept) if kept.dtype == bool else kept
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

    def values(self, of: Callable[[Any], Any]) -> Floats:
        """A number for each entry, from its answer."""
        return np.array([of(answer) for answer in self.distinct], dtype=float)[self.code]

    def marks(self) -> Marks:
        """With an entry as a review, and its subject as the rationale."""
        entry = np.full(max(self.row.max(initial=0), self.spans[0].max(initial=0)) + 1, NONE)
        entry[self.row] = np.arange(len(self))
        review = entry[self.spans[0]]
        return Marks(self.subject, review[review >= 0], *self.spans[1:, review >= 0])


def read_answers(study: Study, question: Question, sheet: Sheet, subjects: Subjects) -> Answers:
    """The sheet's answers about these subjects. A blank cell is no answer."""
    subject = subjects.of_rows[sheet.name]
    row = np.flatnonzero(subject >= 0) if question.key in sheet.frame else np.zeros(0, np.int64)
    cells = sheet.frame[question.key].to_numpy(object)[row] if len(row) else np.zeros(0, object)
    given = ~pd.isna(cells)
    row, cells, step, spans = row[given], cells[given], np.zeros(given.sum(), np.int64), np.zeros((4, 0), np.int64)
    try:
        if question.per == "step":
            row, step, cells = _by_step(row, cells)
        score = np.full(len(row), np.nan)
        if question.score_range and sheet.name == "judgements":
            score, cells = _scores(question, cells)
        if isinstance(question, Spans):
            code, distinct, spans = _marks(question, row, cells)
        elif isinstance(question, Preference):
            code, distinct = _sides(study, sheet, row, cells, subjects.run[subject[row]])
        else:
            code, distinct = _options(question, cells)
    except (ValueError, TypeError, KeyError) as error:
        raise UserError(f"Cannot read the column {question.key} of the {sheet.name} table: {error}") from None
    answers = Answers(distinct, code, row, subject[row], step, sheet.rater[row], score, spans)
    order = np.argsort((answers.subject * (step.max(initial=0) + 1) + step) * len(sheet.raters) + answers.rater)
    return answers.take(order[(code[order] >= 0) & (answers.rater[order] >= 0)])


def _objects(values: Any, count: int = -1) -> np.ndarray:
    return np.fromiter(values, object, count)


def _lists(cells: np.ndarray) -> tuple[list[Any], Ints]:
    """The cells as lists, and their lengths. That of an empty text is NONE."""
    lists = [cell if type(cell) is list else parsed(cell) for cell in cells.tolist()]
    if odd := [one for one in lists if not isinstance(one, list | tuple) and one != ""]:
        raise ValueError(f"{quoted(odd[0])} is not a list.")
    return lists, np.array([NONE if one == "" else len(one) for one in lists], dtype=np.int64)


def _by_step(row: Ints, cells: np.ndarray) -> tuple[Ints, Ints, np.ndarray]:
    lists, sizes = _lists(cells)
    sizes = np.maximum(sizes, 0)
    step = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.repeat(row, sizes), step, _objects(chain.from_iterable(lists), sizes.sum())


def _scores(question: Question, cells: np.ndarray) -> tuple[Floats, np.ndarray]:
    """The cells that are scores, and all the cells with those turned into the answers that they stand for."""
    lowest, highest = question.score_range or (0, 0)
    numbers = pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(float, na_value=np.nan)
    numbers = np.where((numbers >= lowest) & (numbers <= highest), numbers, np.nan)
    code, distinct = pd.factorize(numbers)
    answers = _objects([*map(question.of_score, distinct.tolist()), None])
    return numbers, np.where(code >= 0, answers[code], cells)


def _options(question: Question, cells: np.ndarray) -> tuple[Ints, list[Any]]:
    if question.is_list:
        cells = _objects(tuple(cell) if isinstance(cell, list | np.ndarray) else cell for cell in cells.tolist())
    code, found = pd.factorize(cells)
    kept = np.array([cell != "" for cell in found], bool)
    distinct = [_cleaned(question, cell) for cell in found[kept]]
    return np.append(np.where(kept, np.cumsum(kept) - 1, NONE), NONE)[code], distinct


def _cleaned(question: Question, cell: Any) -> Any:
    if question.asks_item:
        return as_text(cell)
    return question.clean(list(cell) if isinstance(cell, tuple) else cell, Subject())


def _marks(question: Spans, row: Ints, cells: np.ndarray) -> tuple[Ints, list[Any], Ints]:
    lists, sizes = _lists(cells)
    kinds = [str(kind) for kind in question.options] or [""]
    number = {kind: at for at, kind in enumerate(kinds)}
    marks = [
        (mark["start"], mark["end"], number[mark.get("kind") or ""]) if isinstance(mark, dict) else (*mark, number[""])
        for mark in chain.from_iterable(lists)
    ]
    start, end, kind = np.array(marks, dtype=np.int64).reshape(-1, 3).T
    owner, used = np.repeat(np.arange(len(row)), np.maximum(sizes, 0)), np.zeros(len(row), np.int64)
    np.bitwise_or.at(used, owner, 1 << kind)
    code, sets = pd.factorize(used)
    distinct = [[Mark(0, 1, name).stored() for at, name in enumerate(kinds) if some >> at & 1] for some in sets]
    return np.where(sizes >= 0, code, NONE), distinct, np.array([row[owner], start, end, kind])


def _sides(study: Study, sheet: Sheet, row: Ints, cells: np.ndarray, first: Ints) -> tuple[Ints, list[Any]]:
    """`first` is the run that stands on the left in each row's subject."""

    def side(cell: Any, run: int, other: int, first: int) -> int:
        if cell == "":
            return NONE
        shown = SIDES[cell] if isinstance(cell, float) else side_named(cell, *(study.runs[n].key for n in (run, other)))
        return distinct.index(shown if run == first else sides_swapped(shown))

    distinct = list(SIDES.values())
    about = zip(cells.tolist(), sheet.run[row].tolist(), sheet.other[row].tolist(), first.tolist(), strict=True)
    code, found = pd.factorize(_objects(about))
    return np.array([side(*one) for one in found], dtype=np.int64)[code], distinct
