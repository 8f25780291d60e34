"""Items with evidence, from a knowledge base's cells."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from annolect.evidence import Evidence as StoredEvidence
from typology.block import record_of
from typology.evidence import EvidenceBuilder
from typology.kb import open_kb
from typology.knowledge_base import Cells, KnowledgeBase
from typology.record import NEIGHBOUR_BLOCKS, SELECTIONS, Evidence
from typology.sampling import RESOURCE_GROUPS, draw, resource_groups

Item = dict[str, Any]


def sample_items(per_stratum: int = 15, seed: int = 0, kb: KnowledgeBase | None = None) -> Iterator[Item]:
    """The items of a seeded stratified draw. The defaults give the paper's human study: 180 URIEL+ items."""
    kb = kb or open_kb()
    return build_items(kb, draw(kb, per_stratum, seed).cells)


def build_items(
    kb: KnowledgeBase,
    cells: Cells,
    *,
    also_hide: Cells | None = None,
    configuration: str = "all",
    selection: str = SELECTIONS[0],
) -> Iterator[Item]:
    """An item per cell, made as it is asked for. Only `gold` depends on what the cells and `also_hide` hold."""
    held_out = cells if also_hide is None else np.concatenate([cells, also_hide])
    builder = EvidenceBuilder(kb, held_out, configuration=configuration, selection=selection)
    groups = resource_groups(kb).tolist()
    for (row, column), gold in zip(cells.tolist(), kb.values(cells), strict=True):
        language, feature = kb.languages[row], kb.features[column]
        yield {
            "id": f"{language.id}:{feature.id}",
            "question": feature.ask(language.name),
            "evidence": builder.build(row, column),
            "options": list(feature.values),
            "gold": gold,
            "meta": {
                "language": language.id,
                "feature": feature.id,
                "feature_type": feature.type,
                "resource_group": RESOURCE_GROUPS[groups[row]],
                "kb": kb.label,
            },
        }


def cells_used(
    kb: KnowledgeBase, items: Iterable[tuple[Mapping[str, Any], StoredEvidence | None]]
) -> tuple[Cells, Cells]:
    """From earlier items' meta and evidence: the cells they ask about, and the cells whose values they show.

    A further batch for the same people must hide the first kind, and ask about neither.
    """
    asked, shown = np.zeros((2, *kb.matrix.shape), dtype=bool)

    def mark(mask: np.ndarray, language: object, feature: object) -> None:
        row, column = kb.language_index.get(str(language)), kb.feature_index.get(str(feature))
        if row is not None and column is not None:
            mask[row, column] = True

    for meta, evidence in items:
        mark(asked, meta.get("language"), meta.get("feature"))
        for language, feature in _shown(record_of(evidence) or Evidence()):
            mark(shown, language, feature)
    return np.argwhere(asked), np.argwhere(shown)


def _shown(evidence: Evidence) -> Iterator[tuple[str | None, str | None]]:
    language, feature = evidence.get("language", {}).get("id"), evidence.get("feature", {}).get("id")
    yield from ((language, anchor.get("feature")) for anchor in evidence.get("anchors", ()))
    for block in NEIGHBOUR_BLOCKS:
        for neighbour in (*evidence.get(block, ()), *evidence.get("nearest", {}).get(block, ())):
            yield from ((neighbour.get("id"), anchor) for anchor in neighbour.get("anchors", ()))
            if neighbour["value"] is not None:
                yield neighbour.get("id"), feature
