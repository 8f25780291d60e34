"""The numbers that a question's answers are averaged as."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from annolect.questions import Question, Subject
from annolect.questions.preference import Preference
from annolect.questions.scale import Scale
from annolect.questions.spans import Spans
from annolect.questions.yesno import YesNo
from annolect.text import joined
from evaluation.model import Name
from evaluation.report.study import Study
from evaluation.statistics.estimate import Estimate, Rate
from evaluation.statistics.means import Bounds

MOST_OPTIONS = 50  # of the items' own, before shares are no longer listed


@dataclass(frozen=True, eq=False)
class Measure:
    """`name` has the option as its key, or None for a mean or for several options together."""

    name: Name
    of: Callable[[Any], float]  # from one answer
    bounds: Bounds = (0, 1)
    is_rate: bool = True
    better: int = 0  # 1 if a higher value is better, -1 if a lower one is, and 0 if the question does not say

    @property
    def option(self) -> str | None:
        return self.name.key

    def shown(self, found: Estimate) -> Estimate:
        return Rate.of(found) if self.is_rate else found


def listed_measures(study: Study, question: Question) -> list[Measure]:
    """Those of the `answers` table: a rate for each option, or a mean."""
    if isinstance(question, Scale):
        points = [question.ratings(option)[None] for option in question.options]
        bounds = min(points), max(points)
        better = (
            0 if question.fine is None else {bounds[0]: -1, bounds[1]: 1}.get(question.ratings(question.fine)[None], 0)
        )
        return [Measure(Name("Mean"), _rating(question, None), bounds, is_rate=False, better=better)]
    if isinstance(question, Preference):
        return [Measure(Name("Win rate"), _rating(question, None), better=1)]
    if isinstance(question, YesNo):
        return [Measure(Name("Yes", "yes"), _rating(question, "yes"), better=1 if question.fine_answer else -1)]
    if isinstance(question, Spans) and not question.options:
        return [Measure(Name("Any mark", "yes"), _rating(question, "yes"), better=-1)]
    if not question.asks_item:
        return [Measure(Name(str(one), str(one)), _rating(question, str(one))) for one in question.options]
    if study.choices.mixed or len(study.choices.sets[0]) > MOST_OPTIONS:
        return []
    return [Measure(study.option_name(option), _rating(question, option)) for option in study.choices.sets[0]]


def main_measure(question: Question, listed: list[Measure]) -> Measure | None:
    """The one number that sums a question up, and that runs are ranked by. A plain choice has none."""
    if not question.asks_item and (isinstance(question, Scale) or not question.options):
        return listed[0] if listed else None
    if question.fine_answer is None:
        return None
    if question.harmless:
        name = f"Any mark but {joined([f'“{kind}”' for kind in question.harmless])}"
    elif question.is_list:
        name = "Any mark" if isinstance(question, Spans) else "Any option"
    else:
        name = f"Not “{question.fine_answer}”"
    return Measure(Name(name), lambda answer: float(bool(question.finds_fault(answer))), better=-1)


def point_measures(question: Scale) -> list[Measure]:
    """The share of each point of a scale."""

    def measure(point: Any, name: str) -> Measure:
        return Measure(Name(name, str(point)), lambda answer: float(answer == point))

    return [measure(point, name) for point, name in question.choices(Subject())]


def _rating(question: Question, option: str | None) -> Callable[[Any], float]:
    return lambda answer: question.ratings(answer).get(option, 0.0)
