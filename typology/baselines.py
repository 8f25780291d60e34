"""The back end `baseline`: the vote over an item's evidence, and the imputers over its knowledge base."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from annolect.errors import UserError
from annolect.evidence import facts_of_line
from annolect.text import plural
from inference.backends.base import Backend, Knowledge
from inference.calls import Call, Result, Stopped
from inference.prompts import Item
from inference.settings import Settings
from typology import vote_baseline
from typology.imputers import DESCRIPTIONS, impute
from typology.record import CONFIGURATIONS, Evidence

if TYPE_CHECKING:
    from typology.imputers.base import Imputation
    from typology.knowledge_base import KnowledgeBase

Cell = tuple[str, str]

METHODS = {"vote": "a count of the evidence shown", **DESCRIPTIONS}
_FOLDS = "Ask about only some of each feature's languages, as `benchmark --fold K` does."
_NOTHING_LEFT = f"With the items' cells hidden, no language has a known value for this feature. {_FOLDS}"


def open_backend(settings: Settings, knowledge: Knowledge) -> Backend:
    return ImputerBackend(settings, knowledge) if settings.is_imputer else VoteBackend(settings)


def check_applies(settings: Settings, knowledge: Knowledge) -> list[str]:
    """Raises UserError if the method cannot apply to the items. Gives cautions if it applies to only some."""
    if settings.is_imputer:
        return _check_imputer(settings, knowledge)
    _check_vote(settings, knowledge.items)
    return []


def _check_vote(settings: Settings, items: Iterable[Item]) -> None:
    if not CONFIGURATIONS[settings.configuration] or not any(vote_on(item, settings.configuration) for item in items):
        where = "" if settings.configuration == "all" else f" under the configuration `{settings.configuration}`"
        raise UserError(
            f"`vote` counts the neighbours and anchors in an item's structured evidence, and no item has any{where}."
        )


def _check_imputer(settings: Settings, knowledge: Knowledge) -> list[str]:
    asked = cells_asked(settings, knowledge.items)
    total, unknown, hidden = sum(map(len, asked.values())), 0, 0
    for name, cells in asked.items():
        not_in_it, wholly_hidden = unanswerable_cells(_open_kb(name, knowledge), cells)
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


def vote_on(item: Item, configuration: str) -> tuple[str, str, str] | None:
    return vote_baseline.predict(facts_of_line(item, configuration).record or Evidence(), item["options"])


class VoteBackend(Backend):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.configuration = settings.configuration

    def answer(self, calls: list[Call]) -> list[Result]:
        return [self._vote(call) for call in calls]

    def _vote(self, call: Call) -> Result:
        if not (vote := vote_on(call.item, self.configuration)):
            return Result(call.key, "no-answer", error="The evidence shown holds no vote.")
        return Result(call.key, value=vote[0], confidence=vote[1], rationale=vote[2])


def _open_kb(name: str, knowledge: Knowledge) -> "KnowledgeBase":
    if knowledge.open_kb:
        return knowledge.open_kb(name)
    from typology.kb import open_kb

    try:
        return open_kb(name)
    except UserError as error:
        raise Stopped(f"{error} Say where the items' knowledge base is, with --kb PATH.") from None


def _cell(settings: Settings, item: Item) -> tuple[str, Cell] | None:
    """The knowledge base and the cell that an item asks about."""
    meta = item.get("meta") or {}
    name, language, feature = settings.kb or meta.get("kb"), meta.get("language"), meta.get("feature")
    return (str(name), (str(language), str(feature))) if name and language and feature else None


def cells_asked(settings: Settings, items: Iterable[Item]) -> dict[str, set[Cell]]:
    """The items' cells, by the name of their knowledge base."""
    asked: defaultdict[str, set[Cell]] = defaultdict(set)
    for name, cell in filter(None, (_cell(settings, item) for item in items)):
        asked[name].add(cell)
    if not asked:
        raise Stopped(
            f"`{settings.model}` predicts cells of a knowledge base, and these items name none. "
            "Their meta needs `language`, `feature` and `kb` (or give --kb), as in items from `sample`."
        )
    return asked


def unanswerable_cells(kb: "KnowledgeBase", cells: set[Cell]) -> tuple[set[Cell], set[Cell]]:
    """The cells that the knowledge base lacks, and those whose feature has no known value once all are hidden."""
    known = {cell for cell in cells if cell[0] in kb.language_index and cell[1] in kb.feature_index}
    highest = kb.hide(kb.cells(known)).matrix.max(axis=0)  # negative where the whole column is empty
    return cells - known, {cell for cell in known if highest[kb.feature_index[cell[1]]] < 0}


class ImputerBackend(Backend):
    """Imputes all the items' cells in one go, so that no answer can depend on another item's gold."""

    def __init__(self, settings: Settings, knowledge: Knowledge) -> None:
        super().__init__()
        self.settings = settings
        self._imputed: dict[str, tuple[dict[Cell, int], Imputation]] = {}
        self._wholly_hidden: dict[str, set[Cell]] = {}
        for name, cells in cells_asked(settings, knowledge.items).items():
            kb = _open_kb(name, knowledge)
            unknown, self._wholly_hidden[name] = unanswerable_cells(kb, cells)
            known = sorted(cells - unknown)
            imputation = impute(
                kb, kb.cells(known), method=settings.model, seed=settings.seed or 0, progress=knowledge.progress
            )
            self._imputed[name] = {cell: index for index, cell in enumerate(known)}, imputation

    def answer(self, calls: list[Call]) -> list[Result]:
        return [self._look_up(call) for call in calls]

    def _look_up(self, call: Call) -> Result:
        name, cell = _cell(self.settings, call.item) or ("", ("", ""))
        if name not in self._imputed or cell not in self._imputed[name][0]:
            return Result(call.key, "no-answer", error="The item names no cell that was imputed for this run.")
        indexes, imputation = self._imputed[name]
        if cell in self._wholly_hidden[name]:
            return Result(call.key, "no-answer", error=_NOTHING_LEFT)
        value, probability, confidence, rationale = imputation[indexes[cell]]
        if value not in call.item["options"]:
            return Result(call.key, "no-answer", error=f"The predicted value {value!r} is not one of the options.")
        return Result(call.key, value=value, confidence=confidence, probability=probability, rationale=rationale)
