"""Imputed cells as table rows."""

from collections.abc import Iterator, Sequence

from typology.imputers.base import Imputation, confidence
from typology.knowledge_base import MISSING, KnowledgeBase

COLUMNS = {"language": str, "feature": str, "value": str, "probability": float, "confidence": str, "predicted": bool}
CHUNK = 50_000


def predicted_rows(imputation: Imputation, *, rationales: bool) -> Iterator[tuple]:
    """A row of COLUMNS per cell, followed by its rationale if asked for."""
    kb = imputation.kb
    for start in range(0, len(imputation), CHUNK):
        parts = (imputation.cells, imputation.choice, imputation.probability)
        chunk = zip(*(part[start : start + CHUNK].tolist() for part in parts), strict=True)
        for index, ((row, column), choice, probability) in enumerate(chunk, start):
            feature = kb.features[column]
            ours = kb.languages[row].id, feature.id, feature.values[choice], round(probability, 4)
            yield *ours, confidence(probability), True, *([imputation[index].rationale] if rationales else ())


def known_rows(kb: KnowledgeBase, languages: Sequence[int], width: int) -> Iterator[tuple]:
    """The languages' documented cells as rows of COLUMNS, padded to `width`."""
    padding = (None,) * (width - len(COLUMNS))
    for row in languages:
        for feature, code in zip(kb.features, kb.matrix[row].tolist(), strict=True):
            if code != MISSING:
                yield kb.languages[row].id, feature.id, feature.values[code], None, None, False, *padding
