"""Every question of a study that has answers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from annolect.questions import Question
from annolect.questions.text import Text
from evaluation.frames import FLIPPED
from evaluation.report.answers import subjects
from evaluation.report.answers.asked import Asked, Judged
from evaluation.report.answers.coding import Answers, read_answers
from evaluation.report.answers.subjects import Sheet, Subjects
from evaluation.report.coding import encode, flags
from evaluation.report.study import Study
from evaluation.statistics.intervals import Bools, Floats
from evaluation.statistics.means import rationale_means


class Stages:
    """`labels` and `reviews` list the questions that people answered, and `judged` those that judges did.

    Free text has no figures, and is in none of the three.
    """

    def __init__(self, study: Study) -> None:
        self.study, self.questions = study, study.questions
        self.label_sheet, self.review_sheet, self.judge_sheet = (
            Sheet(study, name) for name in ("labels", "reviews", "judgements")
        )
        self._answers: dict[tuple[str, str], Answers] = {}
        self._asked: dict[str, Asked] = {}

    @cached_property
    def labels(self) -> list[Asked]:
        return [one for one in self._rated(self.questions.label) if len(one.people)]

    @cached_property
    def reviews(self) -> list[Asked]:
        return [one for one in self._rated(self.questions.review) if _says_something(one.question, one.people)]

    @cached_property
    def judged(self) -> list[Asked]:
        questions = self.questions.review if len(self.judge_sheet) else ()
        return [one for one in self._rated(questions) if one.judges]

    def _rated(self, questions: Sequence[Question]) -> list[Asked]:
        return [self.asked(question) for question in questions if not isinstance(question, Text)]

    def asked(self, question: Question) -> Asked:
        if question.key not in self._asked:
            sheet = self.label_sheet if question.stage == "label" else self.review_sheet
            people = self._read(question, sheet)
            self._asked[question.key] = Asked(
                self.study,
                question,
                self._subjects(question),
                sheet,
                people.take(~sheet.catch[people.row]),
                self._judges(question) if question.stage == "review" else [],
                {key: self._read(self.questions.by_key[key], sheet) for key in question.show_if},
            )
        return self._asked[question.key]

    def answered(self, sheet: Sheet) -> Bools:
        """The rows that hold any answer."""
        found = np.zeros(len(sheet), bool)
        for question in self.questions.label if sheet is self.label_sheet else self.questions.review:
            found[self._read(question, sheet).row] = True
        return found

    @cached_property
    def ordinary_reviews(self) -> Bools:
        """The reviews that hold an answer, and are no catch trial."""
        return self.answered(self.review_sheet) & ~self.review_sheet.catch

    @cached_property
    def faults(self) -> Floats:
        """Per review of one rationale, 1 if any answer finds a fault and 0 if none does; NaN if none is about that."""
        found = np.full(len(self.review_sheet), np.nan)
        for question in self.questions.review:
            if question.fine_answer is not None and question.per != "pair":
                answers = self._read(question, self.review_sheet)
                np.fmax.at(found, answers.row, answers.values(question.finds_fault))
        return found

    @cached_property
    def flagged_share(self) -> Floats:
        """Per rationale, the share of its reviewers who found any fault."""
        subject = self.rationales.of_rows[self.review_sheet.name]
        rows = (subject >= 0) & ~self.review_sheet.catch
        return rationale_means(self.faults[rows], subject[rows], len(self.rationales))

    @cached_property
    def rationales(self) -> Subjects:
        return subjects.rationales(self.study, self.review_sheet, self.judge_sheet, self._decided)

    @cached_property
    def pairs(self) -> Subjects:
        return subjects.pairs(self.study, self.review_sheet, self.judge_sheet)

    @cached_property
    def failed_calls(self) -> Bools:
        """Per judgement, whether its call failed. It may also be neither failed nor decided, as the checker's are."""
        return ~self._decided & (encode(self.judge_sheet.frame, "state", ["undecided"]) != 0)

    @cached_property
    def _decided(self) -> Bools:
        frame, found = self.judge_sheet.frame, np.zeros(len(self.judge_sheet), bool)
        for key in (question.key for question in self.questions.review if question.key in frame):
            given = frame[key].notna().to_numpy() & ~found
            found[given] = [not isinstance(cell, str) or cell != "" for cell in frame[key].to_numpy()[given].tolist()]
        return found

    def _subjects(self, question: Question) -> Subjects:
        if question.stage == "label":
            return subjects.items(self.study, self.label_sheet)
        return self.pairs if question.per == "pair" else self.rationales

    def _read(self, question: Question, sheet: Sheet) -> Answers:
        key = question.key, sheet.name
        if key not in self._answers:
            self._answers[key] = read_answers(self.study, question, sheet, self._subjects(question))
        return self._answers[key]

    def _judges(self, question: Question) -> list[Judged]:
        """Those that answered it. One that has answered nothing is listed under the first question."""
        sheet, about = self.judge_sheet, self._subjects(question)
        answers, subject = self._read(question, sheet), about.of_rows[sheet.name]
        is_first = question is next(
            one for one in self.questions.review if (one.per == "pair") == (question.per == "pair")
        )

        def marked(rows: Bools) -> Bools:
            return np.bincount(subject[rows], minlength=len(about)) > 0

        found = []
        for number, name in enumerate(sheet.raters):
            rows, own = (sheet.rater == number) & (subject >= 0), answers.take(answers.rater == number)
            is_silent = (sheet.rater == number).any() and not self._decided[sheet.rater == number].any()
            if _says_something(question, own) or (is_first and is_silent):
                failed, column = rows & self.failed_calls, FLIPPED + question.key
                flipped = marked(rows & flags(sheet.frame, column)) if column in sheet.frame else None
                if flipped is not None and sheet.frame[column][rows].isna().all():
                    flipped = None
                found.append(Judged(name, own, marked(failed), marked(rows & ~self._decided & ~failed), flipped))
        return found


def _says_something(question: Question, answers: Answers) -> bool:
    """A follow-up list that everyone left empty may never have been shown, or been missing from a loaded file."""
    return bool(answers.values(len).any() if question.is_list and question.show_if else len(answers))
