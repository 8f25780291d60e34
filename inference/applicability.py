"""Refusing a run that could not do what its settings say, before anything is stored or paid for."""

from collections.abc import Iterable

from annolect.errors import UserError
from annolect.text import quoted
from inference.backends.base import Knowledge
from inference.prompts import Item, may_hide_a_passage
from inference.settings import Settings, baselines


def check_applies(settings: Settings, knowledge: Knowledge) -> list[str]:
    """Raises UserError if the run cannot apply to the knowledge's items. Gives cautions if it applies to only some."""
    if settings.backend == "baseline":
        return baselines().check_applies(settings, knowledge)
    if settings.configuration != "all":
        _check_separable(settings, knowledge.items)
    return []


def _check_separable(settings: Settings, items: Iterable[Item]) -> None:
    if item := next(filter(may_hide_a_passage, items), None):
        raise UserError(
            f"The configuration `{settings.configuration}` leaves evidence out, but item {quoted(item['id'])} has its "
            "question and its evidence in one text. Load the question as `question` and the rest as `passage`."
        )
