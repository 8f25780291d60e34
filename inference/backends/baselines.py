"""The methods that are no LLM: the vote over an item's evidence, and the imputers over its knowledge base."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from annolect.errors import UserError
from inference.backends.base import Backend
from inference.calls import Call, Result, Stopped
from inference.prompts import Item
from inference.settings import Settings
from typology import vote_baseline
from typology.imputers import impute
from typology.record import restrict

if TYPE_CHECKING:
    from typology.imputers.base import Imputation
    from typology.kb import KnowledgeBase

Cell = tuple[str, str]

_NOTHING_LEFT = (
    "With the items' cells hidden, no language has a known value for this feature. "
    "Ask about only some of its languages, as `benchmark --fold K` does."
)


class VoteBackend(Backend):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.configuration = settings.configuration

    def answer(self, calls: list[Call]) -> list[Result]:
        return [self._vote(call) for call in calls]

    def _vote(self, call: Call) -> Result:
        evidence = restrict(call.item.get("evidence") or {}, self.configuration)
        if not (vote := vote_baseline.predict(evidence, call.item["options"])):
            return Result(call.key, "no-answer", error="The evidence shown holds no vote.")
        return Result(call.key, value=vote[0], confidence=vote[1], rationale=vote[2])


def _open_kb(name: str) -> "KnowledgeBase":
    from typology.kb import open_kb

    try:
        return open_kb(name)
    except UserError as error:
        raise Stopped(f"{error} Say where the items' knowledge base is, with --kb PATH.") from None


@dataclass(frozen=True)
class Knowledge:
    """What an imputer needs beside its calls."""

    items: Iterable[Item] = ()  # all of the study's or the file's, answered or not
    open_kb: Callable[[str], "KnowledgeBase"] = _open_kb
    progress: Callable[[int, int], None] | None = None


class ImputerBackend(Backend):
    """Imputes all the items' cells in one go, so that no answer can depend on another item's gold."""

    def __init__(self, settings: Settings, knowledge: Knowledge) -> None:
        super().__init__()
        self.settings, self.progress = settings, knowledge.progress
        wanted: defaultdict[str, set[Cell]] = defaultdict(set)
        for name, cell in filter(None, map(self._cell, knowledge.items)):
            wanted[name].add(cell)
        if not wanted:
            raise Stopped(
                f"`{settings.model}` needs items whose meta has `language`, `feature` and `kb` (or give --kb)."
            )
        self._imputed = {name: self._impute(knowledge.open_kb(name), cells) for name, cells in wanted.items()}
        self._unseen = {
            (name, imputation.kb.features[column].id)
            for name, (_, imputation) in self._imputed.items()
            for column, highest in enumerate(imputation.kb.matrix.max(axis=0))
            if highest < 0
        }

    def _cell(self, item: Item) -> tuple[str, Cell] | None:
        meta = item.get("meta") or {}
        name, language, feature = self.settings.kb or meta.get("kb"), meta.get("language"), meta.get("feature")
        return (str(name), (str(language), str(feature))) if name and language and feature else None

    def _impute(self, kb: "KnowledgeBase", cells: set[Cell]) -> tuple[dict[Cell, int], "Imputation"]:
        known = sorted(cell for cell in cells if cell[0] in kb.language_index and cell[1] in kb.feature_index)
        if not known:
            raise Stopped(f"None of the items' languages and features is in {kb.name}.")
        imputation = impute(
            kb, kb.cells(known), method=self.settings.model, seed=self.settings.seed or 0, progress=self.progress
        )
        return {cell: index for index, cell in enumerate(known)}, imputation

    def answer(self, calls: list[Call]) -> list[Result]:
        return [self._look_up(call) for call in calls]

    def _look_up(self, call: Call) -> Result:
        name, cell = self._cell(call.item) or ("", ("", ""))
        if name not in self._imputed or cell not in self._imputed[name][0]:
            return Result(call.key, "no-answer", error="The item names no cell that was imputed for this run.")
        indexes, imputation = self._imputed[name]
        if (name, cell[1]) in self._unseen:
            return Result(call.key, "no-answer", error=_NOTHING_LEFT)
        value, probability, confidence, rationale = imputation[indexes[cell]]
        if value not in call.item["options"]:
            return Result(call.key, "no-answer", error=f"The predicted value {value!r} is not one of the options.")
        return Result(call.key, value=value, confidence=confidence, probability=probability, rationale=rationale)
