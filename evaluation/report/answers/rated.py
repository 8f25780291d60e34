"""A question's answers as the ratings that agreement and scores take, with the judges' answers beside them."""

from functools import cached_property
from typing import Any

import numpy as np

from annolect.questions import Subject
from annolect.questions.scale import Scale
from evaluation.report.answers.asked import Asked, Judged
from evaluation.report.answers.coding import Answers
from evaluation.report.answers.measures import Measure
from evaluation.statistics.consensus import majority
from evaluation.statistics.intervals import Bools, Floats, Ints
from evaluation.statistics.ratings import FAILED, NONE, Choices, Ratings

UNDECIDED = -3  # the judge read the rationale, and could not tell
NO_YES = ("no", "yes")


class Rated:
    """What people rated among some subjects. Each subject, or each of its steps, is one item of the `ratings`.

    A list is rated by one `measure` at a time, as yes or no; by default by whether it is empty.
    """

    def __init__(self, asked: Asked, measure: Measure | None = None, subjects: Bools | None = None) -> None:
        self.asked, self.measure = asked, (measure or asked.main) if asked.question.is_list else None
        kept = ~asked.passed_over if subjects is None else ~asked.passed_over & subjects[asked.people.subject]
        self.answers = asked.people.take(kept)
        keys = self.answers.keys
        is_new = np.diff(keys, prepend=NONE) > 0
        self._keys, self.subject = keys[is_new], self.answers.subject[is_new]
        self.cluster = asked.subjects.item[self.subject]
        unit, value = np.cumsum(is_new) - 1, self._coded(self.answers)
        self.ratings = Ratings(unit, self.answers.rater, value, asked.sheet.raters, self._choices(), self.cluster)

    @property
    def option(self) -> Measure | None:
        """The one option of a list that is rated, if it is not the list as a whole."""
        return None if self.measure is self.asked.main else self.measure

    @property
    def has_pairs(self) -> bool:
        """Whether anything has two ratings."""
        return len(self.ratings) > self.ratings.n_items

    @property
    def is_yes_no(self) -> bool:
        return self.measure is not None or self.asked.question.type == "yesno"

    @cached_property
    def points(self) -> Floats | None:
        """A scale's options as numbers."""
        question = self.asked.question
        if not isinstance(question, Scale):
            return None
        return np.array([question.ratings(option)[None] for option in question.options])

    def as_points(self, said: Ints) -> Floats:
        """Answers on a scale as numbers, and NaN where there is none."""
        assert self.points is not None
        return np.where(said >= 0, self.points[np.maximum(said, 0)], np.nan)

    def by_option(self, option: Measure) -> Ratings:
        """Whether each rating is, or holds, one option."""
        return self.ratings.recoded(self.answers.values(option.of).astype(np.int64), NO_YES)

    @cached_property
    def majority(self) -> Ints:
        return majority(self.ratings)

    def said_by(self, judge: Judged) -> Ints:
        """A judge's answer to each item of the ratings, or NONE, FAILED or UNDECIDED."""
        said = np.select([judge.failed[self.subject], judge.undecided[self.subject]], [FAILED, UNDECIDED], NONE)
        unit, answers = self._beside(judge)
        said[unit] = self._coded(answers)
        return said

    def probabilities(self, judge: Judged) -> Floats | None:
        """A judge's probability of yes for each item of the ratings. None if it gives only yes and no."""
        return self.scores(judge) if ((judge.answers.score > 0) & (judge.answers.score < 1)).any() else None

    def scores(self, judge: Judged) -> Floats:
        """A judge's number for each item of the ratings, and NaN where it gave none."""
        (unit, answers), found = self._beside(judge), np.full(len(self.subject), np.nan)
        found[unit] = answers.score
        return found

    def points_by(self, judge: Judged) -> Floats:
        """A judge's answers on a scale as numbers, which may lie between its points."""
        scores = self.scores(judge)
        return np.where(np.isnan(scores), self.as_points(self.said_by(judge)), scores)

    def _beside(self, judge: Judged) -> tuple[Ints, Answers]:
        """The items of the ratings that a judge answered, and its answers to them."""
        keys = judge.answers.keys
        place = np.searchsorted(keys, self._keys)
        unit = np.flatnonzero(np.append(keys, NONE)[place] == self._keys)
        return unit, judge.answers.take(place[unit])

    def _choices(self) -> Choices:
        question, of_items = self.asked.question, self.asked.study.choices
        if question.asks_item:
            return Choices(of_items.sets, of_items.of_item[self.cluster])
        options = NO_YES if self.is_yes_no else list(map(str, self._categories))
        return Choices.shared(options, len(self.subject))

    def _coded(self, answers: Answers) -> Ints:
        asked = self.asked
        if self.measure:
            return answers.values(self.measure.of).astype(np.int64)
        if asked.question.asks_item:
            return asked.positions(answers)
        return answers.values(self._categories.index).astype(np.int64)

    @cached_property
    def _categories(self) -> list[Any]:
        """The question's choices, and then any other answer that its type allows and somebody gave."""
        asked = self.asked
        given = (answer for some in (asked.people, *(one.answers for one in asked.judges)) for answer in some.distinct)
        return list(dict.fromkeys([*(value for value, _ in asked.question.choices(Subject())), *given]))
