"""What a plan is asked for, and the assumptions that it can be given."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from annolect.errors import UserError
from annolect.questions import Question
from annolect.text import listed, quoted
from annotation.models import Study


@dataclass(frozen=True)
class Assumable:
    title: str
    help: str
    low: float
    high: float
    default: float | None = None  # until the study has a value of its own


ASSUMABLE = {
    "rate": Assumable("Rate", "The share that you expect. 0.5 takes the most work.", 0.001, 0.999),
    "deviation": Assumable("Standard deviation", "Of one person's answers on the scale.", 0.001, 1e6),
    "correlation": Assumable("Agreement", "The kappa or correlation between two people.", 0, 1),
    "gain": Assumable("Gain", "What one answer is worth, with judges, runs and meta.", 0.1, 100),
    "clustering": Assumable("Clustering", "Above 1 where the outputs on an item fare alike.", 0.1, 100),
    "pairing": Assumable("Pairing", "The correlation of two runs' results on an item.", 0, 0.95, 0),
    "label_seconds": Assumable("Seconds per label", "The mean, with reading.", 0.1, 100_000, 60),
    "review_seconds": Assumable("Seconds per review", "The mean, with reading.", 0.1, 100_000, 60),
    "hours_each": Assumable("Hours per person", "The most that one person will work.", 0.01, 10_000, 2),
    "hourly_pay": Assumable("Hourly pay", "It can be kept in Settings, with its currency.", 0, 1e9),
}


@dataclass(frozen=True)
class Goal:
    """A margin or a difference; with neither, a usual margin. For a rate they are shares: 0.05 is five points."""

    question: str = ""  # its key; by default the first of `plannable`
    option: str | None = None
    margin: float | None = None
    difference: float | None = None
    assume: Mapping[str, float] = field(default_factory=dict)  # by the names in ASSUMABLE


def _obstacle(question: Question) -> str:
    if question.type == "text":
        return "is answered in free text, which has no margin"
    if question.show_if and not question.is_list:
        return f"is asked only after some answers, so plan for {listed(question.show_if)}, which it follows"
    return ""


def plannable(study: Study) -> list[Question]:
    """The review stage's questions come first."""
    return [one for one in (*study.questionnaire.review, *study.questionnaire.label) if not _obstacle(one)]


def options_offered(study: Study, question: Question) -> list[str]:
    """What a goal's option can be. The items' own options are those of the first."""
    if question.type == "preference":
        return list(study.runs.filter(for_review=True).order_by("name").values_list("name", flat=True))
    if question.asks_item:
        return study.items.counted().values_list("options", flat=True).first() or []
    return [] if question.type == "scale" else list(map(str, question.options))


def goal_question(study: Study, goal: Goal) -> Question:
    """Raises UserError, with the reason, for a goal that cannot be planned for."""
    if not (questions := plannable(study)):
        raise UserError("The study asks only for free text, which has no margin to plan for.")
    question = study.questionnaire.by_key.get(goal.question) if goal.question else questions[0]
    if question is None:
        keys = listed(one.key for one in questions)
        raise UserError(f"The study has no question {quoted(goal.question)}. A plan can be made for {keys}.")
    if obstacle := _obstacle(question):
        raise UserError(f"The question {quoted(question.key)} {obstacle}.")
    if goal.margin is not None and goal.difference is not None:
        raise UserError("Give a margin or a difference, and not both.")
    if goal.difference is not None and (question.stage == "label" or question.per == "pair"):
        raise UserError(
            f"The question {quoted(question.key)} is not asked of each run's output, so it has no difference "
            "between two runs. Give a margin."
        )
    for name, value in goal.assume.items():
        known = ASSUMABLE[name]
        if not known.low <= value <= known.high:
            raise UserError(f"{known.title}: give a number from {known.low:,.10g} to {known.high:,.10g}.")
    return question
