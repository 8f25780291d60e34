"""Refusing a run that could not do what its settings say, before anything is stored or paid for."""

from collections.abc import Iterable

from annolect.errors import UserError
from annolect.text import plural, quoted
from inference.backends.baselines import Knowledge, cells_asked, unanswerable_cells, vote_on
from inference.prompts import Item, may_hide_a_passage
from inference.settings import Settings
from typology.record import CONFIGURATIONS

_FOLDS = "Ask about only some of each feature's languages, as `benchmark --fold K` does."


def check_applies(settings: Settings, knowledge: Knowledge) -> list[str]:
    """Raises UserError if the run cannot apply to the knowledge's items. Gives cautions if it applies to only some."""
    if settings.is_imputer:
        return _check_imputer(settings, knowledge)
    if settings.backend == "baseline":
        _check_vote(settings, knowledge.items)
    elif settings.configuration != "all":
        _check_separable(settings, knowledge.items)
    return []


def _check_vote(settings: Settings, items: Iterable[Item]) -> None:
    if not CONFIGURATIONS[settings.configuration] or not any(vote_on(item, settings.configuration) for item in items):
        where = "" if settings.configuration == "all" else f" under the configuration `{settings.configuration}`"
        raise UserError(
            f"`vote` counts the neighbours and anchors in an item's structured evidence, and no item has any{where}."
        )


def _check_separable(settings: Settings, items: Iterable[Item]) -> None:
    if item := next(filter(may_hide_a_passage, items), None):
        raise UserError(
            f"The configuration `{settings.configuration}` leaves evidence out, but item {quoted(item['id'])} has its "
            "question and its evidence in one text. Load the question as `question` and the rest as `passage`."
        )


def _check_imputer(settings: Settings, knowledge: Knowledge) -> list[str]:
    asked = cells_asked(settings, knowledge.items)
    total, unknown, hidden = sum(map(len, asked.values())), 0, 0
    for name, cells in asked.items():
        not_in_it, wholly_hidden = unanswerable_cells(knowledge.open_kb(name), cells)
        unknown, hidden = unknown + len(not_in_it), hidden + len(wholly_hidden)
    if unknown == total:
        raise UserError(f"None of the items' languages and features is in {' or '.join(asked)}.")
    if unknown + hidden == total:
        raise UserError(
            f"`{settings.model}` would have nothing to learn from. The items' cells are hidden from it, and they are "
            f"all the known values of their features. {_FOLDS}"
        )
    cautions = []
    if unknown:
        cautions.append(f"{plural(unknown, 'item')} will fail, as the knowledge base lacks the language or feature.")
    if hidden:
        cautions.append(f"{plural(hidden, 'item')} will fail, as all known values of the feature are hidden. {_FOLDS}")
    return cautions
