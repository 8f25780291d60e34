"""A knowledge base: a languages x features table, with genealogy and coordinates."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annolect.errors import UserError

MISSING = -1
BINARY = ("0", "1")
LANGUAGE_SLOT = "<LANGUAGE>"

Cells = NDArray[np.intp]  # shape (n, 2): language index, feature index


@dataclass(frozen=True, slots=True)
class Language:
    id: str
    name: str
    glottocode: str | None = None
    iso: str | None = None
    lineage: tuple[str, ...] = ()  # top-level family first, parent last; empty for an isolate or where unknown
    isolate: bool = False
    macroarea: str | None = None
    lat: float | None = None
    lon: float | None = None


@dataclass(frozen=True, slots=True)
class Feature:
    id: str
    name: str
    type: str = "all"
    values: tuple[str, ...] = BINARY
    question: str = ""  # with LANGUAGE_SLOT for the language's name

    def ask(self, language: str) -> str:
        if self.question:
            return self.question.replace(LANGUAGE_SLOT, language)
        if self.name.endswith("?"):
            return f"In {language}: {self.name}"
        return f"Which value does {language} have for the feature “{self.name}”?"


@dataclass(frozen=True, eq=False)
class KnowledgeBase:
    """`matrix[language, feature]` is an index into that feature's `values`, or MISSING."""

    name: str
    version: str
    languages: tuple[Language, ...]
    features: tuple[Feature, ...]
    matrix: NDArray[np.signedinteger]
    notes: tuple[str, ...] = ()  # what the reader left out or merged, for the user

    @property
    def label(self) -> str:
        """What items record as the source of their values."""
        return f"{self.name} {self.version}".strip()

    @cached_property
    def language_index(self) -> dict[str, int]:
        return {language.id: row for row, language in enumerate(self.languages)}

    @cached_property
    def feature_index(self) -> dict[str, int]:
        return {feature.id: column for column, feature in enumerate(self.features)}

    def cells(self, pairs: Iterable[tuple[str, str]]) -> Cells:
        """The cells named by (language id, feature id) pairs. An id that is not here is an error."""
        indexes = []
        for language, feature in pairs:
            if language not in self.language_index:
                raise UserError(f"{self.name} has no language with the id {language!r}.")
            if feature not in self.feature_index:
                raise UserError(f"{self.name} has no feature with the id {feature!r}.")
            indexes.append((self.language_index[language], self.feature_index[feature]))
        return np.array(indexes, dtype=np.intp).reshape(-1, 2)

    def values(self, cells: Cells) -> list[str | None]:
        """What the cells hold; None where they are empty."""
        codes = self.matrix[cells[:, 0], cells[:, 1]].tolist()
        return [
            None if code == MISSING else self.features[column].values[code]
            for column, code in zip(cells[:, 1].tolist(), codes, strict=True)
        ]

    def hide(self, cells: Cells) -> "KnowledgeBase":
        """A copy in which the cells are empty. Nothing in it depends on what they held."""
        matrix = self.matrix.copy()
        matrix[cells[:, 0], cells[:, 1]] = MISSING
        return replace(self, matrix=matrix)
